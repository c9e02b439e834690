// Package compat holds what vendors say goes with what. Its tables can speak
// against a combination, but only a run shows that one works.
package compat

import (
	"slices"

	"github.com/gpumatrix/gpumatrix/matrix/internal/version"
)

// A Toolkit is one CUDA release. An empty field is unknown.
type Toolkit struct {
	Version string
	// Linux and Windows are the drivers that came with its first release.
	Linux, Windows string
	// MinCapability and MaxCapability bound the GPUs that it compiles for.
	MinCapability, MaxCapability string
}

// The drivers are from the table in NVIDIA's CUDA release notes, read in a
// third party's copy; from 13.0 no Windows driver comes with the toolkit. The
// capabilities are from compatibility.jl in JuliaGPU/CUDA.jl 6.3.
var toolkits = []Toolkit{
	{"10.2", "440.33", "441.22", "3.0", "7.5"},
	{"11.0", "450.51.05", "451.48", "3.5", "8.0"},
	{"11.1", "455.23", "456.38", "3.5", "8.6"},
	{"11.2", "460.27.03", "460.82", "3.5", "8.6"},
	{"11.3", "465.19.01", "465.89", "3.5", "8.6"},
	{"11.4", "470.42.01", "471.11", "3.5", "8.7"},
	{"11.5", "495.29.05", "496.04", "3.5", "8.7"},
	{"11.6", "510.39.01", "511.23", "3.5", "8.7"},
	{"11.7", "515.43.04", "516.01", "3.5", "8.7"},
	{"11.8", "520.61.05", "520.06", "3.5", "9.0"},
	{"12.0", "525.60.13", "527.41", "5.0", "9.0"},
	{"12.1", "530.30.02", "531.14", "5.0", "9.0"},
	{"12.2", "535.54.03", "536.25", "5.0", "9.0"},
	{"12.3", "545.23.06", "545.84", "5.0", "9.0"},
	{"12.4", "550.54.14", "551.61", "5.0", "9.0"},
	{"12.5", "555.42.02", "555.85", "5.0", "9.0"},
	{"12.6", "560.28.03", "560.76", "5.0", "9.0"},
	{"12.8", "570.26", "570.65", "5.0", "12.0"},
	{"12.9", "575.51.03", "576.02", "5.0", "12.1"},
	{"13.0", "580.65.06", "", "7.5", "12.1"},
	{"13.1", "590", "", "7.5", "12.1"},
	{"13.2", "595.45.04", "", "7.5", "12.1"},
	{"13.3", "610.43.02", "", "7.5", "12.1"},
	{"13.4", "615", "", "7.5", "12.1"},
	{"13.5", "", "", "", ""},
}

// floors holds the oldest drivers that run any toolkit of a major version, from
// docs.nvidia.com/deploy/cuda-compatibility/minor-version-compatibility.html.
// CUDA 10 has none: it needs the driver that it came with.
var floors = map[int]struct{ linux, windows string }{
	11: {"450.80.02", "452.39"},
	12: {"525.60.13", "528.33"},
	13: {"580", "580"},
}

// CUDAToolkits returns the known releases, oldest first.
func CUDAToolkits() []Toolkit { return slices.Clone(toolkits) }

// CUDAToolkit finds the release of a version such as 12.4 or 12.4.1.
func CUDAToolkit(text string) (Toolkit, bool) {
	for _, toolkit := range toolkits {
		if version.SameMinor(toolkit.Version, text) {
			return toolkit, true
		}
	}
	return Toolkit{}, false
}

// Drivers returns the oldest driver that runs the toolkit at all, and the
// oldest that runs all of it. Either is "" if unknown.
func (t Toolkit) Drivers(wsl bool) (oldest, full string) {
	v, _ := version.Parse(t.Version)
	oldest, full = floors[v.Part(0)].linux, t.Linux
	if wsl {
		oldest, full = floors[v.Part(0)].windows, t.Windows
	}
	if oldest == "" || full != "" && version.Compare(full, oldest) < 0 {
		oldest = full
	}
	return oldest, full
}

// ptxToolkits holds the toolkit that brought each version of PTX, from the
// table in cuda-python. A driver compiles no newer PTX than
// that of the toolkit that it came with.
var ptxToolkits = map[string]string{
	"6.5": "10.2", "7.0": "11.0", "7.1": "11.1", "7.2": "11.2", "7.3": "11.3", "7.4": "11.4", "7.5": "11.5", "7.6": "11.6",
	"7.7": "11.7", "7.8": "11.8", "8.0": "12.0", "8.1": "12.1", "8.2": "12.2", "8.3": "12.3", "8.4": "12.4", "8.5": "12.5",
	"8.7": "12.8", "8.8": "12.9", "9.0": "13.0", "9.1": "13.1", "9.2": "13.2",
}

// PTXDriver returns the oldest branch of the driver that compiles a version of
// PTX, or 0 if every known one does. It reports false for an unknown version.
func PTXDriver(isa string) (branch int, ok bool) {
	toolkit, ok := CUDAToolkit(ptxToolkits[isa])
	return major(toolkit.Linux), ok || version.Compare(isa, "6.5") < 0
}

// PTXMajor returns the major version of the toolkit that writes a version of PTX, or 0.
func PTXMajor(isa string) int { return major(ptxToolkits[isa]) }

// ZstdDriver is the oldest branch of the driver that unpacks code compressed
// with zstd, by the reports of Ollama and MLX.
const ZstdDriver = 550

// RuntimeDriver returns the oldest branch of the driver that runs any toolkit
// of a major version, or 0 for one older than 11. It reports false for one that
// is too new to be known.
func RuntimeDriver(cuda int) (branch int, ok bool) {
	floor, ok := floors[cuda]
	return major(floor.linux), ok || cuda < 11
}
