package tree

import (
	"archive/tar"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Unpack writes to target what a cell added to or changed in a packed copy of
// it. The archive holds that copy under the name top. Files that the cell left
// alone are left alone here, where others may have changed them. Nothing is
// deleted, since an archive cut short looks just like a deletion.
func Unpack(archive *tar.Reader, top, target string, sent Manifest) error {
	target, err := filepath.EvalSymlinks(target)
	if err != nil {
		return err
	}
	u := unpacker{top: top, sent: sent}
	if _, isFile := sent["."]; isFile {
		target, u.onlyFile = filepath.Dir(target), filepath.Base(target)
	}
	// The archive is the work of the code under test, so it is kept inside the target.
	if u.root, err = os.OpenRoot(target); err != nil {
		return err
	}
	defer u.root.Close()
	if u.spool, err = os.CreateTemp("", partPrefix); err != nil {
		return err
	}
	defer os.Remove(u.spool.Name())
	defer u.spool.Close()
	for first := true; ; first = false {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) && !first {
			return nil
		}
		if err == nil {
			err = u.unpack(header, archive)
		}
		if err != nil {
			return err
		}
	}
}

type unpacker struct {
	root *os.Root
	// onlyFile is the target's name in root if the target is a single file.
	onlyFile string
	top      string
	sent     Manifest
	// spool holds a file until it is known to have changed.
	spool *os.File
}

// below turns a name in the archive into a name in the tree.
func (u *unpacker) below(name string) (string, bool) {
	top, rest, _ := strings.Cut(strings.TrimLeft(path.Clean(name), "/"), "/")
	return path.Clean(rest), top == u.top
}

func (u *unpacker) unpack(header *tar.Header, content io.Reader) error {
	name, ok := u.below(header.Name)
	switch {
	case !ok:
		return fmt.Errorf("the archive holds %q, which is not part of the mount", header.Name)
	case u.onlyFile != "" && (name != "." || header.Typeflag != tar.TypeReg):
		return fmt.Errorf("%s is no longer a file", u.onlyFile)
	case u.onlyFile != "":
		return u.file(name, u.onlyFile, header, content)
	case name == "." || slices.Contains(strings.Split(name, "/"), runsFolder):
		return nil
	}
	switch header.Typeflag {
	case tar.TypeDir:
		return u.folder(name)
	case tar.TypeReg:
		return u.file(name, name, header, content)
	case tar.TypeSymlink:
		if u.sent[name] == hashLink(header.Linkname) {
			return nil
		}
		return u.replace(name, func(part string) error { return u.root.Symlink(header.Linkname, part) })
	case tar.TypeLink:
		other, _ := u.below(header.Linkname)
		first, err := u.root.Open(other)
		if err != nil {
			return err
		}
		defer first.Close()
		return u.file(name, name, header, first)
	}
	return nil
}

func (u *unpacker) folder(name string) error {
	if _, wasFile := u.sent[name]; wasFile {
		_ = u.root.Remove(name) // If it is still in the way, the next call says so.
	}
	return u.root.MkdirAll(name, 0o777)
}

func (u *unpacker) file(key, name string, header *tar.Header, content io.Reader) error {
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(io.NewOffsetWriter(u.spool, 0), hash), content)
	if err != nil || u.sent[key] == [sha256.Size]byte(hash.Sum(nil)) {
		return err
	}
	return u.replace(name, func(part string) error {
		file, err := u.root.OpenFile(part, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fs.FileMode(header.Mode).Perm()|0o600)
		if err != nil {
			return err
		}
		if old, statErr := u.root.Lstat(name); statErr == nil && old.Mode().IsRegular() {
			err = file.Chmod(old.Mode().Perm()) // Pack opened the copy's permissions up.
		}
		_, copyErr := io.Copy(file, io.NewSectionReader(u.spool, 0, size))
		return errors.Join(err, copyErr, file.Close())
	})
}

// replace puts a file in place whole, for other cells may be reading the tree.
func (u *unpacker) replace(name string, create func(part string) error) error {
	part := path.Join(path.Dir(name), partPrefix+rand.Text())
	err := create(part)
	if err == nil {
		err = u.root.Rename(part, name)
	}
	if err != nil {
		_ = u.root.Remove(part) // It may never have been made.
	}
	return err
}
