package inventory

import (
	"slices"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
)

const (
	wslCUDA        = "/usr/lib/wsl/lib/libcuda.so.1"
	wslIntelDriver = "/usr/lib/wsl/drivers/iigd_dch*"
)

// rocmLibraries holds the newer way first. The paths are globs so that the
// links from /opt/rocm, which can be absolute, need not be followed.
var rocmLibraries = []string{"/opt/rocm*/lib/librocdxg.so", "/opt/rocm*/lib/libhsa-runtime64.so.1"}

var wslGlobs = append([]string{wslCUDA, wslIntelDriver}, rocmLibraries...)

// wslGPUs has one GPU for each vendor whose driver is installed. Files tell no
// more than that on WSL.
func (s Snapshot) wslGPUs() []passthrough.GPU {
	if !s.has(passthrough.DXG) {
		return nil
	}
	var gpus []passthrough.GPU
	if s.has(wslCUDA) {
		gpus = append(gpus, passthrough.GPU{Vendor: passthrough.NVIDIA})
	}
	if s.rocmForWSL() != "" {
		gpus = append(gpus, passthrough.GPU{Vendor: passthrough.AMD})
	}
	if len(s.glob(wslIntelDriver)) > 0 {
		gpus = append(gpus, passthrough.GPU{Vendor: passthrough.Intel})
	}
	return gpus
}

func (s Snapshot) rocmForWSL() string {
	for _, pattern := range rocmLibraries {
		if found := s.glob(pattern); len(found) > 0 {
			return slices.Max(found)
		}
	}
	return ""
}
