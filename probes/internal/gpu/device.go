//go:build linux

// Package gpu is what the built-in probes know of a compute device, and what
// its back ends share: finding libraries, calling C, and the kernels.
//
// A back end implements Device and Stream, and whichever of the optional
// interfaces its API allows. Every method may be called from any goroutine,
// finalizers and exit handlers included, and from several at once as long as
// they use different streams and buffers.
package gpu

import "fmt"

// A Class is the kind of device that a cell asks for.
type Class string

// The classes. Neither stands in for the other.
const (
	GPU Class = "gpu"
	CPU Class = "cpu"
)

// Facts is what was observed, under the JSON names of results.Facts. Empty
// values are left out of the report.
type Facts map[string]string

// A Backend is one vendor's API.
type Backend struct {
	Name string
	// Open opens a device of the class, a discrete one first. Its error wraps
	// ErrNotInstalled or ErrNoDevice where another back end is worth trying.
	Open func(Class) (Device, error)
	// Describe, if not nil, returns what is known without a device, such as
	// "driver" and "runtime". It is called before Open, and cannot fail.
	Describe func() Facts
	// ToolkitVersion, if not nil, reads the version of the image's toolkit from
	// its files. Its error wraps ErrNotInstalled if the image has none.
	ToolkitVersion func() (string, error)
	// StartToolkit, if not nil, starts the runtime that ships in the image
	// against the host's driver, in a process where Open has not been called
	// unless the back end is "auto". It says with Unsupported if there is none.
	StartToolkit func() error
}

// Info describes an open device.
type Info struct {
	// Facts holds "gpu", "gpu_uuid", "arch" and whatever else only an open
	// device tells. The worker derives "backend", "device", "managed_memory"
	// and "concurrent_managed".
	Facts Facts
	// Memories lists the kinds that Alloc takes.
	Memories []Memory
	// TotalMemory and MaxAlloc, the largest single buffer, are in bytes.
	TotalMemory, MaxAlloc int
	// HostBacked is true where device memory is, or spills into, the host's:
	// CPU runtimes and integrated GPUs. The worker adds WSL by itself.
	HostBacked bool
	// ConcurrentManaged is true if the CPU may touch Managed memory while the
	// device works on other Managed memory.
	ConcurrentManaged bool
}

// A Device is an open GPU or CPU runtime. It is never closed: each probe has a
// process of its own.
type Device interface {
	Info() Info
	// Alloc returns a buffer of one of Info.Memories. A refusal for its size,
	// however absurd, wraps ErrOutOfMemory. A size that the API forbids asking
	// for is Unsupported.
	Alloc(kind Memory, size int) (Buffer, error)
	Free(Buffer) error
	// Copy uses the API's blocking copy, and returns only when the bytes have
	// arrived and any stream would see them. Either side may be Host memory.
	Copy(dst, src Span, size int) error
	NewStream() (Stream, error)
	// Kernel loads one of the kernels that this package describes, by the route
	// that needs least from the image.
	Kernel(KernelName) (Kernel, error)
	// Wait waits for the work that streams still had when they were destroyed.
	Wait() error
}

// A Stream is an in-order queue of work. Copy and Launch submit their work to
// the device and do not wait for it.
type Stream interface {
	Copy(dst, src Span, size int) error
	// Launch takes arguments of type Buffer and uint32.
	Launch(k Kernel, shape Shape, args ...any) error
	// Busy reports, without waiting, whether some queued work is unfinished.
	Busy() (bool, error)
	Wait() error
	// Destroy lets queued work finish. It waits first only where the API
	// forbids destroying a busy stream.
	Destroy() error
}

// A GroupChooser is a Stream whose runtime can choose the size of groups itself.
type GroupChooser interface {
	// LaunchItems is Launch for exactly so many work-items, in one dimension.
	LaunchItems(k Kernel, items int, args ...any) error
}

// A Mapper is a Device that has Coarse memory.
type Mapper interface {
	// Map lets the CPU read and write the buffer until Unmap. Both block.
	Map(Buffer) error
	Unmap(Buffer) error
}

// A MemoryReporter is a Device that can tell how many bytes of its memory are free.
type MemoryReporter interface {
	FreeMemory() (int, error)
}

// A PeerCopier is a Device that can copy to and from a second one.
type PeerCopier interface {
	// Peer opens the second device, or says with Unsupported that there is
	// none. The first device's Copy and streams then take its buffers too.
	Peer() (Device, error)
}

// A Compiler is a Device that can build a kernel with the image's own run-time
// compiler. Compile says with Unsupported if the image has none.
type Compiler interface {
	Compile(KernelName) (Kernel, error)
}

// A BLAS is a Device whose vendor has a BLAS library.
type BLAS interface {
	// Sgemm sets c to a×b and waits. All are column-major n×n matrices of
	// float32 in Global memory. It says with Unsupported if the image has no
	// such library.
	Sgemm(c, a, b Buffer, n int) error
}

// FormatBus writes a PCI address as the kernel does.
func FormatBus(address [4]uint32) string {
	return fmt.Sprintf("%04x:%02x:%02x.%x", address[0], address[1], address[2], address[3])
}

// FormatUUID writes a device's UUID as nvidia-smi does.
func FormatUUID(id [16]byte) string {
	return fmt.Sprintf("GPU-%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}
