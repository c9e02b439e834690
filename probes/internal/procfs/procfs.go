// Package procfs reads the list of processes from Linux's /proc.
package procfs

import (
	"bytes"
	"os"
	"strconv"
)

// Processes returns the ids of all processes that are visible.
func Processes() map[int]bool {
	pids := map[int]bool{}
	for _, name := range Names("/proc") {
		if pid, err := strconv.Atoi(name); err == nil {
			pids[pid] = true
		}
	}
	return pids
}

// Names returns the names in a folder, or none if its process has ended.
func Names(dir string) []string {
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(-1)
	return names
}

// Status is a part of what the kernel says about a process.
type Status struct {
	Parent int
	// Ended means that only its exit status is left.
	Ended            bool
	IgnoresInterrupt bool
}

// ReadStatus reports false if there is no such process.
func ReadStatus(pid int) (Status, bool) {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The fields that follow the name are numbered from 3 in proc(5). The name
	// may itself hold ")".
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	const state, parent, ignored, sigint = 0, 4 - 3, 33 - 3, 1 << 1
	if len(fields) <= ignored {
		return Status{}, false
	}
	status := Status{Ended: string(fields[state]) == "Z"}
	status.Parent, _ = strconv.Atoi(string(fields[parent]))
	signals, _ := strconv.ParseUint(string(fields[ignored]), 10, 64)
	status.IgnoresInterrupt = signals&sigint != 0
	return status, true
}

// Descendants follows the links to parents, which a new session does not break.
func Descendants(root int) []int {
	children := map[int][]int{}
	for pid := range Processes() {
		if status, ok := ReadStatus(pid); ok {
			children[status.Parent] = append(children[status.Parent], pid)
		}
	}
	found := children[root]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
		delete(children, found[i])
	}
	return found
}
