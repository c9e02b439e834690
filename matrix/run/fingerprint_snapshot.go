package run

import (
	"encoding/hex"
	"path"
	"path/filepath"
	"slices"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/snapshot"
)

// A frozenTree is the snapshot of a copy mount, by the paths of its source. It
// holds exactly what cells are given, and has every file's hash already.
type frozenTree struct {
	root  string
	files []*snapshot.File
	index map[string]*snapshot.File
}

func newFrozenTree(root string, s *snapshot.Snapshot) frozenTree {
	t := frozenTree{root: root, files: s.Files(), index: make(map[string]*snapshot.File, len(s.Files()))}
	for _, f := range t.files {
		t.index[t.pathOf(f.Name)] = f
	}
	return t
}

func (t frozenTree) pathOf(name string) string { return filepath.Join(t.root, name) }

// describe is describeFile for the snapshot.
func (t frozenTree) describe(path string, _ *int64) (content, local string) {
	switch f := t.index[path]; {
	case f == nil:
		return "unreadable", ""
	case f.Mode.IsRegular():
		return hex.EncodeToString(f.Sum[:]), f.Mode.String()
	default:
		return f.Link, f.Mode.String()
	}
}

// walkFrozen is walk for the snapshot.
func (h *fileHasher) walkFrozen(t frozenTree, visit func(path string, writable bool) bool) {
	type folder struct{ skipped, writable, holdsRun bool }
	folders := map[string]folder{}
	for _, f := range t.files {
		file, name, parent := t.pathOf(f.Name), path.Base(f.Name), folders[path.Dir(f.Name)]
		here := folder{
			skipped:  parent.skipped || name == ".git" || parent.holdsRun && slices.Contains(runFiles, name),
			writable: parent.writable || f.Name != "." && h.writable[file],
		}
		if f.Mode.IsDir() {
			here.holdsRun = file == h.out || t.index[filepath.Join(file, runFiles[0])] != nil
			folders[f.Name] = here
		} else if !here.skipped {
			visit(file, here.writable)
		}
	}
}
