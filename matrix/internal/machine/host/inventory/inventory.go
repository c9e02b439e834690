// Package inventory tells what a machine has from a snapshot of its files. It
// does no I/O, so any machine can be described in a test.
package inventory

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
)

// A Snapshot holds files by absolute path.
type Snapshot map[string]File

// A File is one entry of a snapshot. Only a regular file has content.
type File struct {
	Content string
	Mode    fs.FileMode
	Group   int
	// Denied marks a device node that cannot be opened.
	Denied bool
}

const (
	kernelFile = "/proc/sys/kernel/osrelease"
	bootFile   = "/proc/sys/kernel/random/boot_id"
	// dxgClass shows WSL's GPU driver even where its node is not passed in.
	dxgClass    = "/sys/class/misc/dxg"
	renderNodes = "/dev/dri/renderD*"
)

// Globs names the files that Describe reads.
var Globs = slices.Concat(
	[]string{kernelFile, bootFile, dxgClass, passthrough.DXG, passthrough.KFD, renderNodes},
	nvidiaGlobs, drmGlobs, amdGlobs, cdiGlobs, wslGlobs, libcGlobs,
)

// Describe returns the machine that a snapshot shows. With no snapshot it gives
// what the engine's own words tell.
func Describe(info engine.Info, files Snapshot) *passthrough.Machine {
	m := &passthrough.Machine{
		Engine:   info,
		Platform: Platform(info.Kernel, files),
		Desktop:  strings.HasPrefix(info.OS, "Docker Desktop"),
		Nodes:    files.nodes(),
		CDI:      files.cdiDevices(),
		Libc:     files.libc(info.Arch),
	}
	switch m.Platform {
	case matrix.WSL:
		m.ROCmForWSL, m.ROCmDevices = files.rocmForWSL(), files.rocmDevices()
		m.GPUs = files.wslGPUs()
	case matrix.Linux:
		m.GPUs = slices.Concat(files.nvidiaGPUs(), files.amdGPUs(info.Kernel), files.intelGPUs(info.Kernel))
		m.Tegra, m.MIG = files.isTegra(), len(files.glob(migFiles)) > 0
		m.Driverless = files.driverless()
	}
	// Engines that share a kernel share its GPUs, whatever they call the machine.
	m.Engine.Machine = cmp.Or(files.text(bootFile), info.Machine)
	for i := range m.GPUs {
		m.GPUs[i].Key = Key(m, m.GPUs[i])
	}
	return m
}

// Key names a GPU in a way that every engine of its machine arrives at.
func Key(m *passthrough.Machine, gpu passthrough.GPU) string {
	// Partitions of one card share a bus address but not a render node. WSL has
	// neither, and only some of its engines can learn a UUID.
	place := cmp.Or(gpu.Render, gpu.Bus, string(gpu.Vendor)+strconv.Itoa(gpu.Index))
	if gpu.Parent != "" {
		place = gpu.UUID
	}
	return m.Engine.Machine + " " + place
}

// Platform tells Linux, WSL2 and WSL1 apart. A custom WSL2 kernel can have any
// name, but still has the GPU's device.
func Platform(kernel string, files Snapshot) matrix.Platform {
	switch name := strings.ToLower(kernel); {
	case strings.HasSuffix(kernel, "-Microsoft"):
		return passthrough.WSL1
	case strings.Contains(name, "microsoft-standard"), strings.Contains(name, "wsl2"), files.has(passthrough.DXG), files.has(dxgClass):
		return matrix.WSL
	default:
		return matrix.Linux
	}
}

func (s Snapshot) nodes() map[string]passthrough.Node {
	nodes := map[string]passthrough.Node{}
	for _, name := range s.glob(passthrough.DXG, passthrough.KFD, renderNodes, nvidiaCardNodes) {
		nodes[name] = passthrough.Node{Group: s[name].Group, Public: s[name].Mode&0o006 == 0o006, Denied: s[name].Denied}
	}
	return nodes
}

func (s Snapshot) has(name string) bool {
	_, ok := s[name]
	return ok
}

func (s Snapshot) text(name string) string { return strings.TrimSpace(s[name].Content) }

// glob returns the paths that match any pattern, sorted.
func (s Snapshot) glob(patterns ...string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s)), func(name string) bool {
		return !slices.ContainsFunc(patterns, func(pattern string) bool {
			matched, _ := path.Match(pattern, name) // The patterns are constants.
			return matched
		})
	})
}

// fields reads lines of a name, a separator and a value.
func (s Snapshot) fields(name, separator string) map[string]string {
	fields := map[string]string{}
	for line := range strings.Lines(s[name].Content) {
		if key, value, ok := strings.Cut(line, separator); ok {
			fields[strings.TrimSpace(key)] = strings.TrimSpace(value)
		}
	}
	return fields
}
