//go:build linux

package hip

import (
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
)

func describe() gpu.Facts {
	// Only AMD's own build of the module has a version; the kernel's has none.
	module, _ := os.ReadFile("/sys/module/amdgpu/version")
	facts := gpu.Facts{"driver": strings.TrimSpace(string(module))}
	if r, err := loadRuntime(); err == nil {
		facts["runtime"] = fmt.Sprintf("HIP %d.%d.%d", r.major, r.minor, r.patch)
	}
	return facts
}

// The layout of hipDeviceProp_t changed in 6.0, and the function with it.
const (
	targetOffset5 = 396  // C: TARGET_OFFSET_5
	targetOffset6 = 1160 // C: TARGET_OFFSET_6
	targetSize    = 256  // C: sizeof(((hipDeviceProp_t *)0)->gcnArchName)
	// propertiesRoom is several times the size of either.
	propertiesRoom = 8192
)

// target returns what the runtime takes the device for, with its features, as
// in "gfx90a:sramecc+:xnack-".
func (r *runtime) target(ordinal int32) (string, error) {
	properties := make([]byte, propertiesRoom)
	var err error
	offset := targetOffset5
	if r.Has("hipGetDevicePropertiesR0600") {
		offset, err = targetOffset6, r.Call("hipGetDevicePropertiesR0600", properties, ordinal)
	} else {
		err = r.Call("hipGetDeviceProperties", properties, ordinal)
	}
	target := gpu.StringIn(properties[offset:][:targetSize])
	if err == nil && !strings.HasPrefix(target, "gfx") {
		err = gpu.Errorf(gpu.ErrUntestable, "HIP %d.%d lays out a device's properties in a way that this version of gpumatrix does not know", r.major, r.minor)
	}
	return target, err
}

var uniqueID = regexp.MustCompile(`^[0-9a-f]{16}$`)

func (r *runtime) facts(ordinal int32) (gpu.Facts, error) {
	target, err := r.target(ordinal)
	if err != nil {
		return nil, err
	}
	address := make([]byte, 64)
	_ = r.Call("hipDeviceGetPCIBusId", address, len(address), ordinal) // Without it the hardware is unknown.
	seen, _, _ := strings.Cut(target, ":")
	facts := architectures(hardwareArch(os.DirFS(topology), gpu.StringIn(address)), seen, gpu.GFXOverridden(os.Environ()))
	facts["gpu_bus"] = strings.ToLower(gpu.StringIn(address))
	// The UUID is ROCr's text. Consumer cards may have none.
	var id [16]byte
	if r.Call("hipDeviceGetUuid", &id, ordinal) == nil && uniqueID.Match(id[:]) {
		facts["gpu_uuid"] = "GPU-" + string(id[:])
	}
	return facts, nil
}

var apu = regexp.MustCompile(`^gfx(90[29c]|1013|103[3567]|1103|115.)$`)

// isAPU goes by the architecture, because many releases of HIP call an APU
// discrete, and offer much of the host's memory as its own.
func (r *runtime) isAPU(ordinal int32) bool {
	facts, _ := r.facts(ordinal) // Opening the device reports the error.
	return apu.MatchString(facts["arch"])
}

// architectures never gives an overridden architecture as the hardware's, even
// where that is unknown, as on WSL.
func architectures(hardware, seen string, overridden bool) gpu.Facts {
	if hardware == seen || hardware == "" && !overridden {
		return gpu.Facts{"arch": seen}
	}
	return gpu.Facts{"arch": hardware, "override_arch": seen}
}
