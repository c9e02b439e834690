package engine

import (
	"os"
	"runtime"
	"strings"
)

// ThisMachine describes the machine that this process runs on. The caller adds
// what concerns the engine.
func ThisMachine() Info {
	// What cannot be read stays unknown.
	name, _ := os.Hostname()
	kernel, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	return Info{
		Machine:     name,
		SameMachine: true,
		OS:          distribution(),
		Kernel:      strings.TrimSpace(string(kernel)),
		Arch:        runtime.GOARCH,
		CPUs:        runtime.NumCPU(),
		Rootless:    os.Geteuid() != 0,
	}
}

func distribution() string {
	release, _ := os.ReadFile("/etc/os-release")
	for line := range strings.Lines(string(release)) {
		if name, ok := strings.CutPrefix(line, "PRETTY_NAME="); ok {
			return strings.Trim(name, "\"'\r\n")
		}
	}
	return runtime.GOOS
}
