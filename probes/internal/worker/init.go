//go:build linux

package main

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
	"github.com/gpumatrix/gpumatrix/probes/internal/wire"
)

// initialise reports each fact as soon as it is known, since the facts matter
// most where opening the device fails or crashes.
func initialise(t target) error {
	if b, ok := findBackend(t.backend); ok {
		sendFacts(describe(b))
	}
	r, err := t.open()
	if t.backend == auto {
		// Only now, so that no other vendor's libraries are loaded for nothing.
		sendFacts(describe(r.backend))
	}
	if err != nil {
		sendFacts(nil)
		return err
	}
	facts := gpu.Facts{
		"backend":            r.backend.Name,
		"device":             string(t.class),
		"managed_memory":     fmt.Sprint(len(r.variants(gpu.Managed)) > 0),
		"concurrent_managed": fmt.Sprint(r.info.ConcurrentManaged),
	}
	maps.Copy(facts, r.info.Facts)
	sendFacts(facts)
	return nil
}

// describe returns what is known of a back end without a device.
func describe(b gpu.Backend) gpu.Facts {
	facts := gpu.Facts{}
	if b.Describe != nil {
		maps.Copy(facts, b.Describe())
	}
	if b.ToolkitVersion != nil {
		// Only a cell that claims a toolkit needs one, and it asks again.
		facts["toolkit"], _ = b.ToolkitVersion()
	}
	return facts
}

// gpuLibrary matches the names of GPU libraries, and not ICU's libicudata.
var gpuLibrary = regexp.MustCompile(`(?i)^(lib)?(cuda|cublas|nvidia|nvrtc|nvjit|dxcore|rocdxg|drm|amdhip|hip|hsa|amd_comgr|amdocl|rocblas|` +
	`opencl|rusticl|mesaopencl|pocl|oclgrind|intelocl|igdrcl|igc|ze_|sycl|ur_|pi_|vulkan|glx_nvidia|egl_nvidia|amdvlk|vk_swiftshader|d3d12)`)

// sendFacts reports the facts that are known, and the GPU libraries now mapped.
func sendFacts(facts gpu.Facts) {
	maps.DeleteFunc(facts, func(_, value string) bool { return value == "" })
	for _, name := range slices.Sorted(maps.Keys(facts)) {
		logf("%s: %s", name, facts[name])
	}
	libraries := slices.DeleteFunc(gpu.MappedFiles(), func(path string) bool {
		return !gpuLibrary.MatchString(filepath.Base(path))
	})
	gpu.Send(wire.Note{Facts: facts, Libraries: libraries})
}
