package process

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/internal/owner"
)

const (
	scratchPrefix = "gpumatrix_"
	lockFile      = "lock"
)

// A Scratch is a private folder of this machine that Sweep removes if its
// owner dies.
type Scratch struct {
	Dir string
	// lock speaks for an owner whose process id means nothing to the sweeper:
	// one in another container, or from before a reboot.
	lock *flock.Flock
}

// NewScratch makes a folder from which programs can be run.
func NewScratch() (*Scratch, error) {
	parent := os.TempDir()
	if spare, err := spareParent(); err == nil && forbidsPrograms(parent) {
		parent = spare
		if err := os.MkdirAll(parent, 0o755); err != nil {
			return nil, err
		}
	}
	s, err := NewScratchIn(parent)
	if err != nil {
		return nil, fmt.Errorf("cannot make a scratch folder: %w; set TMPDIR to a writable folder", err)
	}
	return s, nil
}

// NewScratchIn makes one in a given folder, which Sweep must be told of.
func NewScratchIn(parent string) (*Scratch, error) {
	parent, err := filepath.Abs(parent)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, scratchPrefix+string(owner.Self())+"_")
	if err != nil {
		return nil, err
	}
	s := &Scratch{Dir: dir, lock: flock.New(filepath.Join(dir, lockFile))}
	// On a file system without locks the process id has to do.
	_ = s.lock.Lock()
	return s, nil
}

// Mkdir makes a folder inside the scratch folder and returns its path.
func (s *Scratch) Mkdir(name string) (string, error) {
	dir := filepath.Join(s.Dir, name)
	return dir, os.Mkdir(dir, 0o755)
}

// TakesOverlay reports whether the folder can be the writable layer of an overlay.
func (s *Scratch) TakesOverlay() bool {
	// Mount options are separated by these.
	return !strings.ContainsAny(s.Dir, ":,") && isLocalDisk(s.Dir)
}

// Remove deletes the folder.
func (s *Scratch) Remove() error {
	return errors.Join(s.lock.Close(), RemoveAll(s.Dir))
}

// spareParent stands in for a temporary folder that is mounted noexec.
func spareParent() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "gpumatrix", "scratch"), err
}

// Sweep removes the scratch folders of this user's dead runs, with any process
// that their cells left, and names them. It looks where NewScratch makes them,
// and in parents.
func Sweep(parents ...string) ([]string, error) {
	parents = append(parents, os.TempDir())
	if spare, err := spareParent(); err == nil {
		parents = append(parents, spare)
	}
	var removed []string
	var problems []error
	for _, parent := range parents {
		for _, dir := range abandonedIn(parent, isUnshared(parent)) {
			killMarked(dir)
			if err := RemoveAll(dir); err != nil {
				problems = append(problems, err)
			} else {
				removed = append(removed, "folder "+dir)
			}
		}
	}
	return removed, errors.Join(problems...)
}

// abandonedIn goes by locks only if no other machine shares parent. Cluster file
// systems such as GPFS keep each node's locks from the others, so the folder of
// a live run on another node would look free.
func abandonedIn(parent string, unshared bool) (dirs []string) {
	// A folder that cannot be listed was not used either.
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		id, info := ownerOf(entry)
		dir, err := filepath.Abs(filepath.Join(parent, entry.Name()))
		if err != nil || !id.Valid() {
			continue
		}
		if state := id.State(); state == owner.Dead || state == owner.Elsewhere && unshared && unlocked(dir, info) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// ownerOf returns no owner for anything but a scratch folder of this user.
func ownerOf(entry fs.DirEntry) (owner.ID, fs.FileInfo) {
	rest, ok := strings.CutPrefix(entry.Name(), scratchPrefix)
	if !ok || !entry.IsDir() {
		return "", nil
	}
	info, err := entry.Info()
	if err != nil || !isMine(info) {
		return "", nil
	}
	id, _, _ := strings.Cut(rest, "_")
	return owner.ID(id), info
}

func unlocked(dir string, info fs.FileInfo) bool {
	// A new folder is not locked yet.
	if time.Since(info.ModTime()) < time.Minute {
		return false
	}
	lock := flock.New(filepath.Join(dir, lockFile), flock.SetFlag(os.O_RDWR))
	defer lock.Close()
	free, _ := lock.TryLock()
	return free
}

// RemoveAll also removes folders that a cell made read-only, as Go's module cache is.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // If this fails, the removal says so.
		}
		return nil
	})
	return os.RemoveAll(dir)
}
