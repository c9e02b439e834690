package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/results"
)

const ptxForAmpere = ".version 8.4\n.target sm_80\n"

func TestAuditJudgesCellsThatNoHostCanRun(t *testing.T) {
	t.Parallel()
	const matrix = `
version: 1
image: localhost/absent:1
backend: cuda
audit: [dist/*.ptx]
matrix: {gpu: ["*T4*", A100], driver: ["535", ">=550"]}
probes: [kernel/launch]
`
	p := newProject(t, testbed.SharedDocker(t), matrix)
	wantCheck(t, p.run(3).Cells[0], "audit", results.Error, "no file matches dist/*.ptx")

	p.write("dist/k.ptx", ptxForAmpere)
	run := p.run(1, "--out", "first")
	wantCheck(t, cellWith(t, run, "gpu=*T4*", "driver=>=550"), "audit", results.Fail, "read from the files: dist/k.ptx: it has no code for sm_75")
	wantCheck(t, cellWith(t, run, "gpu=A100", "driver=535"), "audit", results.Fail, "PTX 8.4 needs driver 550")
	wantCheck(t, cellWith(t, run, "gpu=A100", "driver=>=550"), "audit", results.NotRun, "jit")
	wantCheck(t, cellWith(t, run, "gpu=A100", "driver=535"), "kernel/launch", results.NotRun)
	p.run(1, "--out", "second", "--probe", "audit")
	p.run(3, "--probe", "kernel/launch")
	p.gpumatrix(1, "merge", "first", "second", "--out", "both")
	for _, name := range []string{"first", "both"} {
		table := p.gpumatrix(0, "report", name, "--table", "--format", "markdown").stdout
		if strings.Count(table, "cannot work") < 3 || !strings.Contains(table, "untested") || strings.Contains(table, "supported") {
			t.Errorf("the support table of %s:\n%s", name, table)
		}
	}

	// A known failure is still no test of the cell.
	p.write("matrix.yaml", matrix+"expect: [{probe: audit, when: {gpu: '*T4*'}, reason: too old}, {probe: audit, when: {driver: 535}, reason: too old}]\n")
	if check := wantCheck(t, cellWith(t, p.run(3), "gpu=A100", "driver=535"), "audit", results.Fail); !check.Expected {
		t.Errorf("not covered: %+v", check)
	}
}

func TestAuditReadsTheImageAndLeavesAGreenRunGreen(t *testing.T) {
	t.Parallel()
	testbed.Need(t, "gcc")
	d := testbed.SharedDocker(t)
	p := newProject(t, d, commandMatrix(d.Busybox(t), `
audit: [libapp.so]
matrix: {include: [{platform: linux}, {platform: wsl, optional: true}]}
probes: [{name: fine, run: "true"}]
`))
	p.write("empty.c", "")
	build := func(name string, flags ...string) {
		args := []string{"-shared", "-o", filepath.Join(p.dir, name), filepath.Join(p.dir, "empty.c"), "-Wl,--no-as-needed", "-L" + p.dir}
		testbed.Must(t, testbed.Command("gcc", append(args, flags...)...))
	}
	build("libapp.so")
	wantCheck(t, cellWith(t, p.run(0, "--out", "old"), "platform=linux"), "audit", results.NotRun, "clear")
	if report := p.gpumatrix(0, "report", "old").stdout; strings.Contains(report, "audit") || strings.Contains(report, "Not selected") {
		t.Errorf("an audit that found nothing shows:\n%s", report)
	}
	wantText(t, p.gpumatrix(0, "report", "old", "--table").stdout, "✓ supported")
	p.gpumatrix(0, "merge", "old", "--out", "merged")

	build("libabsent.so")
	build("libapp.so", "-labsent")
	run := p.run(1, "--out", "old", "--resume")
	for _, cell := range run.Cells {
		wantCheck(t, cell, "audit", results.Fail, "libabsent.so, which is not in the image")
	}
	wantCheck(t, cellWith(t, run, "platform=linux"), "fine", results.Pass)
	wantText(t, p.gpumatrix(1, "diff", "merged", "old").stdout, "libabsent.so")

	build("libapp.so")
	p.run(0, "--out", "old", "--resume")
}

func TestAuditTakesTheGPUAndDriverThatRan(t *testing.T) {
	t.Parallel()
	d := twoCards.Install(t).StartDocker(t)
	p := newProject(t, d, gpuMatrix(d.Busybox(t), `
audit: [k.ptx]
driver: ">=500"
matrix: {gpu: ["Tesla*", "*GeForce*"]}
probes: [kernel/launch]
`))
	p.write("k.ptx", ".version 8.7\n.target sm_80\n")
	run := p.run(1)
	wantCheck(t, cellWith(t, run, "gpu=Tesla*"), "audit", results.Fail, "no code for sm_75")
	wantCheck(t, cellWith(t, run, "gpu=*GeForce*"), "audit", results.Fail, "needs driver 570, not 550.54.14")
	wantCheck(t, cellWith(t, run, "gpu=*GeForce*"), "kernel/launch", results.Pass)
}
