//go:build linux

package cudalike

import (
	"unsafe"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
)

type stream struct {
	device *device
	handle uintptr
}

func (d *device) NewStream() (gpu.Stream, error) {
	s := &stream{device: d}
	return s, d.call(d.fn.NewStream, &s.handle, nonBlocking)
}

func (s *stream) Copy(dst, src gpu.Span, size int) error {
	_, queued, args := s.device.route(dst, src, size)
	return s.device.call(queued, append(args, s.handle)...)
}

func (s *stream) Launch(k gpu.Kernel, shape gpu.Shape, args ...any) error {
	params := make([]unsafe.Pointer, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case gpu.Buffer:
			params[i] = unsafe.Pointer(&arg.Address)
		case uint32:
			params[i] = unsafe.Pointer(&arg)
		}
	}
	return s.device.call(s.device.fn.Launch, k.Handle,
		shape.Groups[0], shape.Groups[1], 1, shape.Group[0], shape.Group[1], 1, 0, s.handle, params, nil)
}

func (s *stream) Busy() (bool, error) {
	return gpu.NotReady(s.device.call(s.device.fn.QueryStream, s.handle), statusNotReady)
}

func (s *stream) Wait() error { return s.device.call(s.device.fn.WaitStream, s.handle) }

func (s *stream) Destroy() error { return s.device.call(s.device.fn.DestroyStream, s.handle) }
