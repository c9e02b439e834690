//go:build linux

package vulkan

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"unsafe"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
)

// Backend is Vulkan.
var Backend = gpu.Backend{Name: "vulkan", Open: open}

func open(class gpu.Class) (gpu.Device, error) {
	vk, err := load()
	if err != nil {
		return nil, err
	}
	said := new(messages)
	all, err := vk.candidates(said)
	// These two statuses are how the loader says that no driver has a device.
	if err != nil && !gpu.HasStatus(err, statusNoDriver) && !gpu.HasStatus(err, statusInitializationFailed) {
		return nil, err
	}
	fitting := slices.DeleteFunc(slices.Clone(all), func(c candidate) bool { return c.class() != class })
	if len(fitting) == 0 {
		return nil, noDevice(class, all, err, container{os.DirFS("/"), os.Getenv, said.errors})
	}
	best := fitting[max(slices.IndexFunc(fitting, func(c candidate) bool { return c.deviceType == discreteGPU }), 0)]
	if best.apiVersion < version11 {
		return nil, gpu.Unsupported("%s has only Vulkan 1.0, and the probes need 1.1", best.name())
	}
	d, err := newDevice(vk, best)
	if err != nil {
		return nil, err
	}
	d.info.Facts["icd"] = mappedPath(said.icd)
	return d, nil
}

// mappedPath returns the file that a library's bare name has led to.
func mappedPath(library string) string {
	if library == "" || strings.HasPrefix(library, "/") {
		return library
	}
	stem, _, _ := strings.Cut(library, ".so") // The file's name may end in a longer version.
	for _, path := range gpu.MappedFiles() {
		if strings.Contains(path, "/"+stem+".so") {
			return path
		}
	}
	return library
}

// A candidate is a device that a driver lists.
type candidate struct {
	physicalDeviceProperties
	physical uintptr
	driver   physicalDeviceDriverProperties
	uuid     [16]byte
	bus      string
	// maxAlloc is the size of the largest buffer that may be asked for.
	maxAlloc  int
	hasBudget bool
}

// name leaves out what Mesa's driver for WSL puts around the name of a GPU.
func (c candidate) name() string {
	name := gpu.StringIn(c.deviceName[:])
	if inner, ok := strings.CutPrefix(name, "Microsoft Direct3D12 ("); ok {
		return strings.TrimSuffix(inner, ")")
	}
	return name
}

// softwareRenderers are known by name too, because a virtual machine's driver
// or a layer may present one as a GPU.
var softwareRenderers = []string{"llvmpipe", "SwiftShader", "Microsoft Basic Render Driver"}

func (c candidate) class() gpu.Class {
	switch {
	case c.deviceType == cpuDevice, slices.ContainsFunc(softwareRenderers, func(name string) bool { return strings.Contains(c.name(), name) }):
		return gpu.CPU
	case c.deviceType == discreteGPU, c.deviceType == integratedGPU, c.deviceType == virtualGPU:
		return gpu.GPU
	default:
		return "other"
	}
}

func (c candidate) facts() gpu.Facts {
	name, version := gpu.StringIn(c.driver.driverName[:]), gpu.StringIn(c.driver.driverInfo[:])
	runtime := fmt.Sprintf("%s %s (Vulkan %d.%d.%d)", name, version, c.apiVersion>>22&0x7f, c.apiVersion>>12&0x3ff, c.apiVersion&0xfff)
	facts := gpu.Facts{"gpu": c.name(), "gpu_bus": c.bus, "runtime": strings.TrimSpace(runtime)}
	if c.driver.driverID == nvidiaDriver {
		// Only NVIDIA's library comes from the host and has the driver's version.
		facts["driver"], facts["gpu_uuid"] = version, gpu.FormatUUID(c.uuid)
	}
	return facts
}

// candidates starts the loader, and lists the devices of all its drivers.
func (vk api) candidates(said *messages) ([]candidate, error) {
	// The loader itself provides this extension, whatever the drivers.
	extension, messenger := gpu.CString("VK_EXT_debug_utils"), said.messenger()
	var instance uintptr
	if err := vk.Call("vkCreateInstance", &instanceCreateInfo{
		sType: typeInstance, pNext: unsafe.Pointer(messenger),
		pApplicationInfo:      &applicationInfo{sType: typeApplicationInfo, pApplicationName: gpu.CString("gpumatrix"), apiVersion: version13},
		enabledExtensionCount: 1, ppEnabledExtensionNames: &extension,
	}, nil, &instance); err != nil {
		return nil, err
	}
	if err := vk.listen(instance, messenger); err != nil {
		return nil, err
	}
	handles, err := enumerate(func(count *uint32, items []uintptr) error {
		return vk.Call("vkEnumeratePhysicalDevices", instance, count, items)
	})
	if err != nil {
		return nil, err
	}
	all := make([]candidate, len(handles))
	for i, handle := range handles {
		if all[i], err = vk.describe(handle); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (vk api) describe(physical uintptr) (candidate, error) {
	c := candidate{physical: physical}
	vk.do("vkGetPhysicalDeviceProperties", physical, &c.physicalDeviceProperties)
	extensions, err := enumerate(func(count *uint32, items []extensionProperties) error {
		return vk.Call("vkEnumerateDeviceExtensionProperties", physical, nil, count, items)
	})
	if err != nil || c.apiVersion < version11 {
		return c, err
	}
	has := func(name string) bool {
		return slices.ContainsFunc(extensions, func(e extensionProperties) bool { return gpu.StringIn(e.extensionName[:]) == name })
	}
	// A device may be asked only for the structs that it knows.
	query := func(part unsafe.Pointer) {
		vk.do("vkGetPhysicalDeviceProperties2", physical, &physicalDeviceProperties2{sType: typeProperties2, pNext: part})
	}
	id := physicalDeviceIDProperties{sType: typeIDProperties}
	query(unsafe.Pointer(&id))
	allocations := physicalDeviceMaintenance3Properties{sType: typeMaintenance3Properties}
	query(unsafe.Pointer(&allocations))
	buffers := physicalDeviceMaintenance4Properties{sType: typeMaintenance4Properties}
	if c.apiVersion >= version13 {
		query(unsafe.Pointer(&buffers))
	}
	if c.apiVersion >= version12 || has("VK_KHR_driver_properties") {
		c.driver.sType = typeDriverProperties
		query(unsafe.Pointer(&c.driver))
	}
	if has("VK_EXT_pci_bus_info") {
		pci := physicalDevicePCIBusInfoPropertiesEXT{sType: typePCIBusInfo}
		query(unsafe.Pointer(&pci))
		c.bus = gpu.FormatBus([4]uint32{pci.pciDomain, pci.pciBus, pci.pciDevice, pci.pciFunction})
	}
	// A driver with no limit gives the largest unsigned number, which is -1 as an int.
	largest := uint(allocations.maxMemoryAllocationSize)
	c.maxAlloc = int(min(largest, cmp.Or(uint(buffers.maxBufferSize), largest), math.MaxInt))
	c.uuid, c.hasBudget = id.deviceUUID, has("VK_EXT_memory_budget")
	return c, nil
}
