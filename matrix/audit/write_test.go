package audit_test

import (
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/matrix/audit"
	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/sample"
)

func written(t *testing.T, o outcome, width int) (terminal, markdown string) {
	t.Helper()
	var a, b strings.Builder
	testbed.Must(t, o.report.Terminal(&a, width))
	testbed.Must(t, o.report.Markdown(&b))
	return a.String(), b.String()
}

func TestTheOverview(t *testing.T) {
	dir := sample.Files{"k": sample.Fatbin("cuda12 sm_60 sm_80 compute_90/8.4")}.Write(t)
	terminal, markdown := written(t, run(t, audit.Options{}, dir), 100)
	for _, row := range []string{
		"sm_60, sm_61 P100, P40, GTX 1080 clear driver 525 it has sm_60", "sm_70 V100 cannot it has no code for sm_70",
		"sm_75 T4, RTX 2080 cannot", "sm_90 H100, H200 jit driver 550", "AMD: cannot", "Nothing was run",
	} {
		for _, text := range []string{terminal, strings.ReplaceAll(markdown, "|", "")} {
			if !strings.Contains(strings.Join(strings.Fields(text), " "), row) {
				t.Errorf("no %q in\n%s", row, text)
			}
		}
	}
	for line := range strings.Lines(terminal) {
		if len(line) > 101 || strings.Contains(line, "works") {
			t.Errorf("the line %q", line)
		}
	}
}

func TestAStrangersNamesStayText(t *testing.T) {
	name := "\x1b[2J\n::error::|<img src=x>[a](https:|b)@all`*#1"
	archive := sample.Files{name: sample.Fatbin("sm_90"), "other": sample.Fatbin("sm_80")}.Zip(t)
	terminal, markdown := written(t, run(t, on("A100"), sample.Files{"a.zip": archive}.Write(t)), 0)
	if !strings.Contains(terminal, "<img") || strings.Contains(terminal, "\x1b") || strings.Contains(terminal, "::") {
		t.Errorf("the terminal gets %q", terminal)
	}
	if !strings.Contains(markdown, "\\|\\<img src=x\\>\\[a\\](https:\\|b)\\@&#8203;all\\`\\*\\#&#8203;1") {
		t.Errorf("the Markdown is %q", markdown)
	}
}
