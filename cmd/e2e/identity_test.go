package e2e

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/results"
)

// commitAll makes the project a repository that tracks all of its files.
func (p *project) commitAll() {
	testbed.Need(p.t, "git")
	for _, args := range [][]string{{"init"}, {"add", "."}, {"commit", "--no-gpg-sign", "-m", "first"}} {
		testbed.Must(p.t, testbed.Command("git", append([]string{"-C", p.dir, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...))
	}
}

func TestMergeJoinsOnlyRunsOfOneBuild(t *testing.T) {
	t.Parallel()
	d := testbed.SharedDocker(t)
	matrix := commandMatrix(d.Busybox(t), `
matrix: {n: [1, 2]}
mounts: [".:/src:ro"]
probes: [{name: a, run: "echo $MATRIX_N; grep -q good /src/source && [ ! -e /src/binary ]"}]
`)
	p, other := newProject(t, d, matrix), newProject(t, d, matrix)
	p.write("source", "good")
	other.write("source", "good")
	p.commitAll()
	other.commitAll()
	other.write("untracked", "")
	p.run(0, "--subject", "v1", "--shard", "1/2", "--out", "first")
	other.run(0, "--subject", "v1", "--shard", "2/2", "--out", "second")
	p.gpumatrix(0, "merge", "first", filepath.Join(other.dir, "second"))

	// A file that git does not track may be the build itself.
	p.write("binary", "")
	p.run(1, "--subject", "v1", "--shard", "2/2", "--out", "broken")
	other.run(0, "--subject", "v1", "--shard", "2/2", "--out", "newer")
	p.gpumatrix(1, "merge", "first", "broken", filepath.Join(other.dir, "newer"))

	other.write("source", "bad")
	other.run(1, "--shard", "1/2", "--out", "dirty")
	other.write("source", "good again")
	other.run(0, "--shard", "1/2", "--out", "dirtier")
	wantText(t, other.gpumatrix(2, "merge", "dirty", "dirtier").stderr, "uncommitted changes")
	other.gpumatrix(1, "merge", "dirty", "dirtier", "--force")
}

func TestResumeSeesWritableMountsAndFilesBesideTheRun(t *testing.T) {
	t.Parallel()
	d := testbed.SharedDocker(t)
	p := newProject(t, d, commandMatrix(d.Busybox(t), `
mounts: ["src:/src:rw", "build:/build:ro"]
probes: [{name: a, run: "echo a >>/src/started"}, {name: b, run: "grep -q good /src/source && grep -q good /build/binary"}]
`))
	p.write("src/source", "good")
	p.commitAll()
	p.write("build/binary", "good")
	p.write("src/started", "")
	resume := []string{"--resume", "--out", "build"}
	p.run(0, resume...)
	wantText(t, p.gpumatrix(0, append([]string{"run"}, resume...)...).stderr, "1 of 1 cells had finished", "were not compared")
	p.write("build/binary", "bad")
	p.run(1, resume...)
	p.write("build/binary", "good")
	wantCheck(t, p.run(3, append(resume, "--probe", "a")...).Cells[0], "b", results.Error, "unexpected fail")
	p.run(0, resume...)
	p.write("src/source", "bad")
	p.run(1, resume...)
}

func TestResumeWithOnlyAnswersForItsCells(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil, "version: 1\nbackend: none\nmatrix: {n: [0, 1]}\nprobes: [{name: a, run: exit $MATRIX_N}]")
	p.run(1, "--out", "run")
	wantText(t, p.gpumatrix(0, "run", "--out", "run", "--resume", "--only", "n=0").stderr, "the saved run has: 1 unexpected failure")
	p.gpumatrix(1, "merge", "run")
}

// Whatever is edited and selected between resumes, the saved run holds no pass
// that the files no longer earn, and loses no problem that was not tested again.
func TestNoSequenceOfResumesHidesAFailure(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil, `
version: 1
backend: none
matrix: {n: [1, 2]}
probes: [{name: a, run: "grep -q good a$MATRIX_N"}, {name: b, run: "grep -q good b$MATRIX_N"}]
`)
	files := []string{"a1", "a2", "b1", "b2"}
	for _, file := range files {
		p.write(file, "good")
	}
	p.commitAll()
	random := rand.New(rand.NewPCG(14, 3))
	selections := []string{"", "--probe a", "--probe b", "--only n=1", "--only n=2 --probe b", "--shard 1/2"}
	failing := map[string]bool{}
	for step := range 25 {
		if random.IntN(3) > 0 {
			p.write(files[random.IntN(len(files))], []string{"good", "good", "bad"}[random.IntN(3)])
		}
		selection := selections[random.IntN(len(selections))]
		_ = p.command(strings.Fields("run --resume --out run " + selection)...).Run() // The saved run is judged below.
		run, err := results.Open(filepath.Join(p.dir, "run"))
		testbed.Must(t, err)
		for i, cell := range run.Cells {
			for _, check := range cell.Checks {
				file := fmt.Sprint(check.Probe, i+1)
				if check.Status == results.Pass && p.read(file) != "good" {
					t.Fatalf("step %d, %q: %s is bad, and passes", step, selection, file)
				}
				failing[file] = check.Status == results.Fail || failing[file] && check.Status != results.Pass
				if failing[file] && run.Verdict().Code == 0 {
					t.Fatalf("step %d, %q: %s failed when it last ran, and the run is green", step, selection, file)
				}
			}
		}
	}
}
