// Package glob finds the files that a user's pattern names.
package glob

import (
	"io/fs"
	"path/filepath"
	"strings"
)

// Files returns the paths that match a pattern, in order. The pattern is one of
// filepath.Glob, in which "**" also stands for any number of folders. As in a
// shell it passes over hidden ones, such as that of earlier runs.
func Files(pattern string) ([]string, error) {
	before, after, deep := strings.Cut("/"+pattern+"/", "/**/")
	if !deep {
		return filepath.Glob(pattern)
	}
	tops, err := filepath.Glob(filepath.Clean(strings.TrimPrefix(before+"/.", "/")))
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, top := range tops {
		// The slash makes the walk follow a link at the top. It follows no other.
		err := filepath.WalkDir(top+"/", func(dir string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() {
				return nil // A folder that cannot be read has no matches, as in Glob.
			}
			if dir != top+"/" && strings.HasPrefix(entry.Name(), ".") {
				return fs.SkipDir
			}
			matches, err := Files(filepath.Join(escaper.Replace(dir), after))
			paths = append(paths, matches...)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return paths, nil
}

var escaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)
