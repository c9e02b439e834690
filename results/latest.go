package results

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// DefaultDir is where runs go, below the working folder, unless told otherwise.
const DefaultDir = ".gpumatrix/runs"

// latestFile, in DefaultDir, holds the path of the latest run.
const latestFile = "latest"

// ErrNoRuns is Latest's error where nothing has run yet.
var ErrNoRuns = errors.New("no run found under " + DefaultDir + "; start one with 'gpumatrix run', or name a run's folder")

// newDefaultDir makes a folder whose name sorts after those of earlier runs.
func newDefaultDir(started time.Time) (string, error) {
	if err := os.MkdirAll(DefaultDir, 0o777); err != nil {
		return "", fmt.Errorf("cannot make the results folder; choose another with --out: %w", err)
	}
	first := filepath.Join(DefaultDir, started.UTC().Format("20060102-150405"))
	for dir, n := first, 2; ; dir, n = fmt.Sprintf("%s-%03d", first, n), n+1 {
		if err := os.Mkdir(dir, 0o777); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}

// MarkLatest makes Latest return dir, wherever that is. It does nothing where
// the working folder cannot be written, which must not stop a run.
func MarkLatest(dir string) {
	if os.MkdirAll(DefaultDir, 0o777) != nil {
		return
	}
	root, err := os.OpenRoot(DefaultDir)
	if err != nil {
		return
	}
	defer root.Close()
	_ = hide(root, latestFile)
	_ = root.WriteFile(latestFile, []byte(dir), 0o666)
}

// Latest returns the folder last given to MarkLatest or, if that is gone, the
// newest run under DefaultDir.
func Latest() (string, error) {
	if file, err := openInside(DefaultDir, latestFile); err == nil {
		if marked, err := readAtMost(file, 1<<20); err == nil && HoldsRun(string(marked)) {
			return string(marked), nil
		}
	}
	entries, err := os.ReadDir(DefaultDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	for _, entry := range slices.Backward(entries) {
		if dir := filepath.Join(DefaultDir, entry.Name()); HoldsRun(dir) {
			return dir, nil
		}
	}
	return "", ErrNoRuns
}
