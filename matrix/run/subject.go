package run

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const dirtySuffix = "-dirty"

// gitSubject returns the commit that dir is at, or "" outside a repository.
// As for git describe, only changes to tracked files make it dirty: otherwise
// a saved report would give two shards of one build different subjects.
func gitSubject(ctx context.Context, dir string) string {
	status, err := git(ctx, dir, "status", "--porcelain=v2", "--branch", "--untracked-files=no")
	if err != nil {
		return ""
	}
	var commit, suffix string
	for line := range strings.Lines(status) {
		if oid, ok := strings.CutPrefix(line, "# branch.oid "); ok {
			commit = strings.TrimSpace(oid)
		} else if !strings.HasPrefix(line, "#") {
			suffix = dirtySuffix
		}
	}
	if commit == "(initial)" {
		return ""
	}
	return commit + suffix
}

// gitWorkTree returns a hash of the tracked files of the repository that holds
// dir, with their uncommitted changes, or "" if git cannot tell.
func gitWorkTree(ctx context.Context, dir string) string {
	tree, treeErr := git(ctx, dir, "rev-parse", "HEAD^{tree}")
	// The full index names the content of binary files too. The other options
	// override the user's settings, so that two machines agree.
	edits, editsErr := git(ctx, dir, "diff", "--full-index", "--no-ext-diff", "--no-textconv", "--no-color", "--no-relative",
		"--no-prefix", "--no-renames", "--unified=0", "--diff-algorithm=myers", "--submodule=diff", "HEAD", "--")
	if treeErr != nil || editsErr != nil {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(tree+edits)))
}

// gitFiles returns the paths of the tracked files at or below path, in the order
// of a walk through their folders. There are none outside a repository.
func gitFiles(ctx context.Context, path string) []string {
	dir, name := path, "."
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		dir, name = filepath.Split(path)
	}
	list, _ := git(ctx, dir, "--literal-pathspecs", "ls-files", "-z", "--recurse-submodules", "--", name)
	files := strings.FieldsFunc(list, func(r rune) bool { return r == 0 })
	// With a zero for each slash, a folder's files sort as they are met in a walk.
	for i, file := range files {
		files[i] = strings.ReplaceAll(file, "/", "\x00")
	}
	slices.Sort(files)
	for i, file := range files {
		files[i] = filepath.Join(dir, strings.ReplaceAll(file, "\x00", "/"))
	}
	return files
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	output, err := exec.CommandContext(ctx, "git", append([]string{"--no-optional-locks", "-C", dir}, args...)...).Output()
	return string(output), err
}
