//go:build linux && cgo

package nvml

import (
	"fmt"
	"math"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
)

// maxEvents ends the reading of a GPU that logs events as fast as they are read.
const maxEvents = 1000

type library struct{ nvml.Interface }

// load returns nil unless Init succeeded: any call after a failed Init ends
// the process with a symbol lookup error.
func load() driver {
	l := library{nvml.New()}
	if l.Init() != nvml.SUCCESS {
		return nil
	}
	return l
}

// has guards against the same end with a library that lacks a function.
func (l library) has(symbols ...string) bool {
	for _, symbol := range symbols {
		if l.Extensions().LookupSymbol(symbol) != nil {
			return false
		}
	}
	return true
}

func (l library) shutdown() { _ = l.Shutdown() }

func (l library) devices() []Device {
	if !l.has("nvmlDeviceGetCount_v2", "nvmlDeviceGetHandleByIndex_v2", "nvmlDeviceGetUUID", "nvmlDeviceGetName", "nvmlSystemGetDriverVersion") {
		return nil
	}
	// On WSL any query may be unsupported, and then leaves its value empty.
	count, _ := l.DeviceGetCount()
	version, _ := l.SystemGetDriverVersion()
	var devices []Device
	for i := range count {
		handle, status := l.DeviceGetHandleByIndex(i)
		if status != nvml.SUCCESS {
			continue
		}
		device := Device{Driver: version}
		device.UUID, _ = handle.GetUUID()
		device.Model, _ = handle.GetName()
		if l.has("nvmlDeviceGetCudaComputeCapability") {
			if major, minor, status := handle.GetCudaComputeCapability(); status == nvml.SUCCESS {
				device.Arch = fmt.Sprintf("sm_%d%d", major, minor)
			}
		}
		devices = append(devices, device)
	}
	return devices
}

// device returns nil unless the GPU and the named functions exist.
func (l library) device(uuid string, symbols ...string) nvml.Device {
	if !l.has(append(symbols, "nvmlDeviceGetHandleByUUID")...) {
		return nil
	}
	if device, status := l.DeviceGetHandleByUUID(uuid); status == nvml.SUCCESS {
		return device
	}
	return nil
}

func (l library) listen(uuid string) (xids func() []uint64, stop func()) {
	xids, stop = func() []uint64 { return nil }, func() {}
	device := l.device(uuid, "nvmlEventSetCreate", "nvmlDeviceRegisterEvents", "nvmlEventSetWait_v2", "nvmlEventSetFree")
	if device == nil {
		return xids, stop
	}
	set, status := l.EventSetCreate()
	if status != nvml.SUCCESS {
		return xids, stop
	}
	stop = func() { _ = set.Free() }
	if device.RegisterEvents(nvml.EventTypeXidCriticalError, set) != nvml.SUCCESS {
		return xids, stop
	}
	return func() (found []uint64) {
		for range maxEvents {
			// A few milliseconds let in an event that the check's last call caused.
			event, status := set.Wait(5)
			if status != nvml.SUCCESS {
				break
			}
			found = append(found, event.EventData)
		}
		return found
	}, stop
}

// unowned leaves out what other programs hold, since the GPU's owner may be
// using it meanwhile. Where their share is not told, as on WSL, it gives up.
func (l library) unowned(uuid string) (int64, bool) {
	device := l.device(uuid, "nvmlDeviceGetMemoryInfo", "nvmlDeviceGetComputeRunningProcesses", "nvmlDeviceGetGraphicsRunningProcesses")
	if device == nil {
		return 0, false
	}
	memory, status := device.GetMemoryInfo()
	compute, computeStatus := device.GetComputeRunningProcesses()
	graphics, graphicsStatus := device.GetGraphicsRunningProcesses()
	if status != nvml.SUCCESS || computeStatus != nvml.SUCCESS || graphicsStatus != nvml.SUCCESS {
		return 0, false
	}
	// A process that does both is listed twice.
	held := map[uint32]uint64{}
	for _, process := range append(compute, graphics...) {
		if process.UsedGpuMemory == math.MaxUint64 {
			return 0, false
		}
		held[process.Pid] = process.UsedGpuMemory
	}
	unowned := int64(memory.Used)
	for _, bytes := range held {
		unowned -= int64(bytes)
	}
	return unowned, true
}
