//go:build linux

package main

import (
	"os"
	"path/filepath"
)

// linkKeptCaches lets a command find a kept folder such as ~/.cache/pip, although
// XDG_CACHE_HOME names a fresh folder. All else in that folder stays cold.
func linkKeptCaches(fresh string, env environment) {
	for _, kept := range filepath.SplitList(env["GPUMATRIX_CACHE"]) {
		if _, err := os.Stat(kept); err == nil && filepath.Base(filepath.Dir(kept)) == ".cache" {
			_ = os.Symlink(kept, filepath.Join(fresh, filepath.Base(kept))) // Of two with one name, the first wins.
		}
	}
}
