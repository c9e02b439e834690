package host

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/host/inventory"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

// anyNVIDIA is a placeholder for all the GPUs of a driver that has not listed them.
var anyNVIDIA = []GPU{{Vendor: passthrough.NVIDIA}}

// findNVIDIA adds what files do not show: whether the engine's hook works, GPUs
// that only the container toolkit knows of, and which GPUs can really be used.
func (h *Host) findNVIDIA(ctx context.Context) error {
	h.asking.Lock()
	defer h.asking.Unlock()
	m := clone(h.machine.Load())
	if access, err := m.Access(passthrough.Request{GPUs: anyNVIDIA, Method: engine.ByHook}); err == nil {
		// Only a start shows what was on the daemon's PATH when it began.
		m.Hook = h.visit(ctx, engine.Spec{Access: access}, func(*probes.Session) error { return nil })
		if errors.Is(m.Hook, engine.ErrLost) || ctx.Err() != nil {
			return cmp.Or(m.Hook, ctx.Err())
		}
	}
	if len(m.Of(passthrough.NVIDIA)) == 0 && h.toolkitHasGPUs(ctx, m) {
		m = withNVIDIA(m, anyNVIDIA)
	}
	m = withNVIDIA(m, h.listNVIDIA(ctx, m))
	if h.info.SharesProcesses {
		m.Hide(os.LookupEnv, h.askCUDAOrder(ctx, m))
	}
	h.machine.Store(m)
	return nil
}

// toolkitHasGPUs reports whether the hook, a CDI spec or the runtime has any GPU to give.
func (h *Host) toolkitHasGPUs(ctx context.Context, m *passthrough.Machine) (found bool) {
	methods := m.Methods(anyNVIDIA[0])
	if slices.Contains(methods, engine.ByHook) || slices.Contains(methods, engine.ByCDI) {
		return true
	}
	// A runtime stays registered without a driver, so it has to show a device.
	if access, err := m.Access(passthrough.Request{GPUs: anyNVIDIA, Method: engine.ByRuntime}); err == nil {
		_ = h.visit(ctx, engine.Spec{Access: access}, func(session *probes.Session) error { // A refusal shows none.
			files, err := survey(session, "", inventory.CellGlobs)
			found = files.HasNodes(anyNVIDIA[0])
			return err
		})
	}
	return found
}

// listNVIDIA returns the GPUs that cells can use, or nil if the files' list stands.
// The kernel lists every card, also those that a pod or a batch job may not open
// and those that are split into MIG instances.
func (h *Host) listNVIDIA(ctx context.Context, m *passthrough.Machine) []GPU {
	split := m.MIG || h.info.SharesProcesses && strings.Contains(os.Getenv(cudaVisible), "MIG-")
	if listed := h.listByNVML(m); listed != nil && !split {
		return listed
	}
	known := m.Of(passthrough.NVIDIA)
	usable := slices.DeleteFunc(slices.Clone(known), func(gpu GPU) bool {
		node, exists := m.Nodes[gpu.Node]
		return !exists || node.Denied
	})
	someClosed := len(usable) > 0 && len(usable) < len(known)
	if split || someClosed || slices.ContainsFunc(known, func(gpu GPU) bool { return gpu.Bus == "" }) {
		if listed := h.listBySMI(ctx, m); listed != nil {
			return listed
		}
	}
	if someClosed {
		return usable
	}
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
	if h.info.SharesProcesses || same || len(known) > 0 && m.Platform == matrix.WSL {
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
		at := slices.IndexFunc(known, func(k GPU) bool { return k.UUID != "" && (k.UUID == gpu.UUID || k.UUID == gpu.Parent) })
		if at < 0 && len(known) == len(listed) {
			at = i
		}
		if at >= 0 {
			gpu.Bus, gpu.Node, gpu.HiddenBy = known[at].Bus, known[at].Node, known[at].HiddenBy
		}
		gpu.Key = inventory.Key(m, *gpu)
	}
	others := slices.DeleteFunc(fuller.GPUs, func(gpu GPU) bool { return gpu.Vendor == passthrough.NVIDIA })
	fuller.GPUs = slices.Concat(listed, others)
	return fuller
}

// smiQuestion is the key of nvidia-smi's answer in Host.answers.
const smiQuestion = "nvidia-smi"

// listBySMI asks nvidia-smi, once, without a cell's image, which could take
// minutes to pull. A failure leaves the question to be asked in such an image.
func (h *Host) listBySMI(ctx context.Context, m *passthrough.Machine) []GPU {
	return h.remember(ctx, smiQuestion, func() (got answer) {
		// A container that asks for a card by name sees none of its MIG instances.
		all := m.Of(passthrough.NVIDIA)
		for i := range all {
			all[i].UUID, all[i].Bus = "", ""
		}
		var callers []string
		if found, err := exec.LookPath("nvidia-smi"); err == nil && h.info.SharesProcesses {
			callers = append(callers, found)
		}
		if access, err := m.Access(passthrough.Request{GPUs: all, Method: matrix.PassthroughAuto}); err == nil && h.canRunPrograms(m) {
			_ = h.visit(ctx, h.withLibc(m, access), func(session *probes.Session) (err error) { // doctor tries the start itself.
				got, err = runSMI(session, callers...)
				return err
			})
		}
		return got
	}).listed
}

var smiPaths = []string{"/usr/bin/nvidia-smi", "/usr/sbin/nvidia-smi", "/usr/lib/wsl/lib/nvidia-smi", "/usr/local/nvidia/bin/nvidia-smi"}

// runSMI returns an error only if the session is lost. If nvidia-smi itself
// fails, the answer holds its complaint. callers are further places for it.
func runSMI(session *probes.Session, callers ...string) (got answer, err error) {
	programs, err := session.Survey(slices.Concat(callers, smiPaths))
	if err != nil || len(programs) == 0 {
		return got, err
	}
	for _, query := range inventory.SMIQueries {
		outcome, err := session.Run(probes.Step{Argv: append([]string{programs[0].Path}, query...)})
		if err != nil {
			return got, err
		}
		if cards := inventory.ParseSMI(outcome.Output); cards != nil {
			outcome, err = session.Run(probes.Step{Argv: []string{programs[0].Path, "-L"}})
			return answer{listed: inventory.WithInstances(cards, outcome.Output)}, err
		}
		complaint, _, _ := strings.Cut(strings.TrimSpace(outcome.Output), "\n")
		got.err = errors.New("nvidia-smi lists no GPU: " + cmp.Or(complaint, outcome.Reason))
		if outcome.Status == results.Timeout {
			break
		}
	}
	return got, nil
}
