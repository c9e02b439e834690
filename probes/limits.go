package probes

import (
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/gpumatrix/gpumatrix/results"
)

// droppedLimits reads a launch's limits back from inside the cell, because an
// engine can accept one and then ignore it. It says which of them do not hold,
// or returns "" if all do.
func droppedLimits(agent Agent, launch *results.Launch) (string, error) {
	files := cellFiles{agent: agent}
	var dropped []string
	check := func(setting, claimed, found string, holds bool) {
		switch {
		case holds:
		case found == "":
			dropped = append(dropped, fmt.Sprintf("the cell claims %s %s, but that cannot be read in it", setting, claimed))
		default:
			dropped = append(dropped, fmt.Sprintf("the cell claims %s %s, but has %s", setting, claimed, found))
		}
	}
	checkSize := func(setting string, claimed, found int64) {
		// The kernel rounds a size to whole pages, of up to 64 KiB.
		check(setting, showSize(claimed), showSize(found), max(claimed-found, found-claimed) < 64<<10)
	}
	if launch.Memory > 0 {
		checkSize("memory", launch.Memory, files.memoryLimit())
	}
	if launch.Shm > 0 {
		kibibytes, _ := strconv.ParseInt(files.lastMatch("/proc/self/mounts", shmMount), 10, 64)
		checkSize("shm", launch.Shm, kibibytes<<10)
	}
	user, _, _ := strings.Cut(launch.User, ":")
	if uid, err := strconv.Atoi(user); err == nil {
		found := files.lastMatch("/proc/self/status", realUser)
		check("user", user, found, found == strconv.Itoa(uid))
	}
	return strings.Join(dropped, "; "), files.err
}

var (
	shmMount = regexp.MustCompile(`(?m)^\S+ /dev/shm tmpfs (?:\S*size=(\d+)k)?`)
	realUser = regexp.MustCompile(`(?m)^Uid:\s+(\d+)`)
	cgroupV1 = regexp.MustCompile(`(?m)^\d+:(?:\w+,)*memory(?:,\w+)*:(.*)$`)
	cgroupV2 = regexp.MustCompile(`(?m)^0::(.*)$`)
)

// noLimit is at or below what either version of cgroups shows for no limit.
const noLimit = 1 << 62

// showSize returns "" for a size that is not known.
func showSize(bytes int64) string {
	switch {
	case bytes == 0:
		return ""
	case bytes >= noLimit:
		return "no limit"
	default:
		return strconv.FormatFloat(float64(bytes)/(1<<20), 'f', -1, 32) + " MiB"
	}
}

// cellFiles reads files in a cell, and keeps the first error.
type cellFiles struct {
	agent Agent
	err   error
}

// read returns the first of the files that is there, or "".
func (f *cellFiles) read(paths ...string) string {
	var files []File
	if f.err == nil {
		files, f.err = f.agent.Survey(paths)
	}
	if len(files) == 0 {
		return ""
	}
	return strings.TrimSpace(string(files[0].Content))
}

// lastMatch returns the pattern's group in its last match, since of several
// mounts on one folder the last is the one in force.
func (f *cellFiles) lastMatch(file string, pattern *regexp.Regexp) string {
	matches := pattern.FindAllStringSubmatch(f.read(file), -1)
	if matches == nil {
		return ""
	}
	return matches[len(matches)-1][1]
}

// memoryLimit returns the limit of the agent's cgroup, or 0 if it cannot be read.
func (f *cellFiles) memoryLimit() int64 {
	mount, name := "/sys/fs/cgroup/memory", "memory.limit_in_bytes"
	group := f.lastMatch("/proc/self/cgroup", cgroupV1)
	if group == "" {
		mount, name, group = "/sys/fs/cgroup", "memory.max", f.lastMatch("/proc/self/cgroup", cgroupV2)
	}
	// Most containers have their own cgroup at the root of the mount.
	text := f.read(path.Join(mount, group, name), path.Join(mount, name))
	if text == "max" {
		return noLimit
	}
	limit, _ := strconv.ParseInt(text, 10, 64)
	return limit
}
