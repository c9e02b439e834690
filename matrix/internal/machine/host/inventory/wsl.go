package inventory

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
	"github.com/gpumatrix/gpumatrix/matrix/internal/version"
)

const (
	wslCUDA        = "/usr/lib/wsl/lib/libcuda.so.1"
	wslIntelDriver = "/usr/lib/wsl/drivers/iigd_dch*"
)

// The globs reach each release's own folder, since the links from /opt/rocm can
// be absolute, and those lead nowhere in an inspection.
var (
	rocdxgFiles = []string{"/opt/rocm*/lib/librocdxg.so", "/opt/rocm*/core-*/lib/librocdxg.so"}
	rocdxgLists = []string{"/opt/rocm*/share/rocdxg/dids.conf", "/opt/rocm*/core-*/share/rocdxg/dids.conf"}
	hsaFiles    = []string{"/opt/rocm*/lib/libhsa-runtime64.so.1"}
	rocmRelease = regexp.MustCompile(`-(\d+\.\d+)`)
)

var wslGlobs = slices.Concat([]string{wslCUDA, wslIntelDriver}, rocdxgFiles, rocdxgLists, hsaFiles)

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

// rocmForWSL prefers librocdxg, which is the newer way.
func (s Snapshot) rocmForWSL() string { return cmp.Or(s.newest(rocdxgFiles), s.newest(hsaFiles)) }

// rocmDevices is librocdxg's list of the cards that it does not know by itself.
func (s Snapshot) rocmDevices() string { return s.newest(rocdxgLists) }

// newest returns the match that belongs to the latest release, or "".
func (s Snapshot) newest(patterns []string) string {
	found := s.glob(patterns...)
	if len(found) == 0 {
		return ""
	}
	return slices.MaxFunc(found, func(a, b string) int {
		return version.Compare(cmp.Or(ROCmRelease(a), "0"), cmp.Or(ROCmRelease(b), "0"))
	})
}

// ROCmRelease returns the major and minor number in a path below /opt, or "".
func ROCmRelease(path string) string {
	if found := rocmRelease.FindStringSubmatch(path); found != nil {
		return found[1]
	}
	return ""
}
