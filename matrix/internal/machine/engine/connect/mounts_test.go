//go:build linux

package connect_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/snapshot"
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

// testSnapshots acts as two runs, with edits between and during them.
func testSnapshots(t *testing.T, s *subject) {
	if s.host.Engine == matrix.Local {
		return // It refuses such mounts, as testMounts shows.
	}
	src := testbed.OpenTempDir(t)
	in := func(name string) string { return filepath.Join(src, name) }
	for _, name := range []string{"edited", "gone/file", "dir/file", "dir/deleted", "nested/file"} {
		write(t, in(name), "old")
	}
	write(t, in("large"), strings.Repeat("x", 1<<20))
	spec := engine.Spec{Launch: results.Launch{Mounts: []results.Mount{
		{Source: src, Target: "/src", Mode: engine.Copy}, {Source: in("nested"), Target: "/src/nested", Mode: engine.ReadOnly},
	}}}
	const show = `cd /src; echo $(find . -type f | sort) $(cat edited)`
	for _, run := range []struct {
		edit func()
		want string
	}{
		{func() {}, "./dir/deleted ./dir/file ./edited ./gone/file ./large ./nested/file old"},
		{func() {
			write(t, in("edited"), "new")
			testbed.Must(t, errors.Join(os.RemoveAll(in("gone")), os.Remove(in("dir/deleted"))))
		}, "./dir/file ./edited ./large ./nested/file new"},
	} {
		run.edit()
		spec.Snapshots = new(snapshot.Set)
		defer spec.Snapshots.Close()
		_, err := spec.Snapshots.Of(t.Context(), src)
		testbed.Must(t, err)
		write(t, in("edited"), "too late")
		c := s.start(t, spec)
		c.want(t, show, run.want)
		// Where a folder cannot be renamed, mv copies it and complains about owners.
		if complaint := c.sh(t, "mv /src/dir /src/moved"); complaint != "" && !s.rootless && !strings.Contains(t.Name(), "podman4") {
			t.Error(complaint)
		}
		c.want(t, `cd /src; touch top; mkdir dir; rm large; ls dir; cat moved/file; grep -c ' /src/nested [^ ]* ro,' /proc/mounts`, "old1")
		if s.daemon != nil {
			c.want(t, `awk '$2 == "/src" {print $3}' /proc/mounts`, "overlay")
		}
	}
}

func testCache(t *testing.T, s *subject) {
	if s.host.Engine == matrix.Local {
		return // Its folders are the machine's own.
	}
	s.clearCaches(t)
	spec := engine.Spec{Launch: results.Launch{Cache: []string{"/ccache", "/opt/.cache/pip"}}}
	const count = `for dir in /ccache $XDG_CACHE_HOME/pip $XDG_CACHE_HOME; do echo >>$dir/uses; wc -l <$dir/uses; done | xargs`
	for _, want := range []string{"1 1 1", "2 2 1"} {
		c := s.start(t, spec)
		c.want(t, count, want)
		testbed.Must(t, c.Container.Close())
		s.reopen(t)
		s.sweep(t)
	}
	s.clearCaches(t)
	s.reopen(t)
	s.start(t, spec).want(t, count, "1 1 1")
}

func (s *subject) clearCaches(t *testing.T) {
	t.Helper()
	if keeper, ok := s.engine.(engine.Keeper); ok {
		_, err := keeper.ClearCaches(t.Context())
		testbed.Must(t, err)
	}
}
