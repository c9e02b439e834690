//go:build !linux

package host

import "github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"

// markDenied has nothing to do where no engine shares this machine's devices.
func markDenied(map[string]passthrough.Node) {}
