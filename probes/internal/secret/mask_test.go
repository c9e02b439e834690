package secret

import (
	"slices"
	"strings"
	"testing"
)

func TestSecretsAreMasked(t *testing.T) {
	s := ValuesOf(map[string]string{"A": "hunter2", "B": "ter2000", "KEY": "{\nline-one\nline-two\n}", "EMPTY": ""})
	for text, want := range map[string]string{
		"a hunter2 b hunter2": "a *** b ***",
		"hunter2000!":         "***!",
		"> line-two {}":       "> *** {}",
		"nothing":             "nothing",
	} {
		if got := s.Mask(text); got != want {
			t.Errorf("Mask(%q) = %q, want %q", text, got, want)
		}
	}
	if got, want := s.Join([]byte("x hunt"), 9, []byte("er2 y")), "x ***\n[gpumatrix left out 9 bytes]\n*** y"; got != want {
		t.Errorf("a secret at the cut gave %q, want %q", got, want)
	}
	if got := s.Join([]byte("x hunt"), 0, []byte("er2 y")); got != "x *** y" {
		t.Errorf("a secret between head and tail gave %q", got)
	}
}

func TestAStreamIsMaskedHoweverItIsSplit(t *testing.T) {
	s := Values{"hunter2", "ter2000", "aab"}
	const text = "hunhunter2000 aaab hunter2hunter2 hunter"
	for size := 1; size <= len(text); size++ {
		var short, same strings.Builder
		for _, w := range []*Writer{s.NewWriter(&short), s.NewSameLengthWriter(&same)} {
			for piece := range slices.Chunk([]byte(text), size) {
				_, _ = w.Write(piece)
			}
			w.Close()
		}
		if short.String() != "hun*** a*** *** hunter" || same.String() != "hun********** a*** ************** hunter" {
			t.Errorf("in pieces of %d: got %q and %q", size, &short, &same)
		}
	}
}
