package usage

import (
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/gpumatrix/gpumatrix/probes/internal/wire"
)

const (
	// interval is the time between two looks at the processes.
	interval = 5 * time.Millisecond
	// longestGap is the life of the shortest process that must not go unnoticed.
	// If one may have come and gone while the watcher was held up for longer,
	// the list of libraries is marked incomplete.
	longestGap = 50 * time.Millisecond
)

// A Watcher observes the descendants of this process from outside, by reading
// /proc and through inotify. Tracing them, preloading a library or filtering
// their system calls would miss less, but each of those changes how some
// programs behave.
//
// Reading /proc says which process has a file, but can be too late. Inotify
// misses no opening of a file that is known beforehand, but does not say who
// opened it. Together they can tell "not used" from "not seen".
type Watcher struct {
	devicePatterns []string
	opens          openings
	// devices and runtimes hold the files whose opening is watched.
	devices, runtimes []string
	// allDevices means that no device is missing from devices.
	allDevices bool
}

// NewWatcher watches the devices that exist now.
func NewWatcher() *Watcher { return newWatcher(devicePatterns) }

func newWatcher(patterns []string) *Watcher {
	w := &Watcher{devicePatterns: patterns, allDevices: true}
	for _, pattern := range patterns {
		nodes, _ := filepath.Glob(pattern)
		for _, node := range nodes {
			w.devices = append(w.devices, node)
			w.allDevices = w.opens.watch(node) && w.allDevices
		}
	}
	return w
}

// Start begins to watch, and must be called before the command starts. The
// function that it returns is called once the command's processes have ended.
//
// The libraries are those that the command is likely to load. If a runtime among
// them is opened by a process too quick to be seen, the list is marked incomplete.
func (w *Watcher) Start(libraries []string) (stop func() wire.Usage) {
	for _, file := range libraries {
		if isRuntime(file) && !slices.Contains(w.runtimes, file) && w.opens.watch(file) {
			w.runtimes = append(w.runtimes, file)
		}
	}
	w.opens.take()
	o := &observation{Watcher: w, tree: newTree(), held: map[string]bool{}, opened: map[string]bool{}, lastLook: time.Now()}
	stopped, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				o.look()
			case <-stopped:
				o.look()
				return
			}
		}
	}()
	return func() wire.Usage {
		close(stopped)
		<-done
		o.tree.close()
		return o.result()
	}
}

// An observation is the watch on one command.
type observation struct {
	*Watcher
	tree *tree
	// held has the devices and libraries that were seen in a process, and opened
	// the watched files that anyone opened.
	held, opened map[string]bool
	lastLook     time.Time
	// missed means that a process may have loaded a library unseen.
	missed bool
}

func (o *observation) look() {
	started := time.Now()
	newlyOpened := o.opens.take()
	for _, file := range newlyOpened {
		o.opened[file] = true
	}
	wanted := slices.ContainsFunc(newlyOpened, func(file string) bool { return !o.held[file] && o.isDevice(file) })
	changed := o.tree.refresh()
	for pid, p := range o.tree.members {
		loaded, alive := p.hasNewCode()
		if !alive {
			o.tree.remove(pid)
			changed = true
			continue
		}
		if loaded {
			files, readable := p.mappedFiles()
			o.missed = o.missed || !readable
			o.hold(files)
		}
		if len(o.devices) > 0 && (loaded || wanted) {
			o.hold(p.openFiles())
		}
	}
	o.missed = o.missed || changed && time.Since(o.lastLook) > longestGap
	o.lastLook = started
}

func (o *observation) hold(files []string) {
	for _, file := range files {
		if !o.held[file] && (o.isDevice(file) || isGPULibrary(file)) {
			o.held[file] = true
		}
	}
}

func (w *Watcher) isDevice(file string) bool {
	return slices.ContainsFunc(w.devicePatterns, func(pattern string) bool {
		matched, _ := filepath.Match(pattern, file)
		return matched
	})
}

func (o *observation) result() wire.Usage {
	used := wire.Usage{AllDevices: o.allDevices && !o.opens.overflowed, AllLibraries: o.tree.visible && !o.missed}
	for file := range o.opened {
		switch {
		case o.held[file]:
		case !o.isDevice(file):
			// Opening a library is not loading it: ldconfig opens them all.
			used.AllLibraries = false
		case o.tree.alone && isPrivateNode(file):
			o.held[file] = true
		default:
			used.AllDevices = false
		}
	}
	for _, file := range slices.Sorted(maps.Keys(o.held)) {
		if o.isDevice(file) {
			used.Devices = append(used.Devices, file)
		} else {
			used.Libraries = append(used.Libraries, file)
		}
	}
	return used
}
