package host

import (
	"context"
	"errors"
	"fmt"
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
	said := inventory.Describe(h.info, nil)
	vendors := vendorsFor(plan.Settings)
	// A kernel that calls itself WSL is; any other might be.
	if len(vendors) == 0 && (plan.Settings.Platform == "" || said.Platform != matrix.Linux) || cannotHaveGPUs(said) {
		return said, nil
	}
	err := h.surveyed.do(ctx, func() error { return h.survey(ctx, said) })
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
func (h *Host) survey(ctx context.Context, said *passthrough.Machine) error {
	folders := []string{"/dev", "/etc", "/proc", "/run", "/sys", "/usr", "/opt"}
	if said.Desktop || h.sharesProcesses() {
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
	if closed := closedTopology(m); closed != nil && !h.sharesProcesses() {
		if m, err = h.describe(ctx, folders, closed); err != nil {
			return err
		}
	}
	if h.info.SameMachine && (h.sharesProcesses() || h.info.Rootless) {
		markDenied(m.Nodes)
	}
	if h.sharesProcesses() {
		m.Hide(os.LookupEnv)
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
// the kernel tells it their GPUs' architecture.
func closedTopology(m *passthrough.Machine) []string {
	var nodes []string
	for _, gpu := range m.Of(passthrough.AMD) {
		if _, exists := m.Nodes[gpu.Render]; exists && gpu.Arch == "" {
			nodes = append(nodes, gpu.Render)
		}
	}
	return nodes
}
