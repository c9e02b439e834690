package matrix

import (
	"github.com/gpumatrix/gpumatrix/matrix/internal/file"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
)

// folders returns the cell's mounts and caches, which may not share a target.
func folders(s *file.Scope) (mounts []Mount, caches []string) {
	var targets file.Set[string]
	isNew := func(target string, at *source.Node) bool {
		if s.Steps++; target != "" && !targets.Add(target) {
			s.Fail(at, "%s is mounted twice", target)
		}
		return target != ""
	}
	for _, written := range s.Mounts {
		if m := written.Get(s); isNew(m.Target, written.Node) {
			mounts = append(mounts, Mount{Source: m.Source, Target: m.Target, Mode: MountMode(m.Mode)})
		}
	}
	for _, written := range s.Cache {
		if target := written.Get(s); isNew(target, written.Node) {
			caches = append(caches, target)
		}
	}
	return mounts, caches
}
