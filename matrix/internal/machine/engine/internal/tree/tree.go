// Package tree copies the files of a mount: to a folder, into an archive for a
// remote engine, and back.
package tree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

const (
	// runsFolder holds the results of runs, which grow while cells copy their mounts.
	runsFolder = ".gpumatrix"
	// partPrefix starts the name of a file that Unpack has not finished.
	partPrefix = ".gpumatrix-part-"
)

// An entry is a file, folder or symbolic link of a tree.
type entry struct {
	fs.FileInfo
	// name is relative to the top, with slashes.
	name string
	link string
	// file is open if the entry is a file.
	file *os.File
}

// walk visits source, parents first. It follows source itself if that is a
// link, as a bind mount would. It passes over what cannot be copied: sockets,
// pipes, devices, and files that vanish on the way.
func walk(source string, visit func(entry) error) error {
	top, err := filepath.EvalSymlinks(source)
	if err != nil {
		return err
	}
	return filepath.WalkDir(top, func(path string, found fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case path == top && !found.IsDir() && !found.Type().IsRegular():
			return fmt.Errorf("%s is neither a file nor a folder, so it cannot be copied", source)
		case path != top && found.IsDir() && found.Name() == runsFolder:
			return filepath.SkipDir
		case !strings.HasPrefix(found.Name(), partPrefix):
			var e entry
			if e, err = open(top, path, found); err == nil && e.FileInfo != nil {
				defer e.file.Close()
				return visit(e)
			}
		}
		if path != top && errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

// open leaves the FileInfo nil for a special file.
func open(top, path string, found fs.DirEntry) (entry, error) {
	name, err := filepath.Rel(top, path)
	if err != nil {
		return entry{}, err
	}
	e := entry{name: filepath.ToSlash(name)}
	switch found.Type() {
	case fs.ModeSymlink:
		if e.link, err = os.Readlink(path); err == nil {
			e.FileInfo, err = found.Info()
		}
	case fs.ModeDir:
		e.FileInfo, err = found.Info()
	case 0:
		// The size must be that of the file that is read, even if it is being replaced.
		if e.file, err = os.Open(path); err == nil {
			e.FileInfo, err = e.file.Stat()
		}
	}
	return e, err
}

// openMode lets any user read and write an entry, and run it if anyone could.
// Windows does not say which files are programs.
func (e entry) openMode() fs.FileMode {
	if e.IsDir() || e.Mode()&0o111 != 0 || runtime.GOOS == "windows" {
		return 0o777
	}
	return 0o666
}
