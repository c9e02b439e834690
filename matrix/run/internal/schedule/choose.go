package schedule

import "slices"

func (s *Scheduler) enqueue(offer *Offer) {
	h := &s.hosts[offer.Host]
	l := h.byClass[offer.Class]
	if l == nil {
		if h.byClass == nil {
			h.byClass = map[string]*queue{}
		}
		l = &queue{}
		h.byClass[offer.Class] = l
		h.queues = append(h.queues, l)
	}
	l.offers = append(l.offers, offer)
}

// startNext starts one task on a host, if it can. It takes the task with the
// fewest other places to go, so that no host is left with a long tail that
// only it can run.
func (s *Scheduler) startNext(index int) bool {
	if s.stopped || s.ctx.Err() != nil {
		return false
	}
	h := &s.hosts[index]
	var best *Offer
	var bestGPUs []string
	for _, l := range h.queues {
		offer := s.head(l)
		if offer == nil {
			continue
		}
		if gpus, ok := s.room(offer); ok && (best == nil || s.precedes(offer, best)) {
			best, bestGPUs = offer, gpus
		}
	}
	if best != nil {
		s.start(best, bestGPUs)
	}
	return best != nil
}

func (s *Scheduler) precedes(a, b *Offer) bool {
	places := func(o *Offer) int { return s.tasks[o.Task].candidates * max(1, len(o.GPUs)-o.Count+1) }
	if places(a) != places(b) {
		return places(a) < places(b)
	}
	return a.Task < b.Task
}

// head returns a queue's first live offer, and withdraws those before it that
// can no longer be honoured.
func (s *Scheduler) head(l *queue) *Offer {
	for ; len(l.offers) > 0; l.offers = l.offers[1:] {
		offer := l.offers[0]
		if offer.withdrawn || s.tasks[offer.Task].taken {
			continue
		}
		why := s.whyImpossible(offer)
		if why == nil {
			return offer
		}
		s.withdraw(offer, why)
	}
	return nil
}

func (s *Scheduler) whyImpossible(offer *Offer) error {
	if lost := s.hosts[offer.Host].lost; lost != nil {
		return lost
	}
	left := len(offer.GPUs)
	for _, gpu := range offer.GPUs {
		if lost := s.lostGPUs[gpu]; lost != nil {
			if left--; left < offer.Count {
				return lost
			}
		}
	}
	return nil
}

// room returns the GPUs to give an offer, and whether it can start now.
func (s *Scheduler) room(offer *Offer) ([]string, bool) {
	if s.jobs > 0 && s.running >= s.jobs || slices.ContainsFunc(offer.Exclusive, func(name string) bool { return s.busy[name] }) {
		return nil, false
	}
	if offer.Count == 0 {
		return nil, s.jobs > 0 && !offer.Capped || s.hosts[offer.Host].running < offer.Slots
	}
	var free []string
	for _, gpu := range offer.GPUs {
		if len(free) < offer.Count && !s.busy[gpu] && s.lostGPUs[gpu] == nil {
			free = append(free, gpu)
		}
	}
	return free, len(free) == offer.Count
}
