//go:build linux

package cuda

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
)

func describe() gpu.Facts {
	facts := askNVML()
	module, _ := os.ReadFile("/proc/driver/nvidia/version") // WSL has none.
	facts["driver"] = cmp.Or(facts["driver"], moduleVersion(string(module)))

	var version int32
	if d, err := loadDriver(); err == nil && d.Library.Call("cuDriverGetVersion", &version) == nil {
		facts["driver_cuda"] = formatVersion(version)
		facts["runtime"] = "CUDA driver API " + formatVersion(version)
		facts["forward_compat"] = forwardCompat(mapped("libcuda"), facts["driver"], formatVersion(version))
	}
	return facts
}

var versionedLibcuda = regexp.MustCompile(`/libcuda\.so\.(\d{3,}(?:\.\d+)+)$`)

// forwardCompat returns the version of the mapped libcuda unless it is the
// driver's own. The files of WSL and Jetson bear no version, so there the
// folder decides, and the library goes by the CUDA release that it supports.
func forwardCompat(library, driver, cuda string) string {
	found := versionedLibcuda.FindStringSubmatch(library)
	switch {
	case found != nil && driver != "" && found[1] != driver:
		return found[1]
	case found == nil && strings.Contains(library, "/cuda") && strings.Contains(library, "/compat"):
		return "for CUDA " + cuda
	}
	return ""
}

func formatVersion(version int32) string { return fmt.Sprintf("%d.%d", version/1000, version%1000/10) }

// askNVML gives the driver's version, on WSL the Windows one. If the cell has
// one GPU it names that too, for the times when CUDA cannot.
func askNVML() gpu.Facts {
	facts := gpu.Facts{}
	nvml, err := gpu.Load([]string{"libnvidia-ml.so.1"}, "/usr/lib/wsl/lib")
	if err != nil || nvml.Call("nvmlInit_v2") != nil {
		return facts
	}
	defer nvml.Call("nvmlShutdown") //nolint:errcheck // Nothing more is asked of it.
	text := make([]byte, 128)
	if nvml.Call("nvmlSystemGetDriverVersion", text, len(text)) == nil {
		facts["driver"] = gpu.StringIn(text)
	}
	var count uint32
	var device uintptr
	if nvml.Call("nvmlDeviceGetCount_v2", &count) != nil || count != 1 || nvml.Call("nvmlDeviceGetHandleByIndex_v2", 0, &device) != nil {
		return facts
	}
	if nvml.Call("nvmlDeviceGetName", device, text, len(text)) == nil {
		facts["gpu"] = gpu.StringIn(text)
	}
	if nvml.Call("nvmlDeviceGetUUID", device, text, len(text)) == nil {
		facts["gpu_uuid"] = gpu.StringIn(text)
	}
	var major, minor int32
	if nvml.Call("nvmlDeviceGetCudaComputeCapability", device, &major, &minor) == nil {
		facts["arch"] = fmt.Sprintf("sm_%d%d", major, minor)
	}
	return facts
}

var moduleLine = regexp.MustCompile(`(?m)^NVRM version:.*?[ \t](\d{3,}(?:\.\d+){1,2})(?:\s|$)`)

// moduleVersion reads /proc/driver/nvidia/version, which still answers when
// NVML refuses a kernel module of another version.
func moduleVersion(text string) string {
	if match := moduleLine.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}
