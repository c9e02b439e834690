package usage

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gpumatrix/gpumatrix/probes/internal/procfs"
)

// A tree follows the descendants of this process. It is asked 200 times a
// second, so it reads as little as it can.
type tree struct {
	members map[int]*process
	// ours says of each process that was listed whether it is a descendant.
	ours map[int]bool
	// visible means that /proc shows this process's own namespace, and alone
	// that no other program runs in that namespace.
	visible, alone bool

	// newest is the kernel's counter of process ids. While it stands still,
	// there is no need to list /proc.
	newest     counter
	listAgain  bool
	self       int
	lastNewest string
}

func newTree() *tree {
	t := &tree{members: map[int]*process{}, ours: map[int]bool{}, self: os.Getpid(), alone: true}
	link, _ := os.Readlink("/proc/self")
	t.visible = link == strconv.Itoa(t.self)
	t.newest = openCounter("/proc/sys/kernel/ns_last_pid")
	t.lastNewest = t.newest.read()
	for pid := range procfs.Processes() {
		t.ours[pid] = false
		t.alone = t.alone && (pid == 1 || pid == t.self)
	}
	t.alone = t.alone && t.visible
	return t
}

// refresh finds new members, and reports whether any process may have started.
func (t *tree) refresh() (started bool) {
	newest := t.newest.read()
	started = newest == "" || newest != t.lastNewest
	// A process gets its id a moment before it appears, so list once more.
	list := t.visible && (started || t.listAgain)
	t.lastNewest, t.listAgain = newest, started
	if !list {
		return started
	}
	present := procfs.Processes()
	for pid := range t.ours {
		if !present[pid] {
			delete(t.ours, pid) // The id may be given to another process.
		}
	}
	for pid := range present {
		t.classify(pid)
	}
	return started
}

// classify reports whether a process is a descendant. Orphans are too, because
// the agent is a subreaper and so becomes their parent.
func (t *tree) classify(pid int) (ours, known bool) {
	if ours, known = t.ours[pid]; known || pid == 0 {
		return ours, true
	}
	status, ok := procfs.ReadStatus(pid)
	if !ok {
		return false, false
	}
	if ours = status.Parent == t.self; !ours {
		if ours, known = t.classify(status.Parent); !known {
			t.listAgain = true // Its parent has just ended.
			return false, false
		}
	}
	if t.ours[pid] = ours; ours {
		t.remove(pid)
		dir := "/proc/" + strconv.Itoa(pid)
		t.members[pid] = &process{dir: dir, sizes: openCounter(dir + "/statm")}
	}
	return ours, true
}

func (t *tree) remove(pid int) {
	if p := t.members[pid]; p != nil {
		p.sizes.close()
		delete(t.members, pid)
	}
}

func (t *tree) close() {
	t.newest.close()
	for pid := range t.members {
		t.remove(pid)
	}
}

// A process is a member of a tree.
type process struct {
	dir   string
	sizes counter
	// mapped and code are the sizes that were last read.
	mapped int
	code   string
	argv   []string
}

// hasNewCode reports whether the process may have loaded a library since the
// last call. The list of its mappings can take milliseconds to read, so two
// cheaper numbers come first: the size of all that is not data, and then the
// size of its code.
func (p *process) hasNewCode() (loaded, alive bool) {
	sizes := strings.Fields(p.sizes.read())
	if len(sizes) < 6 {
		return false, false
	}
	total, _ := strconv.Atoi(sizes[0])
	data, _ := strconv.Atoi(sizes[5])
	if total-data == p.mapped {
		return false, true
	}
	p.mapped = total - data
	status, _ := os.ReadFile(p.dir + "/status")
	_, code, _ := bytes.Cut(status, []byte("VmExe:"))
	code, _, found := bytes.Cut(code, []byte("VmPTE:"))
	loaded, p.code = !found || string(code) != p.code, string(code)
	return loaded, true
}

// mappedFiles cannot read the process of another user, as after su.
func (p *process) mappedFiles() (files []string, readable bool) {
	mappings, err := os.ReadFile(p.dir + "/maps")
	for line := range strings.Lines(string(mappings)) {
		if at := strings.Index(line, " /"); at >= 0 {
			file := strings.TrimSuffix(strings.TrimSpace(line[at:]), " (deleted)")
			if len(files) == 0 || files[len(files)-1] != file {
				files = append(files, file)
			}
		}
	}
	return files, !errors.Is(err, fs.ErrPermission)
}

// arguments returns the command line, or the last one read if the process has ended.
func (p *process) arguments() []string {
	if line, _ := os.ReadFile(p.dir + "/cmdline"); len(line) > 0 {
		p.argv = strings.SplitN(string(line), "\x00", 3)
	}
	return p.argv
}

func (p *process) openFiles() (files []string) {
	for _, fd := range procfs.Names(p.dir + "/fd") {
		if file, err := os.Readlink(p.dir + "/fd/" + fd); err == nil {
			files = append(files, file)
		}
	}
	return files
}

// A counter is a short file of /proc that is kept open to be read often. One
// that cannot be opened or read gives "".
type counter int

func openCounter(path string) counter {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1
	}
	return counter(fd)
}

func (c counter) read() string {
	var text [128]byte
	n, _ := unix.Pread(int(c), text[:], 0)
	return string(text[:max(n, 0)])
}

func (c counter) close() { _ = unix.Close(int(c)) }
