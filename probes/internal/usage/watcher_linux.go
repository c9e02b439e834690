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
	o := &observation{Watcher: w, tree: newTree(), lastLook: time.Now()}
	o.held, o.listed, o.opened = map[string]bool{}, map[string]bool{}, map[string]bool{}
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
	// held has the devices and libraries that were seen in a process, listed those
	// seen in a lister, and opened the watched files that anyone opened.
	held, listed, opened map[string]bool
	lastLook             time.Time
	// missed means that a process may have loaded a library unseen.
	missed bool
	// sawStranger means that a process was another user's, whose files cannot be
	// read, and sawLister that one was a lister.
	sawStranger, sawLister bool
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
		if loaded || wanted {
			o.read(p, loaded)
		}
	}
	o.missed = o.missed || changed && time.Since(o.lastLook) > longestGap
	o.lastLook = started
}

// read notes the devices that a process has and, if it has loaded any, its libraries.
func (o *observation) read(p *process, loaded bool) {
	var files []string
	if loaded {
		var readable bool
		if files, readable = p.mappedFiles(); !readable {
			o.missed, o.sawStranger = true, true
		}
	}
	if len(o.devices) > 0 {
		files = append(files, p.openFiles()...)
	}
	// This comes last, since the process may have become another program meanwhile.
	seen := o.held
	if isLister(p.arguments()) {
		seen, o.sawLister = o.listed, true
	}
	for _, file := range files {
		if !seen[file] && (o.isDevice(file) || isGPULibrary(file)) {
			seen[file] = true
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
		case o.held[file], o.listed[file] && !o.missed:
		case !o.isDevice(file):
			// Opening a library is not loading it: ldconfig opens them all.
			used.AllLibraries = false
		case o.sawStranger && !o.sawLister && o.tree.alone && isPrivateNode(file):
			// Nothing outside the command can have opened it.
			o.held[file] = true
		default:
			used.AllDevices = false
		}
	}
	maps.Copy(o.listed, o.held)
	for _, file := range slices.Sorted(maps.Keys(o.listed)) {
		if !o.held[file] {
			used.OnlyListed = append(used.OnlyListed, file)
		}
		if o.isDevice(file) {
			used.Devices = append(used.Devices, file)
		} else {
			used.Libraries = append(used.Libraries, file)
		}
	}
	return used
}
