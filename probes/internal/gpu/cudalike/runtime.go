//go:build linux

package cudalike

import (
	"bytes"
	"runtime"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
)

// A Runtime is libcudart, or HIP as applications call it.
type Runtime struct {
	Library *gpu.Library

	RuntimeCount string // cudaGetDeviceCount
	RuntimeAlloc string // cudaMalloc
	RuntimeCopy  string // cudaMemcpy
	RuntimeFree  string // cudaFree
}

const (
	toDevice = 1 // C: cudaMemcpyHostToDevice
	toHost   = 2 // C: cudaMemcpyDeviceToHost
)

// Start sends some bytes to the runtime's default device and back.
func (r Runtime) Start() error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var count int32
	if err := r.Library.Call(r.RuntimeCount, &count); err != nil {
		return err
	}
	sent := bytes.Repeat([]byte("gpumatrix"), 455)
	received := make([]byte, len(sent))
	var address uintptr
	if err := r.Library.Call(r.RuntimeAlloc, &address, len(sent)); err != nil {
		return gpu.UntestableIfFull(err) // The first allocation makes the context.
	}
	if err := r.Library.Call(r.RuntimeCopy, address, sent, len(sent), toDevice); err != nil {
		return err
	}
	if err := r.Library.Call(r.RuntimeCopy, received, address, len(sent), toHost); err != nil {
		return err
	}
	if !bytes.Equal(received, sent) {
		return gpu.Errorf(gpu.ErrWrongResult, "%d bytes sent through %s came back changed", len(sent), r.RuntimeCopy)
	}
	return r.Library.Call(r.RuntimeFree, address)
}
