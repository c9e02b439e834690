package usage

import (
	"encoding/binary"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// openings reports when files are opened, by any process of the machine. Its
// descriptor stays open until the agent exits, because closing one takes the
// kernel milliseconds.
type openings struct {
	fd    int
	files map[uint32][]string
	// overflowed means that events were lost.
	overflowed bool
}

// watch reports whether the file can be watched.
func (o *openings) watch(file string) bool {
	if o.files == nil {
		fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
		if err != nil {
			return false
		}
		o.fd, o.files = fd, map[uint32][]string{}
	}
	id, err := unix.InotifyAddWatch(o.fd, file, unix.IN_OPEN)
	if err == nil {
		o.files[uint32(id)] = append(o.files[uint32(id)], file)
	}
	return err == nil
}

// take returns the files that were opened since the last call.
func (o *openings) take() (opened []string) {
	if o.files == nil {
		return nil
	}
	// An event on a watched file carries no name, so all are of one size.
	var events [64 * unix.SizeofInotifyEvent]byte
	for {
		n, _ := unix.Read(o.fd, events[:]) // It fails when there is nothing to read.
		for at := 0; at < n; at += unix.SizeofInotifyEvent {
			id, mask := binary.NativeEndian.Uint32(events[at:]), binary.NativeEndian.Uint32(events[at+4:])
			o.overflowed = o.overflowed || mask&unix.IN_Q_OVERFLOW != 0
			if mask&unix.IN_OPEN != 0 {
				opened = append(opened, o.files[id]...)
			}
		}
		if n < len(events) {
			return opened
		}
	}
}

// isPrivateNode reports whether an engine made a device node for this container
// alone, in the container's own /dev. A node that is mounted from the host is
// also opened by the host's programs.
func isPrivateNode(node string) bool {
	var own, folder unix.Stat_t
	if unix.Stat(node, &own) != nil || unix.Stat("/dev", &folder) != nil || own.Dev != folder.Dev {
		return false
	}
	mounts, _ := os.ReadFile("/proc/self/mountinfo")
	private := false
	for line := range strings.Lines(string(mounts)) {
		if fields := strings.Fields(line); len(fields) > 4 && fields[4] == "/dev" {
			private = strings.Contains(line, " - tmpfs ") // The last mount hides those before it.
		}
	}
	return private
}
