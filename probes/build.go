package probes

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/gpumatrix/gpumatrix/results"
)

// Build returns the programs for Linux on a GOARCH. On first use a release
// build unpacks them, and any other compiles them from the embedded source.
// They are kept in the user's cache folder.
func Build(ctx context.Context, goarch string) (Programs, error) {
	return build(ctx, packed, goarch)
}

func build(ctx context.Context, packed fs.FS, goarch string) (Programs, error) {
	programs, err := locate(goarch)
	if err != nil || isComplete(programs.Dir) {
		return programs, err
	}
	if err := os.MkdirAll(filepath.Dir(programs.Dir), 0o755); err != nil {
		return Programs{}, err
	}
	lock := flock.New(programs.Dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return Programs{}, err
	}
	defer lock.Close()
	if isComplete(programs.Dir) {
		return programs, nil
	}
	if err := install(ctx, packed, programs, goarch); err != nil {
		return Programs{}, fmt.Errorf("building the programs that run in a cell: %w", err)
	}
	return programs, nil
}

// locate names the programs by a hash of all that goes into them.
func locate(goarch string) (Programs, error) {
	if goarch != "amd64" && goarch != "arm64" {
		return Programs{}, fmt.Errorf("cells run on amd64 and arm64, not on %s", goarch)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return Programs{}, fmt.Errorf("finding a cache folder: %w", err)
	}
	hash := sha256.New()
	fmt.Fprintln(hash, goMod, linkFlags(AgentFile), linkFlags(WorkerFile))
	for _, tree := range []fs.FS{source, results.Source()} {
		err = errors.Join(err, fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || strings.HasSuffix(path, "_test.go") {
				return err
			}
			content, err := fs.ReadFile(tree, path)
			fmt.Fprintln(hash, path, len(content))
			hash.Write(content)
			return err
		}))
	}
	id := hex.EncodeToString(hash.Sum(nil)[:8]) + "-" + goarch
	return Programs{ID: id, Dir: filepath.Join(cache, "gpumatrix", "programs", id)}, err
}

func isComplete(dir string) bool {
	_, agentErr := os.Stat(filepath.Join(dir, AgentFile))
	_, workerErr := os.Stat(filepath.Join(dir, WorkerFile))
	return agentErr == nil && workerErr == nil
}

// install fills the folder in one rename, so that a killed build leaves no half.
func install(ctx context.Context, packed fs.FS, programs Programs, goarch string) error {
	work := programs.Dir + ".work"
	defer os.RemoveAll(work)
	out := filepath.Join(work, "out")
	if err := errors.Join(os.RemoveAll(work), os.RemoveAll(programs.Dir)); err != nil {
		return err
	}
	found, err := unpack(packed, programs.ID, out)
	if !found {
		err = compile(ctx, work, out, goarch)
	}
	if err != nil {
		return err
	}
	// A cell may run as any user, whatever this one's umask.
	for _, path := range []string{filepath.Join(out, AgentFile), filepath.Join(out, WorkerFile), out} {
		if err := os.Chmod(path, 0o755); err != nil {
			return err
		}
	}
	return os.Rename(out, programs.Dir)
}

// unpack copies out the programs that a release build carries. It finds them by
// their ID, and so never takes any that were made from other source.
func unpack(packed fs.FS, id, out string) (found bool, err error) {
	dir := "packed/" + id
	if _, err := fs.Stat(packed, dir); err != nil {
		return false, nil
	}
	programs, err := fs.Sub(packed, dir)
	if err != nil {
		return true, err
	}
	return true, os.CopyFS(out, programs)
}

func compile(ctx context.Context, work, out, goarch string) error {
	if _, err := exec.LookPath("go"); err != nil {
		return errors.New("this build of gpumatrix compiles them on first use, and Go is not on the PATH; install Go, or a packaged gpumatrix")
	}
	err := errors.Join(
		os.CopyFS(filepath.Join(work, "probes"), source),
		os.CopyFS(filepath.Join(work, "results"), results.Source()),
		os.WriteFile(filepath.Join(work, "go.mod"), []byte(goMod), 0o644),
		os.WriteFile(filepath.Join(work, "go.sum"), []byte(goSum), 0o644),
	)
	if err != nil {
		return err
	}
	for _, program := range []string{AgentFile, WorkerFile} {
		cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=false",
			"-ldflags", linkFlags(program), "-o", filepath.Join(out, program), "./probes/internal/"+program)
		cmd.Dir = work
		// The user's own settings could make the agent dynamic, or tie it to this CPU.
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+goarch,
			"GOAMD64=v1", "GOARM64=v8.0", "GOFLAGS=-mod=readonly", "GOWORK=off")
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("go build %s: %w\n%s", program, err, output)
		}
	}
	return nil
}
