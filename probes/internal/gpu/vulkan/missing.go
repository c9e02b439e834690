//go:build linux

package vulkan

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
)

// noDevice explains why no device is of the class. The loader passes over a
// driver that cannot work, so programs get lavapipe and no error.
func noDevice(class gpu.Class, others []candidate, failure error, c container) error {
	reasons := []error{fmt.Errorf("no Vulkan driver has a %s device", class), failure}
	for _, other := range others {
		reasons = append(reasons, fmt.Errorf("found %s (device: %s)", other.name(), other.class()))
	}
	for _, lack := range c.lacks(class) {
		reasons = append(reasons, errors.New(lack))
	}
	// The loader's status is kept as text, so that the cause is the missing device.
	return gpu.Errorf(gpu.ErrNoDevice, "%s", errors.Join(reasons...).Error())
}

// A container is what the loader had to work with.
type container struct {
	root   fs.FS
	getenv func(string) string
	// errors are those that the loader and the drivers reported.
	errors []string
}

// driverVariables replace or narrow the loader's search for drivers.
var driverVariables = []string{"VK_DRIVER_FILES", "VK_ICD_FILENAMES", "VK_LOADER_DRIVERS_SELECT", "VK_LOADER_DRIVERS_DISABLE"}

const mesaPackage = "which Debian and Ubuntu have in mesa-vulkan-drivers"

// lacks lists what stands between the container and a device of the class.
func (c container) lacks(class gpu.Class) []string {
	var lacks []string
	for _, name := range driverVariables {
		if value := c.getenv(name); value != "" {
			lacks = append(lacks, fmt.Sprintf("%s=%s limits the drivers", name, value))
		}
	}
	switch {
	case class == gpu.GPU:
		lacks = append(lacks, c.lacksForGPU()...)
	case !c.hasManifest("lvp"):
		lacks = append(lacks, "the image lacks lavapipe, "+mesaPackage)
	}
	for _, text := range c.errors {
		if strings.Contains(text, ".so") { // The others follow from these, or name no remedy.
			lacks = append(lacks, "the loader says: "+text)
		}
	}
	return lacks
}

func (c container) lacksForGPU() []string {
	nodes := c.glob("dev/dri/renderD*")
	switch {
	case c.has("dev/dxg"):
		return c.lacksOnWSL()
	case c.has("dev/nvidiactl"):
		return c.lacksForNVIDIA()
	case len(nodes) == 0:
		return []string{"the container has no GPU's device node: none of /dev/dri/renderD*, /dev/nvidiactl and /dev/dxg"}
	}
	var lacks []string
	for _, node := range nodes {
		lacks = append(lacks, c.lacksForNode(node))
	}
	return lacks
}

func (c container) lacksOnWSL() []string {
	var lacks []string
	if !c.hasManifest("dzn") {
		lacks = append(lacks, "the image lacks Mesa's dzn, the only Vulkan driver for a GPU on WSL, which Debian and Ubuntu do not ship")
	}
	if !c.has("usr/lib/wsl/lib/libd3d12.so") {
		lacks = append(lacks, "the container lacks /usr/lib/wsl/lib/libd3d12.so, which dzn needs")
	}
	return lacks
}

func (c container) lacksForNVIDIA() []string {
	var lacks []string
	if !c.hasLibrary("libGLX_nvidia.so.0") && !c.hasLibrary("libEGL_nvidia.so.0") {
		lacks = append(lacks, "the container lacks NVIDIA's libGLX_nvidia.so.0: NVIDIA_DRIVER_CAPABILITIES must include graphics, "+
			"and the host needs more than the headless driver")
	}
	if !c.hasManifest("nvidia") {
		lacks = append(lacks, "the container lacks nvidia_icd.json, which passthrough by cdi or runtime brings and the hook alone does not")
	}
	for _, need := range [][2]string{{"libXext.so.6", "libxext6"}, {"libEGL.so.1", "libegl1"}} {
		if !c.hasLibrary(need[0]) {
			lacks = append(lacks, fmt.Sprintf("the image lacks %s (package %s), which NVIDIA's driver needs", need[0], need[1]))
		}
	}
	return lacks
}

// mesaDrivers gives the start of a manifest's name, by the vendor's PCI id.
var mesaDrivers = map[string]string{"0x1002": "radeon", "0x8086": "intel", "0x10de": "nouveau"}

func (c container) lacksForNode(node string) string {
	file, err := c.root.Open(node)
	if err != nil {
		return fmt.Sprintf("/%s cannot be opened: %v", node, errors.Unwrap(err))
	}
	file.Close()
	vendor, _ := fs.ReadFile(c.root, "sys/class/drm/"+path.Base(node)+"/device/vendor") // Not every GPU is on PCI.
	if driver, known := mesaDrivers[strings.TrimSpace(string(vendor))]; known && !c.hasManifest(driver) {
		return fmt.Sprintf("the image lacks Mesa's %s driver for /%s, %s", driver, node, mesaPackage)
	}
	return fmt.Sprintf("no driver took /%s: the image's Mesa may be older than the GPU", node)
}

// hasManifest looks for a driver's ICD file in the loader's usual folders.
func (c container) hasManifest(driver string) bool {
	return c.hasBelow("vulkan/icd.d/"+driver+"*.json", "etc", "etc/xdg", "usr/share", "usr/local/etc", "usr/local/share")
}

func (c container) hasLibrary(name string) bool {
	return c.hasBelow(name, "usr/lib", "usr/lib64", "usr/lib/*-linux-gnu", "usr/local/nvidia/lib64", ".singularity.d/libs")
}

func (c container) hasBelow(pattern string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return c.has(folder + "/" + pattern) })
}

func (c container) has(pattern string) bool { return len(c.glob(pattern)) > 0 }

func (c container) glob(pattern string) []string {
	matches, _ := fs.Glob(c.root, pattern) // The patterns are well formed.
	return matches
}
