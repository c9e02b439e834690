package process

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

func detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

func dieWithParent(cmd *exec.Cmd) { cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL }

func isMine(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid()
}

func forbidsPrograms(dir string) bool {
	var stat unix.Statfs_t
	return unix.Statfs(dir, &stat) == nil && stat.Flags&unix.ST_NOEXEC != 0
}

func isLocalDisk(dir string) bool {
	return isOn(dir, unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.TMPFS_MAGIC)
}

// isUnshared reports whether dir is known to be this machine's alone.
func isUnshared(dir string) bool { return isLocalDisk(dir) || isOn(dir, unix.OVERLAYFS_SUPER_MAGIC) }

func isOn(dir string, kinds ...uint32) bool {
	var stat unix.Statfs_t
	return unix.Statfs(dir, &stat) == nil && slices.Contains(kinds, uint32(stat.Type))
}

// killMarked kills the processes of the cell that has the given scratch folder.
func killMarked(dir string) {
	mark := []byte("\x00" + markEnv + "=" + dir + "\x00")
	killed := map[int]bool{}
	// Look again after each kill, for children that were forked meanwhile.
	for found := true; found; {
		found = false
		entries, _ := os.ReadDir("/proc")
		for _, entry := range entries {
			pid, err := strconv.Atoi(entry.Name())
			if err != nil || killed[pid] {
				continue
			}
			// Other users' processes cannot be read, and are not ours.
			environ, _ := os.ReadFile("/proc/" + entry.Name() + "/environ")
			if bytes.Contains(append([]byte{0}, environ...), mark) {
				_ = syscall.Kill(pid, syscall.SIGKILL) // It may have ended by now.
				killed[pid], found = true, true
			}
		}
	}
}
