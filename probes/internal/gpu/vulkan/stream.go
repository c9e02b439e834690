//go:build linux

package vulkan

import (
	"math"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
)

// A stream submits one command buffer for each piece of work.
type stream struct {
	*device
	queue *queue
	pool  uintptr
	// fences has one entry for each submission since the last Wait.
	fences []uintptr
	// cleanups release what those submissions use, once they are done.
	cleanups []func()
}

func (d *device) NewStream() (gpu.Stream, error) {
	pool, err := d.create("vkCreateCommandPool", &commandPoolCreateInfo{sType: typeCommandPool, queueFamilyIndex: d.family})
	if err != nil {
		return nil, err
	}
	turn := int(d.streams.Add(1)) % len(d.queues)
	return &stream{device: d, queue: &d.queues[turn], pool: pool}, nil
}

// Copy takes Host memory through a pinned buffer, since the device cannot reach
// it. A copy to Host memory therefore waits, as it does in CUDA.
func (s *stream) Copy(dst, src gpu.Span, size int) error {
	if dst.Buffer.Kind != gpu.Host && src.Buffer.Kind != gpu.Host {
		return s.submit(func(commands uintptr) {
			s.do("vkCmdCopyBuffer", commands, src.Buffer.Handle, dst.Buffer.Handle, 1, &bufferCopy{srcOffset: src.Offset, dstOffset: dst.Offset, size: size})
		})
	}
	staging, err := s.Alloc(gpu.Pinned, size)
	if err != nil {
		return err
	}
	if src.Buffer.Kind == gpu.Host {
		copy(staging.At(0).Bytes(size), src.Bytes(size))
		err := s.Copy(dst, staging.At(0), size)
		s.cleanups = append(s.cleanups, func() { s.release(staging) })
		return err
	}
	if err := s.Copy(staging.At(0), src, size); err != nil {
		return err
	}
	if err := s.Wait(); err != nil {
		return err
	}
	copy(dst.Bytes(size), staging.At(0).Bytes(size))
	return s.Free(staging)
}

// submit runs the commands that record adds. Vulkan orders nothing by itself, so
// one barrier puts them after all earlier work and another shows their writes
// to the CPU.
func (s *stream) submit(record func(commands uintptr)) error {
	var commands uintptr
	if err := s.Call("vkAllocateCommandBuffers", s.handle,
		&commandBufferAllocateInfo{sType: typeCommandBufferAllocateInfo, commandPool: s.pool, commandBufferCount: 1}, &commands); err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, func() { s.do("vkFreeCommandBuffers", s.handle, s.pool, 1, &commands) })
	if err := s.Call("vkBeginCommandBuffer", commands, &commandBufferBeginInfo{sType: typeCommandBufferBeginInfo, flags: oneTimeSubmit}); err != nil {
		return err
	}
	s.barrier(commands, stageAll, memoryRead|memoryWrite)
	record(commands)
	s.barrier(commands, stageHost, hostRead)
	if err := s.Call("vkEndCommandBuffer", commands); err != nil {
		return err
	}
	fence, err := s.create("vkCreateFence", &fenceCreateInfo{sType: typeFence})
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, func() { s.destroy("vkDestroyFence", fence) })
	s.queue.Lock()
	defer s.queue.Unlock()
	if err := s.Call("vkQueueSubmit", s.queue.handle, 1, &submitInfo{sType: typeSubmitInfo, commandBufferCount: 1, pCommandBuffers: &commands}, fence); err != nil {
		return err
	}
	s.fences = append(s.fences, fence)
	return nil
}

// barrier makes all that has been written so far visible to a later access.
func (s *stream) barrier(commands uintptr, stage, access uint32) {
	writes := &memoryBarrier{sType: typeMemoryBarrier, srcAccessMask: memoryWrite, dstAccessMask: access}
	s.do("vkCmdPipelineBarrier", commands, stageAll, stage, 0, 1, writes, 0, nil, 0, nil)
}

func (s *stream) Busy() (bool, error) {
	if len(s.fences) == 0 {
		return false, nil
	}
	return gpu.NotReady(s.Call("vkGetFenceStatus", s.handle, s.fences[len(s.fences)-1]), statusNotReady)
}

func (s *stream) Wait() error {
	const all, forever = true, uint64(math.MaxUint64)
	if len(s.fences) > 0 {
		if err := s.Call("vkWaitForFences", s.handle, len(s.fences), s.fences, all, forever); err != nil {
			return err
		}
	}
	for _, cleanup := range s.cleanups {
		cleanup()
	}
	s.fences, s.cleanups = nil, nil
	return nil
}

// Destroy waits first, because a pool must outlive its commands.
func (s *stream) Destroy() error {
	if err := s.Wait(); err != nil {
		return err
	}
	s.destroy("vkDestroyCommandPool", s.pool)
	return nil
}
