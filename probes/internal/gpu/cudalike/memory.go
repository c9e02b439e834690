//go:build linux

package cudalike

import "github.com/gpumatrix/gpumatrix/probes/internal/gpu"

func (d *device) memory() (free, total int, err error) {
	err = d.call(d.fn.MemoryInfo, &free, &total)
	return free, total, err
}

func (d *device) FreeMemory() (int, error) {
	if d.info.HostBacked && d.api.FreeOmitsCache {
		return 0, gpu.Unsupported("the device counts cached files as used memory")
	}
	free, _, err := d.memory()
	return free, err
}

// Alloc keeps the owner's context as the buffer's Handle.
func (d *device) Alloc(kind gpu.Memory, size int) (b gpu.Buffer, err error) {
	b = gpu.Buffer{Kind: kind, Size: size, Handle: d.context}
	switch kind {
	case gpu.Pinned:
		err = d.call(d.fn.AllocPinned, &b.Address, size, 0)
	case gpu.Managed:
		err = d.call(d.fn.AllocManaged, &b.Address, size, attachGlobal)
	default:
		err = d.call(d.fn.Alloc, &b.Address, size)
	}
	if size > d.info.TotalMemory && gpu.HasStatus(err, statusInvalidValue) {
		err = gpu.Errorf(gpu.ErrOutOfMemory, "%w", err)
	}
	return b, err
}

func (d *device) Free(b gpu.Buffer) error {
	if b.Kind == gpu.Pinned {
		return d.call(d.fn.FreePinned, b.Address)
	}
	return d.call(d.fn.Free, b.Address)
}

// Copy also waits for the default stream. A blocking copy within the device, or
// from pageable memory, may return before the bytes arrive, and the probes'
// streams are not ordered after it.
func (d *device) Copy(dst, src gpu.Span, size int) error {
	blocking, _, args := d.route(dst, src, size)
	if err := d.call(blocking, args...); err != nil {
		return err
	}
	return d.call(d.fn.WaitStream, nil)
}

// route picks the functions for a copy's direction, and leaves the direction
// to the driver for managed memory and between devices.
func (d *device) route(dst, src gpu.Span, size int) (blocking, queued string, args []any) {
	args = []any{dst.Address(), src.Address(), size}
	own := func(s gpu.Span) bool { return s.Buffer.Kind == gpu.Global && s.Buffer.Handle == d.context }
	host := func(s gpu.Span) bool { return s.Buffer.Kind == gpu.Host || s.Buffer.Kind == gpu.Pinned }
	switch {
	case own(dst) && host(src):
		return d.fn.CopyIn, d.fn.QueueCopyIn, args
	case host(dst) && own(src):
		return d.fn.CopyOut, d.fn.QueueCopyOut, args
	case own(dst) && own(src):
		return d.fn.CopyWithin, d.fn.QueueCopyWithin, args
	default:
		return d.fn.Copy, d.fn.QueueCopy, append(args, d.api.CopyKind...)
	}
}
