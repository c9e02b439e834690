package probes

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpumatrix/gpumatrix/results"
)

// droppedLimits reads a launch's limits back from inside the cell, because an
// engine can accept one and then ignore it. It says which of them do not hold,
// or returns "" if all do.
func droppedLimits(agent Agent, launch *results.Launch) (string, error) {
	files := &cellFiles{agent: agent}
	if launch.Memory > 0 {
		files.checkSize("memory", launch.Memory, files.memoryLimit())
	}
	if launch.Shm > 0 {
		kibibytes, _ := strconv.ParseInt(files.lastMatch("/proc/self/mounts", shmMount), 10, 64)
		files.checkSize("shm", launch.Shm, kibibytes<<10)
	}
	user, _, _ := strings.Cut(launch.User, ":")
	if uid, err := strconv.Atoi(user); err == nil {
		found := files.status("Uid")
		files.check("user", user, found, found == strconv.Itoa(uid))
	}
	files.checkIPC(launch.IPC)
	for _, limit := range launch.Ulimits {
		files.checkUlimit(limit)
	}
	for _, name := range launch.CapAdd {
		// A user other than root has a capability only in this set, from which programs can gain it.
		set, _ := strconv.ParseUint(files.status("CapBnd"), 16, 64)
		bit := slices.Index(Capabilities(), name)
		files.check("cap_add", name, "no such capability", bit >= 0 && set>>bit&1 == 1)
	}
	for _, option := range launch.SecurityOpt {
		files.checkSecurityOption(option)
	}
	for _, device := range launch.ExtraDevices {
		files.checkDevice(device.Target)
	}
	return strings.Join(files.dropped, "; "), files.err
}

// Capabilities lists the names of Linux's capabilities, in the order of their bits.
func Capabilities() []string {
	return strings.Fields(`CHOWN DAC_OVERRIDE DAC_READ_SEARCH FOWNER FSETID KILL SETGID SETUID SETPCAP LINUX_IMMUTABLE
		NET_BIND_SERVICE NET_BROADCAST NET_ADMIN NET_RAW IPC_LOCK IPC_OWNER SYS_MODULE SYS_RAWIO SYS_CHROOT SYS_PTRACE
		SYS_PACCT SYS_ADMIN SYS_BOOT SYS_NICE SYS_RESOURCE SYS_TIME SYS_TTY_CONFIG MKNOD LEASE AUDIT_WRITE
		AUDIT_CONTROL SETFCAP MAC_OVERRIDE MAC_ADMIN SYSLOG WAKE_ALARM BLOCK_SUSPEND AUDIT_READ PERFMON BPF CHECKPOINT_RESTORE`)
}

func (f *cellFiles) check(setting, claimed, found string, holds bool) {
	switch {
	case holds:
	case found == "":
		f.dropped = append(f.dropped, fmt.Sprintf("the cell claims %s %s, but that cannot be read in it", setting, claimed))
	default:
		f.dropped = append(f.dropped, fmt.Sprintf("the cell claims %s %s, but has %s", setting, claimed, found))
	}
}

func (f *cellFiles) checkSize(setting string, claimed, found int64) {
	// The kernel rounds a size to whole pages, of up to 64 KiB.
	f.check(setting, showSize(claimed), showSize(found), max(claimed-found, found-claimed) < 64<<10)
}

// checkIPC knows the machine's own namespace by its fixed number. That cannot
// confirm "host", since the engine may itself run in another namespace.
func (f *cellFiles) checkIPC(mode string) {
	if mode != "" && mode != "host" {
		f.check("ipc", mode, "the host's", f.survey("/proc/self/ns/ipc").Link != "ipc:[4026531839]")
	}
}

// ulimitRows holds what /proc/self/limits calls each limit.
var ulimitRows = map[string]string{
	"core": "core file size", "cpu": "cpu time", "data": "data size", "fsize": "file size", "locks": "file locks",
	"memlock": "locked memory", "msgqueue": "msgqueue size", "nice": "nice priority", "nofile": "open files",
	"nproc": "processes", "rss": "resident set", "rtprio": "realtime priority", "rttime": "realtime timeout",
	"sigpending": "pending signals", "stack": "stack size",
}

func (f *cellFiles) checkUlimit(limit results.Ulimit) {
	row := f.lastMatch("/proc/self/limits", regexp.MustCompile(`(?m)^Max `+ulimitRows[limit.Name]+` +(\w+ +\w+)`))
	claimed := strings.ReplaceAll(fmt.Sprintf("%d:%d", limit.Soft, limit.Hard), "-1", "unlimited")
	found := strings.Join(strings.Fields(row), ":")
	f.check("ulimit "+limit.Name, claimed, found, found == claimed)
}

func (f *cellFiles) checkSecurityOption(option string) {
	check := func(found string, holds bool) { f.check("security_opt", option, found, holds) }
	switch name, value, _ := strings.Cut(option, "="); name {
	case "no-new-privileges":
		check("no such restriction", f.status("NoNewPrivs") == "1")
	case "seccomp":
		// WSL may put a filter of its own on every process.
		check("a seccomp filter", f.status("Seccomp") != "2" || strings.Contains(f.read("/proc/sys/kernel/osrelease"), "microsoft"))
	case "apparmor":
		// A kernel without AppArmor confines nothing, and an engine then ignores the option.
		profile := f.read("/proc/self/attr/apparmor/current", "/proc/self/attr/current")
		check(profile, strings.HasPrefix(profile, value+" (") || value == "unconfined" && !strings.Contains(profile, "(enforce)"))
	case "label":
		_, part, hasPart := strings.Cut(value, ":")
		context := strings.TrimRight(f.read("/proc/self/attr/current"), "\x00")
		check(context, !hasPart || strings.Contains(context, part))
	}
}

func (f *cellFiles) checkDevice(target string) {
	switch file := f.survey(target); {
	case file.Mode&(fs.ModeDevice|fs.ModeDir) == 0:
		f.check("extra_devices", target, "no such device", false)
	case file.Denied:
		f.check("extra_devices", target, "no permission to open it", false)
	}
}

var (
	shmMount = regexp.MustCompile(`(?m)^\S+ /dev/shm tmpfs (?:\S*size=(\d+)k)?`)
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

// cellFiles reads files in a cell. It keeps the first error, and the claims that
// the files have shown to be false.
type cellFiles struct {
	agent   Agent
	err     error
	dropped []string
}

// survey returns the first of the files that is there.
func (f *cellFiles) survey(paths ...string) File {
	var files []File
	if f.err == nil {
		files, f.err = f.agent.Survey(paths)
	}
	if len(files) == 0 {
		return File{}
	}
	return files[0]
}

func (f *cellFiles) read(paths ...string) string {
	return strings.TrimSpace(string(f.survey(paths...).Content))
}

// status returns the first word of one of the agent's properties.
func (f *cellFiles) status(name string) string {
	return f.lastMatch("/proc/self/status", regexp.MustCompile(`(?m)^`+name+`:\s+(\w+)`))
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
