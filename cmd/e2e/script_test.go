package e2e

import (
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/results"
)

// runScript runs what `gpumatrix script` prints, by itself.
func (p *project) runScript(wantCode int, args ...string) string {
	p.t.Helper()
	elsewhere := &project{t: p.t, dir: p.t.TempDir(), env: p.env, program: "/bin/sh"}
	elsewhere.write("repeat.sh", p.gpumatrix(0, append([]string{"script"}, args...)...).stdout)
	return elsewhere.gpumatrix(wantCode, "repeat.sh").stdout
}

func TestAScriptRepeatsARealFailure(t *testing.T) {
	t.Parallel()
	d := testbed.SharedDocker(t)
	p := newProject(t, d, `
version: 1
image: `+d.PoCL(t, "bookworm")+`
backend: opencl
device: cpu
matrix: {env.POCL_DEVICES: [null, cpu]}
probes: [copy/host-device]
`)
	run := p.run(1)
	bad := cellWith(t, run, "env.POCL_DEVICES=cpu")
	wantText(t, p.runScript(1, bad.ID), "== init: fail", wantCheck(t, bad, "init", results.Fail).Reason)
	wantText(t, p.runScript(0, cellWith(t, run, "env.POCL_DEVICES=unset").ID), "== init: pass", "== copy/host-device: pass")
	wantText(t, p.gpumatrix(0, "script", bad.ID).stdout[:8000], "docker run", "--env POCL_DEVICES=cpu", "sha256:")
}

func TestAScriptKeepsTheCellsSettings(t *testing.T) {
	t.Parallel()
	d := testbed.SharedDocker(t)
	for _, cell := range []string{
		"image: " + d.Busybox(t, "ENV PRESET=yes") + "\nmounts: ['my src:/src:copy']\nworkdir: /src\nuser: 1234\nmemory: 64m",
		"image: host",
	} {
		p := newProject(t, d, "version: 1\nbackend: none\n"+cell+`
secrets: [TOKEN]
env: {PRESET: null, ODD: "it's $(odd)\nEND\n"}
setup: ["cp input built"]
probes:
  - {name: sees, run: 'echo "${PRESET-unset} $ODD$TOKEN $OWN $(cat built)"', env: {OWN: own}, output: "own te.t$"}
  - {name: flakes, repeat: 2, run: "if [ -e once ]; then rm once; exit 9; fi; touch once"}
  - {name: crashes, run: [sh, -c, "kill -SEGV $$"]}
  - {name: mute, run: "true", output: something}
`)
		p.write("my src/input", "text")
		p.write("input", "text")
		p.env = append(p.env, "TOKEN=secret", "PRESET=leak")
		id := p.run(1).Cells[0].ID
		wantText(t, p.runScript(1, id), "unset it's $(odd)\nEND\n*** own text\n", "== sees: pass",
			"== flakes: pass\n== flakes: fail: exit status 9", "== crashes: killed by SIGSEGV", "== mute: fail")
		if got := p.runScript(1, id, "crashes"); strings.Contains(got, "sees") {
			t.Errorf("another probe ran too:\n%s", got)
		}
	}
}
