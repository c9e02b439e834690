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

// tryMethods returns the methods by which a cell really gets a GPU. The trials
// of cells may have shown that already, and what they found wrong is not
// reported a second time.
func (h *Host) tryMethods(ctx context.Context, m *passthrough.Machine, gpu GPU, cells []cellTrial) (working []string, problems []Problem) {
	methods := m.Methods(gpu)
	if methods == nil {
		_, err := m.Access(passthrough.Request{GPUs: []GPU{gpu}, Method: matrix.PassthroughAuto})
		return nil, []Problem{problemOf(err)}
	}
	if gpu.HiddenBy != "" {
		return methods, nil // It may belong to another user's job, and must be left alone.
	}
	for _, method := range methods {
		var passed, failed bool
		for _, cell := range cells {
			if cell.method == method {
				passed, failed = passed || cell.passed, failed || cell.failure != nil
			}
		}
		var err error
		if !passed {
			err = h.tryWithoutImage(ctx, m, gpu, method)
		}
		if err == nil {
			working = append(working, method)
		} else if !failed {
			problems = append(problems, problemOf(err))
		}
	}
	return working, problems
}

// tryWithoutImage runs init where the host has all that it takes. NVIDIA's driver
// comes from the host, whereas the other vendors' runtimes come from an image,
// so for those a container only opens the device nodes.
func (h *Host) tryWithoutImage(ctx context.Context, m *passthrough.Machine, gpu GPU, method string) error {
	fit := Fit{Backend: backends[gpu.Vendor], Count: 1, machine: m, allowUnsafe: true}
	fit.plan.Settings = matrix.Settings{Backend: fit.Backend, Device: matrix.GPU, Passthrough: matrix.Passthrough(method)}
	grant, err := fit.Grant([]GPU{gpu})
	if err != nil {
		return err
	}
	switch preferred, _ := fitting(m, anyGPU, true); {
	case gpu.Vendor == passthrough.NVIDIA && h.canRunPrograms(m):
		return h.visit(ctx, h.withLibc(m, grant.Access), grant.tryInit)
	case !m.Engine.RunsImages && slices.Contains(preferred, gpu):
		err = h.visit(ctx, engine.Spec{Access: grant.Access}, grant.tryInit)
		if failed, ok := errors.AsType[*passthrough.NotSetUp](err); ok && strings.Contains(failed.Problem, "cannot open shared object file") {
			return nil // A machine that runs containers need not have the runtime itself.
		}
		return err
	default:
		grant.fit.plan.Settings.Backend = matrix.BackendNone
		return h.visit(ctx, engine.Spec{Access: grant.Access}, func(session *probes.Session) error {
			_, err := grant.Verify(session, session.Facts())
			return err
		})
	}
}

// tryInit runs init in a started cell, between the checks that a run makes around it.
func (g Grant) tryInit(session *probes.Session) error {
	if err := g.Admit(session); err != nil {
		return err
	}
	device := g.fit.plan.Settings.Device
	outcome, err := session.Run(probes.Step{Builtin: results.InitProbe, Backend: string(g.fit.Backend), Device: string(device)})
	if err == nil {
		_, err = g.WithoutToolkit().Verify(session, session.Facts())
	}
	if err != nil || outcome.Status == results.Pass {
		return err
	}
	what := fmt.Sprintf("the CPU with %s", g.fit.Backend)
	if device == matrix.GPU {
		what = fmt.Sprintf("%s with %s, by passthrough %s", g.gpus[0], g.fit.Backend, g.Access.Method)
	}
	return &passthrough.NotSetUp{
		Problem: fmt.Sprintf("init did not open %s: %s", what, outcome.Reason),
		Fix:     cmp.Or(diagnose.Text(outcome.Reason).Advice, "run a cell to see all that init prints"),
	}
}
