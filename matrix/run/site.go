package run

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/gpumatrix/gpumatrix/images"
	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/host"
	"github.com/gpumatrix/gpumatrix/probes"
)

// A site is a host with what a run keeps for it.
type site struct {
	runner *runner
	host   *host.Host
	index  int

	opening  sync.Once
	err      error
	engine   engine.Engine
	info     engine.Info
	resolve  func(context.Context, images.Request) (images.Image, error)
	programs func() (probes.Programs, error)
}

// open reaches the host, once, and starts on what every cell there will need.
func (s *site) open() error {
	s.opening.Do(func() {
		r := s.runner
		if s.engine, s.info, s.err = s.host.Open(r.ctx); s.err != nil {
			return
		}
		if s.info.Notice != "" {
			r.notice("%s", s.info.Notice)
		}
		s.findResolver()
		s.programs = sync.OnceValues(s.buildPrograms)
		r.helpers.Go(func() { _, _ = s.programs() }) // Each cell reports the error.
		r.helpers.Go(s.sweep)
	})
	return s.err
}

// findResolver leaves resolve nil for an engine that runs no images.
func (s *site) findResolver() {
	options := s.info.ImageOptions()
	options.Pull = s.runner.options.Pull
	switch e := s.engine.(type) {
	case images.Store:
		s.resolve = images.NewResolver(e, options).Resolve
	case engine.Puller:
		s.resolve = func(ctx context.Context, request images.Request) (images.Image, error) {
			return e.Resolve(ctx, request, options.Pull)
		}
	}
}

func (s *site) buildPrograms() (probes.Programs, error) {
	defer s.runner.showIfSlow("probes", "compiling for "+s.info.Arch+", on first use")()
	return probes.Build(s.runner.ctx, s.info.Arch)
}

// sweep takes what killed runs left on the host.
func (s *site) sweep() {
	sweeper, ok := s.engine.(engine.Sweeper)
	if !ok {
		return
	}
	// What cannot be removed now is there for the next run, or for clean, which tells why.
	if removed, _ := sweeper.Sweep(s.runner.ctx); len(removed) > 0 {
		s.runner.notice("removed %d leftovers of dead runs from %s", len(removed), s.host.Name)
	}
}

// image builds, pulls or finds a cell's image.
func (s *site) image(ctx context.Context, plan matrix.Plan, pin string) (images.Image, error) {
	if err := s.open(); err != nil || plan.Settings.Image == matrix.HostImage {
		return images.Image{}, err
	}
	if s.resolve == nil {
		return images.Image{}, &engine.CannotEnforce{Engine: s.info.Kind, Setting: "image"}
	}
	if pin == "" && s.runner.options.Pin != nil {
		return images.Image{}, errors.New("the pinned run has no image for this cell; run it without --pin")
	}
	topic := plan.Settings.Image
	if len(s.runner.matrix.Hosts) > 1 {
		topic += " on " + s.host.Name
	}
	defer s.runner.emit(Event{Kind: Progress, Topic: topic})
	return s.resolve(ctx, images.Request{Plan: plan, Pin: pin, Progress: func(line string) {
		s.runner.emit(Event{Kind: Progress, Topic: topic, Text: line})
	}})
}

// imageID serves a host that must ask its driver from inside a cell's image.
func (r *runner) imageID(ctx context.Context, h *host.Host, plan matrix.Plan) (string, error) {
	image, err := r.sites[h].image(ctx, plan, r.pinOf(plan.ID))
	return image.ID, err
}

func (r *runner) pinOf(cell string) string {
	for _, j := range r.jobs {
		if j.plan.ID == cell {
			return j.pin
		}
	}
	return ""
}

// imageKey is the same for jobs that get the same image from a host.
func (j *job) imageKey() string {
	recipe, _ := json.Marshal(j.plan.Recipe) // It holds only text.
	return fmt.Sprintf("%q %q %s", j.plan.Settings.Image, j.pin, recipe)
}

// lost returns err with the host's name if it means that the host is gone.
func (s *site) lost(err error) error {
	if !errors.Is(err, engine.ErrLost) {
		return nil
	}
	return fmt.Errorf("%s: %w", s.host.Name, err)
}
