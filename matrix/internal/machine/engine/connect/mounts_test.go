//go:build linux

package connect_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/results"
)

func testMounts(t *testing.T, s *subject) {
	dir := filepath.Join(testbed.OpenTempDir(t), "é, a:b")
	in := func(name string) string { return filepath.Join(dir, name) }
	for _, name := range []string{"src/sub/file", "src/.gpumatrix/run", "one", "out/kept", "out/changed", "report"} {
		write(t, in(name), "old")
	}
	testbed.Must(t, os.Symlink("sub/file", in("src/link")))
	// A bind mount keeps its permissions, and the image's user owns none of it.
	for _, name := range []string{"out", "out/changed", "report"} {
		testbed.Must(t, os.Chmod(in(name), 0o777))
	}
	spec := engine.Spec{Launch: results.Launch{Mounts: []results.Mount{
		{Source: in("src"), Target: "/ro", Mode: engine.ReadOnly},
		{Source: in("one"), Target: "/files/ro", Mode: engine.ReadOnly},
		{Source: in("src"), Target: "/copy of it", Mode: engine.Copy},
		{Source: in("one"), Target: "/files/copy", Mode: engine.Copy},
		{Source: in("out"), Target: "/root", Mode: engine.ReadWrite},
		{Source: in("report"), Target: "/files/rw", Mode: engine.ReadWrite},
	}}}
	if s.host.Engine == matrix.Local {
		s.wantRefused(t, spec)
		return
	}

	first := s.start(t, spec)
	first.want(t, `cat /ro/link /files/ro; grep -c -e ' /ro [^ ]* ro,' -e ' /files/ro [^ ]* ro,' /proc/mounts`, "oldold2")
	first.want(t, `cd "/copy of it"; test -x sub/file; echo new | tee link sub/more top /files/copy; ls -A | xargs`, "new\nlink sub top")
	first.sh(t, `cd /root; mkdir made; printf new | tee changed made/file /files/rw`)

	spec.Mounts = spec.Mounts[:4]
	s.start(t, spec).want(t, `cd "/copy of it"; cat link /files/copy; ls | xargs`, "oldoldlink sub")

	write(t, in("out/kept"), "edited meanwhile")
	testbed.Must(t, first.Container.Close())
	for name, want := range map[string]string{
		"src/sub/file": "old", "src/top": "missing", "one": "old",
		"out/kept": "edited meanwhile", "out/changed": "new", "out/made/file": "new", "report": "new",
	} {
		if got := read(in(name)); got != want {
			t.Errorf("%s is %q afterwards, want %q", name, got, want)
		}
	}
}
