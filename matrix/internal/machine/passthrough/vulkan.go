package passthrough

import (
	"maps"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
)

// NVIDIAGraphics returns the variable that has NVIDIA's toolkit bring the Vulkan
// driver. By default it brings only CUDA's.
func NVIDIAGraphics() map[string]string {
	return map[string]string{"NVIDIA_DRIVER_CAPABILITIES": "compute,utility,graphics"}
}

// vulkanWays is ways for a cell whose back end is Vulkan.
func (m *Machine) vulkanWays(vendor Vendor) []way {
	ways := m.ways(vendor)
	if m.Platform == matrix.WSL && m.Engine.Offers(engine.ByDevices) {
		return []way{{engine.ByDevices, vulkanWSL}}
	}
	// The hook alone leaves out NVIDIA's ICD file, so it is the last choice.
	if i := slices.IndexFunc(ways, func(w way) bool { return w.method == engine.ByHook }); i >= 0 {
		ways = slices.Concat(ways[:i], ways[i+1:], ways[i:i+1])
	}
	for i, plain := range ways {
		ways[i].access = func(m *Machine, r Request) (engine.Access, error) {
			access, err := plain.access(m, r)
			env := m.vulkanEnv(plain.method, r.GPUs)
			maps.Copy(env, access.Env)
			access.Env = env
			return access, err
		}
	}
	return ways
}

func (m *Machine) vulkanEnv(method string, gpus []GPU) map[string]string {
	switch {
	case method == engine.ByHook, method == engine.ByRuntime:
		return NVIDIAGraphics()
	case m.Engine.SharesProcesses && len(gpus) == 1 && len(m.GPUs) > 1 && gpus[0].Bus != "":
		// Vulkan ignores the variables of CUDA, ROCm and Level Zero. These are read by
		// Mesa's device-select layer, which works above every vendor's driver.
		return map[string]string{
			"DRI_PRIME": "pci-" + strings.NewReplacer(":", "_", ".", "_").Replace(gpus[0].Bus),
			"MESA_VK_DEVICE_SELECT_FORCE_DEFAULT_DEVICE": "1",
		}
	default:
		return map[string]string{}
	}
}

// vulkanWSL is the same for every vendor. None has a Vulkan driver for WSL, so
// Mesa's dzn runs Vulkan on Direct3D 12, whose libraries it opens by name.
func vulkanWSL(m *Machine, _ Request) (engine.Access, error) {
	access, err := m.devices(DXG)
	access.Binds = []engine.Bind{
		{Source: wslFolder, Target: wslFolder},
		inUsrLib(dxcore), inUsrLib(wslFolder + "/lib/libd3d12.so"), inUsrLib(wslFolder + "/lib/libd3d12core.so"),
	}
	return access, err
}
