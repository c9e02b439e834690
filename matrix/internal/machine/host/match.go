package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
)

// A GPU is one device of a host. Its Key is what to lock.
type GPU = passthrough.GPU

// A Fit says that a host can run a cell.
type Fit struct {
	// Backend is auto only if the cell is given no GPU.
	Backend matrix.Backend
	// GPUs are those that will do, all of one vendor. An integrated GPU is
	// among them only if no discrete one is, since it is no substitute for one.
	GPUs []GPU
	// Count is how many of GPUs the cell must hold while it runs.
	Count int

	plan        matrix.Plan
	machine     *passthrough.Machine
	allowUnsafe bool
	// placement is what to ask of a cluster; nil on any other host.
	placement *engine.Access
}

// Match inspects the host as far as a cell needs. Its error is a *Miss if the
// host is not what the cell asks for; any other means that the host could not
// be asked, or has the GPU but cannot hand it over.
func (h *Host) Match(ctx context.Context, plan matrix.Plan) (Fit, error) {
	// If the host cannot be opened, inspect says so.
	if _, info, _ := h.Open(ctx); info.Cluster != nil {
		fit, miss := matchCluster(info, plan, h.options.AllowUnsafeOverride)
		if miss != nil {
			miss.Host = h.Name
			return Fit{}, miss
		}
		return fit, nil
	}
	m, err := h.inspect(ctx, plan)
	if err != nil {
		return Fit{}, fmt.Errorf("%s: %w", h.Name, err)
	}
	switch s := plan.Settings; {
	case len(inDoubt(m, plan)) > 0:
		m, err = h.ask(ctx, plan, inDoubt)
	case !m.Engine.RunsImages && vendorsFor(s) != nil && onPlatform(m, s) && len(candidates(m, s)) == 0:
		m, err = h.discover(ctx, m, plan)
	}
	fit, refusal := match(m, plan, h.options.AllowUnsafeOverride)
	miss, missed := errors.AsType[*Miss](refusal)
	switch {
	case refusal == nil:
		return fit, nil
	case missed && err == nil:
		miss.Host = h.Name
		return Fit{}, miss
	case missed:
		refusal = err
	}
	return Fit{}, fmt.Errorf("%s: %w", h.Name, refusal)
}

func match(m *passthrough.Machine, plan matrix.Plan, allowUnsafe bool) (Fit, error) {
	s := plan.Settings
	fit := Fit{Backend: s.Backend, plan: plan, machine: m, allowUnsafe: allowUnsafe}
	lacks := platformLacks(m, s)
	if vendorsFor(s) != nil {
		var nearest []lack
		fit.GPUs, nearest = fitting(m, plan, allowUnsafe)
		if len(lacks) == 0 && len(candidates(m, s)) == 0 && !s.Optional && hookIsBroken(m) && slices.Contains(vendorsFor(s), passthrough.NVIDIA) {
			// The toolkit may be all that keeps a GPU out of sight.
			return Fit{}, m.Hook
		}
		lacks = append(lacks, nearest...)
	}
	if len(lacks) > 0 {
		return Fit{}, newMiss(lacks)
	}
	if len(fit.GPUs) == 0 {
		return fit, nil
	}
	if s.Backend == matrix.BackendAuto && s.Device == matrix.GPU {
		fit.Backend = backends[fit.GPUs[0].Vendor]
	}
	if miss := fit.count(); miss != nil {
		return Fit{}, miss
	}
	// Another host may have the passthrough that this one lacks.
	_, err := fit.Grant(fit.GPUs[:fit.Count])
	if cannot, ok := errors.AsType[*engine.CannotEnforce](err); ok {
		err = newMiss([]lack{{text: cannot.Error()}})
	}
	return fit, err
}

// candidates returns the GPUs that a cell's back end could use, the preferred first.
func candidates(m *passthrough.Machine, s matrix.Settings) []GPU {
	var discrete, integrated []GPU
	for _, vendor := range vendorsFor(s) {
		for _, gpu := range m.Of(vendor) {
			if gpu.Integrated {
				integrated = append(integrated, gpu)
			} else {
				discrete = append(discrete, gpu)
			}
		}
	}
	return append(discrete, integrated...)
}

// fitting returns the GPUs that will do, or else what the nearest one lacks.
func fitting(m *passthrough.Machine, plan matrix.Plan, allowUnsafe bool) (gpus []GPU, nearest []lack) {
	// A GPU that an override could hang is not replaced by a lesser one.
	var like *GPU
	for _, gpu := range candidates(m, plan.Settings) {
		if like != nil && (gpu.Vendor != like.Vendor || gpu.Integrated != like.Integrated) {
			continue
		}
		lacks := lacksOf(m, gpu, plan.Settings)
		if len(lacks) == 0 {
			like = cmp.Or(like, &gpu)
			if why := unsafeInPlan(gpu, plan); why != "" && !allowUnsafe {
				nearest = []lack{{text: why}}
				continue
			}
			gpus = append(gpus, gpu)
		} else if like == nil && (nearest == nil || nearer(lacks, nearest)) {
			nearest = lacks
		}
	}
	switch {
	case len(gpus) > 0:
		return gpus, nil
	case nearest == nil:
		return nil, []lack{noGPU(m, plan.Settings)}
	default:
		return nil, nearest
	}
}

// count decides how many GPUs the cell gets.
func (f *Fit) count() *Miss {
	s, vendor := f.plan.Settings, f.GPUs[0].Vendor
	choosing := slices.IndexFunc(envs(f.plan), func(env matrix.Env) bool { return passthrough.Selector(vendor, env) != "" })
	// A process can use only one MIG instance.
	whole := slices.DeleteFunc(slices.Clone(f.GPUs), func(gpu GPU) bool { return gpu.Parent != "" })
	switch {
	case s.Passthrough == matrix.PassthroughNone:
		f.Count = 0
	case s.GPUs != 0:
		if len(whole) > 0 && s.GPUs != 1 {
			f.GPUs = whole
		}
		return f.takeCount(len(whole), choosing >= 0)
	case choosing >= 0:
		return f.takeAll(passthrough.Selector(vendor, envs(f.plan)[choosing]))
	case len(whole) > 1 && slices.ContainsFunc(f.plan.Probes, func(p matrix.Probe) bool { return p.Name == "copy/peer" }):
		f.GPUs, f.Count = whole, 2
	default:
		f.Count = 1
	}
	return nil
}

// takeCount gives a cell as many GPUs as its setting gpus says. If the cell
// chooses among them with a variable, it must not be able to reach any others.
func (f *Fit) takeCount(whole int, chooses bool) *Miss {
	usable, vendor := max(whole, 1), f.GPUs[0].Vendor
	if f.Count = f.plan.Settings.GPUs; f.Count == matrix.AllGPUs {
		f.Count = usable
	}
	if f.Count > usable {
		return newMiss([]lack{tooFew(f.Count, usable)})
	}
	all := len(f.machine.Of(vendor))
	if chooses && f.Count < all && !f.machine.Isolates(f.request(f.GPUs[:f.Count])) {
		return newMiss([]lack{{text: fmt.Sprintf(
			"chooses its GPUs with a variable, and so could reach all %d of this host's and not only its %d", all, f.Count)}})
	}
	return nil
}

// takeAll gives all of a vendor's GPUs to a cell that makes its own choice, so
// that its numbers mean what they do on the host and it can meet no other cell.
func (f *Fit) takeAll(variable string) *Miss {
	s, vendor := f.plan.Settings, f.GPUs[0].Vendor
	// Only the choice that init runs under is read back.
	readBack := opensGPU(s) && !slices.ContainsFunc(envs(f.plan)[1:], func(env matrix.Env) bool { return passthrough.Selector(vendor, env) != "" })
	f.GPUs = nil
	for _, gpu := range f.machine.Of(vendor) {
		why := ""
		switch lacks := lacksOf(f.machine, gpu, s); {
		case gpu.HiddenBy != "" || len(lacks) > 0 && !readBack && canReach(gpu, f.plan):
			why = lacks[0].text
		case !f.allowUnsafe:
			why = unsafeInPlan(gpu, f.plan)
		}
		if why != "" {
			return newMiss([]lack{{text: fmt.Sprintf("sets %s, and so could reach %s: %s", variable, gpu, why)}})
		}
		f.GPUs = append(f.GPUs, gpu)
	}
	f.Count = len(f.GPUs)
	return nil
}
