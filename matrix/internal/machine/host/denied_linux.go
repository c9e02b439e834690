package host

import (
	"errors"

	"golang.org/x/sys/unix"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
)

// markDenied asks the kernel, since an ACL can allow what the mode does not.
func markDenied(nodes map[string]passthrough.Node) {
	for path, node := range nodes {
		node.Denied = errors.Is(unix.Access(path, unix.R_OK|unix.W_OK), unix.EACCES)
		nodes[path] = node
	}
}
