package run

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/matrix"
)

func TestWhichCellsTakeTurns(t *testing.T) {
	for mounts, want := range map[string]string{
		"out:rw | out:rw":                   "[[/out] [/out]]",
		"out:rw | out/sub:rw | other:rw":    "[[/out] [/out] []]",
		"out:rw | out/lib:ro":               "[[/out] [/out]]",
		"out:copy | out:copy | out:ro":      "[[] [] []]",
		".:ro out/a:rw | .:ro out/b:rw":     "[[] []]",
		"a:rw b:rw | b:rw | a:rw | a-2:rw ": "[[/a /b] [/b] [/a] []]",
	} {
		dir := realPath(t.TempDir())
		var jobs []*job
		for cell := range strings.SplitSeq(mounts, "|") {
			plan := matrix.Plan{Probes: []matrix.Probe{{Script: "make"}}}
			for mount := range strings.FieldsSeq(cell) {
				source, mode, _ := strings.Cut(mount, ":")
				plan.Mounts = append(plan.Mounts, matrix.Mount{Source: filepath.Join(dir, source), Mode: matrix.MountMode(mode)})
			}
			jobs = append(jobs, &job{plan: plan})
		}
		if got := strings.ReplaceAll(fmt.Sprint(sharedPaths(&matrix.Matrix{Dir: dir}, jobs)), dir, ""); got != want {
			t.Errorf("%s: got %s, want %s", mounts, got, want)
		}
	}
}
