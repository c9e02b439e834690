// Package tree copies the files of a mount: to a folder, into an archive for a
// remote engine, and back.
package tree

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
)

const (
	// runsFolder holds the results of runs, which grow while cells copy their mounts.
	runsFolder = ".gpumatrix"
	// partPrefix starts the name of a file that Unpack has not finished.
	partPrefix = ".gpumatrix-part-"
)

// An Entry is a file, folder or symbolic link of a tree.
type Entry struct {
	// Name is relative to the top, with slashes. The top itself is ".".
	Name string
	Mode fs.FileMode
	// Size is that of a file, and Link is the target of a link.
	Size int64
	Link string
	// ModTime is in nanoseconds since 1970.
	ModTime int64
}

// Describe returns the entry for a file, a folder, or a link with the given target.
func Describe(name string, info fs.FileInfo, link string) Entry {
	e := Entry{Name: name, Mode: info.Mode(), Link: link, ModTime: info.ModTime().UnixNano()}
	if e.Mode.IsRegular() {
		e.Size = info.Size()
	}
	return e
}

// Walk visits source, parents first. It follows source itself if that is a
// link, as a bind mount would. It passes over what cannot be copied: sockets,
// pipes, devices, and files that vanish on the way.
func Walk(source string, visit func(e Entry, path string, info fs.FileInfo) error) error {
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
			err = visitEntry(top, path, found, visit)
		}
		if path != top && errors.Is(err, fs.ErrNotExist) {
			if _, gone := os.Lstat(path); gone != nil {
				return nil
			}
		}
		return err
	})
}

func visitEntry(top, path string, found fs.DirEntry, visit func(Entry, string, fs.FileInfo) error) error {
	name, err := filepath.Rel(top, path)
	if err != nil {
		return err
	}
	info, err := found.Info()
	if err != nil {
		return err
	}
	var link string
	switch info.Mode().Type() {
	case fs.ModeSymlink:
		if link, err = os.Readlink(path); err != nil {
			return err
		}
	case fs.ModeDir, 0:
	default:
		return nil
	}
	return visit(Describe(filepath.ToSlash(name), info, link), path, info)
}

// Read calls use with the content of an entry that Walk found at path. Only a
// file has any. It is described anew, since it may have been replaced meanwhile.
func Read(e Entry, path string, use func(e Entry, content io.Reader) error) error {
	if !e.Mode.IsRegular() {
		return use(e, strings.NewReader(""))
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return use(Describe(e.Name, info, ""), file)
}

// CopyContent writes as much of a file as there was when it was described.
func (e Entry) CopyContent(w io.Writer, content io.Reader) error {
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	n, err := io.CopyBuffer(w, io.LimitReader(content, e.Size), buffer[:])
	if err == nil && n < e.Size {
		err = errors.New("it became shorter while it was read")
	}
	if err != nil {
		return &os.PathError{Op: "copy", Path: e.Name, Err: err}
	}
	return nil
}

// A buffer for each of many small files would keep the garbage collector busy.
var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

const bufferSize = 256 << 10

// openMode lets any user read and write an entry, and run it if anyone could.
// Windows does not say which files are programs.
func (e Entry) openMode() fs.FileMode {
	if e.Mode.IsDir() || e.Mode&0o111 != 0 || runtime.GOOS == "windows" {
		return 0o777
	}
	return 0o666
}
