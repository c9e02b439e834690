package passthrough

import (
	"path"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
)

// WSL keeps the Windows driver's Linux half in one folder.
const (
	wslFolder = "/usr/lib/wsl"
	dxcore    = wslFolder + "/lib/libdxcore.so"
)

// dxgDetection makes ROCm look for a GPU behind /dev/dxg.
const dxgDetection = "HSA_ENABLE_DXG_DETECTION"

// intelWSL leaves LD_LIBRARY_PATH alone, as oneAPI images depend on their own.
// Intel's runtime opens libdxcore by its full path.
func intelWSL(m *Machine, _ Request) (engine.Access, error) {
	access, err := m.devices(DXG)
	access.Binds = []engine.Bind{{Source: wslFolder, Target: wslFolder}, inUsrLib(dxcore)}
	return access, err
}

// OldestROCDXG is the first release of ROCm whose runtime loads librocdxg.
const OldestROCDXG = "7.1"

// HasROCDXG reports whether ROCm reaches the Windows driver through librocdxg.
func (m *Machine) HasROCDXG() bool { return path.Base(m.ROCmForWSL) == "librocdxg.so" }

func amdWSL(m *Machine, _ Request) (engine.Access, error) {
	if m.ROCmForWSL == "" {
		return engine.Access{}, &NotSetUp{
			"the host has no ROCm for WSL under /opt/rocm",
			"install librocdxg in the distribution that runs the engine",
		}
	}
	access, err := m.devices(DXG)
	if m.HasROCDXG() {
		access.Binds = []engine.Bind{inUsrLib(dxcore), inUsrLib(m.ROCmForWSL)}
		access.Env = map[string]string{dxgDetection: "1"}
		if m.ROCmDevices != "" {
			access.Binds = append(access.Binds, engine.Bind{Source: m.ROCmDevices, Target: "/usr/share/rocdxg/dids.conf"})
		}
	} else {
		// Before librocdxg, the host's HSA runtime had to replace the image's.
		// In an image of any release, /opt/rocm leads to that release's folder.
		access.Binds = []engine.Bind{inUsrLib(dxcore), {Source: m.ROCmForWSL, Target: "/opt/rocm/lib/" + path.Base(m.ROCmForWSL)}}
	}
	return access, err
}

// nvidiaApptainerWSL does by hand what --nv does not know how to on WSL.
func nvidiaApptainerWSL(m *Machine, r Request) (engine.Access, error) {
	access, err := m.devices(DXG)
	access.Env = m.selecting(r.GPUs)
	access.Binds = []engine.Bind{{Source: wslFolder, Target: wslFolder}}
	for _, library := range []string{"libcuda.so.1", "libnvidia-ml.so.1", "libdxcore.so"} {
		// Apptainer puts this folder on every container's library path.
		access.Binds = append(access.Binds, engine.Bind{Source: wslFolder + "/lib/" + library, Target: "/.singularity.d/libs/" + library})
	}
	return access, err
}

func inUsrLib(library string) engine.Bind {
	return engine.Bind{Source: library, Target: "/usr/lib/" + path.Base(library)}
}
