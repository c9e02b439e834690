package host

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/host/inventory"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

// findNVIDIA adds what files do not show: whether the engine's hook works, and
// GPUs that only the hook, a CDI spec or NVML knows of.
func (h *Host) findNVIDIA(ctx context.Context) error {
	h.asking.Lock()
	defer h.asking.Unlock()
	m := clone(h.machine.Load())
	offered := slices.ContainsFunc(m.CDI, func(name string) bool { return strings.HasPrefix(name, "nvidia.com/gpu=") })
	offered = offered && h.info.CDI && !h.sharesProcesses()
	if h.info.Kind == matrix.Docker {
		// Only a start shows what was on the daemon's PATH when it began.
		request := engine.Spec{Access: engine.Access{Method: passthrough.Hook, NVIDIA: []string{"all"}}}
		m.Hook = h.visit(ctx, request, func(*probes.Session) error { return nil })
		if errors.Is(m.Hook, engine.ErrLost) || ctx.Err() != nil {
			return cmp.Or(m.Hook, ctx.Err())
		}
		offered = offered || m.Hook == nil
	}
	found := m
	if offered && len(m.Of(passthrough.NVIDIA)) == 0 {
		found = withNVIDIA(found, []passthrough.GPU{{Vendor: passthrough.NVIDIA}})
	}
	if listed := h.listByNVML(found); listed != nil {
		found = withNVIDIA(found, listed)
	} else if slices.ContainsFunc(found.Of(passthrough.NVIDIA), func(gpu GPU) bool { return gpu.Bus == "" }) {
		// Cells that make no claim can run even if this tells nothing.
		found = withNVIDIA(found, h.listBySMI(ctx, found))
	}
	if h.sharesProcesses() {
		found.Hide(os.LookupEnv)
	}
	h.machine.Store(found)
	return nil
}

// listByNVML returns nil unless this process sees the same GPUs as the cells.
func (h *Host) listByNVML(m *passthrough.Machine) []GPU {
	if !h.info.SameMachine {
		return nil
	}
	var gpus []GPU
	for i, device := range h.nvml.Devices() {
		gpus = append(gpus, GPU{
			Vendor: passthrough.NVIDIA, Index: i, UUID: device.UUID, Model: device.Model, Arch: device.Arch, Driver: device.Driver,
		})
	}
	known := m.Of(passthrough.NVIDIA)
	same := slices.EqualFunc(known, gpus, func(k, gpu GPU) bool { return k.Bus != "" && (k.UUID == "" || k.UUID == gpu.UUID) })
	if h.sharesProcesses() || same || len(known) > 0 && m.Platform == matrix.WSL {
		return gpus
	}
	return nil
}

// withNVIDIA returns a copy of m whose NVIDIA GPUs are those of a fuller list.
func withNVIDIA(m *passthrough.Machine, listed []GPU) *passthrough.Machine {
	fuller := clone(m)
	if len(listed) == 0 {
		return fuller
	}
	known := m.Of(passthrough.NVIDIA)
	listed = slices.Clone(listed)
	for i := range listed {
		gpu := &listed[i]
		at := slices.IndexFunc(known, func(k GPU) bool { return k.UUID != "" && k.UUID == gpu.UUID })
		if at < 0 && len(known) == len(listed) {
			at = i
		}
		if at >= 0 {
			gpu.Bus, gpu.HiddenBy = known[at].Bus, known[at].HiddenBy
		}
		gpu.Key = inventory.Key(m, *gpu)
	}
	others := slices.DeleteFunc(fuller.GPUs, func(gpu GPU) bool { return gpu.Vendor == passthrough.NVIDIA })
	fuller.GPUs = slices.Concat(listed, others)
	return fuller
}

// hostLoaders are the places of glibc's loader.
var hostLoaders = []string{"/usr/lib/*-linux-gnu/ld-*.so*", "/usr/lib64/ld-*.so*", "/usr/lib/ld-*.so*"}

// listBySMI asks nvidia-smi without a cell's image, which could take minutes
// to pull. In the empty image it runs on the host's own C library.
func (h *Host) listBySMI(ctx context.Context, m *passthrough.Machine) (gpus []GPU) {
	access, err := m.Access(passthrough.Request{GPUs: m.Of(passthrough.NVIDIA), Method: matrix.PassthroughAuto})
	if err != nil || m.Desktop {
		return nil
	}
	access.Binds = append(access.Binds, hostBinds("/usr")...)
	// A failure leaves the question to be asked in a cell's image.
	_ = h.visit(ctx, engine.Spec{Access: access}, func(session *probes.Session) error {
		files, err := survey(session, hostRoot, hostLoaders)
		if err == nil {
			gpus, err = runSMI(session, launcher(files.Programs()))
		}
		return err
	})
	return gpus
}

// launcher is the command line that runs a program through a loader of the host.
func launcher(loaders []string) []string {
	if len(loaders) == 0 {
		return nil
	}
	// 64-bit folders and names sort after 32-bit ones, except on arm64.
	loader := slices.Max(loaders)
	if i := slices.IndexFunc(loaders, func(name string) bool { return strings.Contains(name, "aarch64") }); i >= 0 {
		loader = loaders[i]
	}
	folder := path.Dir(loader)
	libraries := []string{folder, "/usr/lib64", "/usr/lib", "/usr/lib/wsl/lib", hostRoot + folder}
	return []string{hostRoot + loader, "--library-path", strings.Join(libraries, ":")}
}

func runSMI(session *probes.Session, launcher []string) ([]GPU, error) {
	programs, err := session.Survey([]string{"/usr/bin/nvidia-smi", "/usr/lib/wsl/lib/nvidia-smi"})
	if err != nil || len(programs) == 0 {
		return nil, err
	}
	for _, query := range inventory.SMIQueries {
		outcome, err := session.Run(probes.Step{Argv: slices.Concat(launcher, []string{programs[0].Path}, query)})
		if err != nil || outcome.Status == results.Timeout {
			return nil, err
		}
		if gpus := inventory.ParseSMI(outcome.Output); gpus != nil {
			return gpus, nil
		}
	}
	return nil, nil
}
