// Package passthrough decides how a GPU gets into a cell: the requests,
// devices, mounts, groups and variables for each vendor, engine and platform.
// It does no I/O.
package passthrough

import (
	"cmp"
	"strconv"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
)

// WSL1 is a platform that no cell can ask for: it has neither a Linux kernel
// nor a GPU.
const WSL1 matrix.Platform = "wsl1"

// The device nodes that all of a machine's GPUs share.
const (
	KFD = "/dev/kfd"
	DXG = "/dev/dxg"
)

// A Machine is what inspection found behind one engine.
type Machine struct {
	Engine   engine.Info
	Platform matrix.Platform
	// Desktop means Docker Desktop, whose virtual machine has none of the
	// user's own files.
	Desktop bool
	GPUs    []GPU
	// Driverless holds the vendors of cards that no compute driver has taken.
	Driverless []Vendor
	// Nodes holds the GPU device nodes that exist, by path.
	Nodes map[string]Node
	// CDI holds the qualified names of the devices in the machine's CDI specs.
	CDI []string
	// Hook is the engine's answer to a trial of a --gpus request.
	Hook error
	// Tegra means a Jetson board, and MIG that some GPU is split into instances.
	Tegra, MIG bool
	// DriverFolder holds NVIDIA's driver, if only the caller's library path leads to it.
	DriverFolder string
	// Libc brings the machine's own C library into an image that has none.
	Libc []engine.Bind
	// ROCmForWSL is the path of the library through which ROCm reaches a
	// Windows driver, and ROCmDevices that of its list of further cards.
	ROCmForWSL, ROCmDevices string
}

// A Node is a device node.
type Node struct {
	Group int
	// Public means that every user may read and write it.
	Public bool
	// Denied means that the user who runs the cells may not.
	Denied bool
}

// Vendor is the maker of a GPU.
type Vendor string

// The vendors. Other is a GPU that only its OpenCL runtime tells of.
const (
	NVIDIA Vendor = "NVIDIA"
	AMD    Vendor = "AMD"
	Intel  Vendor = "Intel"
	Other  Vendor = "other"
)

// A GPU is one device of a machine. An empty field is unknown.
type GPU struct {
	// Key is equal for the same device seen through two engines.
	Key    string
	Vendor Vendor
	// Index is the place among the vendor's GPUs, as its own tools count.
	Index int
	UUID  string
	// Bus is the PCI address.
	Bus string
	// Render is the path of the DRM render node.
	Render string
	// Node is the path of an NVIDIA GPU's own device node.
	Node string
	// Parent is the UUID of the card that a MIG instance is a part of, and
	// Instance its number there. Index, Bus and Node are then the card's.
	Parent   string
	Instance int
	Model    string
	// Arch is the hardware's own, never an override.
	Arch       string
	Driver     string
	Integrated bool
	// HiddenBy names the caller's variable that keeps this GPU from cells.
	HiddenBy string
}

// String gives the model and architecture, as far as they are known.
func (g GPU) String() string {
	name := cmp.Or(g.Model, string(g.Vendor)+" GPU "+strconv.Itoa(g.Index))
	if g.Arch != "" {
		name += " (" + g.Arch + ")"
	}
	return name
}

// id is what the vendor's tools take as a name for the GPU.
func (g GPU) id() string { return cmp.Or(g.UUID, strconv.Itoa(g.Index)) }

// unlisted reports whether g is a placeholder for all of a driver's GPUs,
// which have not been listed yet.
func (g GPU) unlisted() bool { return g.UUID == "" && g.Bus == "" }

// Of returns the machine's GPUs from one vendor.
func (m *Machine) Of(vendor Vendor) []GPU {
	var gpus []GPU
	for _, gpu := range m.GPUs {
		if gpu.Vendor == vendor {
			gpus = append(gpus, gpu)
		}
	}
	return gpus
}
