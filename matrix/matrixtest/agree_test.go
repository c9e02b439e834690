//go:build linux

package matrixtest_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/run"
	"github.com/gpumatrix/gpumatrix/results"
)

// sameVerdicts runs one matrix as a Go test, as a run, and as each cell's script.
func (l lab) sameVerdicts(t *testing.T) {
	wanted := map[string]string{
		"passes": "tests: pass", "fails": "tests: fail", "homeless": "tests: pass",
		"setup-fails": "setup: fail", "setup-hangs": "setup: timeout", "setup-swallows-oom": "setup: oom", "no-device": "init: fail",
		"bad-export": "setup: error",
	}
	tr := goTest(t, l.Host, "kernels", "test.sh", `test $MATRIX_CASE != fails && test -n "$BUILT_IN" && test "$BUILT_IN" = "$GPUMATRIX_CELL"`, "setup.sh", `
echo "the token is $TOKEN"
echo BUILT_IN=$GPUMATRIX_CELL >>$GPUMATRIX_ENV
case $MATRIX_CASE in
setup-fails) exit 3 ;;
bad-export) echo export A=1 >>$GPUMATRIX_ENV ;;
setup-swallows-oom) dd if=/dev/zero of=/dev/null bs=400M count=1 || true ;;
homeless) touch "${TMPDIR:-/tmp}/file" "$HOME/file" ;;
esac`, "matrix.yaml", l.matrix(`
hosts: {here: {address: "`+l.Host+`"}}
secrets: [TOKEN]
vars: [case]
memory: 256m
matrix:
  - {case: [passes, fails, setup-fails, setup-hangs, setup-swallows-oom, bad-export]}
  - {case: homeless, user: 1234}
  - {case: no-device, passthrough: none}
setup: [sh setup.sh, {run: sleep 600, timeout: 1s, when: {case: setup-hangs}}]
probes: [{name: tests, run: sh test.sh}]
`))
	t.Setenv("TOKEN", "hunter2hunter2")
	m, err := matrix.Load(filepath.Join(tr.dir, "matrix.yaml"), matrix.Options{})
	testbed.Must(t, err)
	ran, err := run.Matrix(t.Context(), m, run.Options{Out: t.TempDir()})
	testbed.Must(t, err)

	for _, cell := range ran.Cells {
		name := cell.Axes["case"].Text
		at := slices.IndexFunc(cell.Checks, func(c results.Check) bool { return c.Status != results.Pass || c.Probe == "tests" })
		check := cell.Checks[at]
		verdict, passed := check.Probe+": "+string(check.Status), check.Status == results.Pass
		if verdict != wanted[name] {
			t.Errorf("%s: the run has %s (%s), want %s", name, verdict, check.Reason, wanted[name])
		}

		subtest := "case=" + name + map[string]string{"homeless": ",user=1234", "no-device": ",passthrough=none"}[name]
		switch {
		case passed:
			tr.want(subtest, "PASS")
		case check.IsGate():
			tr.want(subtest, "FAIL", verdict)
		default:
			tr.want(subtest, "FAIL")
		}

		printed, err := l.runScript(t, cell)
		if (err == nil) != passed || !strings.Contains(printed, "== "+verdict) || !strings.Contains(printed, "the token is ***") {
			t.Errorf("%s: the run has %s, but the script ends with %v:\n%s", name, verdict, err, printed)
		}
	}
}

func (l lab) runScript(t *testing.T, cell results.Cell) (string, error) {
	text, err := run.Script(t.Context(), cell, "")
	testbed.Must(t, err)
	file := filepath.Join(t.TempDir(), "repeat.sh")
	testbed.Must(t, os.WriteFile(file, []byte(text), 0o600))
	script := exec.Command("sh", file)
	script.Env = append(os.Environ(), "DOCKER_HOST="+l.Host)
	printed, err := script.CombinedOutput()
	return string(printed), err
}
