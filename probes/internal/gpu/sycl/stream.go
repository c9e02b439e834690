//go:build linux

package sycl

import "github.com/gpumatrix/gpumatrix/probes/internal/gpu"

// A stream is an in-order queue.
type stream struct {
	shim
	handle uintptr
}

func (d *device) NewStream() (gpu.Stream, error) {
	s := &stream{shim: d.shim}
	if err := d.call("sycl_queue_create", d.handle, &s.handle); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *stream) Copy(dst, src gpu.Span, size int) error {
	return s.call("sycl_queue_memcpy", s.handle, dst.Address(), src.Address(), size)
}

func (s *stream) Launch(k gpu.Kernel, shape gpu.Shape, args ...any) error {
	words := make([]uint64, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case gpu.Buffer:
			words[i] = uint64(arg.Address)
		case uint32:
			words[i] = uint64(arg)
		}
	}
	return s.call("sycl_queue_submit", s.handle, k.Handle, append(shape.Groups[:], shape.Group[:]...), words)
}

func (s *stream) Busy() (bool, error) {
	busy := new(bool)
	err := s.call("sycl_queue_query", s.handle, busy)
	return *busy, err
}

func (s *stream) Wait() error { return s.call("sycl_queue_wait", s.handle) }

func (s *stream) Destroy() error { return s.call("sycl_queue_destroy", s.handle) }
