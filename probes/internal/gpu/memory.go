//go:build linux

package gpu

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Memory is a kind of memory.
type Memory string

// The kinds of memory.
const (
	// Host is ordinary pageable memory, from AllocHost and not from a Device.
	Host Memory = "host"
	// Pinned is host memory that the driver has locked.
	Pinned Memory = "pinned"
	// Global is the device's own, which the CPU cannot touch.
	Global Memory = "device"
	// Managed has one address for the CPU and the device: CUDA's and HIP's
	// managed memory, a shared USM allocation, fine-grained SVM.
	Managed Memory = "managed"
	// Coarse is Managed memory that the CPU may touch only through a Mapper.
	Coarse Memory = "coarse-grained managed"
)

// A Buffer is one allocation.
type Buffer struct {
	Kind Memory
	Size int
	// Address is 0 where the API has only a handle.
	Address uintptr
	// Handle is the back end's to use.
	Handle uintptr
}

// A Span is a place in a buffer.
type Span struct {
	Buffer Buffer
	Offset int
}

// At returns the place offset bytes into the buffer.
func (b Buffer) At(offset int) Span { return Span{b, offset} }

// Address returns the address of the span's first byte.
func (s Span) Address() uintptr { return s.Buffer.Address + uintptr(s.Offset) }

// Bytes returns the memory at the span, which the CPU must be able to touch.
func (s Span) Bytes(size int) []byte { return unsafe.Slice((*byte)(pointer(s.Address())), size) }

// AllocHost returns Host memory outside Go's heap, where a queued copy may
// still use it after the call that queued it has returned.
func AllocHost(size int) (Buffer, error) {
	p, err := unix.MmapPtr(-1, 0, nil, uintptr(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return Buffer{}, fmt.Errorf("mapping %d bytes of host memory: %w", size, err)
	}
	return Buffer{Kind: Host, Size: size, Address: uintptr(p)}, nil
}

// FreeHost frees what AllocHost returned.
func FreeHost(b Buffer) error { return unix.MunmapPtr(pointer(b.Address), uintptr(b.Size)) }

// pointer converts an address that is known to lie outside Go's heap.
func pointer(address uintptr) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&address)) }

// StringAt copies the C string at an address, which may be 0.
func StringAt(address uintptr) string { return unix.BytePtrToString((*byte)(pointer(address))) }

// StringIn returns the C string that a call left in a buffer.
func StringIn(buffer []byte) string { return unix.ByteSliceToString(buffer) }
