package passthrough

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/version"
)

const (
	nvidiaKind   = "nvidia.com/gpu="
	allGPUs      = "all"
	generateSpec = "run 'sudo nvidia-ctk cdi generate --output=/etc/cdi/nvidia.yaml' on the host"
)

// toolkitWays starts with the way that "docker run --gpus" takes on this
// engine, so that a cell behaves as the user's own container does.
func (m *Machine) toolkitWays() []way {
	hook, cdi, runtime := way{engine.ByHook, nvidiaHook}, way{engine.ByCDI, nvidiaCDI}, way{engine.ByRuntime, nvidiaRuntime}
	ways := []way{hook, runtime}
	if m.nvidiaIsDefault() {
		ways = []way{runtime, hook}
	}
	if m.Engine.Version != "" && version.Compare(m.Engine.Version, "29.2") >= 0 {
		return slices.Insert(ways, 0, cdi)
	}
	return slices.Insert(ways, 1, cdi)
}

// nvidiaIsDefault reports whether every container goes through NVIDIA's runtime.
func (m *Machine) nvidiaIsDefault() bool { return strings.Contains(m.Engine.DefaultRuntime, "nvidia") }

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
	access := engine.Access{NVIDIA: ids, Env: env}
	if m.nvidiaIsDefault() {
		// From toolkit 1.18 on, NVIDIA's runtime takes the hook out and uses CDI.
		access.Runtime = "runc"
	}
	return access, nil
}

func nvidiaRuntime(m *Machine, r Request) (engine.Access, error) {
	name := "nvidia"
	if m.nvidiaIsDefault() {
		name = m.Engine.DefaultRuntime
	}
	if !slices.Contains(m.Engine.Runtimes, name) {
		return engine.Access{}, &NotSetUp{
			"the engine has no runtime named nvidia",
			"run 'sudo nvidia-ctk runtime configure --runtime=docker' on the host and restart Docker",
		}
	}
	ids, env := m.nvidiaIDs(r)
	env[nvidiaVisible] = strings.Join(ids, ",")
	return engine.Access{Runtime: name, Env: env}, nil
}

// nvidiaIDs names the GPUs for the container toolkit. On WSL and Jetson that
// takes no UUID, so it is asked for all GPUs, and env narrows the choice.
func (m *Machine) nvidiaIDs(r Request) (ids []string, env map[string]string) {
	env = map[string]string{}
	for _, gpu := range r.GPUs {
		if m.Platform == matrix.WSL || m.Tegra || gpu.unlisted() {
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
		if gpu.Parent != "" {
			known[1] += ":" + strconv.Itoa(gpu.Instance)
		}
		i := slices.IndexFunc(known, func(name string) bool { return slices.Contains(m.CDI, name) })
		if i < 0 {
			return nil
		}
		names = append(names, known[i])
	}
	return names
}
