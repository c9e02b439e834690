package tree

import (
	"errors"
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
	return walk(source, func(e entry) error {
		path := filepath.Join(target, e.name)
		switch {
		case os.SameFile(e.FileInfo, parent):
			return filepath.SkipDir
		case e.link != "":
			return os.Symlink(e.link, path)
		case e.IsDir():
			return errors.Join(os.Mkdir(path, 0o700), os.Chmod(path, e.openMode()))
		}
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		return errors.Join(e.copyTo(file), file.Chmod(e.openMode()), file.Close(), os.Chtimes(path, time.Time{}, e.ModTime()))
	})
}
