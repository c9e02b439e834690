package capture

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/host/inventory"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/names"
)

// thisMachine reads the kernel's files, which tell of a GPU even where no library can open it.
func thisMachine() *passthrough.Machine {
	files := inventory.Snapshot{}
	for _, pattern := range inventory.Globs {
		paths, _ := filepath.Glob(pattern) // The patterns are constants.
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil {
				files[path] = inventory.File{Mode: info.Mode(), Content: startOf(path, info.Mode().IsRegular())}
			}
		}
	}
	return inventory.Describe(engine.Info{Kernel: strings.TrimSpace(startOf("/proc/sys/kernel/osrelease", true))}, files)
}

// startOf returns the start of a regular file, or "" if it cannot be read.
func startOf(path string, regular bool) string {
	if !regular {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, 256<<10))
	return string(content)
}

// describe fills in the facts that init did not get to.
func (f *File) describe(machine *passthrough.Machine) {
	facts := &f.Facts
	_, name, _ := strings.Cut(startOf("/etc/os-release", true), "PRETTY_NAME=")
	name, _, _ = strings.Cut(name, "\n")
	facts.OS, facts.Kernel, facts.Platform = cmp.Or(facts.OS, strings.Trim(name, `"'`)), machine.Engine.Kernel, runtime.GOOS
	if runtime.GOOS == "linux" {
		facts.Platform = string(machine.Platform)
	}
	if facts.Device == "gpu" && facts.GPU != "" {
		f.Vendor = names.Vendor(strings.ToLower(facts.GPU))
	}
	// A card comes before the graphics in the CPU.
	cards := slices.DeleteFunc(slices.Clone(machine.GPUs), func(gpu passthrough.GPU) bool { return gpu.Integrated })
	for _, gpu := range append(cards, machine.GPUs...) {
		if vendor := strings.ToLower(string(gpu.Vendor)); f.Vendor == "" || f.Vendor == vendor {
			f.Vendor = vendor
			facts.GPU, facts.Arch, facts.Driver = cmp.Or(facts.GPU, gpu.Model), cmp.Or(facts.Arch, gpu.Arch), cmp.Or(facts.Driver, gpu.Driver)
			return
		}
	}
}
