//go:build linux

package opencl

import (
	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
)

// Alloc gives every buffer a cl_mem as its Handle.
func (d *device) Alloc(kind gpu.Memory, size int) (b gpu.Buffer, err error) {
	b = gpu.Buffer{Kind: kind, Size: size}
	switch kind {
	case gpu.Pinned:
		err = d.allocPinned(&b)
	case gpu.Coarse:
		err = d.allocShared(&b, memReadWrite)
	case gpu.Managed:
		err = d.allocShared(&b, memReadWrite|memFineGrain)
	default:
		b.Handle, err = d.create("clCreateBuffer", d.context, memReadWrite, size, nil)
	}
	return b, err
}

// allocPinned maps a buffer for good, which is how OpenCL pins host memory.
func (d *device) allocPinned(b *gpu.Buffer) (err error) {
	if b.Handle, err = d.create("clCreateBuffer", d.context, memReadWrite|memAllocHostPtr, b.Size, nil); err != nil {
		return err
	}
	b.Address, err = d.create("clEnqueueMapBuffer", d.queue, b.Handle, true, mapReadWrite, 0, b.Size, 0, nil, nil)
	return err
}

// allocShared also wraps the memory in a buffer object, the only way that the
// standard gives to copy between it and another buffer object.
func (d *device) allocShared(b *gpu.Buffer, flags int) (err error) {
	if b.Address, err = d.Value("clSVMAlloc", d.context, flags, b.Size, 0); err != nil {
		return err
	}
	if b.Address == 0 {
		return &gpu.CallError{Call: "clSVMAlloc", Code: gpu.Code{Name: "NULL", Text: "the device declares this kind of memory and gave none", Kind: gpu.ErrOutOfMemory}}
	}
	b.Handle, err = d.create("clCreateBuffer", d.context, memReadWrite|memUseHostPtr, b.Size, b.Address)
	return err
}

func (d *device) Free(b gpu.Buffer) error {
	if b.Kind == gpu.Pinned {
		if err := d.finish(d.Call("clEnqueueUnmapMemObject", d.queue, b.Handle, b.Address, 0, nil, nil)); err != nil {
			return err
		}
	}
	if err := d.Call("clReleaseMemObject", b.Handle); err != nil || !isShared(b) {
		return err
	}
	_, err := d.Value("clSVMFree", d.context, b.Address)
	return err
}

func (d *device) Map(b gpu.Buffer) error {
	return d.Call("clEnqueueSVMMap", d.queue, true, mapReadWrite, b.Address, b.Size, 0, nil, nil)
}

func (d *device) Unmap(b gpu.Buffer) error {
	return d.finish(d.Call("clEnqueueSVMUnmap", d.queue, b.Address, 0, nil, nil))
}

// Copy finishes the queue even after a blocking call, because a blocking write
// promises only that its source may be used again.
func (d *device) Copy(dst, src gpu.Span, size int) error {
	return d.finish(d.enqueueCopy(d.queue, true, dst, src, size, nil))
}

// finish waits for the device's own queue, unless queueing on it has failed.
func (d *device) finish(queueing error) error {
	if queueing != nil {
		return queueing
	}
	return d.Call("clFinish", d.queue)
}

func (cl api) enqueueCopy(queue uintptr, blocking bool, dst, src gpu.Span, size int, event *uintptr) error {
	to, from := dst.Buffer, src.Buffer
	switch {
	case to.Kind != gpu.Global && from.Kind != gpu.Global:
		return cl.Call("clEnqueueSVMMemcpy", queue, blocking, dst.Address(), src.Address(), size, 0, nil, event)
	case isHost(from):
		return cl.Call("clEnqueueWriteBuffer", queue, to.Handle, blocking, dst.Offset, size, src.Address(), 0, nil, event)
	case isHost(to):
		return cl.Call("clEnqueueReadBuffer", queue, from.Handle, blocking, src.Offset, size, dst.Address(), 0, nil, event)
	default:
		return cl.Call("clEnqueueCopyBuffer", queue, from.Handle, to.Handle, src.Offset, dst.Offset, size, 0, nil, event)
	}
}

func isHost(b gpu.Buffer) bool   { return b.Kind == gpu.Host || b.Kind == gpu.Pinned }
func isShared(b gpu.Buffer) bool { return b.Kind == gpu.Managed || b.Kind == gpu.Coarse }
