package run

import (
	"os"
	"path/filepath"
	"testing"
	"time"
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
	before := f.hashTree(dir, false).inputs
	for _, c := range []struct {
		touched string
		changes bool
	}{{"d", false}, {"e", true}} {
		must(os.Chtimes(filepath.Join(dir, c.touched), time.Time{}, time.Unix(1, 0)))
		if changed := f.hashTree(dir, false).inputs != before; changed != c.changes {
			t.Errorf("a new time on %s changes the hash: %t, want %t", c.touched, changed, c.changes)
		}
	}
}
