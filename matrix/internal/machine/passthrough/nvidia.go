package passthrough

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
)

const (
	nvidiaKind   = "nvidia.com/gpu="
	allGPUs      = "all"
	generateSpec = "run 'sudo nvidia-ctk cdi generate --output=/etc/cdi/nvidia.yaml' on the host"
)

func nvidiaHook(m *Machine, r Request) (engine.Access, error) {
	if m.Hook != nil {
		return engine.Access{}, m.Hook
	}
	ids, env := m.nvidiaIDs(r)
	// The engine overwrites the variable with the request, so the cell's own
	// value has to become the request.
	if own := r.Env[nvidiaVisible]; own != nil {
		ids = strings.Split(cmp.Or(*own, "void"), ",")
	}
	return engine.Access{NVIDIA: ids, Env: env}, nil
}

func nvidiaRuntime(m *Machine, r Request) (engine.Access, error) {
	if !slices.Contains(m.Engine.Runtimes, "nvidia") {
		return engine.Access{}, &NotSetUp{
			"the engine has no runtime named nvidia",
			"run 'sudo nvidia-ctk runtime configure --runtime=docker' on the host and restart Docker",
		}
	}
	ids, env := m.nvidiaIDs(r)
	env[nvidiaVisible] = strings.Join(ids, ",")
	return engine.Access{Runtime: "nvidia", Env: env}, nil
}

// nvidiaIDs names the GPUs for the container toolkit. Where that can only hand
// over all of them, env narrows the choice.
func (m *Machine) nvidiaIDs(r Request) (ids []string, env map[string]string) {
	env = map[string]string{}
	for _, gpu := range r.GPUs {
		if m.Platform == matrix.WSL || gpu.unlisted() {
			return []string{allGPUs}, m.selecting(r.GPUs)
		}
		ids = append(ids, gpu.id())
	}
	return ids, env
}

func nvidiaCDI(m *Machine, r Request) (engine.Access, error) {
	switch {
	case m.Desktop:
		return engine.Access{}, &NotSetUp{"Docker Desktop cannot see CDI specs", "use passthrough: hook"}
	case !m.Engine.CDI:
		return engine.Access{}, &NotSetUp{
			"the engine does not honour CDI devices",
			"use Docker 28.2 or newer, or set features.cdi in daemon.json from Docker 25",
		}
	}
	hasAll := slices.Contains(m.CDI, nvidiaKind+allGPUs)
	if names := m.cdiNames(r.GPUs); names != nil && (!hasAll || !r.GPUs[0].unlisted()) {
		return engine.Access{CDI: names}, nil
	}
	if hasAll {
		return engine.Access{CDI: []string{nvidiaKind + allGPUs}, Env: m.selecting(r.GPUs)}, nil
	}
	return engine.Access{}, &NotSetUp{"no CDI spec in /etc/cdi or /run/cdi lists " + r.GPUs[0].String(), generateSpec}
}

// cdiNames returns a CDI device for each GPU, or nil if one has none.
func (m *Machine) cdiNames(gpus []GPU) []string {
	var names []string
	for _, gpu := range gpus {
		known := []string{nvidiaKind + gpu.id(), nvidiaKind + strconv.Itoa(gpu.Index)}
		i := slices.IndexFunc(known, func(name string) bool { return slices.Contains(m.CDI, name) })
		if i < 0 {
			return nil
		}
		names = append(names, known[i])
	}
	return names
}
