package snapshot

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/internal/tree"
)

const (
	// maxLayers bounds the folders that a cell's every lookup of a name may search.
	maxLayers = 6
	// A layer under smallLayer bytes is written again with the next changes, so
	// that small edits do not use up the layers.
	smallLayer = 128 << 10
	// clockStep is the coarsest step of a file system's times. A file that changed
	// less than that ago could change again without its times showing it.
	clockStep = 2 * time.Second
)

// A stamp differs if a file was written to, even if its size and time were then
// set back. The zero stamp is unknown, and such a file is compared by content.
type stamp struct {
	Inode uint64
	// Changed is the time of the inode's last change, which a user cannot set.
	Changed int64
}

func take(ctx context.Context, source string) (*Snapshot, error) {
	st, err := openStore(ctx, source)
	if err != nil {
		return nil, err
	}
	defer st.unlock()
	s := st.load()
	if err := s.update(ctx, source, st); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// update brings the last snapshot of source up to date.
func (s *Snapshot) update(ctx context.Context, source string, st *store) error {
	known := merge(s.Layers)
	files, restamped, err := scan(ctx, source, st.root, known)
	if err != nil {
		return err
	}
	changed := changes(known, files)
	if len(changed) > 0 {
		keep := layersToKeep(s.Layers, weight(changed), files)
		closeLayers(s.Layers[keep:])
		s.Layers = s.Layers[:keep]
		lower := merge(s.Layers)
		layer, err := st.newLayer()
		if err != nil {
			return err
		}
		s.Layers = append(s.Layers, layer)
		if err := layer.fill(ctx, source, withParents(changes(lower, files), files), lower); err != nil {
			return errors.Join(err, os.Remove(layer.content.Name()))
		}
		known = merge(s.Layers)
	}
	for _, f := range files {
		if kept := known[f.Name]; kept != nil {
			s.files = append(s.files, kept)
		}
	}
	if len(changed) > 0 || restamped {
		return st.save(s)
	}
	return nil
}

// merge returns the tree that layers make, by name.
func merge(layers []*Layer) map[string]*File {
	files := map[string]*File{}
	for _, l := range layers {
		for _, f := range l.Files {
			if files[f.Name] = f; f.Deleted {
				delete(files, f.Name)
			}
		}
	}
	return files
}

// scan lists source without the cache folder, which may lie inside it. An entry
// that has not changed is given as the one in known, whose stamp may be renewed.
func scan(ctx context.Context, source string, cache fs.FileInfo, known map[string]*File) (files []*File, restamped bool, err error) {
	settled := time.Now().Add(-clockStep).UnixNano()
	err = tree.Walk(source, func(e tree.Entry, path string, info fs.FileInfo) error {
		if info.IsDir() && e.Name != "." && os.SameFile(info, cache) {
			return filepath.SkipDir
		}
		now := stampOf(info)
		if now.Changed > settled {
			now = stamp{}
		}
		f := known[e.Name]
		switch {
		case f == nil || f.Entry != e:
			f = &File{Entry: e, Stamp: now}
		case !e.Mode.IsRegular() || now == f.Stamp && now != stamp{}:
		case f.hasContentOf(path):
			restamped, f.Stamp = restamped || now != f.Stamp, now
		default:
			f = &File{Entry: e, Stamp: now}
		}
		files = append(files, f)
		return ctx.Err()
	})
	return files, restamped, err
}

func (f *File) hasContentOf(path string) bool {
	hash := sha256.New()
	err := tree.Read(f.Entry, path, func(e tree.Entry, content io.Reader) error { return e.CopyContent(hash, content) })
	return err == nil && [sha256.Size]byte(hash.Sum(nil)) == f.Sum
}

// changes returns what turns lower into files, with the deletions last.
func changes(lower map[string]*File, files []*File) (changed []*File) {
	deleted := maps.Clone(lower)
	for _, f := range files {
		if lower[f.Name] != f {
			changed = append(changed, f)
		}
		delete(deleted, f.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(deleted)) {
		changed = append(changed, deletion(name))
	}
	return changed
}

func deletion(name string) *File { return &File{Entry: tree.Entry{Name: name}, Deleted: true} }

// withParents adds the top and the folders that lead to each change.
func withParents(changed, files []*File) (all []*File) {
	wanted := map[string]bool{".": true}
	for _, f := range changed {
		for name := f.Name; !wanted[name]; name = path.Dir(name) {
			wanted[name] = true
		}
	}
	for _, f := range files {
		if wanted[f.Name] {
			all = append(all, f)
		}
	}
	return append(all, slices.DeleteFunc(changed, func(f *File) bool { return !f.Deleted })...)
}

// weight is about the size of an archive of files.
func weight(files []*File) (total int64) {
	for _, f := range files {
		total += f.Size + 1024
	}
	return total
}

// layersToKeep says how many layers to build on. It starts afresh before the
// layers would take twice the room of the tree.
func layersToKeep(layers []*Layer, added int64, files []*File) int {
	if len(layers) == 0 || !files[0].Mode.IsDir() || !layers[0].Files[0].Mode.IsDir() {
		return 0
	}
	keep := min(len(layers), maxLayers-1)
	if keep > 1 && weight(layers[keep-1].Files) < smallLayer {
		keep--
	}
	total := added
	for _, l := range layers {
		total += weight(l.Files)
	}
	if total > 2*weight(files)+smallLayer {
		return 0
	}
	return keep
}

// fill reads files from source into a new layer, which goes on top of lower.
func (l *Layer) fill(ctx context.Context, source string, files []*File, lower map[string]*File) error {
	out := bufio.NewWriterSize(l.content, 1<<20)
	var offset int64
	for _, found := range files {
		if err := ctx.Err(); err != nil {
			return err
		}
		if found.Deleted {
			l.Files = append(l.Files, found)
			continue
		}
		f := *found
		f.layer, f.Offset = l, offset
		err := tree.Read(f.Entry, filepath.Join(source, f.Name), func(e tree.Entry, content io.Reader) error {
			if e.Mode.Type() != f.Mode.Type() {
				return fs.ErrNotExist
			}
			hash := sha256.New()
			f.Entry, offset = e, offset+e.Size
			err := e.CopyContent(io.MultiWriter(out, hash), content)
			hash.Sum(f.Sum[:0])
			return err
		})
		switch {
		case err == nil:
			l.Files = append(l.Files, &f)
		case !errors.Is(err, fs.ErrNotExist) || f.Name == ".":
			return err
		case lower[f.Name] != nil: // The file has vanished since the scan.
			l.Files = append(l.Files, deletion(f.Name))
		}
	}
	return out.Flush()
}
