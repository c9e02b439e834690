//go:build linux

package vulkan

import (
	"fmt"
	"unsafe"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
)

// memoryFlags lists what each kind of memory must be, the best choice first.
var memoryFlags = map[gpu.Memory][]uint32{
	gpu.Global: {deviceLocal},
	gpu.Pinned: {hostCoherent | hostCached, hostCoherent},
}

// memoryType picks one of the types whose bits are set in allowed. Drivers list
// the plainest and fastest type first.
func (d *device) memoryType(kind gpu.Memory, allowed uint32) (uint32, error) {
	for _, flags := range memoryFlags[kind] {
		for i := range d.memory.memoryTypeCount {
			if allowed&(1<<i) != 0 && d.memory.memoryTypes[i].propertyFlags&flags == flags {
				return i, nil
			}
		}
	}
	return 0, fmt.Errorf("the driver has no type of %s memory for a buffer", kind)
}

// Alloc gives each buffer memory of its own, so that every allocation and every
// release reaches the driver. Pinned memory stays mapped.
func (d *device) Alloc(kind gpu.Memory, size int) (b gpu.Buffer, err error) {
	if size > d.info.MaxAlloc {
		return b, gpu.Unsupported("Vulkan forbids asking this device for over %d MiB at once, so it cannot be made to refuse", d.info.MaxAlloc>>20)
	}
	b = gpu.Buffer{Kind: kind, Size: size}
	if b.Handle, err = d.create("vkCreateBuffer", &bufferCreateInfo{sType: typeBuffer, size: size, usage: bufferUsage}); err != nil {
		return b, err
	}
	if err := d.bindMemory(&b); err != nil {
		d.release(b)
		return gpu.Buffer{}, err
	}
	return b, nil
}

func (d *device) bindMemory(b *gpu.Buffer) error {
	var needs memoryRequirements
	d.do("vkGetBufferMemoryRequirements", d.handle, b.Handle, &needs)
	index, err := d.memoryType(b.Kind, needs.memoryTypeBits)
	if err != nil {
		return err
	}
	memory, err := d.create("vkAllocateMemory", &memoryAllocateInfo{sType: typeMemoryAllocateInfo, allocationSize: needs.size, memoryTypeIndex: index})
	if err != nil {
		return err
	}
	d.allocations.Store(b.Handle, memory)
	if err := d.Call("vkBindBufferMemory", d.handle, b.Handle, memory, 0); err != nil || b.Kind != gpu.Pinned {
		return err
	}
	return d.Call("vkMapMemory", d.handle, memory, 0, b.Size, 0, &b.Address)
}

func (d *device) Free(b gpu.Buffer) error {
	d.release(b)
	return nil
}

// release forgets the buffer before it destroys it, because another thread may
// then be given the same handle.
func (d *device) release(b gpu.Buffer) {
	memory, bound := d.allocations.LoadAndDelete(b.Handle)
	d.destroy("vkDestroyBuffer", b.Handle)
	if bound {
		d.destroy("vkFreeMemory", memory.(uintptr))
	}
}

// FreeMemory does not ask a CPU device. Its budget is the machine's free memory,
// which other processes change so much that a leak could not be told from them.
func (d *device) FreeMemory() (int, error) {
	if !d.hasBudget || d.class() == gpu.CPU {
		return 0, gpu.Unsupported("the device does not tell how much of its memory is free")
	}
	budget := &physicalDeviceMemoryBudgetPropertiesEXT{sType: typeMemoryBudgetProperties}
	d.do("vkGetPhysicalDeviceMemoryProperties2", d.physical, &physicalDeviceMemoryProperties2{sType: typeMemoryProperties2, pNext: unsafe.Pointer(budget)})
	return max(budget.heapBudget[d.heap]-budget.heapUsage[d.heap], 0), nil
}
