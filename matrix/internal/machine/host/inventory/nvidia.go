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
	nvidiaCardNodes   = "/dev/nvidia[0-9]*"
	// migFiles has an entry for each MIG instance.
	migFiles     = "/proc/driver/nvidia/capabilities/gpu*/mig/gi*"
	socFamily    = "/sys/devices/soc0/family"
	tegraRelease = "/etc/nv_tegra_release"
)

// tegraNodes are those of the Jetson boards whose GPU is not on the PCI bus.
var tegraNodes = []string{"/dev/nvgpu", "/dev/nvhost-gpu"}

var nvidiaGlobs = append([]string{nvidiaVersionFile, nvidiaGPUFiles, nvidiaCardNodes, migFiles, socFamily, tegraRelease}, tegraNodes...)

var (
	moduleVersion = regexp.MustCompile(`(?m)^NVRM version:.*?\s(\d+\.\d+(?:\.\d+)?)\s`)
	capability    = regexp.MustCompile(`^(\d+)\.(\d)$`)
	// gpuUUID has no prefix on Jetson.
	gpuUUID        = regexp.MustCompile(`^(GPU-\S+|[0-9a-f]{8}-[0-9a-f-]{27})$`)
	listedCard     = regexp.MustCompile(`^GPU \d+: .*\(UUID: (\S+)\)`)
	listedInstance = regexp.MustCompile(`^\s+(MIG \S+)\s+Device\s+(\d+): \(UUID: (MIG-\S+)\)`)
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
			Node:   "/dev/nvidia" + fields["Device Minor"],
		})
	}
	if gpus == nil && len(s.glob(tegraNodes...)) > 0 {
		return []passthrough.GPU{{Vendor: passthrough.NVIDIA}}
	}
	return gpus
}

func (s Snapshot) isTegra() bool {
	return s.has(tegraRelease) || strings.EqualFold(s.text(socFamily), "tegra") || len(s.glob(tegraNodes...)) > 0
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
		if err != nil || len(row) < 3 || !gpuUUID.MatchString(row[0]) {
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

// WithInstances replaces each card that "nvidia-smi -L" shows as split with its
// MIG instances, under the names that CUDA gives them.
func WithInstances(cards []passthrough.GPU, listing string) []passthrough.GPU {
	var gpus []passthrough.GPU
	for _, card := range cards {
		var current string
		before := len(gpus)
		for line := range strings.Lines(listing) {
			if found := listedCard.FindStringSubmatch(line); found != nil {
				current = found[1]
			} else if found := listedInstance.FindStringSubmatch(line); found != nil && current == card.UUID {
				gpu := card
				gpu.Model, gpu.Instance, gpu.UUID, gpu.Parent = card.Model+" "+found[1], int(number(found[2])), found[3], card.UUID
				gpus = append(gpus, gpu)
			}
		}
		if len(gpus) == before {
			gpus = append(gpus, card)
		}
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
