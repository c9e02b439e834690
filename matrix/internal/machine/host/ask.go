package host

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/host/inventory"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

// An answer is what a driver reported. It is empty if no device was opened.
type answer struct {
	facts results.Facts
	// listed is every NVIDIA GPU, if nvidia-smi could be run.
	listed []GPU
	err    error
}

// ask returns the machine with more known about the GPUs that inDoubt picks.
// Each question is put only once.
func (h *Host) ask(ctx context.Context, plan matrix.Plan, inDoubt func(*passthrough.Machine, matrix.Plan) []GPU) (*passthrough.Machine, error) {
	h.asking.Lock()
	defer h.asking.Unlock()
	m := h.machine.Load()
	if slices.ContainsFunc(inDoubt(m, plan), func(gpu GPU) bool { return gpu.Vendor == passthrough.NVIDIA }) {
		m = withNVIDIA(m, h.listBySMI(ctx, m))
	}
	var failure error
	for _, gpu := range inDoubt(m, plan) {
		if !slices.Contains(inDoubt(m, plan), gpu) {
			continue // An earlier answer listed it.
		}
		got := h.askInImage(ctx, m, plan, []GPU{gpu})
		failure = cmp.Or(failure, got.err)
		if got.listed != nil && gpu.Bus == "" {
			m = withNVIDIA(m, got.listed)
		} else {
			m = withFacts(m, gpu, got.facts)
		}
	}
	h.machine.Store(m)
	if failure != nil {
		return m, fmt.Errorf("asking the host's driver: %w", failure)
	}
	return m, nil
}

// discover returns the machine with the GPU, if any, that a cell's back end
// finds although no file shows it, as on a Jetson board.
func (h *Host) discover(ctx context.Context, m *passthrough.Machine, plan matrix.Plan) (*passthrough.Machine, error) {
	h.asking.Lock()
	defer h.asking.Unlock()
	got := h.askInImage(ctx, m, plan, nil)
	if got.facts.Device != string(matrix.GPU) {
		return m, got.err
	}
	gpu := GPU{Vendor: passthrough.Other}
	for vendor, backend := range backends {
		if string(backend) == got.facts.Backend {
			gpu.Vendor = vendor
		}
	}
	gpu.Key = inventory.Key(m, gpu)
	// It depends on the cell's library path, so other cells do not inherit it.
	with := clone(m)
	with.GPUs = append(with.GPUs, gpu)
	return withFacts(with, gpu, got.facts), nil
}

func (h *Host) remember(ctx context.Context, question string, ask func() answer) answer {
	got, asked := h.answers[question]
	if !asked {
		if got = ask(); ctx.Err() == nil {
			h.answers[question] = got
		}
	}
	return got
}

// askInImage runs init in the cell's image, with the given GPUs or, on the
// local engine, with whatever is there.
func (h *Host) askInImage(ctx context.Context, m *passthrough.Machine, plan matrix.Plan, gpus []GPU) answer {
	backend, about := plan.Settings.Backend, ""
	if len(gpus) > 0 {
		about = gpus[0].Key
	}
	if len(gpus) > 0 && (backend == matrix.BackendAuto || backend == matrix.BackendNone || gpus[0].Vendor == passthrough.NVIDIA) {
		backend = backends[gpus[0].Vendor]
	} else if backend == matrix.BackendNone {
		backend = matrix.BackendAuto
	}
	spec, err := h.askingSpec(ctx, m, plan, passthrough.Request{GPUs: gpus, Method: matrix.PassthroughAuto, Backend: backend})
	if err != nil {
		return answer{err: err}
	}
	set, _ := spec.Environ()
	return h.remember(ctx, fmt.Sprint(about, backend, spec.Image, set), func() (got answer) {
		got.err = h.visitOn(ctx, h.engine, spec, func(session *probes.Session) (err error) {
			if backend == matrix.BackendCUDA {
				smi, err := runSMI(session)
				if got.listed = smi.listed; err != nil {
					return err
				}
			}
			_, err = session.Run(probes.Step{Builtin: results.InitProbe, Backend: string(backend)})
			got.facts = session.Facts()
			return err
		})
		return got
	})
}

// askingSpec keeps only those of the cell's variables that say where libraries
// are, and none that could make a GPU pass for another.
func (h *Host) askingSpec(ctx context.Context, m *passthrough.Machine, plan matrix.Plan, request passthrough.Request) (spec engine.Spec, err error) {
	spec.Env = matrix.Env{overrideVariable: nil, "NVIDIA_DISABLE_REQUIRE": new("1"), "NVIDIA_DRIVER_CAPABILITIES": new("compute,utility")}
	if request.Backend == matrix.BackendVulkan {
		delete(spec.Env, "NVIDIA_DRIVER_CAPABILITIES") // The access sets it.
	}
	for name, value := range plan.Settings.Env {
		if strings.HasPrefix(name, "LD_") || strings.HasPrefix(name, "OCL_ICD_") || name == "VK_DRIVER_FILES" || name == "VK_ICD_FILENAMES" {
			spec.Env[name] = value
		}
	}
	if len(request.GPUs) > 0 {
		if spec.Access, err = m.Access(request); err != nil {
			return spec, err
		}
	} else if m.DriverFolder != "" {
		spec.Env[passthrough.DriverPath] = &m.DriverFolder
	}
	spec.Image, err = h.imageOf(ctx, plan)
	return spec, err
}

// withFacts returns a copy of m in which init's facts fill a GPU's gaps.
func withFacts(m *passthrough.Machine, gpu GPU, facts results.Facts) *passthrough.Machine {
	fuller := clone(m)
	if i := slices.Index(m.GPUs, gpu); i >= 0 && facts.Device == string(matrix.GPU) {
		gpu.Model, gpu.Arch = cmp.Or(gpu.Model, facts.GPU), cmp.Or(gpu.Arch, facts.Arch)
		// The other vendors' runtimes report a version of their own, from the image.
		if gpu.Vendor == passthrough.NVIDIA || gpu.Vendor == passthrough.Other {
			gpu.Driver = cmp.Or(gpu.Driver, facts.Driver)
		}
		fuller.GPUs[i] = gpu
	}
	return fuller
}
