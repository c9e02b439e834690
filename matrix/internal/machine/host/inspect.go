package host

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/host/inventory"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
	"github.com/gpumatrix/gpumatrix/probes"
)

// inspect returns as much of the machine as it takes to decide on a cell.
func (h *Host) inspect(ctx context.Context, plan matrix.Plan) (*passthrough.Machine, error) {
	if _, _, err := h.Open(ctx); err != nil {
		return nil, err
	}
	basic := inventory.Describe(h.info, nil)
	vendors := vendorsFor(plan.Settings)
	// A kernel that calls itself WSL is believed. Any other may be a custom WSL
	// kernel, which only the machine's files can tell.
	if len(vendors) == 0 && (plan.Settings.Platform == "" || basic.Platform != matrix.Linux) || cannotHaveGPUs(basic) {
		return basic, nil
	}
	err := h.surveyed.do(ctx, func() error { return h.survey(ctx, basic) })
	if err == nil && slices.Contains(vendors, passthrough.NVIDIA) && onPlatform(h.machine.Load(), plan.Settings) {
		err = h.tried.do(ctx, func() error { return h.findNVIDIA(ctx) })
	}
	if err != nil {
		return nil, fmt.Errorf("inspecting the host: %w", err)
	}
	return h.machine.Load(), nil
}

// cannotHaveGPUs is true of WSL1, and of Docker Desktop anywhere but on WSL2.
func cannotHaveGPUs(m *passthrough.Machine) bool {
	return m.Platform == passthrough.WSL1 || m.Desktop && strings.Contains(m.Engine.Kernel, "linuxkit")
}

// survey reads the machine's files.
func (h *Host) survey(ctx context.Context, basic *passthrough.Machine) error {
	folders := []string{"/dev", "/etc", "/proc", "/run", "/sys", "/usr", "/opt"}
	if basic.Desktop || h.info.SharesProcesses {
		folders = nil
	}
	m, err := h.describe(ctx, folders, nil)
	for _, fewer := range []int{len(folders) - 1, 0} {
		// A small system has no /opt, and an engine's policy may forbid all binds.
		if err != nil && len(folders) > 0 && !errors.Is(err, engine.ErrLost) && ctx.Err() == nil {
			folders = folders[:fewer]
			m, err = h.describe(ctx, folders, nil)
		}
	}
	if err != nil {
		return err
	}
	if closed := closedTopology(m); len(closed) > 0 && !h.info.SharesProcesses {
		if m, err = h.describe(ctx, folders, closed); err != nil {
			return err
		}
	}
	if h.info.SharesProcesses {
		m.Hide(os.LookupEnv, nil)
	}
	if !m.Engine.RunsImages {
		m.DriverFolder = driverFolder(os.Getenv("LD_LIBRARY_PATH"))
	}
	h.machine.Store(m)
	return nil
}

// describe looks at the machine's own folders, or at the container's if none
// are named.
func (h *Host) describe(ctx context.Context, folders, devices []string) (m *passthrough.Machine, err error) {
	root := ""
	if len(folders) > 0 {
		root = hostRoot
	}
	spec := engine.Spec{Access: engine.Access{Devices: devices, Binds: hostBinds(folders...)}}
	err = h.visit(ctx, spec, func(session *probes.Session) error {
		files, err := survey(session, root, inventory.Globs)
		for name, file := range files {
			// An inspection's container is given no devices, so it says nothing of a cell's rights.
			file.Denied = file.Denied && h.info.SharesProcesses
			files[name] = file
		}
		m = inventory.Describe(h.info, files)
		return err
	})
	return m, err
}

func hostBinds(folders ...string) []engine.Bind {
	var binds []engine.Bind
	for _, folder := range folders {
		binds = append(binds, engine.Bind{Source: folder, Target: hostRoot + folder})
	}
	return binds
}

// closedTopology returns the render nodes that a container must hold before
// the kernel tells it of their AMD GPUs. Those are all of them, because the
// nodes of a card's further partitions do not say whose they are.
func closedTopology(m *passthrough.Machine) []string {
	if !slices.ContainsFunc(m.Of(passthrough.AMD), func(gpu GPU) bool { return gpu.Render != "" && gpu.Arch == "" }) {
		return nil
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.Nodes)), func(name string) bool { return !strings.HasPrefix(name, "/dev/dri/") })
}
