//go:build linux

package main

import (
	"cmp"
	"errors"
	"io/fs"
	"math"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
)

// freeMemory asks the device how much it has free. Not every API can tell.
func (r rig) freeMemory() (free int, known bool, err error) {
	reporter, ok := r.Device.(gpu.MemoryReporter)
	if !ok {
		return 0, false, nil
	}
	free, err = reporter.FreeMemory()
	if errors.Is(err, gpu.ErrUnsupported) {
		return 0, false, nil
	}
	return free, true, err
}

// assumedShare says that a device that cannot tell its free memory is assumed
// to have a quarter free.
const assumedShare = 4

// room returns the memory that a probe may size itself from.
func (r rig) room() (int, error) {
	free, known, err := r.freeMemory()
	if !known {
		free = r.info.TotalMemory / assumedShare
	}
	if r.info.HostBacked {
		// Half is left to the worker, the runtime and the machine's other work.
		free = min(free, hostRoom(os.DirFS("/"))/2, mostHostMemory)
	}
	return free, err
}

// mostHostMemory bounds room where the host backs the device, because the
// cells that run side by side all see the same free memory.
const mostHostMemory = 1024 * mib

// require is needRoom for the least that a probe can work with. A device that
// would be too small even if it were idle does not support the probe.
func (r rig) require(size int) error {
	_, known, err := r.freeMemory()
	if err != nil {
		return err
	}
	most := r.info.TotalMemory
	if !known {
		most /= assumedShare
	}
	if most < size {
		return gpu.Unsupported("the probe needs %d MiB, and a device of %d MiB cannot spare that", divideUp(size, mib), r.info.TotalMemory/mib)
	}
	return r.needRoom(size)
}

// needRoom ends the probe as an error if size bytes cannot be spared. A failure
// would then be caused by other processes, and not by the GPU stack.
func (r rig) needRoom(size int) error {
	room, err := r.room()
	if err == nil && room < size {
		return untestable("the probe needs %d MiB and only %d MiB can be spared", divideUp(size, mib), room/mib)
	}
	return err
}

// untestableIfFull turns an out-of-memory error into an untestable one if the
// device really has no room for size bytes. It leaves other errors as they are.
func (r rig) untestableIfFull(err error, size int) error {
	if !errors.Is(err, gpu.ErrOutOfMemory) {
		return err
	}
	return cmp.Or(r.needRoom(size), err)
}

// hostRoom returns the least of what the machine and each cgroup above this
// process have left.
func hostRoom(root fs.FS) int {
	room := math.MaxInt
	if available, ok := number(root, "proc/meminfo", "MemAvailable:"); ok {
		room = available * kib
	}
	groups, _ := fs.ReadFile(root, "proc/self/cgroup") // With none, no limit is known.
	for line := range strings.Lines(string(groups)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) != 3 {
			continue
		}
		files, ok := cgroupFiles[fields[1]]
		for group := path.Clean("/" + fields[2]); ok; group = path.Dir(group) {
			room = min(room, files.room(root, group))
			ok = group != "/"
		}
	}
	return max(room, 0)
}

type memoryController struct{ mount, limit, usage, statPrefix string }

// cgroupFiles is keyed by the controller's name in /proc/self/cgroup, which is
// empty for version 2.
var cgroupFiles = map[string]memoryController{
	"":       {"sys/fs/cgroup", "memory.max", "memory.current", ""},
	"memory": {"sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"},
}

func (c memoryController) room(root fs.FS, group string) int {
	limit, limited := number(root, path.Join(c.mount, group, c.limit), "")
	if !limited {
		return math.MaxInt
	}
	usage, _ := number(root, path.Join(c.mount, group, c.usage), "")
	// The kernel drops cached files before it kills. Whether a runtime's large
	// libraries are charged here depends only on who read them first.
	for _, list := range []string{"inactive_file ", "active_file "} {
		cache, _ := number(root, path.Join(c.mount, group, "memory.stat"), c.statPrefix+list)
		usage = max(usage-cache, 0)
	}
	return limit - usage
}

// number reads the number that follows key at the start of a line.
func number(root fs.FS, file, key string) (int, bool) {
	text, _ := fs.ReadFile(root, file) // A missing file has no such line.
	for line := range strings.Lines(string(text)) {
		if rest, ok := strings.CutPrefix(line, key); ok {
			digits, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
			n, err := strconv.Atoi(digits)
			return n, err == nil && n >= 0
		}
	}
	return 0, false
}
