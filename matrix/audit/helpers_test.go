package audit_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/matrix/audit"
)

type file struct {
	Path, Glibc, Glibcxx   string
	SASS, PTX, GFX, Needed []string
	ISA                    string `json:"ptx_isa"`
}

type target struct {
	GPU, Driver, OS, ROCm, Verdict, Reason string
	OldestROCm                             string `json:"oldest_rocm"`
	Notes                                  []string
}

// An outcome is a report as a script would read it.
type outcome struct {
	Files         []file
	Targets, Lost []target
	OldestSystems []string `json:"oldest_systems"`
	report        *audit.Report
}

func run(t testing.TB, options audit.Options, names ...string) (o outcome) {
	t.Helper()
	report, err := audit.Files(t.Context(), names, options)
	testbed.Must(t, err)
	data, err := json.Marshal(report)
	testbed.Must(t, err)
	testbed.Must(t, json.Unmarshal(data, &o))
	o.report = report
	return o
}

// on reads a target written as "GPU|DRIVER|OS", whose parts may be empty.
func on(text string) (options audit.Options) {
	lists := []*[]string{&options.GPUs, &options.Drivers, &options.Systems}
	for i, name := range strings.Split(text, "|") {
		if name != "" {
			*lists[i] = []string{name}
		}
	}
	return options
}

// check wants the verdict, and after a space a part of the reason.
func (o outcome) check(t *testing.T, what, want string) {
	t.Helper()
	verdict, part, _ := strings.Cut(want, " ")
	if got := o.Targets[0]; got.Verdict != verdict || !strings.Contains(got.Reason, part) || o.report.Failed() != (verdict == "cannot") {
		t.Errorf("%s: got %s (%s), want %s", what, got.Verdict, got.Reason, want)
	}
}

// wants holds what check wants, by target.
type wants map[string]string

func (w wants) check(t *testing.T, names ...string) {
	t.Helper()
	for where, want := range w {
		run(t, on(where), names...).check(t, where, want)
	}
}
