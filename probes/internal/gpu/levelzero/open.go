//go:build linux

// Package levelzero is the back end for oneAPI Level Zero. It needs only version
// 1.0 of the API, which every loader and driver has.
package levelzero

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
	"github.com/gpumatrix/gpumatrix/probes/internal/gpu/oneapi"
)

// Backend is Level Zero.
var Backend = gpu.Backend{Name: "levelzero", Open: open, ToolkitVersion: oneapi.Version}

// A candidate is a device that is not open yet.
type candidate struct {
	driver, handle uintptr
	properties     deviceProperties
}

func open(class gpu.Class) (gpu.Device, error) {
	lib, err := gpu.Load([]string{"libze_loader.so.1"}, gpu.Prefixes("lib")...)
	if err != nil {
		return nil, err
	}
	lib.Explain = func(status int32) gpu.Code { return codes[status] }
	found, err := candidates(lib, class)
	if gpu.HasStatus(err, uninitialized) {
		return nil, gpu.Errorf(gpu.ErrNoDevice, "%w: no driver found a device; the image needs one, such as libze_intel_gpu.so.1, and access to /dev/dri", err)
	}
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, gpu.Errorf(gpu.ErrNoDevice, "no Level Zero driver has a device of type %s", class)
	}
	var context uintptr
	if err := lib.Call("zeContextCreate", found[0].driver, &plainDesc{stype: typeContextDesc}, &context); err != nil {
		return nil, err
	}
	return newDevice(lib, context, found)
}

// candidates lists the devices of a class, discrete ones first. The loader
// also serves NPUs, which run none of the kernels.
func candidates(lib *gpu.Library, class gpu.Class) ([]candidate, error) {
	flags, wanted := initGPUOnly, uint32(deviceTypeGPU)
	if class == gpu.CPU {
		flags, wanted = 0, deviceTypeCPU
	}
	if err := lib.Call("zeInit", flags); err != nil {
		return nil, err
	}
	drivers, err := enumerate(0, func(count *uint32, items []uintptr) error { return lib.Call("zeDriverGet", count, items) })
	if err != nil {
		return nil, err
	}
	var found []candidate
	for _, driver := range drivers {
		devices, err := devicesOf(lib, driver)
		if err != nil {
			return nil, err
		}
		found = append(found, slices.DeleteFunc(devices, func(c candidate) bool { return c.properties.type_ != wanted })...)
	}
	slices.SortStableFunc(found, func(a, b candidate) int {
		return cmp.Compare(a.properties.flags&deviceIntegrated, b.properties.flags&deviceIntegrated)
	})
	return found, nil
}

func devicesOf(lib *gpu.Library, driver uintptr) ([]candidate, error) {
	handles, err := enumerate(0, func(count *uint32, items []uintptr) error { return lib.Call("zeDeviceGet", driver, count, items) })
	if err != nil {
		return nil, err
	}
	devices := make([]candidate, len(handles))
	for i, handle := range handles {
		devices[i] = candidate{driver, handle, deviceProperties{stype: typeDeviceProperties}}
		if err := lib.Call("zeDeviceGetProperties", handle, &devices[i].properties); err != nil {
			return nil, err
		}
	}
	return devices, nil
}

// describe reads what gpu.Info holds.
func describe(lib *gpu.Library, c candidate) (gpu.Info, error) {
	runtime, err := describeDriver(lib, c.driver)
	if err != nil {
		return gpu.Info{}, err
	}
	access := accessProperties{stype: typeAccessProperties}
	if err := lib.Call("zeDeviceGetMemoryAccessProperties", c.handle, &access); err != nil {
		return gpu.Info{}, err
	}
	memories, err := enumerate(memoryProperties{stype: typeMemoryProperties}, func(count *uint32, items []memoryProperties) error {
		return lib.Call("zeDeviceGetMemoryProperties", c.handle, count, items)
	})
	if err != nil {
		return gpu.Info{}, err
	}
	info := gpu.Info{
		Facts: gpu.Facts{
			"gpu":             gpu.StringIn(c.properties.name[:]),
			"gpu_uuid":        gpu.FormatUUID(c.properties.uuid),
			"runtime":         runtime,
			"pageable_access": fmt.Sprint(access.sharedSystemAllocCapabilities&accessReadWrite != 0),
		},
		Memories:          []gpu.Memory{gpu.Global},
		TotalMemory:       int(c.properties.maxMemAllocSize),
		MaxAlloc:          int(c.properties.maxMemAllocSize),
		HostBacked:        c.properties.flags&deviceIntegrated != 0 || c.properties.type_ == deviceTypeCPU,
		ConcurrentManaged: access.sharedSingleDeviceAllocCapabilities&accessConcurrent != 0,
	}
	// This extension came with version 1.3. Without it the address stays unknown.
	if pci := (pciProperties{stype: typePCIProperties}); lib.Call("zeDevicePciGetPropertiesExt", c.handle, &pci) == nil {
		info.Facts["gpu_bus"] = gpu.FormatBus(pci.address)
	}
	if len(memories) > 0 { // Alloc uses the first.
		info.TotalMemory = int(memories[0].totalSize)
	}
	if access.hostAllocCapabilities&accessReadWrite != 0 {
		info.Memories = append(info.Memories, gpu.Pinned)
	}
	if access.sharedSingleDeviceAllocCapabilities&accessReadWrite != 0 {
		info.Memories = append(info.Memories, gpu.Managed)
	}
	return info, nil
}

// describeDriver names the user-space driver, which comes with the image. Its
// version is a bare number to the API; Intel's packs major, minor and build.
func describeDriver(lib *gpu.Library, driver uintptr) (string, error) {
	var api uint32
	if err := lib.Call("zeDriverGetApiVersion", driver, &api); err != nil {
		return "", err
	}
	properties := driverProperties{stype: typeDriverProperties}
	if err := lib.Call("zeDriverGetProperties", driver, &properties); err != nil {
		return "", err
	}
	v := properties.driverVersion
	return fmt.Sprintf("Level Zero %d.%d, driver %d.%d.%d", api>>16, api&0xffff, v>>24, v>>16&0xff, v&0xffff), nil
}
