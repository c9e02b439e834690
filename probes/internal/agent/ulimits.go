//go:build linux

package main

import (
	"golang.org/x/sys/unix"

	"github.com/gpumatrix/gpumatrix/probes/internal/wire"
)

var resources = map[string]int{
	"core": unix.RLIMIT_CORE, "cpu": unix.RLIMIT_CPU, "data": unix.RLIMIT_DATA, "fsize": unix.RLIMIT_FSIZE, "locks": unix.RLIMIT_LOCKS,
	"memlock": unix.RLIMIT_MEMLOCK, "msgqueue": unix.RLIMIT_MSGQUEUE, "nice": unix.RLIMIT_NICE, "nofile": unix.RLIMIT_NOFILE,
	"nproc": unix.RLIMIT_NPROC, "rss": unix.RLIMIT_RSS, "rtprio": unix.RLIMIT_RTPRIO, "rttime": unix.RLIMIT_RTTIME,
	"sigpending": unix.RLIMIT_SIGPENDING, "stack": unix.RLIMIT_STACK,
}

// setUlimits serves the engines that set no limits themselves. On the others it
// undoes Go's raising of nofile, which would otherwise be read back.
func setUlimits(limits []wire.Ulimit) {
	for _, limit := range limits {
		if resource, ok := resources[limit.Name]; ok {
			// The host reads the limits back, and reports one that was refused.
			_ = unix.Setrlimit(resource, &unix.Rlimit{Cur: uint64(limit.Soft), Max: uint64(limit.Hard)})
		}
	}
}
