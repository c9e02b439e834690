package host

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/host/inventory"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
	"github.com/gpumatrix/gpumatrix/results"
)

// missingGPUs holds a cell to its setting gpus. init opens only one GPU, and a
// test suite that finds too few skips the tests that need more.
func (g Grant) missingGPUs(facts results.Facts, files inventory.Snapshot) []string {
	// A cluster is asked for a count, and names no GPUs.
	claimed := max(g.fit.Count, g.Access.Count)
	if g.fit.plan.Settings.GPUs == 0 || claimed < 2 {
		return nil
	}
	vendor := g.gpus[0].Vendor
	found := files.OpenGPUs(vendor)
	for _, gpu := range g.gpus {
		if !files.HasNodes(gpu) {
			found = min(found, claimed-1) // Another vendor's node may have made up the number.
		}
	}
	// WSL has one device node for all of its GPUs.
	if found < claimed && facts.Platform != string(matrix.WSL) {
		return []string{fmt.Sprintf("the cell claims %d GPUs, but has %d", claimed, found)}
	}
	for name, value := range g.presets(files) {
		_, granted := g.Access.Env[name]
		chooses := name != "NVIDIA_VISIBLE_DEVICES" && passthrough.Selector(vendor, matrix.Env{name: value}) != ""
		if chooses && !granted && strings.Count(*value, ",")+1 < claimed {
			return []string{fmt.Sprintf("the cell claims %d GPUs, but its image sets %s=%s; set env.%[2]s to null", claimed, name, *value)}
		}
	}
	return nil
}

var cpuArchs = map[elf.Machine]string{elf.EM_X86_64: "amd64", elf.EM_AARCH64: "arm64"}

// otherCPUArch notices an image for another processor, which the host may run
// under emulation. An image with no shell tells nothing.
func (g Grant) otherCPUArch(cell surveyor) ([]string, error) {
	const shell, machineAt = "/bin/sh", 18
	claimed := g.fit.plan.Settings.CPUArch
	if claimed == "" {
		return nil, nil
	}
	files, err := cell.Survey([]string{shell})
	if err != nil || len(files) == 0 || len(files[0].Content) < machineAt+2 || !strings.HasPrefix(string(files[0].Content), elf.ELFMAG) {
		return nil, err
	}
	machine := elf.Machine(binary.LittleEndian.Uint16(files[0].Content[machineAt:]))
	found, known := cpuArchs[machine]
	if !known {
		found = machine.String()
	}
	if found == claimed {
		return nil, nil
	}
	return []string{fmt.Sprintf("the cell claims cpu_arch %s, but the image's %s is for %s", claimed, shell, found)}, nil
}
