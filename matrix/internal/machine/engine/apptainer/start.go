package apptainer

import (
	"context"
	"encoding/csv"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/internal/process"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/snapshot"
	"github.com/gpumatrix/gpumatrix/results"
)

// Start runs the agent under "apptainer exec". The cell outlives ctx.
func (e *Engine) Start(ctx context.Context, spec engine.Spec) (engine.Container, error) {
	if setting := process.Unenforceable(spec, Abilities); setting != "" {
		return nil, &engine.CannotEnforce{Engine: matrix.Apptainer, Setting: setting}
	}
	return process.Launch(ctx, func(scratch *process.Scratch) (*exec.Cmd, error) {
		mounts, err := e.mountOptions(ctx, spec, scratch)
		if err != nil {
			return nil, err
		}
		root, err := e.rootOptions(spec.Image, scratch)
		if err != nil {
			return nil, err
		}
		args := slices.Concat(options(spec), root, mounts)
		cmd := e.command(context.WithoutCancel(ctx), append(args, spec.Image, engine.AgentPath, engine.ScratchDir)...)
		cmd.Env = append(cmd.Env, "APPTAINER_TMPDIR="+scratch.Dir)
		spec.Access = spec.Access.WithVisibleDevices()
		set, _ := spec.Environ()
		for _, variable := range set {
			cmd.Env = append(cmd.Env, "APPTAINERENV_"+variable)
		}
		return cmd, nil
	})
}

func options(spec engine.Spec) []string {
	args := []string{"--quiet", "exec", "--no-eval", "--no-privs", "--no-init"}
	if spec.IPC == "host" {
		// /dev/shm stays the cell's own, since Apptainer skips a bind over it.
		args = append(args, "--contain", "--cleanenv", "--pid")
	} else {
		args = append(args, "--containall")
	}
	for _, device := range spec.ExtraDevices {
		args = append(args, bind(device.Source, device.Target, false))
	}
	if os.Geteuid() == 0 {
		// An empty home folder would hide what the image installed under /root.
		args = append(args, "--no-mount=home")
	}
	if spec.Network == "none" || (spec.Network == "" && !spec.WantsNetwork) {
		args = append(args, "--net", "--network=none")
	}
	if spec.Workdir != "" {
		args = append(args, "--pwd", spec.Workdir)
	}
	switch {
	case spec.Access.Method == "nv" || len(spec.Access.NVIDIA) > 0:
		args = append(args, "--nv")
	case spec.Access.Method == "rocm":
		args = append(args, "--rocm")
	}
	return args
}

// rootOptions gives a cell a writable root, as other engines do.
func (e *Engine) rootOptions(image string, scratch *process.Scratch) ([]string, error) {
	var args []string
	isRoot := os.Geteuid() == 0
	// A SIF file is mounted by root or through FUSE; otherwise it must be unpacked.
	if info, err := os.Stat(image); err == nil && !info.IsDir() && !isRoot && !e.setuid && !canUseFUSE() {
		args = append(args, "--unsquash")
	}
	// A tmpfs is the second choice: it may hold only 64 MiB, too little for many a setup.
	if (e.setuid && !isRoot) || !scratch.TakesOverlay() {
		return append(args, "--writable-tmpfs"), nil
	}
	overlay, err := scratch.Mkdir("overlay")
	return append(args, "--overlay", overlay), err
}

func canUseFUSE() bool {
	device, err := os.OpenFile("/dev/fuse", os.O_RDWR, 0)
	return err == nil && device.Close() == nil
}

func (e *Engine) mountOptions(ctx context.Context, spec engine.Spec, scratch *process.Scratch) ([]string, error) {
	cell, err := scratch.Mkdir("cell")
	if err != nil {
		return nil, err
	}
	mounts := []results.Mount{
		{Source: spec.Programs.Dir, Target: engine.ProgramsDir, Mode: engine.ReadOnly},
		{Source: cell, Target: engine.ScratchDir, Mode: engine.ReadWrite},
	}
	for _, device := range spec.Access.Devices {
		mounts = append(mounts, results.Mount{Source: device, Target: device, Mode: engine.ReadWrite})
	}
	for _, b := range spec.Access.Binds {
		mounts = append(mounts, results.Mount{Source: b.Source, Target: b.Target, Mode: engine.ReadOnly})
	}
	caches, err := e.cacheMounts(spec)
	if err != nil {
		return nil, err
	}
	// Without a workdir, /tmp and the home folder would be small and in memory.
	args := []string{"--workdir", scratch.Dir}
	for i, m := range slices.Concat(mounts, spec.Mounts, caches) {
		source := m.Source
		if _, err = os.Stat(source); err == nil && m.Mode == engine.Copy {
			source = filepath.Join(scratch.Dir, "copy"+strconv.Itoa(i))
			err = spec.Snapshots.Use(ctx, m.Source, func(s *snapshot.Snapshot) error { return s.Copy(source) })
		}
		if err != nil {
			return nil, fmt.Errorf("cannot mount %s: %w", m.Source, err)
		}
		args = append(args, bind(source, m.Target, m.Mode == engine.ReadOnly))
	}
	return args, nil
}

// bind uses --mount, whose CSV can hold the colons and commas that --bind cannot.
func bind(source, target string, readOnly bool) string {
	fields := []string{"type=bind", "source=" + source, "destination=" + target}
	if readOnly {
		fields = append(fields, "ro")
	}
	var line strings.Builder
	_ = csv.NewWriter(&line).WriteAll([][]string{fields}) // A Builder takes anything.
	return "--mount=" + strings.TrimSuffix(line.String(), "\n")
}
