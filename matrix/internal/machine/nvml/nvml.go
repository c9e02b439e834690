// Package nvml asks NVIDIA's management library about this machine's GPUs:
// what they are, which faults they logged during a check, and whether a cell's
// memory came back. Without a driver, or in a build without cgo, it has nothing
// to say, and that is no error.
package nvml

import (
	"sync"
	"sync/atomic"
	"time"
)

// A Device is one GPU. An empty field is unknown.
type Device struct {
	UUID, Model, Arch, Driver string
}

// A driver is an initialised NVML.
type driver interface {
	devices() []Device
	// listen starts to collect Xid events. Its xids returns those since the last call.
	listen(uuid string) (xids func() []uint64, stop func())
	// unowned is the memory in use that no living process accounts for.
	unowned(uuid string) (bytes int64, ok bool)
	shutdown()
}

// callTimeout is when to give NVML up: its calls can block for good on a
// wedged GPU, and the run must go on.
const callTimeout = 30 * time.Second

// A Library loads NVML on first use. The zero value is ready, and safe for
// concurrent use.
type Library struct {
	once   sync.Once
	driver driver
	loaded atomic.Bool
	// givenUp means that NVML is stuck or closed, and must not be called.
	givenUp atomic.Bool
}

// call runs f unless NVML is absent or given up, and reports whether f finished.
// If it did not, what f writes to must not be read.
func (l *Library) call(f func(driver)) bool {
	if l.givenUp.Load() {
		return false
	}
	done := make(chan bool, 1)
	go func() {
		l.once.Do(func() {
			l.driver = load()
			l.loaded.Store(l.driver != nil)
		})
		if l.driver != nil {
			f(l.driver)
		}
		done <- l.driver != nil
	}()
	select {
	case finished := <-done:
		return finished
	case <-time.After(callTimeout):
		l.givenUp.Store(true)
		return false
	}
}

// Devices lists the GPUs that this process may use, in NVML's order.
func (l *Library) Devices() []Device {
	var devices []Device
	if !l.call(func(d driver) { devices = d.devices() }) {
		return nil
	}
	return devices
}

// Close unloads NVML. All watches must have been closed.
func (l *Library) Close() {
	if l.loaded.Swap(false) {
		l.call(driver.shutdown)
		// A call to an unloaded NVML would end the process.
		l.givenUp.Store(true)
	}
}
