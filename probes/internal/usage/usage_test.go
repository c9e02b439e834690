package usage

import (
	"slices"
	"testing"

	"github.com/gpumatrix/gpumatrix/probes/internal/wire"
)

func TestWhichLibrariesCount(t *testing.T) {
	for name, want := range map[string]string{
		"libcuda.so.580.65.06": "runtime", "libcudart-d0da41ae.so.11.0": "runtime", "libpocl.so.2.10.0": "runtime",
		"libamdhip64.so": "runtime", "libvulkan_lvp.so": "runtime", "amdvlk64.so": "runtime", "libze_intel_gpu.so.1": "runtime",
		"libOpenCL.so.1.0.0": "helper", "libvulkan.so.1.3.239": "helper", "libcublasLt.so.12": "helper",
		"libpocl-devices-pthread.so": "", "libship.so": "", "cuda.cpython-313-x86_64-linux-gnu.so": "", "libcurl.so.4": "",
	} {
		got := ""
		if isRuntime("/lib/" + name) {
			got = "runtime"
		} else if isGPULibrary("/lib/" + name) {
			got = "helper"
		}
		if got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

func TestACommandIsComparedWithInit(t *testing.T) {
	const pocl, condaPoCL, cuda, bundled = "/usr/lib/libpocl.so.2", "/conda/lib/libpocl.so.2", "/usr/lib/libcuda.so.1", "/wheel/libcudart.so.12"
	const lavapipe, radv = "/l/libvulkan_lvp.so", "/l/libvulkan_radeon.so"
	seen := func(device string, libraries ...string) wire.Usage {
		used := wire.Usage{Libraries: libraries, AllDevices: true, AllLibraries: true}
		if device != "" {
			used.Devices = []string{device}
		}
		return used
	}
	cpu, gpu := seen("", pocl), seen("/dev/nvidia0", cuda)
	for name, c := range map[string]struct {
		command, init wire.Usage
		onCPU         bool
		want          Answer
		other         []string
	}{
		"the same runtime":       {seen("", "/conda/lib/libOpenCL.so.1", pocl), cpu, true, Yes, nil},
		"listed on the CPU":      {wire.Usage{Libraries: []string{condaPoCL, pocl}, OnlyListed: []string{condaPoCL, pocl}, AllLibraries: true}, cpu, true, No, nil},
		"listed on a GPU":        {wire.Usage{Devices: gpu.Devices, OnlyListed: gpu.Devices, AllDevices: true}, gpu, false, No, nil},
		"a loader alone":         {seen("", "/usr/lib/libOpenCL.so.1"), cpu, true, No, nil},
		"another runtime":        {seen("", condaPoCL), cpu, true, No, []string{condaPoCL}},
		"libraries not seen":     {wire.Usage{AllDevices: true}, cpu, true, Unknown, nil},
		"a runtime of no name":   {seen(""), seen(""), true, Unknown, nil},
		"a wheel's own CUDA":     {seen("/dev/nvidia0", cuda, bundled), gpu, false, Yes, []string{bundled}},
		"the driver, no device":  {seen("", cuda), gpu, false, No, nil},
		"another GPU":            {seen("/dev/dri/renderD128"), gpu, false, No, nil},
		"devices not seen":       {wire.Usage{AllLibraries: true}, gpu, false, Unknown, nil},
		"a GPU of no known node": {seen("", cuda), seen("", cuda), false, Unknown, nil},
		"no init":                {seen("/dev/kfd"), wire.Usage{}, false, Yes, nil},
		"Mesa's other drivers":   {seen("", lavapipe, radv), seen("", lavapipe), true, Yes, nil},
		"only those others":      {seen("", radv), seen("", lavapipe, radv), true, No, nil},
		"lavapipe for a GPU":     {seen("", lavapipe), seen("/dev/dri/renderD128", lavapipe, radv), false, No, nil},
	} {
		init := Init{Usage: c.init, ICD: lavapipe}
		if got, other := UsedDevice(c.command, init, c.onCPU), OtherRuntimes(c.command, init); got != c.want || !slices.Equal(other, c.other) {
			t.Errorf("%s: got %v and %q, want %v and %q", name, got, other, c.want, c.other)
		}
	}
}
