package inventory

import (
	"encoding/csv"
	"path"
	"regexp"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
)

const (
	nvidiaVersionFile = "/proc/driver/nvidia/version"
	nvidiaGPUFiles    = "/proc/driver/nvidia/gpus/*/information"
)

var nvidiaGlobs = []string{nvidiaVersionFile, nvidiaGPUFiles}

var (
	moduleVersion = regexp.MustCompile(`(?m)^NVRM version:.*?\s(\d+\.\d+(?:\.\d+)?)\s`)
	capability    = regexp.MustCompile(`^(\d+)\.(\d)$`)
	// Windows itself shows driver 591.59 as 32.0.15.9159.
	windowsNotation = regexp.MustCompile(`^\d\d\.\d+\.\d(\d)\.(\d{1,4})$`)
)

func (s Snapshot) nvidiaDriver() string {
	if found := moduleVersion.FindStringSubmatch(s[nvidiaVersionFile].Content + "\n"); found != nil {
		return found[1]
	}
	return ""
}

// nvidiaGPUs are in the order of their bus addresses, which is NVML's.
func (s Snapshot) nvidiaGPUs() []passthrough.GPU {
	var gpus []passthrough.GPU
	for _, name := range s.glob(nvidiaGPUFiles) {
		fields := s.fields(name, ":")
		if fields["GPU Excluded"] == "Yes" {
			continue
		}
		gpus = append(gpus, passthrough.GPU{
			Vendor: passthrough.NVIDIA,
			Index:  len(gpus),
			Bus:    path.Base(path.Dir(name)),
			UUID:   known(fields["GPU UUID"]),
			Model:  known(fields["Model"]),
			Driver: s.nvidiaDriver(),
		})
	}
	return gpus
}

// known drops what the driver prints for a GPU that it has not yet started.
func known(value string) string {
	if value == "Unknown" || strings.Contains(value, "?") || strings.HasPrefix(value, "[") {
		return ""
	}
	return value
}

// SMIQueries are arguments for nvidia-smi, to be tried in turn, since older
// drivers refuse to be asked for the compute capability.
var SMIQueries = [][]string{
	{"--query-gpu=uuid,name,driver_version,compute_cap", "--format=csv,noheader"},
	{"--query-gpu=uuid,name,driver_version", "--format=csv,noheader"},
}

// ParseSMI reads the answer to one of SMIQueries, and skips any other lines.
func ParseSMI(output string) []passthrough.GPU {
	var gpus []passthrough.GPU
	for line := range strings.Lines(output) {
		reader := csv.NewReader(strings.NewReader(line))
		reader.TrimLeadingSpace = true
		row, err := reader.Read()
		if err != nil || len(row) < 3 || !strings.HasPrefix(row[0], "GPU-") {
			continue
		}
		gpu := passthrough.GPU{Vendor: passthrough.NVIDIA, Index: len(gpus), UUID: row[0], Model: known(row[1]), Driver: known(row[2])}
		if found := capability.FindStringSubmatch(row[len(row)-1]); len(row) > 3 && found != nil {
			gpu.Arch = "sm_" + found[1] + found[2]
		}
		gpus = append(gpus, gpu)
	}
	return gpus
}

// NVIDIANumber turns a driver version as Windows shows it into NVIDIA's own
// number, and returns any other text unchanged.
func NVIDIANumber(version string) string {
	found := windowsNotation.FindStringSubmatch(version)
	if found == nil {
		return version
	}
	digits := found[1] + strings.Repeat("0", 4-len(found[2])) + found[2]
	return digits[:3] + "." + digits[3:]
}
