// Package snapshot freezes the source of a copy mount, so that every cell of a
// run gets the same files whatever happens to the source meanwhile.
//
// A snapshot is a stack of layers, as an image is. The first layer holds the
// whole tree, and each later one holds what changed. Layers never change and
// are kept in the user's cache folder. So the next run reads only the files
// that are new, and an engine that kept the earlier layers is sent only those.
package snapshot

import (
	"archive/tar"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/internal/tree"
)

// A Snapshot is a file or folder as it was at one time. It is safe for concurrent use.
type Snapshot struct {
	// Series is the same for the snapshots of one source, one after another.
	Series string
	// Layers starts with the lowest.
	Layers []*Layer
	// files holds the top layer's version of each entry, parents first.
	files []*File
}

// A Layer is a set of changes to the layers below it.
type Layer struct {
	// ID is never given to another layer.
	ID string
	// Files lists parents first, and includes the parents of all that changed.
	Files []*File
	// content holds the content of the files, one after another. It stays
	// readable if another run removes it from the cache.
	content *os.File
}

// A File is an entry of a layer.
type File struct {
	tree.Entry
	// Sum is the SHA-256 of a regular file's content.
	Sum [sha256.Size]byte
	// Deleted says that a lower layer has this name and the tree no longer does.
	Deleted bool
	Offset  int64
	Stamp   stamp
	layer   *Layer
}

// Files returns the tree's entries, parents first. The caller must not change them.
func (s *Snapshot) Files() []*File { return s.files }

// IsFolder reports whether the source is a folder, as opposed to one file.
func (s *Snapshot) IsFolder() bool { return s.files[0].Mode.IsDir() }

// Pack writes the whole tree into an archive under the given name.
func (s *Snapshot) Pack(archive *tar.Writer, name string) error {
	for _, f := range s.files {
		if err := f.pack(archive, name); err != nil {
			return err
		}
	}
	return nil
}

// Copy makes target a copy of the whole tree.
func (s *Snapshot) Copy(target string) error {
	for _, f := range s.files {
		if err := f.read(func(content io.Reader) error { return f.Create(target, content) }); err != nil {
			return err
		}
	}
	return nil
}

// Pack writes the layer into an archive under the given name, as a lower
// folder for Linux's overlay file system.
func (l *Layer) Pack(archive *tar.Writer, name string) error {
	for _, f := range l.Files {
		if f.Deleted {
			continue
		}
		if err := f.pack(archive, name); err != nil {
			return err
		}
	}
	for _, deleted := range l.Whiteouts() {
		if err := archive.WriteHeader(&tar.Header{Typeflag: tar.TypeChar, Name: path.Join(name, deleted)}); err != nil {
			return err
		}
	}
	return nil
}

// Whiteouts names what the layer hides in the layers below. Pack writes each as
// a device numbered 0, which hides all that is in a folder of that name too.
func (l *Layer) Whiteouts() (names []string) {
	folders := map[string]bool{}
	for _, f := range l.Files {
		if !f.Deleted {
			folders[f.Name] = f.Mode.IsDir()
		} else if folders[path.Dir(f.Name)] {
			names = append(names, f.Name)
		}
	}
	return names
}

func (f *File) pack(archive *tar.Writer, top string) error {
	if err := archive.WriteHeader(f.Header(top)); err != nil {
		return err
	}
	return f.read(func(content io.Reader) error { return f.CopyContent(archive, content) })
}

// read checks what it gives to use, or a damaged cache would have cells test
// files that the user never wrote.
func (f *File) read(use func(content io.Reader) error) error {
	hash := sha256.New()
	if err := use(io.TeeReader(io.NewSectionReader(f.layer.content, f.Offset, f.Size), hash)); err != nil {
		return err
	}
	if f.Mode.IsRegular() && !slices.Equal(hash.Sum(nil), f.Sum[:]) {
		damaged := fmt.Errorf("the copy of %s in %s is damaged; run again to make a new one", f.Name, f.layer.content.Name())
		return errors.Join(damaged, os.Remove(f.layer.content.Name()))
	}
	return nil
}

func (s *Snapshot) close() { closeLayers(s.Layers) }

func closeLayers(layers []*Layer) {
	for _, l := range layers {
		_ = l.content.Close() // Writing to it has been checked.
	}
}
