package tree

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Copy makes target a copy of source, a file or folder, that any user may write to.
func Copy(source, target string) error {
	// The copy may lie inside the source, as when /tmp is mounted.
	parent, err := os.Stat(filepath.Dir(target))
	if err != nil {
		return err
	}
	return Walk(source, func(e Entry, path string, info fs.FileInfo) error {
		if os.SameFile(info, parent) {
			return filepath.SkipDir
		}
		return Read(e, path, func(e Entry, content io.Reader) error { return e.Create(target, content) })
	})
}

// Create makes the entry in the copy whose top is target. Any user may write to it.
func (e Entry) Create(target string, content io.Reader) error {
	path := filepath.Join(target, e.Name)
	switch {
	case e.Link != "":
		return os.Symlink(e.Link, path)
	case e.Mode.IsDir():
		return errors.Join(os.Mkdir(path, 0o700), os.Chmod(path, e.openMode()))
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(e.CopyContent(file, content), file.Chmod(e.openMode()), file.Close(), os.Chtimes(path, time.Time{}, time.Unix(0, e.ModTime)))
}
