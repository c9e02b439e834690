package paste

import (
	"strings"
	"testing"
)

func TestStances(t *testing.T) {
	// The stance is that of the mark X.
	for text, want := range map[string]Stance{
		"I have an X.":                                    Neutral,
		"It fails on X, but works on Y.":                  Failing,
		"It fails on Y, but works on X.":                  Working,
		"It works on Y but not on X.":                     Failing,
		"It crashes on Y but not on X.":                   Working,
		"It does not work with X.":                        Failing,
		"There is no error with X.":                       Working,
		"With X, it works.":                               Working,
		"It works without X.":                             Failing,
		"It fails without X.":                             Elsewhere,
		"I went from X to 555 and it broke.":              Elsewhere,
		"Going from X to 535 fixed it.":                   Failing,
		"It works on X but then hangs.":                   SameMachine,
		"I tried X, with no luck.":                        SameMachine,
		"When I try to use X, it aborts.":                 Failing,
		"I would like to use X.":                          Neutral,
		"The stable release crashes on X.":                Failing,
		"With the fix it still fails on X.":               Failing,
		"It no longer crashes with X.":                    Working,
		"It fails unless X is set.":                       Elsewhere,
		"I do not have X set.":                            Elsewhere,
		"It requires Y, which I installed on X.":          Neutral,
		"The error does not appear with X, only with Y.":  Working,
		"The error does not appear with Y, only with X.":  Failing,
		"Resolved by installing X.":                       Working,
		"My X100 needs Y.":                                SameMachine,
		"Could you try X?":                                Elsewhere,
		"The wheel requires X.":                           Elsewhere,
		"This one works:\n\nX\n\nY":                       Working,
		"This one works:\n\nY\n\nX":                       Neutral,
		"This one works:\n```\nY\n\nX\n```":               Working,
		"### Workaround\n\nX":                             Elsewhere,
		"### Workaround\nY\n### Logs\nX":                  Neutral,
		"$ X ./app  # works\n$ Y ./app":                   Elsewhere,
		"$ Y ./app  # works\n$ X ./app":                   Neutral,
		"Maintainer:\n\nI use X.":                         Elsewhere,
		"Maintainer: what does it print?\n\nIt prints X.": Neutral,
	} {
		for _, l := range Split(text, 0) {
			if at := strings.Index(l.Text, "X"); at >= 0 && l.StanceAt(at) != want {
				t.Errorf("%q: stance %d, want %d", text, l.StanceAt(at), want)
			}
		}
	}
}

func TestMarkupIsRemoved(t *testing.T) {
	for text, want := range map[string]string{
		"> > - **GPU:** `RTX\u00a03080`":                 "GPU: RTX 3080",
		"Oct 04 10:00:01 host app[4]: web-1  | CUDA\\_X": "CUDA_X",
		"- [ ] WSL 1":                     "",
		"- [x] WSL 2":                     "WSL 2",
		"OS (e.g., Ubuntu 16.04): ＯＳ":     "OS : OS",
		"\x1b[31mIntel® Arc(TM)\u202e\a":  "Intel Arc",
		"docker run `":                    `docker run \`,
		"<!-- Ubuntu 18.04 -->a &amp; b ": "a & b",
	} {
		if got := Split(text, 0)[0].Text; got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}
