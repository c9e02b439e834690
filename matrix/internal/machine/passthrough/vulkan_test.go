package passthrough

import (
	"testing"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
)

func forVulkan(m *Machine, method matrix.Passthrough) Request {
	r := lastGPU(m, method)
	r.Backend = matrix.BackendVulkan
	return r
}

func TestVulkanOnNVIDIATriesTheHookLast(t *testing.T) {
	const capabilities, graphics = "NVIDIA_DRIVER_CAPABILITIES", "compute,utility,graphics"
	m := machine(NVIDIA, "docker", "linux")
	hook := engine.Access{Method: "hook", NVIDIA: []string{"GPU-b"}, Env: env{capabilities: graphics}}
	wantAccess(t, m, forVulkan(m, "hook"), hook)
	wantAccess(t, m, forVulkan(m, "auto"), engine.Access{Method: "cdi", CDI: []string{"nvidia.com/gpu=1"}})
	m.CDI = nil
	wantAccess(t, m, forVulkan(m, "auto"), engine.Access{Method: "runtime", Runtime: "nvidia", Env: env{nvidiaVisible: "GPU-b", capabilities: graphics}})
	m.Engine.Runtimes = nil
	wantAccess(t, m, forVulkan(m, "auto"), hook)

	own := forVulkan(m, "auto")
	own.Env, hook.Env = matrix.Env{capabilities: new("all")}, nil
	wantAccess(t, m, own, hook)
}

func TestVulkanOnMesaGetsItsRenderNode(t *testing.T) {
	m := machine(Intel, "podman", "linux")
	wantAccess(t, m, forVulkan(m, "auto"), engine.Access{Method: "devices", Devices: []string{"/dev/dri/renderD129"}, Groups: []int{44}})
}

func TestVulkanWithoutAContainerChoosesByAddress(t *testing.T) {
	m := machine(AMD, "local", "linux")
	m.GPUs[1].Bus = "0000:2d:00.0"
	access, err := m.Access(forVulkan(m, "auto"))
	if err != nil || access.Env["DRI_PRIME"] != "pci-0000_2d_00_0" || access.Env["MESA_VK_DEVICE_SELECT_FORCE_DEFAULT_DEVICE"] != "1" {
		t.Errorf("got %+v, %v", access, err)
	}
}

func TestVulkanOnWSLIsTheSameForEveryVendor(t *testing.T) {
	want := engine.Access{Method: "devices", Devices: []string{DXG}, Binds: []engine.Bind{
		{Source: "/usr/lib/wsl", Target: "/usr/lib/wsl"},
		{Source: "/usr/lib/wsl/lib/libdxcore.so", Target: "/usr/lib/libdxcore.so"},
		{Source: "/usr/lib/wsl/lib/libd3d12.so", Target: "/usr/lib/libd3d12.so"},
		{Source: "/usr/lib/wsl/lib/libd3d12core.so", Target: "/usr/lib/libd3d12core.so"},
	}}
	for _, vendor := range []Vendor{NVIDIA, AMD, Intel} {
		for _, kind := range []matrix.Engine{"docker", "podman", "apptainer"} {
			m := machine(vendor, kind, "wsl")
			m.ROCmForWSL = ""
			wantAccess(t, m, forVulkan(m, "auto"), want)
		}
	}
}
