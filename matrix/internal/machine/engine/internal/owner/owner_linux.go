package owner

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
)

func describePlace() (string, error) {
	boot, bootErr := os.ReadFile("/proc/sys/kernel/random/boot_id")
	pids, pidsErr := os.Readlink("/proc/self/ns/pid")
	// A time namespace shifts start times. Kernels before 5.6 have none.
	clock, _ := os.Readlink("/proc/self/ns/time")
	return string(boot) + pids + clock, errors.Join(bootErr, pidsErr)
}

func startTime(pid int) string {
	_, start := stat(pid)
	return start
}

func ended(pid int, started string) bool {
	if errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
		return true
	}
	state, start := stat(pid)
	return state == "Z" || (start != "" && started != "" && start != started)
}

// stat returns nothing where /proc hides other users' processes.
func stat(pid int) (state, start string) {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	// Counted from the end of the command's name, which may hold anything.
	const stateField, startField = 0, 19
	fields := strings.Fields(string(data[bytes.LastIndexByte(data, ')')+1:]))
	if len(fields) <= startField {
		return "", ""
	}
	return fields[stateField], fields[startField]
}
