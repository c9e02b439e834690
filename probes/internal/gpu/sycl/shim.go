//go:build linux

package sycl

import (
	_ "embed" // for shimSource
	"strings"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
)

//go:embed shim/shim.cpp
var shimSource string

// The declarations below mirror those at the top of shim.cpp.

// refusals are the statuses that have a kind. The other is an exception.
var refusals = map[int32]error{2: gpu.ErrOutOfMemory, 3: gpu.ErrNoDevice, 4: gpu.ErrUnsupported}

var kernelNumbers = map[gpu.KernelName]uintptr{gpu.Scramble: 0, gpu.Multiply: 1, gpu.Unpack: 2}

var memoryNumbers = map[gpu.Memory]int{gpu.Global: 0, gpu.Pinned: 1, gpu.Managed: 2}

const textSize = 1024

type description struct {
	totalMemory, maxAlloc                                          uint64
	hostBacked, hasHost, hasShared, concurrentShared, systemShared bool
	name, runtime, bus                                             [textSize]byte
}

// A shim is shim.cpp, built and loaded.
type shim struct{ lib *gpu.Library }

// call turns the exception that a function caught into an error.
func (s shim) call(function string, args ...any) error {
	message := make([]byte, textSize)
	result, err := s.lib.Value(function, append(args, message)...)
	status := int32(result)
	if err != nil || status == 0 {
		return err
	}
	text := strings.Join(strings.Fields(gpu.StringIn(message)), " ")
	if kind, ok := refusals[status]; ok {
		return gpu.Errorf(kind, "%s", text)
	}
	return &gpu.CallError{Call: function, Code: gpu.Code{Name: "sycl::exception", Text: text}}
}
