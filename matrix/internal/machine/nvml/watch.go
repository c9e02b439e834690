package nvml

import (
	"fmt"
	"time"
)

const (
	// slack is more than the driver's own bookkeeping moves by.
	slack = 64 << 20
	// The driver frees a dead process's memory some time after its exit.
	settleTime, settleStep = 3 * time.Second, 100 * time.Millisecond
)

// xidMeanings has the Xid events that a test is most likely to meet.
var xidMeanings = map[uint64]string{
	13:  "graphics engine exception",
	31:  "GPU memory page fault",
	43:  "GPU stopped processing",
	45:  "cleanup after an earlier error",
	48:  "double-bit ECC error",
	74:  "NVLink error",
	79:  "GPU has fallen off the bus",
	109: "context switch timeout",
	119: "GSP timeout",
}

// A Watch follows one cell's GPUs. It is not safe for concurrent use.
type Watch struct {
	library *Library
	gpus    []watched
}

type watched struct {
	uuid     string
	xids     func() []uint64
	stop     func()
	unowned  int64
	measured bool
}

// Watch starts to watch GPUs. It must be closed.
func (l *Library) Watch(uuids []string) *Watch {
	w := &Watch{library: l}
	for _, uuid := range uuids {
		gpu := watched{uuid: uuid}
		if l.call(func(d driver) {
			gpu.xids, gpu.stop = d.listen(uuid)
			gpu.unowned, gpu.measured = d.unowned(uuid)
		}) {
			w.gpus = append(w.gpus, gpu)
		}
	}
	return w
}

// Events describes the Xid events since the last call, each kind once.
func (w *Watch) Events() []string {
	var notes []string
	for _, gpu := range w.gpus {
		var xids []uint64
		if !w.library.call(func(driver) { xids = gpu.xids() }) {
			continue
		}
		seen := map[uint64]bool{}
		for _, xid := range xids {
			if !seen[xid] {
				seen[xid] = true
				notes = append(notes, describe(xid, gpu.uuid))
			}
		}
	}
	return notes
}

func describe(xid uint64, uuid string) string {
	if meaning, ok := xidMeanings[xid]; ok {
		return fmt.Sprintf("Xid %d (%s) on %s", xid, meaning, uuid)
	}
	return fmt.Sprintf("Xid %d on %s", xid, uuid)
}

// Close ends the watch, once the cell's processes are gone. It describes the
// last events, and memory that did not come back.
func (w *Watch) Close() []string {
	notes := w.Events()
	for _, gpu := range w.gpus {
		w.library.call(func(driver) { gpu.stop() })
		if lost := w.lost(gpu); lost > slack {
			notes = append(notes, fmt.Sprintf("%d MiB of memory on %s did not come back after the cell ended", lost>>20, gpu.uuid))
		}
	}
	w.gpus = nil
	return notes
}

func (w *Watch) lost(gpu watched) int64 {
	for deadline := time.Now().Add(settleTime); gpu.measured; time.Sleep(settleStep) {
		var now int64
		var measured bool
		if !w.library.call(func(d driver) { now, measured = d.unowned(gpu.uuid) }) || !measured {
			break
		}
		if lost := now - gpu.unowned; lost <= slack || time.Now().After(deadline) {
			return lost
		}
	}
	return 0
}
