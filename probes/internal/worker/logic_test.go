//go:build linux

package main

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
	"github.com/gpumatrix/gpumatrix/probes/internal/wire"
)

func TestWorkerHasExactlyTheCataloguesProbes(t *testing.T) {
	want := slices.Sorted(slices.Values(append(everyProbe(), wire.ToolkitVersionProbe)))
	if got := slices.Sorted(maps.Keys(probes)); !slices.Equal(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

func TestLayoutsChangeEveryByteThatTheyCopyAndNoOther(t *testing.T) {
	for _, l := range layouts() {
		copied, changed := 0, 0
		for _, p := range l.pieces {
			copied += p.size
		}
		_, before, after := l.contents(1)
		for i := range before {
			if before[i] != after[i] {
				changed++
			}
		}
		if changed != copied {
			t.Errorf("%s: %d bytes change, want %d", l, changed, copied)
		}
	}
}

func TestCompareNamesTheFirstWrongByte(t *testing.T) {
	err := compare("out", []byte{1, 9, 3, 9}, []byte{1, 2, 3, 4})
	if want := "out: byte 1 of 4 is 0x09, not 0x02 (2 wrong in all)"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestOnlyGPULibrariesAreListed(t *testing.T) {
	for name, want := range map[string]bool{
		"libcuda.so.580.65.06": true, "libamdhip64.so.6": true, "libOpenCL.so.1": true, "libnvJitLink.so.12": true,
		"libvulkan_lvp.so": true, "libGLX_nvidia.so.575.57.08": true, "amdvlk64.so": true,
		"libicudata.so.72": false, "libchipmunk.so.7": false, "libc.so.6": false,
	} {
		if got := gpuLibrary.MatchString(name); got != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestALeakMustRepeatAndGrow(t *testing.T) {
	for name, c := range map[string]struct {
		lost [3]int
		want bool
	}{
		"everything":              {[3]int{64, 128, 256}, true},
		"a third":                 {[3]int{21, 42, 85}, true},
		"nothing":                 {[3]int{0, 0, 0}, false},
		"a pool that fills":       {[3]int{64, 64, 0}, false},
		"the owner, once":         {[3]int{0, 900, 0}, false},
		"the owner, all the time": {[3]int{500, 500, 500}, false},
	} {
		if got := leaks([]round{{64, c.lost[0]}, {128, c.lost[1]}, {256, c.lost[2]}}); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func files(pairs ...string) fstest.MapFS {
	root := fstest.MapFS{}
	for pair := range slices.Chunk(pairs, 2) {
		root[pair[0]] = &fstest.MapFile{Data: []byte(pair[1])}
	}
	return root
}

func TestHostRoomIsTheTightestLimit(t *testing.T) {
	const meminfo = "MemTotal:  9000 kB\nMemAvailable:    4000 kB\n"
	for name, c := range map[string]struct {
		root fstest.MapFS
		want int
	}{
		"nothing known": {files(), math.MaxInt},
		"no limit":      {files("proc/meminfo", meminfo, "proc/self/cgroup", "0::/\n", "sys/fs/cgroup/memory.max", "max\n"), 4000 * kib},
		"a container, whose cache can go": {files("proc/meminfo", meminfo, "proc/self/cgroup", "0::/\n",
			"sys/fs/cgroup/memory.max", "1000\n", "sys/fs/cgroup/memory.current", "700\n", "sys/fs/cgroup/memory.stat", "anon 1\ninactive_file 300\n"), 600},
		"libraries that the container read first": {files("proc/self/cgroup", "4:memory:/\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes", "1000\n", "sys/fs/cgroup/memory/memory.usage_in_bytes", "700\n",
			"sys/fs/cgroup/memory/memory.stat", "total_inactive_file 100\ntotal_active_file 400\n"), 800},
		"a batch job's parent": {files("proc/self/cgroup", "0::/job/step\n",
			"sys/fs/cgroup/job/step/memory.max", "max\n", "sys/fs/cgroup/job/memory.max", "500\n", "sys/fs/cgroup/job/memory.current", "100\n"), 400},
		"version 1, mounted at the container's own group": {files("proc/self/cgroup", "5:cpu:/docker/a\n4:memory:/docker/a\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes", "800\n", "sys/fs/cgroup/memory/memory.usage_in_bytes", "900\n"), 0},
	} {
		if got := hostRoom(c.root); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func FuzzHostRoom(f *testing.F) {
	f.Add("MemAvailable: 4000 kB\n", "0::/a/../../b\n", "1000\n")
	f.Add("MemAvailable: 9223372036854775807 kB", "4:memory:\n::", "-1")
	f.Fuzz(func(t *testing.T, meminfo, groups, limit string) {
		if room := hostRoom(files("proc/meminfo", meminfo, "proc/self/cgroup", groups, "sys/fs/cgroup/memory.max", limit)); room < 0 {
			t.Errorf("the room is %d", room)
		}
	})
}

func TestAutoPassesOverOnlyWhatIsAbsentOrEmpty(t *testing.T) {
	failing := func(name string, kind error) gpu.Backend {
		return gpu.Backend{Name: name, Open: func(gpu.Class) (gpu.Device, error) { return nil, gpu.Errorf(kind, "%s's reason", name) }}
	}
	absent, empty, broken := failing("absent", gpu.ErrNotInstalled), failing("empty", gpu.ErrNoDevice), failing("broken", errors.New(""))
	for _, c := range []struct {
		candidates      []gpu.Backend
		nearest, reason string
	}{
		{[]gpu.Backend{absent, empty, broken}, "broken", "broken's reason"},
		{[]gpu.Backend{broken, empty}, "broken", "broken's reason"},
		{[]gpu.Backend{absent, empty}, "empty", "empty: empty's reason; not installed: absent"},
		{[]gpu.Backend{absent}, "", "no back end has a gpu device: not installed: absent"},
	} {
		r, err := openFirst(c.candidates, gpu.GPU)
		if v := verdictOn(err); r.backend.Name != c.nearest || v.Status != wire.Fail || !strings.HasSuffix(v.Reason, c.reason) {
			t.Errorf("got %q and %+v, want %q and %q", r.backend.Name, v, c.nearest, c.reason)
		}
	}
}
