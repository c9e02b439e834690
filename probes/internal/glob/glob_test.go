package glob

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

func TestFiles(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	if err := os.CopyFS(".", fstest.MapFS{"a.xml": {}, "b/c.xml": {}, "b/[d]/e.xml": {}, "b/f.txt": {}, ".old/g.xml": {}}); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("..", "b/loop"); err != nil {
		t.Fatal(err)
	}
	for pattern, want := range map[string]string{
		"*.xml":           "a.xml",
		"**/*.xml":        "a.xml b/c.xml b/[d]/e.xml",
		"b/**/e.xml":      "b/[d]/e.xml",
		"b/**":            "b b/[d]",
		dir + "/**/f.txt": dir + "/b/f.txt",
		"none/**/*":       "",
	} {
		if got, err := Files(pattern); err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, %v; want %q", pattern, got, err, want)
		}
	}
	if _, err := Files("**/["); err == nil {
		t.Error("a bad pattern was accepted")
	}
}
