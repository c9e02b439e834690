// Package schedule decides which host runs which task, and when. It knows
// nothing of engines: hosts offer to run tasks, each in its own time, and the
// scheduler starts an offer whenever its host has room and its GPUs are free.
package schedule

import (
	"context"
	"slices"
	"sync"
)

// An Offer says that a host is ready to run a task.
type Offer struct {
	Task, Host int
	// Class is shared by tasks that fit the same hosts and GPUs, which then
	// wait in one queue.
	Class string
	// The task needs Count of GPUs to itself, the earlier ones for choice.
	// Hosts that share a GPU give it the same key.
	GPUs  []string
	Count int
	// Exclusive names whatever else the task needs to itself.
	Exclusive []string
	// Slots is how many tasks without a GPU the host runs at once.
	Slots int
	// Capped means that Slots holds whatever the number of jobs.
	Capped bool
	// Run runs the task with the GPUs that it was given.
	Run func(gpus []string) Result

	withdrawn bool
}

// A Result is how an attempt at a task ended.
type Result struct {
	// Refused hands the task back, for other hosts to try.
	Refused error
	// HostLost withdraws all of the host's offers, now and later.
	HostLost error
	// GPUsLost takes the task's GPUs out of service.
	GPUsLost error
}

// A Scheduler runs a fixed set of tasks. It is safe for concurrent use.
type Scheduler struct {
	ctx     context.Context
	jobs    int
	giveUp  func(task int, refusals []error)
	working sync.WaitGroup
	ended   chan struct{}

	mu         sync.Mutex
	tasks      []task
	hosts      []host
	busy       map[string]bool
	lostGPUs   map[string]error
	running    int
	unfinished int
	stopped    bool
}

type task struct {
	// candidates counts the hosts that have not refused it.
	candidates int
	taken      bool
	offers     []*Offer
	refusals   []error
}

type host struct {
	queues  []*queue
	byClass map[string]*queue
	// running counts its tasks that hold no GPU.
	running int
	lost    error
}

// A queue holds offers in order, among them stale ones for tasks since taken.
type queue struct{ offers []*Offer }

// New makes a scheduler for tasks that each have some candidate hosts, at least
// one. Every candidate must Offer or Refuse once. A positive jobs caps the tasks
// that run at once, and replaces Slots. When all of a task's candidates have
// refused it, giveUp is called with their reasons.
func New(ctx context.Context, candidates []int, hosts, jobs int, giveUp func(task int, refusals []error)) *Scheduler {
	s := &Scheduler{
		ctx: ctx, jobs: jobs, giveUp: giveUp, ended: make(chan struct{}),
		tasks: make([]task, len(candidates)), hosts: make([]host, hosts), unfinished: len(candidates),
		busy: map[string]bool{}, lostGPUs: map[string]error{},
	}
	for i, count := range candidates {
		s.tasks[i].candidates = count
	}
	if len(candidates) == 0 {
		close(s.ended)
	}
	return s
}

// Wait returns when every task has ended or, if the context ends first, when
// those that had started have.
func (s *Scheduler) Wait() {
	select {
	case <-s.ended:
	case <-s.ctx.Done():
	}
	s.mu.Lock()
	s.stopped = true
	s.mu.Unlock()
	s.working.Wait()
}

// Offer records that a host can run a task.
func (s *Scheduler) Offer(offer Offer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := &s.tasks[offer.Task]
	t.offers = append(t.offers, &offer)
	if !t.taken {
		s.enqueue(&offer)
		s.startNext(offer.Host)
	}
}

// Refuse records that a host cannot run a task.
func (s *Scheduler) Refuse(task int, why error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refuse(task, why)
}

func (s *Scheduler) refuse(index int, why error) {
	t := &s.tasks[index]
	t.refusals = append(t.refusals, why)
	if t.candidates--; t.candidates == 0 && !s.stopped {
		t.taken = true
		s.working.Go(func() { s.giveUp(index, t.refusals) })
		s.finish()
	}
}

func (s *Scheduler) finish() {
	if s.unfinished--; s.unfinished == 0 {
		close(s.ended)
	}
}

func (s *Scheduler) withdraw(offer *Offer, why error) {
	offer.withdrawn = true
	s.refuse(offer.Task, why)
}

func (s *Scheduler) start(offer *Offer, gpus []string) {
	s.tasks[offer.Task].taken = true
	s.occupy(offer, gpus, +1)
	s.working.Go(func() {
		result := offer.Run(gpus)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.occupy(offer, gpus, -1)
		s.applyResult(offer, gpus, result)
		// One task a turn, so that a cap on jobs is shared among the hosts.
		for started := true; started; {
			started = false
			for i := range s.hosts {
				started = s.startNext((offer.Host+1+i)%len(s.hosts)) || started
			}
		}
	})
}

func (s *Scheduler) occupy(offer *Offer, gpus []string, change int) {
	s.running += change
	if len(gpus) == 0 {
		s.hosts[offer.Host].running += change
	}
	for _, name := range slices.Concat(gpus, offer.Exclusive) {
		s.busy[name] = change > 0
	}
}

func (s *Scheduler) applyResult(offer *Offer, gpus []string, result Result) {
	if result.HostLost != nil {
		s.hosts[offer.Host].lost = result.HostLost
	}
	if result.GPUsLost != nil {
		for _, gpu := range gpus {
			s.lostGPUs[gpu] = result.GPUsLost
		}
	}
	if result.Refused == nil {
		s.finish()
		return
	}
	t := &s.tasks[offer.Task]
	t.taken = false
	s.withdraw(offer, result.Refused)
	for _, other := range t.offers {
		s.enqueue(other)
	}
}
