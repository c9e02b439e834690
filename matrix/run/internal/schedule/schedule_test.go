package schedule

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// A fleet runs tasks of a second each on a simulated clock, and keeps count.
type fleet struct {
	*Scheduler
	t *testing.T

	mu       sync.Mutex
	ranOn    map[int][]int
	gaveUp   map[int][]error
	inUse    map[string]bool
	now, top int
}

func newFleet(ctx context.Context, t *testing.T, tasks, hosts, jobs int) *fleet {
	f := &fleet{t: t, ranOn: map[int][]int{}, gaveUp: map[int][]error{}, inUse: map[string]bool{}}
	f.Scheduler = New(ctx, slices.Repeat([]int{hosts}, tasks), hosts, jobs, func(task int, refusals []error) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.gaveUp[task] = refusals
	})
	return f
}

func (f *fleet) offer(o Offer, result Result) {
	o.Run = func(gpus []string) Result {
		if len(gpus) != o.Count {
			f.t.Errorf("task %d got %v, want %d GPUs", o.Task, gpus, o.Count)
		}
		f.mark(o, gpus, true)
		time.Sleep(time.Second)
		f.mark(o, gpus, false)
		return result
	}
	f.Offer(o)
}

func (f *fleet) mark(o Offer, gpus []string, starts bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, gpu := range gpus {
		if starts && f.inUse[gpu] {
			f.t.Errorf("two tasks share %s", gpu)
		}
		f.inUse[gpu] = starts
	}
	if !starts {
		f.now--
		return
	}
	f.now++
	f.top = max(f.top, f.now)
	f.ranOn[o.Task] = append(f.ranOn[o.Task], o.Host)
}

func (f *fleet) wantEnd(after time.Duration) {
	f.t.Helper()
	start := time.Now()
	f.Wait()
	if took := time.Since(start); took != after {
		f.t.Errorf("the tasks took %s, want %s", took, after)
	}
}

func TestEachGPURunsOneTaskAtATimeAndAllAreBusy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFleet(t.Context(), t, 12, 2, 0)
		for task := range 12 {
			f.offer(Offer{Task: task, Host: 0, GPUs: []string{"a", "b"}, Count: 1}, Result{})
			// A second engine on the same machine, with one GPU more.
			f.offer(Offer{Task: task, Host: 1, GPUs: []string{"a", "b", "c"}, Count: 1}, Result{})
		}
		f.wantEnd(4 * time.Second)
		for task := range 12 {
			if len(f.ranOn[task]) != 1 {
				t.Errorf("task %d ran on %v, want one host", task, f.ranOn[task])
			}
		}
	})
}

func TestTasksWithoutAGPURunBesideThoseWithOne(t *testing.T) {
	for jobs, want := range map[int]int{0: 3, 1: 1, 4: 4} {
		synctest.Test(t, func(t *testing.T) {
			f := newFleet(t.Context(), t, 12, 1, jobs)
			for task := range 6 {
				f.offer(Offer{Task: task, Class: "gpu", GPUs: []string{"a", "b"}, Count: 2}, Result{})
				f.offer(Offer{Task: task + 6, Class: "cpu", Slots: 2}, Result{})
			}
			f.Wait()
			if f.top != want || len(f.ranOn) != 12 {
				t.Errorf("with jobs %d, %d tasks ran, %d at once; want 12, %d at once", jobs, len(f.ranOn), f.top, want)
			}
		})
	}
}

func TestTasksThatNeedTheSameThingTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFleet(t.Context(), t, 6, 1, 0)
		for task := range 6 {
			folder := fmt.Sprint("/", task%2)
			f.offer(Offer{Task: task, Class: folder, Exclusive: []string{folder}, Slots: 8}, Result{})
		}
		f.wantEnd(3 * time.Second)
	})
}

func TestASilentHostHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFleet(t.Context(), t, 3, 2, 0)
		for task := range 3 {
			f.offer(Offer{Task: task, Slots: 1}, Result{})
		}
		f.wantEnd(3 * time.Second)
	})
}

func TestALostHostsTasksMoveOrAreGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lost, miss := errors.New("lost"), errors.New("no match")
		f := newFleet(t.Context(), t, 3, 2, 0)
		for task := range 3 {
			f.offer(Offer{Task: task, Host: 0, Slots: 1}, Result{Refused: lost, HostLost: lost})
		}
		f.offer(Offer{Task: 0, Host: 1, Slots: 1}, Result{})
		f.offer(Offer{Task: 1, Host: 1, Slots: 1}, Result{})
		f.Refuse(2, miss)
		f.wantEnd(2 * time.Second)
		if got := fmt.Sprint(f.ranOn, f.gaveUp); got != "map[0:[0 1] 1:[1]] map[2:[no match lost]]" {
			t.Errorf("ran on, and gave up: %s", got)
		}
	})
}

func TestALostGPUGetsNoMoreTasks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFleet(t.Context(), t, 4, 1, 0)
		f.offer(Offer{Task: 0, Class: "a", GPUs: []string{"a"}, Count: 1}, Result{GPUsLost: errors.New("wedged")})
		f.offer(Offer{Task: 1, Class: "a", GPUs: []string{"a"}, Count: 1}, Result{})
		f.offer(Offer{Task: 2, Class: "any", GPUs: []string{"a", "b"}, Count: 1}, Result{})
		f.offer(Offer{Task: 3, Class: "any", GPUs: []string{"a", "b"}, Count: 1}, Result{})
		f.wantEnd(2 * time.Second)
		if got := fmt.Sprint(f.ranOn, f.gaveUp); got != "map[0:[0] 2:[0] 3:[0]] map[1:[wedged]]" {
			t.Errorf("ran on, and gave up: %s", got)
		}
	})
}

func TestNothingStartsAfterTheContextEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 1500*time.Millisecond)
		defer cancel()
		f := newFleet(ctx, t, 5, 1, 0)
		for task := range 5 {
			f.offer(Offer{Task: task, Slots: 1}, Result{})
		}
		f.wantEnd(2 * time.Second)
		if len(f.ranOn) != 2 || len(f.gaveUp) != 0 {
			t.Errorf("ran %v and gave up %v; want two tasks run and the rest left alone", f.ranOn, f.gaveUp)
		}
	})
}

// simulate runs tasks of random length on hosts of one GPU each,
// and returns the time taken over the ideal. Hosts have one of four drivers;
// half of the tasks, which come last, need a particular one.
func simulate(ctx context.Context, tasks, hosts int, mean time.Duration) float64 {
	const drivers = 4
	random := rand.New(rand.NewPCG(1, 2))
	s := New(ctx, slices.Repeat([]int{hosts}, tasks), hosts, 0, nil)
	gpus := make([][]string, hosts)
	for h := range gpus {
		gpus[h] = []string{fmt.Sprint(h)}
	}
	miss := errors.New("another driver")
	var total time.Duration
	start := time.Now()
	for task := range tasks {
		length := mean/2 + time.Duration(random.Int64N(int64(mean)))
		total += length
		run := func([]string) Result { time.Sleep(length); return Result{} }
		// One driver in four gets none of them, and one gets half.
		driver, class := -1, "any"
		if task >= tasks/2 {
			driver = []int{0, 0, 1, 2}[task%drivers]
			class = fmt.Sprint(driver)
		}
		for h := range hosts {
			if driver < 0 || h%drivers == driver {
				s.Offer(Offer{Task: task, Host: h, Class: class, GPUs: gpus[h], Count: 1, Run: run})
			} else {
				s.Refuse(task, miss)
			}
		}
	}
	s.Wait()
	return float64(time.Since(start)) / float64(total/time.Duration(hosts))
}

func TestTasksWithFewHostsGoFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// In written order this takes 1.5 times the ideal.
		if ratio := simulate(t.Context(), 800, 8, time.Second); ratio > 1.05 {
			t.Errorf("took %.3f times the ideal, in simulated time", ratio)
		}
	})
}

// BenchmarkFleet runs on the real clock, with tasks of 50 to 150 ms, so that
// the scheduler's own cost counts against it.
func BenchmarkFleet(b *testing.B) {
	for _, tasks := range []int{1000, 10_000} {
		b.Run(fmt.Sprintf("%d cells on 100 hosts", tasks), func(b *testing.B) {
			var ratio float64
			for b.Loop() {
				ratio = simulate(b.Context(), tasks, 100, 100*time.Millisecond)
			}
			b.ReportMetric(ratio, "x-ideal")
		})
	}
}
