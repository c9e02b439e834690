//go:build linux

package main

import (
	"os"
	"runtime"
	"time"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
)

// A round is some cycles of allocating and collecting, in bytes.
type round struct{ allocated, lost int }

// leaks reports whether each round lost a quarter of what it allocated, and more
// than the round before. Later rounds are longer but hold no more at once, so a
// leak grows with them and a memory pool does not.
func leaks(rounds []round) bool {
	for i, r := range rounds {
		if r.lost < r.allocated/4 || i > 0 && r.lost <= rounds[i-1].lost {
			return false
		}
	}
	return true
}

// A leakMeter watches the memory in use while buffers come and go.
type leakMeter struct {
	rig
	heap heap
	size int
	// sawBuffers is whether a live buffer has ever shown in the readings.
	sawBuffers bool
}

func findLeak(r rig) error {
	const share = 16
	if err := r.require(share * 8 * mib); err != nil {
		return err
	}
	room, err := r.room()
	if err != nil {
		return err
	}
	m := leakMeter{rig: r, size: min(room/share, r.info.MaxAlloc, 64*mib)}
	var rounds []round
	began := time.Now()
	for _, cycles := range []int{1, 1, 2, 4} {
		done, err := m.round(cycles)
		if err != nil {
			return err
		}
		logf("of %d MiB allocated and collected, %d MiB did not come back", done.allocated/mib, done.lost/mib)
		rounds = append(rounds, done)
	}
	rounds = rounds[1:] // The first round fills pools and caches.
	switch last := rounds[len(rounds)-1]; {
	case leaks(rounds):
		if err := m.checkSteadyWhileIdle(time.Since(began)); err != nil {
			return err
		}
		return gpu.Errorf(gpu.ErrLeak, "freed memory does not come back: each of %d rounds lost more, the last %d of %d MiB", len(rounds), last.lost/mib, last.allocated/mib)
	case !m.sawBuffers:
		return gpu.Unsupported("live buffers do not show in the memory in use, so a leak would not either")
	}
	return nil
}

// checkSteadyWhileIdle watches the memory while the probe does nothing. Another
// process that is filling the GPU would otherwise look just like a leak.
func (m *leakMeter) checkSteadyWhileIdle(pause time.Duration) error {
	before, err := m.inUse()
	if err != nil {
		return err
	}
	time.Sleep(pause)
	after, err := m.inUse()
	if err == nil && after-before >= m.size/4 {
		return untestable("another process is filling the GPU's memory: %d MiB went while the probe was idle", (after-before)/mib)
	}
	return err
}

func (m *leakMeter) round(cycles int) (round, error) {
	done := round{allocated: cycles * m.size}
	for seed := range cycles {
		lost, err := m.cycle(seed)
		if err != nil {
			return done, err
		}
		done.lost += lost
	}
	return done, nil
}

func (m *leakMeter) cycle(seed int) (lost int, err error) {
	before, err := m.inUse()
	if err != nil {
		return 0, err
	}
	t, err := m.newTensor(&m.heap, seed, m.size)
	if err != nil {
		return 0, err
	}
	if err := m.verify(t); err != nil {
		return 0, err
	}
	during, err := m.inUse()
	if err != nil {
		return 0, err
	}
	runtime.KeepAlive(t)
	m.sawBuffers = m.sawBuffers || during-before >= m.size/2
	m.heap.collect(0)
	after, err := m.inUse()
	return after - before, err
}

// inUse falls back on the process's own size where that holds device memory.
func (m *leakMeter) inUse() (int, error) {
	if free, known, err := m.freeMemory(); known {
		return m.info.TotalMemory - free, err
	}
	if resident, ok := number(os.DirFS("/"), "proc/self/status", "VmRSS:"); ok && m.info.HostBacked {
		return resident * kib, nil
	}
	return 0, gpu.Unsupported("%s cannot tell how much of the device's memory is in use", m.backend.Name)
}
