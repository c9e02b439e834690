//go:build linux

package levelzero

import (
	"errors"
	"math"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
)

// A stream is a command queue that gets one command list for each piece of work.
type stream struct {
	*device
	queue uintptr
	// lists must outlive their work, and are destroyed by Wait.
	lists []uintptr
}

func (d *device) NewStream() (gpu.Stream, error) {
	var queue uintptr
	desc := &queueDesc{stype: typeQueueDesc, ordinal: d.group, mode: queueAsynchronous}
	if err := d.lib.Call("zeCommandQueueCreate", d.context, d.handle, desc, &queue); err != nil {
		return nil, err
	}
	return &stream{device: d, queue: queue}, nil
}

func (s *stream) Copy(dst, src gpu.Span, size int) error {
	return s.submit(func(list uintptr) error {
		return s.lib.Call("zeCommandListAppendMemoryCopy", list, dst.Address(), src.Address(), size, nil, 0, nil)
	})
}

func (s *stream) Launch(k gpu.Kernel, shape gpu.Shape, args ...any) error {
	return s.submit(func(list uintptr) error {
		s.launching.Lock()
		defer s.launching.Unlock()
		if err := s.prepare(k, shape, args); err != nil {
			return err
		}
		groups := &groupCount{uint32(shape.Groups[0]), uint32(shape.Groups[1]), 1}
		return s.lib.Call("zeCommandListAppendLaunchKernel", list, k.Handle, groups, nil, 0, nil)
	})
}

// submit runs one command. Commands may overlap unless a barrier parts them.
func (s *stream) submit(appendCommand func(list uintptr) error) error {
	var list uintptr
	desc := &listDesc{stype: typeListDesc, commandQueueGroupOrdinal: s.group}
	if err := s.lib.Call("zeCommandListCreate", s.context, s.handle, desc, &list); err != nil {
		return err
	}
	s.lists = append(s.lists, list)
	if err := appendCommand(list); err != nil {
		return err
	}
	if err := s.lib.Call("zeCommandListAppendBarrier", list, nil, 0, nil); err != nil {
		return err
	}
	if err := s.lib.Call("zeCommandListClose", list); err != nil {
		return err
	}
	return s.lib.Call("zeCommandQueueExecuteCommandLists", s.queue, 1, &list, nil)
}

func (s *stream) Busy() (bool, error) {
	const statusNotReady = 1 // C: ZE_RESULT_NOT_READY
	return gpu.NotReady(s.lib.Call("zeCommandQueueSynchronize", s.queue, 0), statusNotReady)
}

func (s *stream) Wait() error {
	const forever = uint64(math.MaxUint64)
	err := s.lib.Call("zeCommandQueueSynchronize", s.queue, forever)
	if err != nil {
		return err
	}
	for _, list := range s.lists {
		err = errors.Join(err, s.lib.Call("zeCommandListDestroy", list))
	}
	s.lists = nil
	return err
}

// Destroy waits first, as the API demands.
func (s *stream) Destroy() error {
	if len(s.lists) > 0 {
		if err := s.Wait(); err != nil {
			return err
		}
	}
	return s.lib.Call("zeCommandQueueDestroy", s.queue)
}
