//go:build linux

package tree

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
)

// files maps names to content; "-> X" is a link to X.
type files map[string]string

func plant(t testing.TB, tree files) string {
	dir := t.TempDir()
	for name, content := range tree {
		path := filepath.Join(dir, name)
		testbed.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		if link, ok := strings.CutPrefix(content, "-> "); ok {
			testbed.Must(t, os.Symlink(link, path))
		} else {
			testbed.Must(t, os.WriteFile(path, []byte(content), 0o600))
		}
	}
	return dir
}

func wantFiles(t testing.TB, dir string, want files) {
	t.Helper()
	got := files{}
	testbed.Must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, dir+"/")
		if link, err := os.Readlink(path); err == nil {
			got[name] = "-> " + link
		} else if !entry.IsDir() {
			content, _ := os.ReadFile(path)
			got[name] = string(content)
		}
		return err
	}))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func pack(t testing.TB, source string, sent Manifest) []byte {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	testbed.Must(t, Pack(archive, source, "top", true, sent))
	testbed.Must(t, archive.Close())
	return packed.Bytes()
}

func unpack(archive []byte, target string, sent Manifest) error {
	return Unpack(tar.NewReader(bytes.NewReader(archive)), "top", target, sent)
}

func TestCopy(t *testing.T) {
	source := plant(t, files{"a/file": "text", "a/.gpumatrix/run": "x", "dangling": "-> nowhere"})
	testbed.Must(t, syscall.Mkfifo(filepath.Join(source, "pipe"), 0o600))
	then := time.Unix(1e9, 0)
	testbed.Must(t, os.Chtimes(filepath.Join(source, "a/file"), then, then))
	// The source is a link, and holds the folder that the copy goes to.
	link, target := filepath.Join(plant(t, files{"link": "-> " + source}), "link"), filepath.Join(source, "scratch", "copy")
	testbed.Must(t, os.Mkdir(filepath.Dir(target), 0o700))

	testbed.Must(t, Copy(link, target))
	wantFiles(t, target, files{"a/file": "text", "dangling": "-> nowhere"})
	if info, err := os.Stat(filepath.Join(target, "a/file")); err != nil || info.Mode() != 0o666 || !info.ModTime().Equal(then) {
		t.Errorf("the copy is %v, %v", info, err)
	}
	if err := Copy(filepath.Join(source, "pipe"), target+"2"); err == nil {
		t.Error("a pipe was copied as nothing")
	}
}

func TestUnpackWritesOnlyWhatTheCellChanged(t *testing.T) {
	home := plant(t, files{"same": "old", "changed": "old", "deleted": "old", "link": "-> same", "grown": "file"})
	sent := Manifest{}
	pack(t, home, sent)
	testbed.Must(t, os.WriteFile(filepath.Join(home, "same"), []byte("edited meanwhile"), 0))

	cell := plant(t, files{"same": "old", "changed": "new", "link": "-> changed", "grown/empty": ""})
	testbed.Must(t, unpack(pack(t, cell, nil), home, sent))
	wantFiles(t, home, files{"same": "edited meanwhile", "changed": "new", "deleted": "old", "link": "-> changed", "grown/empty": ""})
	if info, err := os.Stat(filepath.Join(home, "changed")); err != nil || info.Mode() != 0o600 {
		t.Errorf("a changed file became %v, %v", info, err)
	}
}

func TestUnpackReportsABrokenArchive(t *testing.T) {
	home := plant(t, files{"file": "old"})
	whole := pack(t, plant(t, files{"file": strings.Repeat("new", 5000)}), nil)
	for name, archive := range map[string][]byte{"empty": nil, "cut short": whole[:8000], "of something else": crafted("other/file", "")} {
		if unpack(archive, home, Manifest{}) == nil {
			t.Errorf("%s: no error", name)
		}
	}
	wantFiles(t, home, files{"file": "old"})
}

// crafted returns an archive of a file, after a link and a hard link if link is set.
func crafted(name, link string) []byte {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	if link != "" {
		_ = archive.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: "top/link", Linkname: link})
	}
	_ = archive.WriteHeader(&tar.Header{Typeflag: tar.TypeReg, Name: name, Size: 3, Mode: 0o644})
	_, _ = archive.Write([]byte("new"))
	_ = archive.WriteHeader(&tar.Header{Typeflag: tar.TypeLink, Name: "top/hard", Linkname: name})
	_ = archive.Close()
	return packed.Bytes()
}

func TestUnpackCopiesHardLinks(t *testing.T) {
	home := t.TempDir()
	testbed.Must(t, unpack(crafted("top/file", ""), home, Manifest{}))
	wantFiles(t, home, files{"file": "new", "hard": "new"})
}

func FuzzUnpackStaysInItsTarget(f *testing.F) {
	f.Add("top/link/file", "../beside")
	f.Add("top/link", "../beside/file")
	f.Add("top/../beside/file", "")
	f.Add("../beside/file", "")
	f.Fuzz(func(t *testing.T, name, link string) {
		dir := plant(t, files{"target/file": "old", "beside/file": "old"})
		_ = unpack(crafted(name, link), filepath.Join(dir, "target"), Manifest{}) // It may refuse.
		wantFiles(t, filepath.Join(dir, "beside"), files{"file": "old"})
	})
}

func TestStreamBlamesAFileBeforeTheConnection(t *testing.T) {
	broken := errors.New("the connection broke")
	for source, want := range map[string]error{
		filepath.Join(t.TempDir(), "missing"):               fs.ErrNotExist,
		plant(t, files{"file": strings.Repeat("x", 1<<20)}): broken,
	} {
		err := Stream(
			func(archive *tar.Writer) error { return Pack(archive, source, "top", false, nil) },
			func(archive io.Reader) error { _, _ = archive.Read(make([]byte, 1)); return broken })
		if !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}
