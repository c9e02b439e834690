//go:build linux

package snapshot

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
)

func newSource(t *testing.T) string {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	return t.TempDir()
}

func mustTake(t *testing.T, source string) *Snapshot {
	t.Helper()
	s, err := take(t.Context(), source)
	testbed.Must(t, err)
	t.Cleanup(s.close)
	return s
}

// contents describes each entry below dir by what a cell could tell of it.
func contents(t *testing.T, dir string) map[string]string {
	found := map[string]string{}
	testbed.Must(t, filepath.Walk(dir, func(file string, info fs.FileInfo, err error) error {
		link, _ := os.Readlink(file)
		var text []byte
		if info.Mode().IsRegular() {
			text, err = os.ReadFile(file)
		}
		found["top"+strings.TrimPrefix(file, dir)] = describe(info, link, text)
		return err
	}))
	return found
}

func describe(info fs.FileInfo, link string, text []byte) string {
	if !info.Mode().IsRegular() {
		return info.Mode().Type().String() + link
	}
	return fmt.Sprint(info.Mode()&0o100, info.ModTime().UnixNano(), len(text), string(text[:min(len(text), 20)]))
}

// overlay stacks the layers' archives by the rules of the overlay file system.
func overlay(t *testing.T, s *Snapshot) map[string]string {
	stacked := map[string]string{}
	for _, l := range s.Layers {
		var packed bytes.Buffer
		testbed.Must(t, l.Pack(tar.NewWriter(&packed), "top"))
		folders := map[string]bool{".": true}
		for archive := tar.NewReader(&packed); ; {
			header, err := archive.Next()
			if err != nil {
				break
			}
			if !folders[path.Dir(header.Name)] {
				t.Fatalf("%s comes without its folder", header.Name)
			}
			if folders[header.Name] = header.Typeflag == tar.TypeDir; !folders[header.Name] {
				maps.DeleteFunc(stacked, func(name, _ string) bool { return strings.HasPrefix(name+"/", header.Name+"/") })
			}
			if text, _ := io.ReadAll(archive); header.Typeflag != tar.TypeChar {
				stacked[header.Name] = describe(header.FileInfo(), header.Linkname, text)
			}
		}
	}
	return stacked
}

// edit makes one change. Names are few, so that one is in turn a file, a folder and a link.
func edit(random *rand.Rand, source string) {
	name := source
	for range 1 + random.IntN(3) {
		name = filepath.Join(name, string(rune('a'+random.IntN(3))))
	}
	text := fmt.Appendf(nil, "%08d", random.IntN(1e8))
	// An edit that the tree's present shape forbids is simply not made.
	switch before, err := os.Lstat(name); random.IntN(7) {
	case 0:
		_ = os.RemoveAll(name)
	case 1:
		_ = os.Chmod(name, 0o755)
	case 2:
		_ = errors.Join(os.RemoveAll(name), os.Symlink(string(text), name))
	case 3:
		if err == nil && before.Mode().IsRegular() {
			_ = errors.Join(os.WriteFile(name, text, 0), os.Chtimes(name, before.ModTime(), before.ModTime()))
		}
	case 4:
		text = append(text, make([]byte, smallLayer)...)
		fallthrough
	default:
		_ = errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.RemoveAll(name), os.WriteFile(name, text, 0o644))
	}
}

func TestSnapshotsFollowAnyEdits(t *testing.T) {
	source, random := newSource(t), rand.New(rand.NewPCG(1, 2))
	testbed.Must(t, os.WriteFile(filepath.Join(source, "large"), make([]byte, 5*smallLayer), 0o644))
	deepest, restarts := 0, 0
	for round := range 50 {
		want := contents(t, source)
		s := mustTake(t, source)
		for range 1 + random.IntN(4) {
			edit(random, source)
		}
		if diff := cmp.Diff(want, overlay(t, s)); diff != "" {
			t.Fatalf("round %d, the layers (-want +got):\n%s", round, diff)
		}
		if round%10 == 0 {
			copied := filepath.Join(t.TempDir(), "copy")
			testbed.Must(t, s.Copy(copied))
			if diff := cmp.Diff(want, contents(t, copied)); diff != "" {
				t.Fatalf("round %d, a copy (-want +got):\n%s", round, diff)
			}
		}
		stored, _ := os.ReadDir(filepath.Dir(s.Layers[0].content.Name()))
		if len(s.Layers) > maxLayers || len(stored) != len(s.Layers)+2 {
			t.Fatalf("round %d: %d layers in %d files", round, len(s.Layers), len(stored))
		}
		if deepest = max(deepest, len(s.Layers)); len(s.Layers) == 1 {
			restarts++
		}
	}
	if deepest < 4 || restarts < 2 {
		t.Errorf("the edits reached only %d layers, and %d fresh starts", deepest, restarts)
	}
}

func TestOnlyWhatChangedIsNew(t *testing.T) {
	source := newSource(t)
	for _, name := range []string{"large", "edited"} {
		testbed.Must(t, os.WriteFile(filepath.Join(source, name), make([]byte, 1<<20), 0o644))
	}
	testbed.Must(t, os.WriteFile(filepath.Join(source, "edited"), nil, 0))
	base := mustTake(t, source).Layers[0].ID
	if again := mustTake(t, source); len(again.Layers) != 1 || again.Layers[0].ID != base {
		t.Errorf("an unchanged tree has the layers %v", again.Layers)
	}
	for i := range 2 * maxLayers {
		testbed.Must(t, os.WriteFile(filepath.Join(source, "edited"), fmt.Append(nil, i), 0))
		if s := mustTake(t, source); len(s.Layers) != 2 || s.Layers[0].ID != base || len(s.Layers[1].Files) != 2 {
			t.Fatalf("after edit %d the layers are %v", i, s.Layers)
		}
	}
}

func TestADamagedCacheIsNeverGivenToACell(t *testing.T) {
	source := filepath.Join(newSource(t), "file")
	testbed.Must(t, os.WriteFile(source, []byte("right"), 0o644))
	for _, damage := range []string{"wrong", "cut"} {
		testbed.Must(t, os.WriteFile(mustTake(t, source).Layers[0].content.Name(), []byte(damage), 0))
		copied := filepath.Join(t.TempDir(), "copy")
		if err := mustTake(t, source).Copy(copied); err != nil {
			testbed.Must(t, mustTake(t, source).Copy(copied))
		}
		if got, _ := os.ReadFile(copied); string(got) != "right" {
			t.Errorf("with a layer that was %s, the copy holds %q", damage, got)
		}
	}
}

func TestTheCacheIsBounded(t *testing.T) {
	// The first source holds the cache, which must not be copied into itself.
	home := t.TempDir()
	t.Setenv("XDG_CACHE_HOME", home)
	first := mustTake(t, home)
	if len(first.Files()) != 2 {
		t.Errorf("the snapshot has %d entries, want the top and the cache's parent", len(first.Files()))
	}
	for range MaxSeries + 2 {
		mustTake(t, t.TempDir())
	}
	if removed, err := Clear(); len(removed) != MaxSeries || err != nil {
		t.Errorf("removed %q, %v", removed, err)
	}
	testbed.Must(t, first.Copy(filepath.Join(t.TempDir(), "copy")))
}
