// Package host finds out what a matrix's hosts really are, which of them fit
// a cell, and whether a started cell is what it claims to be.
//
// A host is opened and inspected on first use, and only as far as the cell in
// question needs. Its methods are safe for concurrent use and wait for no other host.
package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/connect"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/nvml"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
)

// infoTimeout bounds the wait for an engine that connects and says nothing.
const infoTimeout = time.Minute

// thisMachine names both hosts of a matrix that lists none.
const thisMachine = "local"

// Options are the same for all hosts of a pool.
type Options struct {
	// Image returns the ID of a cell's image on a host. It is called only if the
	// driver has to be asked and no other image can run its tools.
	Image func(context.Context, *Host, matrix.Plan) (string, error)
	// Spec returns what a plan asks of an engine. Only Examine needs it.
	Spec func(matrix.Plan, matrix.Backend) engine.Spec
	// AllowUnsafeOverride admits a gfx override of another generation than the GPU.
	AllowUnsafeOverride bool
}

// A Pool is the hosts of one matrix.
type Pool struct {
	hosts []*Host
	nvml  *nvml.Library
}

// A Host is one engine and the machine behind it.
type Host struct {
	Name    string
	Config  matrix.Host
	options Options
	nvml    *nvml.Library

	opened, surveyed, tried stage
	engine                  engine.Engine
	info                    engine.Info
	// machine is replaced, never changed, as more is learnt.
	machine atomic.Pointer[passthrough.Machine]

	asking  sync.Mutex
	answers map[string]answer
}

// NewPool contacts nothing. No hosts means this machine, both as itself and
// through its default container engine.
func NewPool(hosts []matrix.Host, options Options) *Pool {
	if len(hosts) == 0 {
		hosts = []matrix.Host{{Name: thisMachine, Engine: matrix.Local}, {Name: thisMachine}}
	}
	p := &Pool{nvml: &nvml.Library{}}
	for _, config := range hosts {
		p.hosts = append(p.hosts, &Host{Name: config.Name, Config: config, options: options, nvml: p.nvml, answers: map[string]answer{}})
	}
	return p
}

// Hosts returns every host, in written order.
func (p *Pool) Hosts() []*Host { return slices.Clone(p.hosts) }

// For returns the hosts that are worth asking about a cell. Its error is a *Miss.
func (p *Pool) For(plan matrix.Plan) ([]*Host, error) {
	name, bare := plan.Settings.Host, plan.Settings.Image == matrix.HostImage
	hosts := slices.DeleteFunc(p.Hosts(), func(h *Host) bool {
		return name != "" && h.Name != name || bare == connect.Abilities(h.Config).RunsImages
	})
	if len(hosts) > 0 {
		return hosts, nil
	}
	wanted := "a container engine"
	if bare {
		wanted = "engine: local, as the cell names no image"
	}
	if name != "" {
		return nil, &Miss{Reason: fmt.Sprintf("needs a host named %s with %s", name, wanted)}
	}
	return nil, &Miss{Reason: "needs a host with " + wanted}
}

// Close closes the engines that were opened. No other call may be in progress.
func (p *Pool) Close() error {
	var errs []error
	for _, h := range p.hosts {
		if h.engine != nil {
			errs = append(errs, h.engine.Close())
		}
	}
	p.nvml.Close()
	return errors.Join(errs...)
}

// Open connects to the host's engine, once. The pool closes it.
func (h *Host) Open(ctx context.Context) (engine.Engine, engine.Info, error) {
	err := h.opened.do(ctx, func() error {
		opened, err := connect.Open(ctx, h.Config)
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(ctx, infoTimeout)
		defer cancel()
		info, err := opened.Info(ctx)
		if err != nil {
			return errors.Join(err, opened.Close())
		}
		h.engine, h.info = opened, info
		return nil
	})
	if err != nil {
		return nil, engine.Info{}, err
	}
	return h.engine, h.info, nil
}

// clone returns a machine whose GPUs can be changed while cells read the original.
func clone(m *passthrough.Machine) *passthrough.Machine {
	other := *m
	other.GPUs = slices.Clone(m.GPUs)
	return &other
}

// A stage is work that is done once, and whose error stands.
type stage struct {
	mu   sync.Mutex
	done bool
	err  error
}

func (s *stage) do(ctx context.Context, work func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.done {
		s.err = work()
		// A caller that gave up has not decided anything for the others.
		s.done = s.err == nil || ctx.Err() == nil
	}
	return s.err
}
