package run

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/launch"
)

// Two cells that share files which either may write could each test what the
// other has just built. So they take turns.

// arrangeTurns makes the jobs that share files take turns, unless the user has
// set the number of jobs.
func (r *runner) arrangeTurns(jobs []*job) {
	for i, paths := range sharedPaths(r.matrix, jobs) {
		if len(paths) > 0 && r.options.Jobs > 1 {
			r.notice("cells that share %s run side by side, as --jobs asks, and may test each other's files; a :copy mount keeps them apart", paths[0])
			return
		}
		jobs[i].exclusive = paths
	}
}

// sharedPaths returns, for each job, the paths that it must have to itself.
// Paths that lie inside one another count as the outermost.
func sharedPaths(m *matrix.Matrix, jobs []*job) [][]string {
	written := map[string]bool{}
	used := make([][]string, len(jobs))
	for i, j := range jobs {
		for _, path := range writtenPaths(m, j.plan) {
			used[i] = append(used[i], realPath(path))
			written[used[i][len(used[i])-1]] = true
		}
	}
	users := map[string]int{}
	for i, j := range jobs {
		for _, mount := range j.plan.Mounts {
			if mount.Mode == matrix.ReadOnly && len(written) > 0 && runsOwnCommands(j.plan) {
				used[i] = append(used[i], realPath(mount.Source))
			}
		}
		outermost := map[string]bool{}
		for _, path := range used[i] {
			if root := outermostOf(path, written); root != "" {
				outermost[root] = true
			}
		}
		used[i] = slices.Sorted(maps.Keys(outermost))
		for _, path := range used[i] {
			users[path]++
		}
	}
	for i := range used {
		used[i] = slices.DeleteFunc(used[i], func(path string) bool { return users[path] == 1 })
	}
	return used
}

// outermostOf returns the outermost of the paths that holds path, or "".
func outermostOf(path string, paths map[string]bool) (found string) {
	for {
		if paths[path] {
			found = path
		}
		parent := filepath.Dir(path)
		if parent == path {
			return found
		}
		path = parent
	}
}

// writtenPaths returns the paths of this machine that a cell's commands can change.
func writtenPaths(m *matrix.Matrix, plan matrix.Plan) (paths []string) {
	if usesWorkTree(plan) {
		paths = append(paths, cmp.Or(plan.Settings.Workdir, m.Dir))
	}
	for _, mount := range plan.Mounts {
		if mount.Mode == matrix.ReadWrite && runsOwnCommands(plan) {
			paths = append(paths, mount.Source)
		}
	}
	return paths
}

// usesWorkTree reports whether a cell runs the user's commands on the user's
// own files, with no container between.
func usesWorkTree(plan matrix.Plan) bool {
	return runsOwnCommands(plan) && plan.Settings.Image == matrix.HostImage
}

func runsOwnCommands(plan matrix.Plan) bool {
	return len(plan.Setup) > 0 || slices.ContainsFunc(plan.Probes, func(p matrix.Probe) bool { return !launch.IsBuiltin(p) })
}
