//go:build linux

package opencl

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
)

// Backend is OpenCL.
var Backend = gpu.Backend{Name: "opencl", Open: open}

// A candidate is a device that a platform lists.
type candidate struct {
	platform, id uintptr
	name         string
	class        gpu.Class
	// unified is 1 if the device shares the host's memory.
	unified uint32
}

func open(class gpu.Class) (gpu.Device, error) {
	cl, err := load()
	if err != nil {
		return nil, err
	}
	all, listErr := cl.candidates()
	fitting := slices.DeleteFunc(slices.Clone(all), func(c candidate) bool { return c.class != class })
	if len(fitting) == 0 {
		return nil, cmp.Or(listErr, cl.noDevice(class, all))
	}
	slices.SortStableFunc(fitting, func(a, b candidate) int { return cmp.Compare(a.unified, b.unified) })

	d := &device{api: cl, candidate: fitting[0], others: fitting[1:], info: cl.describe(fitting[0])}
	if d.context, err = cl.newContext(d.platform, d.id); err != nil {
		return nil, err
	}
	return d, d.openQueue()
}

// candidates lists every platform's devices. One broken platform does not hide
// the devices of another, so it may return both devices and an error.
func (cl api) candidates() ([]candidate, error) {
	var platforms, ids [64]uintptr
	var platformCount uint32
	if err := cl.Call("clGetPlatformIDs", len(platforms), &platforms, &platformCount); err != nil {
		return nil, err
	}
	var all []candidate
	var listErr error
	for _, platform := range platforms[:min(int(platformCount), len(platforms))] {
		var count uint32
		err := cl.Call("clGetDeviceIDs", platform, typeAll, len(ids), &ids, &count)
		if err != nil {
			if !errors.Is(err, gpu.ErrNoDevice) {
				listErr = err
			}
			continue
		}
		for _, id := range ids[:min(int(count), len(ids))] {
			name := strings.TrimSpace(cl.text("clGetDeviceInfo", id, deviceName))
			class := classOf(query[uint64](cl, id, deviceType), name)
			all = append(all, candidate{platform, id, name, class, query[uint32](cl, id, deviceUnifiedMemory)})
		}
	}
	return all, listErr
}

// classOf distrusts a claim to be a GPU: Oclgrind claims every type at once,
// and Mesa's software renderer whichever RUSTICL_DEVICE_TYPE says.
func classOf(types uint64, name string) gpu.Class {
	switch {
	case types&typeCPU != 0, strings.HasPrefix(name, "llvmpipe"):
		return gpu.CPU
	case types&typeGPU != 0:
		return gpu.GPU
	default:
		return "accelerator"
	}
}

func (cl api) noDevice(class gpu.Class, others []candidate) error {
	err := fmt.Errorf("%w: no OpenCL platform has a %s device", cl.Check("clGetDeviceIDs", statusNotFound), class)
	for _, c := range others {
		err = fmt.Errorf("%w; found %s (device: %s)", err, c.name, c.class)
	}
	return err
}

func (cl api) newContext(platform uintptr, ids ...uintptr) (uintptr, error) {
	return cl.create("clCreateContext", []uintptr{contextPlatform, platform, 0}, len(ids), ids, nil, nil)
}

func (cl api) describe(c candidate) gpu.Info {
	svm := query[uint64](cl, c.id, deviceSVM)
	info := gpu.Info{
		Facts:             cl.facts(c),
		Memories:          []gpu.Memory{gpu.Global, gpu.Pinned},
		TotalMemory:       query[int](cl, c.id, deviceMemory),
		MaxAlloc:          query[int](cl, c.id, deviceMaxAlloc),
		HostBacked:        c.class == gpu.CPU || c.unified != 0,
		ConcurrentManaged: svm&svmFine != 0,
	}
	info.Facts["pageable_access"] = fmt.Sprint(svm&svmSystem != 0)
	if svm&svmCoarse != 0 {
		info.Memories = append(info.Memories, gpu.Coarse)
	}
	if svm&svmFine != 0 {
		info.Memories = append(info.Memories, gpu.Managed)
	}
	return info
}

func (cl api) facts(c candidate) gpu.Facts {
	platform := cl.text("clGetPlatformInfo", c.platform, platformName)
	version := strings.Fields(cl.text("clGetPlatformInfo", c.platform, platformVersion))
	driver := strings.TrimSpace(cl.text("clGetDeviceInfo", c.id, deviceDriverVersion))
	facts := gpu.Facts{
		"gpu":     c.name,
		"runtime": fmt.Sprintf("%s %s (%s)", platform, driver, strings.Join(version[:min(2, len(version))], " ")),
	}
	extensions := strings.Fields(cl.text("clGetDeviceInfo", c.id, deviceExtensions))
	if slices.Contains(extensions, "cl_khr_pci_bus_info") {
		facts["gpu_bus"] = gpu.FormatBus(query[[4]uint32](cl, c.id, deviceBus))
	}
	if slices.Contains(extensions, "cl_nv_device_attribute_query") {
		// Only NVIDIA's runtime comes from the host and has the driver's version.
		facts["driver"] = driver
		facts["arch"] = fmt.Sprintf("sm_%d%d", query[uint32](cl, c.id, deviceMajorNV), query[uint32](cl, c.id, deviceMinorNV))
		if slices.Contains(extensions, "cl_khr_device_uuid") {
			facts["gpu_uuid"] = gpu.FormatUUID(query[[16]byte](cl, c.id, deviceUUID))
		}
	}
	if slices.Contains(extensions, "cl_amd_device_attribute_query") {
		// AMD's device name is its architecture, after any override.
		if arch, _, _ := strings.Cut(c.name, ":"); strings.HasPrefix(arch, "gfx") && !gpu.GFXOverridden(os.Environ()) {
			facts["arch"] = arch
		}
		facts["gpu"] = cmp.Or(cl.text("clGetDeviceInfo", c.id, deviceBoardNameAMD), c.name)
		facts["gpu_bus"] = cmp.Or(facts["gpu_bus"], query[topologyAMD](cl, c.id, deviceTopologyAMD).address())
	}
	return facts
}

// topologyAMD is cl_device_topology_amd.
type topologyAMD struct {
	kind                  uint32
	_                     [17]byte
	bus, device, function uint8
}

// address has no PCI domain, since AMD's runtime does not tell it.
func (t topologyAMD) address() string {
	const pcie = 1
	if t.kind != pcie {
		return ""
	}
	return fmt.Sprintf("%02x:%02x.%x", t.bus, t.device, t.function)
}
