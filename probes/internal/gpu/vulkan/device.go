//go:build linux

package vulkan

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
)

type device struct {
	api
	candidate
	handle uintptr
	info   gpu.Info
	memory physicalDeviceMemoryProperties
	// heap is the index of the heap that holds Global memory.
	heap uint32
	// allocations maps each buffer's handle to that of its memory.
	allocations sync.Map

	// Streams take the queues of one family in turn.
	family  uint32
	queues  []queue
	streams atomic.Int64

	// copying guards copier, the stream of blocking copies.
	copying sync.Mutex
	copier  gpu.Stream

	kernels kernels
}

// A queue may be used by only one thread at a time.
type queue struct {
	sync.Mutex
	handle uintptr
}

// maxQueues is enough for streams to run side by side. Lavapipe has only one.
const maxQueues = 4

func newDevice(vk api, c candidate) (*device, error) {
	d := &device{api: vk, candidate: c}
	if err := d.connect(); err != nil {
		return nil, err
	}
	vk.do("vkGetPhysicalDeviceMemoryProperties", c.physical, &d.memory)
	index, err := d.memoryType(gpu.Global, ^uint32(0))
	if err != nil {
		return nil, err
	}
	d.heap = d.memory.memoryTypes[index].heapIndex
	total := d.memory.memoryHeaps[d.heap].size
	d.info = gpu.Info{
		Facts:       c.facts(),
		Memories:    []gpu.Memory{gpu.Global, gpu.Pinned},
		TotalMemory: total,
		MaxAlloc:    min(c.maxAlloc, total),
		HostBacked:  c.deviceType != discreteGPU || c.class() == gpu.CPU,
	}
	d.copier, err = d.NewStream()
	return d, err
}

// connect creates the logical device and its queues.
func (d *device) connect() error {
	families, _ := enumerate(func(count *uint32, items []queueFamilyProperties) error {
		d.do("vkGetPhysicalDeviceQueueFamilyProperties", d.physical, count, items)
		return nil
	})
	family := slices.IndexFunc(families, func(f queueFamilyProperties) bool { return f.queueFlags&queueComputes != 0 })
	if family < 0 {
		return fmt.Errorf("%s has no queue that runs kernels", d.name())
	}
	d.family, d.queues = uint32(family), make([]queue, min(families[family].queueCount, maxQueues))
	var priorities [maxQueues]float32
	if err := d.Call("vkCreateDevice", d.physical, &deviceCreateInfo{
		sType: typeDevice, queueCreateInfoCount: 1,
		pQueueCreateInfos: &deviceQueueCreateInfo{
			sType: typeDeviceQueue, queueFamilyIndex: d.family, queueCount: uint32(len(d.queues)), pQueuePriorities: &priorities[0],
		},
	}, nil, &d.handle); err != nil {
		return err
	}
	for i := range d.queues {
		d.do("vkGetDeviceQueue", d.handle, family, i, &d.queues[i].handle)
	}
	return nil
}

// create calls a vkCreate... function of the device, and returns the new object.
func (d *device) create(function string, info any) (uintptr, error) {
	object := new(uintptr)
	err := d.Call(function, d.handle, info, nil, object)
	return *object, err
}

// destroy is the reverse of create. Vulkan ignores an object that is 0.
func (d *device) destroy(function string, object uintptr) { d.do(function, d.handle, object, nil) }

func (d *device) Info() gpu.Info { return d.info }

// Copy queues the copy and waits, since Vulkan has no blocking one.
func (d *device) Copy(dst, src gpu.Span, size int) error {
	d.copying.Lock()
	defer d.copying.Unlock()
	if err := d.copier.Copy(dst, src, size); err != nil {
		return err
	}
	return d.copier.Wait()
}

// Wait has nothing to do, because a stream is destroyed only once it is idle.
func (d *device) Wait() error { return nil }
