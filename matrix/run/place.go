package run

import (
	"fmt"
	"slices"
	"sync"

	"github.com/gpumatrix/gpumatrix/images"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/host"
	"github.com/gpumatrix/gpumatrix/matrix/run/internal/schedule"
)

// maxSlots keeps a machine with many cores from starting a container for each.
const maxSlots = 8

// runJobs returns when every selected job has ended, or the run has.
func (r *runner) runJobs() {
	defer r.inputs.files.snapshots.Close()
	var tasks []*job
	var candidates []int
	tasksOf := map[*site][]int{}
	for _, j := range r.jobs {
		if len(j.selected) == 0 {
			continue
		}
		r.emit(Event{Kind: CellQueued, Cell: j.plan.ID})
		hosts, err := r.pool.For(j.plan)
		if err != nil {
			r.giveUp(j, []error{err})
			continue
		}
		for _, h := range hosts {
			tasksOf[r.sites[h]] = append(tasksOf[r.sites[h]], len(tasks))
		}
		tasks, candidates = append(tasks, j), append(candidates, len(hosts))
	}
	r.arrangeTurns(tasks)
	scheduler := schedule.New(r.ctx, candidates, len(r.sites), r.options.Jobs, func(task int, refusals []error) {
		r.giveUp(tasks[task], refusals)
	})
	for s, indices := range tasksOf {
		r.helpers.Go(func() { s.offerTasks(scheduler, tasks, indices) })
	}
	scheduler.Wait()
}

// An imageQueue holds a site's fitting jobs until their image is there.
type imageQueue struct {
	mu      sync.Mutex
	waiting []func(images.Image, error)
	ready   bool
	image   images.Image
	err     error
}

func (l *imageQueue) then(next func(images.Image, error)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ready {
		next(l.image, l.err)
	} else {
		l.waiting = append(l.waiting, next)
	}
}

func (l *imageQueue) resolve(image images.Image, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ready, l.image, l.err = true, image, err
	for _, next := range l.waiting {
		next(image, err)
	}
}

// offerTasks offers the site for each task that fits it, as soon as the task's image
// is there. No GPU therefore stands idle while an image is built.
func (s *site) offerTasks(scheduler *schedule.Scheduler, tasks []*job, indices []int) {
	r := s.runner
	queues := map[string]*imageQueue{}
	for _, task := range indices {
		j := tasks[task]
		fit, err := s.host.Match(r.ctx, j.plan)
		if err == nil {
			err = s.open()
		}
		if err != nil {
			scheduler.Refuse(task, err)
			continue
		}
		key := j.imageKey()
		if queues[key] == nil {
			line := &imageQueue{}
			queues[key] = line
			r.helpers.Go(func() { line.resolve(s.image(r.ctx, j.plan, j.pin)) })
		}
		queues[key].then(func(image images.Image, err error) {
			if err != nil {
				scheduler.Refuse(task, err)
				return
			}
			scheduler.Offer(s.offer(task, j, fit, image))
		})
	}
}

func (s *site) offer(task int, j *job, fit host.Fit, image images.Image) schedule.Offer {
	var keys []string
	for _, gpu := range fit.GPUs {
		keys = append(keys, gpu.Key)
	}
	wants := j.plan.Settings
	run := func(gpus []host.GPU) schedule.Result {
		return (&attempt{site: s, job: j, fit: fit, gpus: gpus, image: image}).run()
	}
	offer := schedule.Offer{
		Task: task, Host: s.index, GPUs: keys, Count: fit.Count, Slots: min(max(s.info.CPUs, 2), maxSlots),
		Class: fmt.Sprintln(wants.Backend, wants.Driver, wants.Platform, wants.GPU, wants.Host, keys, fit.Count, j.exclusive), Exclusive: j.exclusive,
		Run: func(given []string) schedule.Result {
			return run(slices.DeleteFunc(slices.Clone(fit.GPUs), func(gpu host.GPU) bool { return !slices.Contains(given, gpu.Key) }))
		},
	}
	if cluster := s.info.Cluster; cluster != nil {
		// It hands out its own GPUs, so there is nothing to lock.
		offer.GPUs, offer.Count, offer.Slots, offer.Capped = nil, 0, cluster.Cells, true
		offer.Run = func([]string) schedule.Result { return run(fit.GPUs[:fit.Count]) }
	}
	return offer
}
