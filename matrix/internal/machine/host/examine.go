package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/host/inventory"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
	"github.com/gpumatrix/gpumatrix/results/diagnose"
)

// A Problem keeps cells from a host or from one of its GPUs.
type Problem struct {
	Text, Fix string
}

// An Examination is all that can be learnt of a host.
type Examination struct {
	// Machine is nil if the engine could not be reached.
	Machine *passthrough.Machine
	// Methods holds the passthrough that works for each GPU, by its key.
	Methods  map[string][]string
	Problems []Problem
	// Notes are limits of the host, and what could not be tried.
	Notes []Problem
	// InitPassed lists the back ends with which init passed in one of the plans' cells.
	InitPassed []string
}

func (e *Examination) record(trials []cellTrial) {
	for _, trial := range trials {
		switch {
		case trial.passed:
			e.InitPassed = appendNew(e.InitPassed, trial.stack)
		case trial.failure != nil:
			e.Problems = appendNew(e.Problems, problemOf(trial.failure))
		case trial.skipped != nil:
			e.Notes = appendNew(e.Notes, Problem{fmt.Sprintf("init was not tried with %s, as %s", trial.stack, trial.skipped.Text), trial.skipped.Fix})
		}
	}
}

// appendNew appends the items that a list does not have yet.
func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// memoryNotes tells of a container engine that would accept a memory limit and drop it.
func memoryNotes(info engine.Info) []Problem {
	if info.SharesProcesses || slices.Contains(info.Enforces, "memory") {
		return nil
	}
	fix := "turn on the kernel's memory cgroup"
	if info.Rootless {
		fix = "use cgroup v2 with its memory controller delegated to your user, or an engine that runs as root"
	}
	return []Problem{{"memory limits are not enforced, so a cell that sets 'memory' does not run here", fix}}
}

// anyGPU is a cell that takes the best GPU of a host.
var anyGPU = matrix.Plan{Settings: matrix.Settings{Backend: matrix.BackendAuto, Device: matrix.GPU, Passthrough: matrix.PassthroughAuto}}

// Examine inspects the host in full, tries each kind of passthrough that it seems
// to have, and runs init for each of the plans' back ends. It fetches no image.
func (h *Host) Examine(ctx context.Context, plans []matrix.Plan) Examination {
	_, info, err := h.Open(ctx)
	if err != nil {
		return Examination{Problems: []Problem{problemOf(err)}}
	}
	if info.Cluster != nil {
		return examineCluster(info)
	}
	m, err := h.inspect(ctx, anyGPU)
	if err != nil {
		return Examination{Machine: inventory.Describe(info, nil), Problems: []Problem{problemOf(err)}, Notes: memoryNotes(info)}
	}
	if len(m.GPUs) > 0 {
		m = h.identify(ctx, m, append(slices.Clone(plans), anyGPU))
	} else if !m.Engine.RunsImages {
		m, _ = h.discover(ctx, m, anyGPU) // The survey has shown that the agent runs.
	}
	e := Examination{Machine: m, Methods: map[string][]string{}, Problems: machineProblems(m), Notes: memoryNotes(info)}
	for _, gpu := range m.GPUs {
		cells := h.tryCells(ctx, m, &gpu, plans)
		e.record(cells)
		methods, problems := h.tryMethods(ctx, m, gpu, cells)
		e.Methods[gpu.Key], e.Problems = methods, appendNew(e.Problems, problems...)
	}
	e.record(h.tryCells(ctx, m, nil, plans))
	// If no method works, nvidia-smi has failed for a reason that is listed already.
	if err := h.answers[smiQuestion].err; err != nil && len(e.Problems) == 0 {
		e.Problems = append(e.Problems, Problem{err.Error(), "run nvidia-smi on the host, and reinstall the driver if it fails there too"})
	}
	return e
}

// identify asks the drivers for what files did not tell.
func (h *Host) identify(ctx context.Context, m *passthrough.Machine, plans []matrix.Plan) *passthrough.Machine {
	tried := map[string]bool{}
	for _, plan := range plans {
		if key := fmt.Sprint(plan.Settings.Image, " ", plan.Settings.Backend); !tried[key] {
			tried[key] = true
			m, _ = h.ask(ctx, plan, unidentified) // What stays unknown is shown as such.
		}
	}
	return m
}

func unidentified(m *passthrough.Machine, plan matrix.Plan) []GPU {
	return slices.DeleteFunc(candidates(m, plan.Settings), func(gpu GPU) bool { return gpu.Model != "" && gpu.Arch != "" && gpu.Driver != "" })
}

func machineProblems(m *passthrough.Machine) []Problem {
	var problems []Problem
	switch {
	case m.Platform == passthrough.WSL1:
		problems = append(problems, Problem{"WSL1 has no GPU", "convert the distribution with 'wsl --set-version NAME 2'"})
	case cannotHaveGPUs(m):
		problems = append(problems, Problem{
			"Docker Desktop passes GPUs through only on Windows with its WSL2 back end",
			"name a Linux machine under 'hosts', or on Linux use Docker Engine itself",
		})
	case hookIsBroken(m):
		problems = append(problems, problemOf(m.Hook))
	}
	for _, vendor := range m.Driverless {
		problems = append(problems, Problem{
			fmt.Sprintf("an %s card has no driver for computing", vendor),
			"install the vendor's kernel driver and reboot; Secure Boot may keep it from loading",
		})
	}
	return problems
}

func problemOf(err error) Problem {
	if notSetUp, ok := errors.AsType[*passthrough.NotSetUp](err); ok {
		return Problem{notSetUp.Problem, notSetUp.Fix}
	}
	words := unwrapped(oneLine(err))
	if advice := diagnose.Text(err.Error()).Advice; advice != "" {
		return Problem{words, advice}
	}
	// An engine's error ends with what to do.
	if text, fix, ok := strings.Cut(words, "; "); ok {
		return Problem{text, fix}
	}
	return Problem{words, "check the engine's own log, and that it can start any container"}
}
