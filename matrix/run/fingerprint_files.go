package run

import (
	"context"
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/snapshot"
)

const (
	// A file is known by its size and time if it is large, or once mostRead bytes
	// of its mount have been read, so that a mounted data set or toolchain is not
	// read through at the start of every run.
	largeFile = 16 << 20
	mostRead  = 64 << 20
	// mostWritten bounds the untracked files that are looked at in a writable mount.
	mostWritten = 20_000
)

// fileHashes describe the files of one mount. An empty hash is unknown.
type fileHashes struct {
	// source is equal in every checkout of one build. It covers the files that git
	// tracks or, if it tracks none there, all that no cell can write to.
	source string
	// inputs leaves out only the untracked files that cells can write to, which
	// may be the run's own output.
	inputs string
	all    string
	// hasWritten means that inputs left some file out.
	hasWritten bool
}

// A fileHasher hashes each mount of a run at most once.
type fileHasher struct {
	ctx context.Context
	// out is the run's folder, and writable holds the sources of all rw mounts.
	out      string
	writable map[string]bool

	// snapshots freezes each copy mount when it is hashed, before any cell starts.
	snapshots snapshot.Set

	mu     sync.Mutex
	hashed map[matrix.Mount]fileHashes
}

func newFileHasher(ctx context.Context, out string, writable []string) *fileHasher {
	h := &fileHasher{ctx: ctx, writable: map[string]bool{}, hashed: map[matrix.Mount]fileHashes{}}
	if out != "" {
		h.out = realPath(out)
	}
	for _, source := range writable {
		h.writable[realPath(source)] = true
	}
	return h
}

func (h *fileHasher) hash(mount matrix.Mount) fileHashes {
	h.mu.Lock()
	defer h.mu.Unlock()
	key := matrix.Mount{Source: mount.Source, Mode: mount.Mode}
	if _, ok := h.hashed[key]; !ok {
		h.hashed[key] = h.hashTree(mount)
	}
	return h.hashed[key]
}

func (h *fileHasher) hashTree(mount matrix.Mount) fileHashes {
	root, writable := realPath(mount.Source), mount.Mode == matrix.ReadWrite
	describe, walk := describeFile, func(visit func(string, bool) bool) { h.walk(root, writable, visit) }
	if mount.Mode == matrix.Copy {
		// A snapshot that fails is reported by the cells that need it.
		if s, err := h.snapshots.Of(h.ctx, mount.Source); err == nil {
			frozen := newFrozenTree(root, s)
			describe, walk = frozen.describe, func(visit func(string, bool) bool) { h.walkFrozen(frozen, visit) }
		}
	}
	source, inputs, all := sha256.New(), sha256.New(), sha256.New()
	allowance, written := int64(mostRead), 0
	add := func(path string, isSource bool) {
		name, _ := filepath.Rel(root, path)
		content, local := describe(path, &allowance)
		if isSource {
			fmt.Fprintf(source, "%q %s\n", filepath.ToSlash(name), content)
		}
		fmt.Fprintf(io.MultiWriter(inputs, all), "%q %s %s\n", name, content, local)
	}
	tracked := map[string]bool{}
	for _, path := range gitFiles(h.ctx, root) {
		tracked[path] = true
		add(path, true)
	}
	walk(func(path string, inWritable bool) bool {
		switch {
		case tracked[path]:
		case inWritable:
			content, local := describe(path, new(int64))
			fmt.Fprintf(all, "%q %s %s\n", path, content, local)
			written++
		default:
			add(path, len(tracked) == 0)
		}
		return !inWritable || written <= mostWritten
	})
	sum := func(hash hash.Hash) string { return fmt.Sprintf("%x", hash.Sum(nil)) }
	hashes := fileHashes{source: sum(source), inputs: sum(inputs), all: sum(all), hasWritten: written > 0}
	if _, err := os.Stat(root); err != nil && !writable {
		hashes.source = "" // It may be for cells that only another machine runs.
	}
	if written > mostWritten {
		hashes.all = ""
	}
	return hashes
}

// walk visits what is below path in order, until visit returns false for a file
// of the folder that it is in. A folder counts only through its files, or making
// the parent of the run's folder would change it.
func (h *fileHasher) walk(path string, writable bool, visit func(path string, writable bool) bool) bool {
	var entries []fs.DirEntry
	info, err := os.Lstat(path)
	if err == nil && info.IsDir() {
		entries, err = os.ReadDir(path)
	}
	if err != nil || !info.IsDir() {
		return writable && os.IsNotExist(err) || visit(path, writable)
	}
	skipped := []string{".git", ".gpumatrix"}
	if path == h.out || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == runFiles[0] }) {
		skipped = append(skipped, runFiles...)
	}
	for _, entry := range entries {
		child := filepath.Join(path, entry.Name())
		if !slices.Contains(skipped, entry.Name()) && !h.walk(child, writable || h.writable[child], visit) && writable {
			return false
		}
	}
	return h.ctx.Err() == nil
}

// runFiles are what a run writes in its folder, where the user's own files may
// be too. The first marks such a folder.
var runFiles = []string{".gpumatrix.lock", ".gpumatrix.partial", ".gitignore", "results.json", "journal.jsonl", "logs"}

// describeFile returns what a copy of the file would have too, and what holds
// only on this machine. It takes what it reads from allowance. An error counts
// as content, since a file that becomes readable has changed.
func describeFile(path string, allowance *int64) (content, local string) {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return "unreadable", ""
	case !info.Mode().IsRegular():
		target, _ := os.Readlink(path)
		return target, info.Mode().String()
	case info.Size() > largeFile || *allowance <= 0:
		return fmt.Sprint(info.Size()), fmt.Sprint(info.Mode(), info.ModTime().UnixNano())
	}
	*allowance -= info.Size()
	file, err := os.Open(path)
	if err != nil {
		return "unreadable", ""
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%x", hash.Sum(nil)), fmt.Sprint(info.Mode(), err)
}

// realPath resolves what links it can, also in a path that does not exist yet.
func realPath(path string) string {
	path, _ = filepath.Abs(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(realPath(dir), filepath.Base(path))
	}
	return path
}
