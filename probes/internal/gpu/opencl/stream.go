//go:build linux

package opencl

import (
	"unsafe"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
)

type stream struct {
	device *device
	queue  uintptr
	// last is the event of the newest command since the last Wait, or 0.
	last uintptr
}

func (d *device) NewStream() (gpu.Stream, error) {
	queue, err := d.newQueue()
	return &stream{device: d, queue: queue}, err
}

func (s *stream) Copy(dst, src gpu.Span, size int) error {
	return s.submit(func(event *uintptr) error { return s.device.enqueueCopy(s.queue, false, dst, src, size, event) })
}

func (s *stream) Launch(k gpu.Kernel, shape gpu.Shape, args ...any) error {
	items := []int{shape.Groups[0] * shape.Group[0], shape.Groups[1] * shape.Group[1]}
	return s.launch(k, items, &shape.Group, args)
}

func (s *stream) LaunchItems(k gpu.Kernel, items int, args ...any) error {
	return s.launch(k, []int{items}, nil, args)
}

func (s *stream) launch(k gpu.Kernel, items []int, group *[2]int, args []any) error {
	d := s.device
	d.mu.Lock() // A kernel's arguments are shared by all who launch it.
	defer d.mu.Unlock()
	for i, arg := range args {
		var err error
		switch arg := arg.(type) {
		case gpu.Buffer:
			err = d.Call("clSetKernelArg", k.Handle, i, unsafe.Sizeof(arg.Handle), &arg.Handle)
		case uint32:
			err = d.Call("clSetKernelArg", k.Handle, i, unsafe.Sizeof(arg), &arg)
		}
		if err != nil {
			return err
		}
	}
	return s.submit(func(event *uintptr) error {
		return d.Call("clEnqueueNDRangeKernel", s.queue, k.Handle, len(items), nil, items, group, 0, nil, event)
	})
}

// submit queues one command and keeps its event. It then flushes the queue,
// without which OpenCL need not start on its work.
func (s *stream) submit(enqueue func(event *uintptr) error) error {
	if err := s.releaseLast(); err != nil {
		return err
	}
	if err := enqueue(&s.last); err != nil {
		return err
	}
	return s.device.Call("clFlush", s.queue)
}

func (s *stream) releaseLast() error {
	event := s.last
	if event == 0 {
		return nil
	}
	s.last = 0
	return s.device.Call("clReleaseEvent", event)
}

func (s *stream) Busy() (bool, error) {
	if s.last == 0 {
		return false, nil
	}
	var status int32
	err := s.device.Call("clGetEventInfo", s.last, eventStatus, unsafe.Sizeof(status), &status, nil)
	return status > eventComplete, err // A status below that is a failure, which Wait reports.
}

// Wait also releases the last event, which would keep an idle queue alive.
func (s *stream) Wait() error {
	if err := s.device.Call("clFinish", s.queue); err != nil {
		return err
	}
	return s.releaseLast()
}

// Destroy hands the device the last event of a busy queue, since nothing else
// could be waited for once the queue is gone.
func (s *stream) Destroy() error {
	d := s.device
	if s.last != 0 {
		d.mu.Lock()
		d.orphans = append(d.orphans, s.last)
		d.mu.Unlock()
	}
	return d.Call("clReleaseCommandQueue", s.queue)
}
