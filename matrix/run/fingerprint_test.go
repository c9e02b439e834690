package run

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gpumatrix/gpumatrix/matrix"
)

func TestOnlyTheStartOfABigMountIsRead(t *testing.T) {
	dir := t.TempDir()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		must(os.WriteFile(filepath.Join(dir, name), nil, 0o644))
		must(os.Truncate(filepath.Join(dir, name), mostRead/4))
	}
	f := newFileHasher(t.Context(), "", nil)
	before := f.hashTree(matrix.Mount{Source: dir, Mode: matrix.ReadOnly}).inputs
	for _, c := range []struct {
		touched string
		changes bool
	}{{"d", false}, {"e", true}} {
		must(os.Chtimes(filepath.Join(dir, c.touched), time.Time{}, time.Unix(1, 0)))
		if changed := f.hashTree(matrix.Mount{Source: dir, Mode: matrix.ReadOnly}).inputs != before; changed != c.changes {
			t.Errorf("a new time on %s changes the hash: %t, want %t", c.touched, changed, c.changes)
		}
	}
}

func TestASnapshotCountsTheSameFilesAsItsSource(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	dir := t.TempDir()
	hash := func(mode matrix.MountMode) fileHashes {
		f := newFileHasher(t.Context(), filepath.Join(dir, "out"), []string{filepath.Join(dir, "build")})
		defer f.snapshots.Close()
		return f.hash(matrix.Mount{Source: dir, Mode: mode})
	}
	for _, c := range []struct {
		name    string
		changes bool
	}{
		{"a/b", true}, {"a.c", true}, {"out/binary", true}, {"logs/mine", true}, {"old/.gpumatrix.lock", false},
		{"old/logs/cell", false}, {"out/results.json", false}, {"a/.git/index", false}, {"build/object", false},
	} {
		before, path := hash(matrix.Copy), filepath.Join(dir, c.name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(c.name), 0o644)); err != nil {
			t.Fatal(err)
		}
		after := hash(matrix.Copy)
		if (after.inputs != before.inputs) != c.changes || after.source != hash(matrix.ReadOnly).source {
			t.Errorf("%s: got %+v after %+v, and %+v from the source", c.name, after, before, hash(matrix.ReadOnly))
		}
	}
}
