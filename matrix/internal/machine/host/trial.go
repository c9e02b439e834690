package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/diagnose"
)

// tryMethods returns the methods by which a cell really gets a GPU.
func (h *Host) tryMethods(ctx context.Context, m *passthrough.Machine, gpu GPU, plans []matrix.Plan) (working []string, problems []Problem) {
	methods := m.Methods(gpu)
	if methods == nil {
		_, err := m.Access(passthrough.Request{GPUs: []GPU{gpu}, Method: matrix.PassthroughAuto})
		return nil, []Problem{problemOf(err)}
	}
	if gpu.HiddenBy != "" {
		return methods, nil // It may belong to another user's job, and must be left alone.
	}
	for _, method := range methods {
		t := trial{h, m, gpu, matrix.Passthrough(method)}
		tried, err := t.inCells(ctx, plans)
		if !tried {
			err = t.withoutImage(ctx)
		}
		if err == nil {
			working = append(working, method)
		} else {
			problems = append(problems, problemOf(err))
		}
	}
	return working, problems
}

// A trial hands one GPU to a cell by one method.
type trial struct {
	host   *Host
	m      *passthrough.Machine
	gpu    GPU
	method matrix.Passthrough
}

func (t trial) request(backend matrix.Backend) passthrough.Request {
	return passthrough.Request{GPUs: []GPU{t.gpu}, Method: t.method, Backend: backend}
}

// isChosenBy reports whether a cell could be given the GPU.
func (t trial) isChosenBy(plan matrix.Plan) bool {
	gpus, _ := fitting(t.m, plan, true)
	return opensGPU(plan.Settings) && slices.Contains(gpus, t.gpu)
}

// inCells runs init in those of the plans' images that the host already holds,
// until it passes in one. An image that fails where another passes is a finding
// for a run, and no fault of the host.
func (t trial) inCells(ctx context.Context, plans []matrix.Plan) (tried bool, failure error) {
	seen := map[string]bool{}
	for _, plan := range plans {
		// A setup or a mount may be what brings the runtime.
		if len(plan.Setup) > 0 || len(plan.Mounts) > 0 && plan.Settings.Env["LD_LIBRARY_PATH"] != nil || !t.isChosenBy(plan) {
			continue
		}
		backend := plan.Settings.Backend
		if backend == matrix.BackendAuto {
			backend = backends[t.gpu.Vendor]
		}
		t := t
		if _, err := t.m.Access(t.request(backend)); err != nil {
			t.method = matrix.PassthroughAuto // On WSL, Vulkan has a method of its own.
		}
		spec, err := t.host.askingSpec(ctx, t.m, plan, t.request(backend))
		set, _ := spec.Environ()
		key := fmt.Sprint(spec.Image, backend, set)
		if err != nil || seen[key] {
			continue
		}
		seen[key] = true
		if err = t.host.visitOn(ctx, t.host.engine, spec, t.check(backend)); err == nil {
			return true, nil
		}
		failure = cmp.Or(failure, err)
	}
	return failure != nil, failure
}

// withoutImage runs init where the host has all that it takes. NVIDIA's driver
// comes from the host, whereas the other vendors' runtimes come from an image,
// so for those a container only opens the device nodes.
func (t trial) withoutImage(ctx context.Context) error {
	access, err := t.m.Access(t.request(backends[t.gpu.Vendor]))
	if err != nil {
		return err
	}
	switch own := backends[t.gpu.Vendor]; {
	case t.gpu.Vendor == passthrough.NVIDIA && t.host.canRunPrograms(t.m):
		return t.host.visit(ctx, t.host.withLibc(t.m, access), t.check(own))
	case !t.m.Engine.RunsImages && t.isChosenBy(anyGPU):
		err = t.host.visit(ctx, engine.Spec{Access: access}, t.check(own))
		if failed, ok := errors.AsType[*passthrough.NotSetUp](err); ok && strings.Contains(failed.Problem, "cannot open shared object file") {
			return nil // A machine that runs containers need not have the runtime itself.
		}
		return err
	default:
		return t.host.visit(ctx, engine.Spec{Access: access}, t.check(matrix.BackendNone))
	}
}

// check returns what to do in the started cell: run init, unless the back end
// is none, and make the checks that a run makes after it.
func (t trial) check(backend matrix.Backend) func(*probes.Session) error {
	return func(session *probes.Session) error {
		plan := matrix.Plan{Settings: matrix.Settings{Backend: backend, Device: matrix.GPU, Passthrough: t.method}}
		grant, err := Fit{Count: 1, plan: plan, machine: t.m}.Grant([]GPU{t.gpu})
		outcome := probes.Outcome{Status: results.Pass}
		if err == nil && backend != matrix.BackendNone {
			outcome, err = session.Run(probes.Step{Builtin: results.InitProbe, Backend: string(backend)})
		}
		if err == nil {
			_, err = grant.Verify(session, session.Facts())
		}
		if err != nil || outcome.Status == results.Pass {
			return err
		}
		return &passthrough.NotSetUp{
			Problem: fmt.Sprintf("init did not open %s by %s: %s", t.gpu, t.method, outcome.Reason),
			Fix:     cmp.Or(diagnose.Text(outcome.Reason).Advice, "run a cell to see all that init prints"),
		}
	}
}
