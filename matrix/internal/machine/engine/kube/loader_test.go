package kube

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/internal/tree"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

func TestLoader(t *testing.T) {
	// It is longer than the loader's buffer.
	program := "#!/bin/sh\necho \"$1\"; cat; exit\n" + strings.Repeat("#\n", 100_000)
	for arch, emulator := range map[string]string{"amd64": "qemu-x86_64-static", "arm64": "qemu-aarch64-static"} {
		t.Run(arch, func(t *testing.T) {
			dir := t.TempDir()
			command := []string{filepath.Join(dir, "loader"), filepath.Join(dir, "loaded"), "argument"}
			testbed.Must(t, os.WriteFile(command[0], loader(arch, int64(len(program))), 0o755))
			if arch != runtime.GOARCH {
				testbed.Need(t, emulator)
				command = append([]string{emulator}, command...)
			}
			run := func(input string) ([]byte, error) {
				cmd := exec.Command(command[0], command[1:]...)
				cmd.Stdin = strings.NewReader(input)
				return cmd.Output()
			}
			if got, err := run(program + "the rest"); err != nil || !bytes.Equal(got, []byte("argument\nthe rest")) {
				t.Errorf("the loaded program printed %q: %v", got, err)
			}
			if got, err := run(program[:len(program)-1]); err == nil || len(got) > 0 {
				t.Errorf("a program that was cut short printed %q: %v", got, err)
			}
		})
	}
}

func TestFilesArriveWholeOrNotAtAll(t *testing.T) {
	programs := testbed.Programs(t)
	source := t.TempDir()
	testbed.Must(t, os.Symlink("elsewhere", filepath.Join(source, "link")))
	var stream bytes.Buffer
	testbed.Must(t, tree.Stream(filesOf(t.Context(), engine.Spec{Launch: results.Launch{Mounts: []results.Mount{{Source: source}}}, Programs: programs}), func(archive io.Reader) error {
		_, err := stream.ReadFrom(archive)
		return err
	}))
	unpack := func(dir string, archive []byte) error {
		cmd := exec.Command(filepath.Join(programs.Dir, probes.AgentFile), probes.UnpackCommand, dir)
		cmd.Stdin = bytes.NewReader(archive)
		return cmd.Run()
	}

	dir := t.TempDir()
	testbed.Must(t, unpack(dir, stream.Bytes()))
	if target, err := os.Readlink(filepath.Join(dir, stagedMount(0), "link")); target != "elsewhere" {
		t.Errorf("the link leads to %q: %v", target, err)
	}
	const endMarker = 1024
	if unpack(t.TempDir(), stream.Bytes()[:stream.Len()-endMarker]) == nil {
		t.Error("an archive with no end passed for a whole one")
	}
}
