//go:build linux

package apptainer

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/images"
)

const dieInBuildEnv = "GPUMATRIX_TEST_DIE_IN_BUILD"

func TestSweepTakesWhatADeadBuildLeft(t *testing.T) {
	newEngine := func() *Engine {
		store, err := findImageStore()
		testbed.Must(t, err)
		return &Engine{store: store}
	}
	if os.Getenv(dieInBuildEnv) != "" {
		_ = newEngine().build(t.Context(), record{}, io.Discard, func(string) (string, error) { os.Exit(1); return "", nil })
	}
	for _, name := range []string{"APPTAINER_CACHEDIR", "XDG_CACHE_HOME", "TMPDIR"} {
		t.Setenv(name, t.TempDir())
	}
	run := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	run.Env = append(os.Environ(), dieInBuildEnv+"=1")
	_ = run.Run() // It is meant to fail.

	removed, err := newEngine().Sweep(t.Context())
	testbed.Must(t, err)
	if left, err := os.ReadDir(string(newEngine().store)); err != nil || len(removed) != 1 || len(left) > 0 {
		t.Errorf("removed %q and left %v: %v", removed, left, err)
	}
}

func TestAMissingSIFFileIsAMissingImage(t *testing.T) {
	if _, err := new(Engine).Inspect(t.Context(), filepath.Join(t.TempDir(), "gone.sif")); !errors.Is(err, images.ErrNotFound) {
		t.Errorf("got %v", err)
	}
}
