//go:build unix

package pip

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestEntriesReachPipAsWritten(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"python3": "#!/bin/sh\n[ $# -lt 5 ] || shift 5; printf '%s|' \"$@\"", "a b-1.whl": "", "a b-2.whl": ""} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for entries, want := range map[string]string{
		"torch>=2.6;  python_version<'4'|$(id)|numpy==2.*": "torch>=2.6;  python_version<'4'|$(id)|numpy==2.*|",
		"--no-index|-r /my file|--find-links=/a b":         "--no-index|-r|/my file|--find-links=/a b|",
		"DIR/a b-*.whl": "DIR/a b-1.whl|DIR/a b-2.whl|",
		"DIR/*.tar.gz":  "gpumatrix: no file in the image matches DIR/*.tar.gz\n",
	} {
		cmd := exec.Command("/bin/sh", "-ec", InstallScript(strings.Split(strings.ReplaceAll(entries, "DIR", dir), "|")))
		cmd.Env = []string{"PATH=" + dir}
		printed, _ := cmd.CombinedOutput()
		if got := strings.ReplaceAll(string(printed), dir, "DIR"); got != want {
			t.Errorf("%s: got %q, want %q", entries, got, want)
		}
	}
}
