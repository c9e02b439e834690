package compat

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// The vendors of GPUs.
const (
	NVIDIA = "NVIDIA"
	AMD    = "AMD"
	Intel  = "Intel"
)

// A GPU is one architecture.
type GPU struct {
	Vendor, Arch string
	// Examples names a few products, for people.
	Examples string
	// FirstDriver and LastDriver are the branches of NVIDIA's driver that know it.
	// Zero sets no bound.
	FirstDriver, LastDriver int
	// Tegra marks the Jetson boards, whose CPU is arm64.
	Tegra bool
	// models matches the names of its products.
	models string
}

func nvidia(sm, first, last int, examples, models string) GPU {
	return GPU{Vendor: NVIDIA, Arch: "sm_" + strconv.Itoa(sm), Examples: examples, FirstDriver: first, LastDriver: last, models: models}
}

func tegra(sm int, examples, models string) GPU {
	gpu := nvidia(sm, 0, 0, examples, models)
	gpu.Tegra = true
	return gpu
}

func amd(arch, examples, models string) GPU {
	return GPU{Vendor: AMD, Arch: arch, Examples: examples, models: models}
}

// gpus is from NVIDIA's list of compute capabilities, ROCm's GPU specifications
// and LLVM's AMDGPUUsage. A first driver is that of the first toolkit for the GPU.
var gpus = []GPU{
	nvidia(35, 0, 470, "K40", `K[24]0[cmx]?`),
	nvidia(37, 0, 470, "K80", `K80`),
	nvidia(50, 0, 580, "GTX 750", `GTX.?750|M10`),
	nvidia(52, 0, 580, "M60, GTX 980", `GTX.?9[5-8]0|M60|M40`),
	nvidia(60, 0, 580, "P100", `P100`),
	nvidia(61, 0, 580, "P40, GTX 1080", `GTX.?10[5-8]0(?:Ti)?|P40?|TITAN Xp`),
	nvidia(70, 0, 580, "V100", `V100S?|TITAN V`),
	nvidia(75, 410, 0, "T4, RTX 2080", `RTX.?20[6-8]0(?:Ti)?|GTX.?16[56]0|T4G?|TITAN RTX|Quadro RTX [4-8]000`),
	nvidia(80, 450, 0, "A100", `A[18]00|A30`),
	nvidia(86, 455, 0, "A10, RTX 3090", `RTX.?30[5-9]0(?:Ti)?|A10G?|A40|A16|RTX.?A[2-6][05]00`),
	nvidia(89, 520, 0, "L4, RTX 4090", `RTX.?40[5-9]0(?:Ti)?|L4|L[24]0S?|RTX.?[2-6][05]00 Ada`),
	nvidia(90, 520, 0, "H100, H200", `G?H200|H[18]00|H20`),
	nvidia(100, 570, 0, "B200", `G?B200|B100`),
	nvidia(103, 575, 0, "B300", `G?B300`),
	nvidia(120, 570, 0, "RTX 5090", `RTX.?50[5-9]0(?:Ti)?|RTX PRO [2-6][05]00`),
	nvidia(121, 575, 0, "GB10", `GB10|DGX Spark`),
	tegra(53, "Jetson Nano", `Jetson Nano|TX1`),
	tegra(62, "Jetson TX2", `TX2`),
	tegra(72, "Jetson Xavier", `Xavier`),
	tegra(87, "Jetson Orin", `Orin`),
	tegra(110, "Jetson Thor", `Thor`),
	amd("gfx803", "RX 580", `RX.?[45][78]0`),
	amd("gfx900", "Vega 64", `Vega.?(?:56|64)|MI25`),
	amd("gfx906", "MI50", `MI[56]0|Radeon VII`),
	amd("gfx908", "MI100", `MI100`),
	amd("gfx90a", "MI250", `MI2[015]0X?`),
	amd("gfx942", "MI300", `MI3(?:00|08|25)[AX]?`),
	amd("gfx950", "MI350", `MI35[05]X?`),
	amd("gfx1010", "RX 5700", `RX.?5[67]00(?:XT)?`),
	amd("gfx1030", "RX 6800", `RX.?6[89][05]0(?:XT)?|W6800|V620`),
	amd("gfx1031", "RX 6700", `RX.?67[05]0(?:XT)?`),
	amd("gfx1032", "RX 6600", `RX.?66[05]0(?:XT)?|W6600`),
	amd("gfx1100", "RX 7900", `RX.?7900(?:XTX?)?|W7[89]00`),
	amd("gfx1101", "RX 7800", `RX.?7[78]00(?:XT)?|W7700|V710`),
	amd("gfx1102", "RX 7600", `RX.?7600(?:XT)?`),
	amd("gfx1103", "780M", `(?:^|Radeon )7[468]0M`),
	amd("gfx1150", "890M", `(?:^|Radeon )8[89]0M`),
	amd("gfx1151", "8060S", `80[456]0S`),
	amd("gfx1200", "RX 9060", `RX.?9060(?:XT)?`),
	amd("gfx1201", "RX 9070", `RX.?9070(?:XT)?|R9700`),
	{Vendor: Intel, Arch: "xe", Examples: "Arc, Max", models: `Arc|[AB][357][578]0|Max 1[15][05]0|Flex 1[47]0|Iris`},
}

// GPUs returns the architectures that the tables know, by vendor and age.
func GPUs() []GPU { return slices.Clone(gpus) }

// SM returns 86 for sm_86, and 0 for another vendor's GPU.
func (g GPU) SM() int {
	sm, _ := strconv.Atoi(strings.TrimPrefix(g.Arch, "sm_"))
	return sm
}

var models = sync.OnceValue(func() (all []*regexp.Regexp) {
	for _, gpu := range gpus {
		all = append(all, regexp.MustCompile(`(?i)\b(?:`+gpu.models+`)\b`))
	}
	return all
})

var architecture = regexp.MustCompile(`(?i)^(?:sm_?|compute_)(\d+)(\d)[af]?$|^(\d\d?)\.(\d)$`)

// openEnded matches a short name whose pattern takes in other GPUs: "A10*" would
// match an A100 too. All that "T4*" and "L4*" match are alike.
var openEnded = regexp.MustCompile(`(?i)^[^TL]\d\d?\*`)

// FindGPU finds a GPU by its architecture (sm_70, 7.0, gfx90a:xnack-) or by a
// product's name, which may be a pattern ("*V100*").
func FindGPU(name string) (GPU, bool) {
	arch, _, _ := strings.Cut(strings.ToLower(name), ":")
	if match := architecture.FindStringSubmatch(name); match != nil {
		arch = "sm_" + strings.Join(match[1:], "")
	}
	if at := slices.IndexFunc(gpus, func(g GPU) bool { return g.Arch == arch }); at >= 0 {
		return gpus[at], true
	}
	for _, members := range generics {
		if slices.Contains(members, arch) {
			return amd(arch, "", ""), true
		}
	}
	for i, model := range models() {
		if at := model.FindStringIndex(name); at != nil && !openEnded.MatchString(name[at[0]:]) {
			return gpus[i], true
		}
	}
	return GPU{}, false
}

// Capability returns the compute capability of a GPU given by architecture
// (sm_70) or by model ("*V100*"), or "" if that does not tell.
func Capability(name string) string {
	if match := architecture.FindStringSubmatch(name); match != nil {
		return match[1] + match[3] + "." + match[2] + match[4]
	}
	if gpu, _ := FindGPU(name); gpu.Vendor == NVIDIA {
		return fmt.Sprint(gpu.SM()/10, ".", gpu.SM()%10)
	}
	return ""
}
