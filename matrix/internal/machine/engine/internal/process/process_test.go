//go:build linux

package process

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
)

func isolate(t *testing.T) string {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	t.Setenv("XDG_CACHE_HOME", dir)
	return dir
}

func TestSweepTakesOnlyWhatIsAbandoned(t *testing.T) {
	tmp := isolate(t)
	folder := func(name string, age time.Duration) string {
		dir := filepath.Join(tmp, name)
		testbed.Must(t, os.Mkdir(dir, 0o700))
		testbed.Must(t, os.WriteFile(filepath.Join(dir, lockFile), nil, 0o600))
		testbed.Must(t, os.Chtimes(dir, time.Time{}, time.Now().Add(-age)))
		return dir
	}
	const stranger = scratchPrefix + "00000000000a.1.1_"
	abandoned := folder(stranger+"unlocked", time.Hour)
	folder(stranger+"new", -time.Hour)
	folder(scratchPrefix+"notes", time.Hour)
	lock := flock.New(filepath.Join(folder(stranger+"locked", time.Hour), lockFile))
	testbed.Must(t, lock.Lock())
	defer lock.Close()
	testbed.Must(t, os.Symlink(abandoned, filepath.Join(tmp, stranger+"link")))
	own, err := NewScratch()
	testbed.Must(t, err)

	if dirs := abandonedIn(tmp, false); dirs != nil {
		t.Errorf("on a shared file system, another machine may be using %q", dirs)
	}
	if removed, err := Sweep(); err != nil || !slices.Equal(removed, []string{"folder " + abandoned}) {
		t.Errorf("removed %q, %v", removed, err)
	}
	testbed.Must(t, own.Remove())
}

func TestCellKeepsTheLastWordsOfALauncher(t *testing.T) {
	tmp := isolate(t)
	cell, err := Launch(t.Context(), func(*Scratch) (*exec.Cmd, error) {
		return exec.Command("sh", "-c", "echo out; echo FATAL >&2; exit 1"), nil
	})
	testbed.Must(t, err)
	output, err := io.ReadAll(cell)
	testbed.Must(t, err)
	testbed.Must(t, cell.Close())
	testbed.Must(t, cell.Close())
	left, _ := os.ReadDir(tmp)
	if string(output) != "out\n" || cell.Stderr() != "FATAL" || len(left) > 0 {
		t.Errorf("output %q, errors %q, left %v", output, cell.Stderr(), left)
	}
}

func TestCloseKillsAnAgentThatIgnoresItsInput(t *testing.T) {
	testbed.Need(t, "setsid")
	isolate(t)
	cell, err := Launch(t.Context(), func(*Scratch) (*exec.Cmd, error) {
		cmd := exec.Command("sh", "-c", `setsid sleep 600 & printf '%9d' $!; wait`)
		cmd.Env = os.Environ()
		return cmd, nil
	})
	testbed.Must(t, err)
	pid := make([]byte, 9)
	_, err = io.ReadFull(cell, pid)
	testbed.Must(t, err)
	testbed.Must(t, cell.Close())
	testbed.Eventually(t, "its child is gone", func() bool {
		command, _ := os.ReadFile("/proc/" + strings.TrimSpace(string(pid)) + "/cmdline")
		return len(command) == 0
	})
}
