package passthrough

import (
	"slices"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
)

// byNodes hands over only the chosen GPUs' render nodes. That hides the others,
// and matters to ROCm, which gives up at any node that it sees but cannot open.
func byNodes(m *Machine, r Request) (engine.Access, error) {
	return m.devices(nodesOf(r.GPUs)...)
}

// byVariable is for engines that show a cell all of a vendor's GPUs.
func byVariable(m *Machine, r Request) (engine.Access, error) {
	_, err := m.devices(nodesOf(r.GPUs)...)
	return engine.Access{Env: m.selecting(r.GPUs)}, err
}

// native is for a cell that is a plain process. OpenCL and SYCL would find
// every vendor's GPUs there.
func native(m *Machine, r Request) (engine.Access, error) {
	access, err := byVariable(m, r)
	vendor := r.GPUs[0].Vendor
	if vendor == NVIDIA && m.DriverFolder != "" {
		access.Env[DriverPath] = m.DriverFolder
	}
	if vendor == AMD && m.Platform == matrix.WSL {
		access.Env[dxgDetection] = "1"
	}
	if vendor != AMD && len(m.Of(AMD)) > 0 {
		access.Env[rocrVisible] = ""
	}
	if vendor != NVIDIA && len(m.Of(NVIDIA)) > 0 {
		access.Env[cudaVisible] = ""
		if vendor == AMD {
			// HIP falls back on CUDA's variable when its own is empty.
			access.Env[hipVisible] = firstIndices(len(r.GPUs))
		}
	}
	return access, err
}

func nodesOf(gpus []GPU) []string {
	var paths []string
	for _, gpu := range gpus {
		if gpu.Render != "" {
			paths = append(paths, gpu.Render)
		}
	}
	if len(paths) > 0 && gpus[0].Vendor == AMD {
		paths = slices.Insert(paths, 0, KFD)
	}
	return paths
}

// devices passes nodes with the groups that a user other than root needs.
func (m *Machine) devices(paths ...string) (engine.Access, error) {
	access := engine.Access{Devices: paths}
	for _, path := range paths {
		node, exists := m.Nodes[path]
		switch {
		case !exists:
			return engine.Access{}, &NotSetUp{path + " is missing on the host", missingNodeFix(path)}
		case node.Denied:
			return engine.Access{}, m.Closed(path)
		case !node.Public && !slices.Contains(access.Groups, node.Group):
			access.Groups = append(access.Groups, node.Group)
		}
	}
	return access, nil
}

// Closed is the error for a device node that is there but cannot be opened.
func (m *Machine) Closed(path string) error {
	const join = "join the group that owns it, usually with 'sudo usermod -aG render,video $USER', and log in again"
	if !m.Engine.Rootless || m.Engine.SharesProcesses {
		return &NotSetUp{"the cell's user may not open " + path, join + "; inside a container or a batch job, ask for that GPU"}
	}
	return &NotSetUp{
		"the cell's user may not open " + path + ", as a rootless engine drops your groups",
		"run 'sudo setfacl -m u:$USER:rw " + path + "' on the host and leave 'user' unset, or use an engine that runs as root",
	}
}

func missingNodeFix(path string) string {
	if path == DXG {
		return "install the GPU's Windows driver and run 'wsl --update'"
	}
	return "load the GPU's kernel driver, or pass the node in if the engine itself runs in a container"
}
