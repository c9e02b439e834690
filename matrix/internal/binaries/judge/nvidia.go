package judge

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/gpucode"
	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/object"
	"github.com/gpumatrix/gpumatrix/matrix/internal/compat"
	"github.com/gpumatrix/gpumatrix/matrix/internal/version"
)

// judgePair speaks against a driver that does not know a GPU, whatever is run.
func judgePair(gpu compat.GPU, driver string) Finding {
	switch {
	case gpu.FirstDriver > 0 && compat.DriverBefore(driver, gpu.FirstDriver):
		return found(Cannot, "driver %s is older than %s", driver, gpu.Arch).withRemedy("use driver %d or newer", gpu.FirstDriver)
	case gpu.LastDriver > 0 && compat.DriverAfter(driver, gpu.LastDriver):
		return found(Cannot, "driver %s has dropped %s", driver, gpu.Arch).withRemedy("use driver %d or older", gpu.LastDriver)
	}
	return Finding{}
}

// runsOn reports whether an entry is meant for a GPU, whatever the driver.
func runsOn(entry gpucode.Entry, gpu compat.GPU) bool {
	sm := gpu.SM()
	sameFamily := entry.SM/10 == sm/10 && entry.SM <= sm
	builtFor, _ := compat.FindGPU("sm_" + strconv.Itoa(entry.SM))
	switch {
	case entry.Kind != gpucode.SASS && entry.Kind != gpucode.PTX:
		return false
	case entry.Suffix == "a", entry.Kind == gpucode.SASS && (gpu.Tegra || builtFor.Tegra):
		return entry.SM == sm
	case entry.Suffix == "f", entry.Kind == gpucode.SASS:
		return sameFamily
	default:
		return entry.SM <= sm
	}
}

// nvidiaRules returns the judge of a file's entries, and the finding for a
// module in which none is meant for the GPU.
func nvidiaRules(file *object.File, gpu compat.GPU, t Target) (func(gpucode.Entry) Finding, Finding) {
	cuda := toolkitOf(file)
	flag := buildFlag(gpu, cuda)
	return func(entry gpucode.Entry) Finding {
		if !runsOn(entry, gpu) {
			return Finding{}
		}
		f := found(Clear, "it has %s", entry.Name())
		if entry.Kind == gpucode.PTX {
			f = found(JIT, "the driver must compile its PTX for %s", entry.Name())
		}
		// A Jetson's driver comes with its system, and has other numbers.
		if gpu.Tegra {
			return f
		}
		floor, cause, known := oldestDriver(entry, cuda)
		switch {
		case !known:
			return found(Unknown, "the tables lack the driver for %s", cause)
		case gpu.LastDriver > 0 && floor > gpu.LastDriver:
			return found(Cannot, "%s needs driver %d, and the last one for %s is %d", cause, floor, gpu.Arch, gpu.LastDriver).withRemedy("%s", flag)
		case floor > 0 && compat.DriverBefore(t.Driver, floor):
			f = found(Cannot, "%s needs driver %d, not %s", cause, floor, t.Driver).withRemedy("use driver %d or newer", floor)
			if entry.Kind == gpucode.PTX && strings.Contains(cause, "PTX") {
				f.Remedy += ", or " + flag
			}
			if t.Image != nil && t.Image.ForwardCompatible && !desktopCard.MatchString(t.GPU) {
				f = f.softened("the image's cuda-compat may make up for that on a data-centre GPU")
			}
		}
		if f.Driver = max(floor, gpu.FirstDriver); f.Verdict == JIT && f.Driver > 0 {
			f.Reason = fmt.Sprintf("driver %d or newer must compile its PTX for %s", f.Driver, entry.Name())
		}
		return f
	}, found(Cannot, "it has no code for %s", gpu.Arch).withRemedy("%s", flag)
}

var desktopCard = regexp.MustCompile(`(?i)GeForce|[GR]TX.?\d0[5-9]0|GTX`)

// oldestDriver returns the oldest branch that loads an entry, and what sets it.
func oldestDriver(entry gpucode.Entry, cuda int) (branch int, cause string, known bool) {
	cause = fmt.Sprintf("its CUDA %d", cuda)
	if branch, known = compat.RuntimeDriver(cuda); !known {
		return 0, cause, false
	}
	if entry.Zstd && compat.ZstdDriver > branch {
		branch, cause = compat.ZstdDriver, "its compression with zstd"
	}
	if entry.Kind == gpucode.PTX {
		if compiles, ok := compat.PTXDriver(entry.ISA); !ok || compiles > branch {
			return compiles, "its PTX " + entry.ISA, ok
		}
	}
	return branch, cause, true
}

// cudart matches the runtime's soname, also as auditwheel renames it.
var cudart = regexp.MustCompile(`^libcudart(?:-\w+)?\.so\.(\d+)`)

// toolkitOf returns the major version of the CUDA that a file runs on, or 0.
func toolkitOf(file *object.File) int {
	for _, name := range file.Needed {
		if match := cudart.FindStringSubmatch(name); match != nil {
			major, _ := strconv.Atoi(match[1])
			return major
		}
	}
	cuda := file.Code.CUDA
	if cuda > 0 {
		return cuda
	}
	for _, entry := range Entries(file) {
		cuda = max(cuda, compat.PTXMajor(entry.ISA))
	}
	return cuda
}

// buildFlag says how to build for a GPU, and with which toolkit if the file's
// own major version cannot.
func buildFlag(gpu compat.GPU, cuda int) string {
	flag := fmt.Sprintf("build with -gencode arch=compute_%d,code=%s", gpu.SM(), gpu.Arch)
	capability := compat.Capability(gpu.Arch)
	able := filter(compat.CUDAToolkits(), func(t compat.Toolkit) bool {
		return t.MinCapability != "" && version.Compare(t.MinCapability, capability) <= 0 && version.Compare(capability, t.MaxCapability) <= 0
	})
	if cuda == 0 || len(able) == 0 {
		return flag
	}
	last, _ := version.Parse(able[len(able)-1].Version)
	switch {
	case version.Compare(strconv.Itoa(cuda)+".0", able[0].Version) < 0:
		return flag + " (CUDA " + able[0].Version + " or newer)"
	case cuda > last.Part(0):
		return flag + " (CUDA " + able[len(able)-1].Version + " or older)"
	}
	return flag
}
