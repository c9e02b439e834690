package host

import (
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/host/inventory"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/nvml"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
	"github.com/gpumatrix/gpumatrix/results"
)

// A Grant is one cell's share of a host.
type Grant struct {
	Access engine.Access
	// Facts is what inspection found, for a cell that never gets to report.
	Facts results.Facts

	fit Fit
	// gpus are the GPUs that the cell was given or, with passthrough none, was
	// sent to this host for.
	gpus []GPU
}

// Grant prepares to hand Count of the fit's GPUs to the cell.
func (f Fit) Grant(gpus []GPU) (Grant, error) {
	m := f.machine
	access, err := f.access(gpus)
	if len(gpus) == 0 {
		gpus = f.GPUs[:min(1, len(f.GPUs))]
	}
	gpu := common(gpus)
	return Grant{Access: access, fit: f, gpus: gpus, Facts: results.Facts{
		Platform:    string(m.Platform),
		Kernel:      m.Engine.Kernel,
		Engine:      strings.TrimSpace(string(m.Engine.Kind) + " " + m.Engine.Version),
		Passthrough: access.Method,
		GPU:         gpu.Model,
		GPUUUID:     gpu.UUID,
		Arch:        gpu.Arch,
		Driver:      gpu.Driver,
	}}, err
}

func (f Fit) access(gpus []GPU) (engine.Access, error) {
	if f.placement != nil {
		return *f.placement, nil
	}
	return f.machine.Access(f.request(gpus))
}

func (f Fit) request(gpus []GPU) passthrough.Request {
	return passthrough.Request{GPUs: gpus, Method: f.plan.Settings.Passthrough, Backend: f.plan.Settings.Backend, Env: f.plan.Settings.Env}
}

// common returns what is true of every one of the GPUs.
func common(gpus []GPU) GPU {
	if len(gpus) == 0 {
		return GPU{}
	}
	all := gpus[0]
	for _, gpu := range gpus[1:] {
		all.UUID = ""
		if gpu.Model != all.Model {
			all.Model = ""
		}
		if gpu.Arch != all.Arch {
			all.Arch = ""
		}
	}
	return all
}

const agentEnviron = "/proc/self/environ"

// Admit looks for an unsafe gfx override that the image presets. It must be
// called before anything in the cell touches the GPU.
func (g Grant) Admit(cell surveyor) error {
	if g.fit.allowUnsafe || g.fit.Count == 0 || g.gpus[0].Vendor != passthrough.AMD {
		return nil
	}
	files, err := survey(cell, "", []string{agentEnviron})
	if err != nil {
		return err
	}
	for _, gpu := range g.gpus {
		if why := unsafeOverride(gpu, g.presets(files)); why != "" && canReach(gpu, g.fit.plan) {
			return &Miss{Reason: "the image's " + why}
		}
	}
	return nil
}

// presets returns the image's variables that the cell leaves as they are.
func (g Grant) presets(files inventory.Snapshot) matrix.Env {
	env := matrix.Env{}
	for entry := range strings.SplitSeq(files[agentEnviron].Content, "\x00") {
		name, value, _ := strings.Cut(entry, "=")
		if _, set := g.fit.plan.Settings.Env[name]; !set {
			env[name] = &value
		}
	}
	return env
}

// Watch starts to watch the NVIDIA GPUs of a cell, if they are this machine's.
// Otherwise it returns a watch that never has anything to say.
func (h *Host) Watch(gpus []GPU) *nvml.Watch {
	var uuids []string
	for _, gpu := range gpus {
		if h.info.SameMachine && gpu.Vendor == passthrough.NVIDIA && gpu.UUID != "" {
			uuids = append(uuids, gpu.UUID)
		}
	}
	return h.nvml.Watch(uuids)
}
