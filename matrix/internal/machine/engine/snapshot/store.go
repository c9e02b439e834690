package snapshot

import (
	"bufio"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// MaxSeries is how many sources have their snapshots kept between runs, in the
// cache folder and on each engine.
const MaxSeries = 8

const (
	// indexFile lists the layers. Its name changes when its format does.
	indexFile = "index1"
	lockFile  = "lock"
)

// A store is the folder of one source in the cache, while it is locked. It
// holds the index, and a file with the content of each layer.
type store struct {
	dir string
	// root is the folder of all stores.
	root fs.FileInfo
	lock *flock.Flock
}

func rootFolder() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "gpumatrix", "snapshots"), err
}

func openStore(ctx context.Context, source string) (*store, error) {
	root, err := rootFolder()
	// Machines that share a home folder may each have their own files at source.
	machine, _ := os.Hostname()
	st := &store{dir: filepath.Join(root, fmt.Sprintf("%.12x", sha256.Sum256([]byte(machine+" "+source))))}
	if err == nil {
		err = os.MkdirAll(st.dir, 0o700)
	}
	if err == nil {
		st.root, err = os.Stat(root)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; set XDG_CACHE_HOME to a folder that you can write", err)
	}
	// The lock keeps two runs from doing the same work. Where the file system has
	// no locks they do, and each reads its own files.
	st.lock = flock.New(filepath.Join(st.dir, lockFile))
	_, _ = st.lock.TryLockContext(ctx, 20*time.Millisecond)
	_ = os.Chtimes(st.dir, time.Now(), time.Now()) // It only decides which store goes first.
	return st, nil
}

func (st *store) unlock() { _ = st.lock.Close() }

// load returns the last snapshot, or an empty one if any part of it is missing.
func (st *store) load() *Snapshot {
	var s Snapshot
	index, err := os.Open(filepath.Join(st.dir, indexFile))
	if err == nil {
		defer index.Close()
		err = gob.NewDecoder(index).Decode(&s)
	}
	for _, l := range s.Layers {
		err = errors.Join(err, st.openLayer(l))
	}
	if err != nil {
		s.close()
		return &Snapshot{Series: newID()}
	}
	return &s
}

func (st *store) openLayer(l *Layer) (err error) {
	if l.content, err = os.Open(filepath.Join(st.dir, l.ID)); err != nil {
		return err
	}
	var size int64
	for _, f := range l.Files {
		f.layer, size = l, size+f.Size
	}
	info, err := l.content.Stat()
	if err == nil && (info.Size() != size || len(l.Files) == 0) {
		err = errors.New("a layer was cut short")
	}
	return err
}

func newID() string { return strings.ToLower(rand.Text()[:20]) }

func (st *store) newLayer() (l *Layer, err error) {
	l = &Layer{ID: newID()}
	l.content, err = os.Create(filepath.Join(st.dir, l.ID))
	return l, err
}

// save writes the index, and removes what is no longer worth its room.
func (st *store) save(s *Snapshot) error {
	index, err := os.CreateTemp(st.dir, indexFile)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(index)
	if err := errors.Join(gob.NewEncoder(out).Encode(s), out.Flush(), index.Close()); err != nil {
		return err
	}
	if err := os.Rename(index.Name(), filepath.Join(st.dir, indexFile)); err != nil {
		return err
	}
	// What cannot be removed now is tried again by the next run.
	files, _ := os.ReadDir(st.dir)
	for _, file := range files {
		name := file.Name()
		if name != indexFile && name != lockFile && !slices.ContainsFunc(s.Layers, func(l *Layer) bool { return l.ID == name }) {
			_ = os.Remove(filepath.Join(st.dir, name))
		}
	}
	_, _ = removeStores(MaxSeries)
	return nil
}

// Clear removes the snapshots in the cache folder, and names their folders.
// Runs that are going keep theirs.
func Clear() (removed []string, err error) { return removeStores(0) }

// removeStores spares the given number of stores that were used last, and those
// that are locked.
func removeStores(spare int) (removed []string, err error) {
	root, err := rootFolder()
	if err != nil {
		return nil, err
	}
	var stores []fs.FileInfo
	entries, _ := os.ReadDir(root) // Before the first snapshot there is no such folder.
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			stores = append(stores, info)
		}
	}
	slices.SortFunc(stores, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, info := range stores[min(spare, len(stores)):] {
		dir := filepath.Join(root, info.Name())
		lock := flock.New(filepath.Join(dir, lockFile))
		free, lockErr := lock.TryLock()
		// Windows cannot remove a lock that is held.
		_ = lock.Close()
		if !free && lockErr == nil {
			continue
		}
		if problem := os.RemoveAll(dir); problem != nil {
			err = errors.Join(err, problem)
		} else {
			removed = append(removed, "folder "+dir)
		}
	}
	return removed, err
}
