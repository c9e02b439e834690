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
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/host/inventory"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

// mostAttempts keeps a broken host from costing as much as a run of a large matrix.
const mostAttempts = 8

// A cellTrial is what init did in the cells that share a back end, a device and a
// method of passthrough. One pass is enough: an image that fails where another
// passes is a finding for a run, and no fault of the host.
type cellTrial struct {
	// stack names the back end and the device, as in "vulkan on the CPU".
	stack, method string
	passed        bool
	// failure is the first, if no cell passed.
	failure  error
	attempts int
	// skipped says why init could not be tried, if there was no attempt.
	skipped *Problem
}

// tryCells runs init in the cells that could be given a GPU or, if that is nil,
// in those that run on the CPU. It uses only images that the host already holds.
func (h *Host) tryCells(ctx context.Context, m *passthrough.Machine, gpu *GPU, plans []matrix.Plan) []cellTrial {
	var trials []cellTrial
	for _, plan := range plans {
		grant, ok := grantForTrial(m, gpu, plan)
		if !ok {
			continue
		}
		stack := fmt.Sprintf("%s on the %s", grant.fit.Backend, strings.ToUpper(string(plan.Settings.Device)))
		i := slices.IndexFunc(trials, func(t cellTrial) bool { return t.stack == stack && t.method == grant.Access.Method })
		if i < 0 {
			i, trials = len(trials), append(trials, cellTrial{stack: stack, method: grant.Access.Method})
		}
		if trial := &trials[i]; !trial.passed && trial.attempts < mostAttempts {
			h.tryCell(ctx, grant, trial)
		}
	}
	return trials
}

// grantForTrial reports false for a cell that would not open the device, or whose
// init is allowed to fail.
func grantForTrial(m *passthrough.Machine, gpu *GPU, plan matrix.Plan) (Grant, bool) {
	s := plan.Settings
	mayFail := slices.ContainsFunc(plan.Expect, func(e matrix.Expectation) bool { return slices.Contains(e.Probes, results.InitProbe) })
	if s.Backend == matrix.BackendNone || (s.Device == matrix.GPU) != (gpu != nil) || mayFail {
		return Grant{}, false
	}
	fit, err := match(m, plan, false)
	if err != nil {
		return Grant{}, false
	}
	gpus := fit.GPUs[:fit.Count]
	if gpu != nil {
		// A cell that takes every GPU is tried once, with the first.
		if at := slices.Index(fit.GPUs, *gpu); at < 0 || fit.Count == 0 || at > 0 && fit.Count == len(fit.GPUs) {
			return Grant{}, false
		} else if fit.Count < len(fit.GPUs) {
			gpus = []GPU{*gpu}
		}
	}
	grant, err := fit.Grant(gpus)
	return grant, err == nil
}

func (h *Host) tryCell(ctx context.Context, grant Grant, trial *cellTrial) {
	plan := grant.fit.plan
	spec := h.options.Spec(plan, grant.fit.Backend)
	spec.Access, spec.Mounts, spec.Workdir = grant.Access, nil, ""
	if h.info.Refuse(spec) != nil {
		return // The cell is reported as one that no host takes.
	}
	var err error
	if needsPreparing(plan) {
		trial.skipped = cmp.Or(trial.skipped, &Problem{"its runtime may come from a setup or a mount", "'gpumatrix run --probe init' tries it"})
	} else if spec.Image, err = h.imageOf(ctx, plan); err != nil {
		if trial.skipped == nil {
			trial.failure = cmp.Or(trial.failure, h.tryVulkanDriver(ctx, grant))
		}
		trial.skipped = cmp.Or(trial.skipped, &Problem{"the host does not hold its image yet", "'gpumatrix images build' gets it"})
	} else {
		trial.attempts++
		err = h.visitOn(ctx, h.engine, spec, grant.tryInit)
		if trial.passed, trial.failure = err == nil, cmp.Or(trial.failure, err); trial.passed {
			trial.failure = nil
		}
	}
}

// needsPreparing reports whether init may depend on more than the cell's image.
func needsPreparing(plan matrix.Plan) bool {
	for _, value := range plan.Settings.Env {
		if value != nil && slices.ContainsFunc(plan.Mounts, func(mount matrix.Mount) bool { return strings.Contains(*value, mount.Target) }) {
			return true
		}
	}
	return len(plan.Setup) > 0
}

// tryVulkanDriver looks in an empty container for NVIDIA's Vulkan driver, which
// no image can supply, and which the driver packages for servers leave out.
func (h *Host) tryVulkanDriver(ctx context.Context, grant Grant) error {
	if grant.fit.Backend != matrix.BackendVulkan || grant.fit.Count == 0 || grant.gpus[0].Vendor != passthrough.NVIDIA ||
		grant.fit.machine.Platform != matrix.Linux || h.info.SharesProcesses {
		return nil
	}
	var files inventory.Snapshot
	err := h.visit(ctx, engine.Spec{Access: grant.Access}, func(session *probes.Session) (err error) {
		files, err = survey(session, "", inventory.NVIDIAVulkanGlobs)
		return err
	})
	if err != nil || len(files) > 0 {
		return err
	}
	return &passthrough.NotSetUp{
		Problem: fmt.Sprintf("passthrough %s brings no Vulkan driver for %s", grant.Access.Method, grant.gpus[0]),
		Fix:     "install the graphics libraries of NVIDIA's driver on the host, which a headless package lacks, and make any CDI spec anew",
	}
}

var errNoImage = errors.New("that takes an image with the GPU's runtime")

// imageOf returns the ID of a cell's image, or "" on an engine that runs none.
func (h *Host) imageOf(ctx context.Context, plan matrix.Plan) (string, error) {
	switch {
	case !h.info.RunsImages:
		return "", nil
	case h.options.Image == nil || plan.Settings.Image == "":
		return "", errNoImage
	default:
		return h.options.Image(ctx, h, plan)
	}
}
