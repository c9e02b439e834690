package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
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
}

// anyGPU is a cell that takes the best GPU of a host.
var anyGPU = matrix.Plan{Settings: matrix.Settings{Backend: matrix.BackendAuto, Device: matrix.GPU, Passthrough: matrix.PassthroughAuto}}

// Examine inspects the host in full and tries each kind of passthrough that it
// seems to have. Where the driver must be asked, it uses the plans' images.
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
		return Examination{Machine: inventory.Describe(info, nil), Problems: []Problem{problemOf(err)}}
	}
	if len(m.GPUs) > 0 {
		m = h.identify(ctx, m, append(slices.Clone(plans), anyGPU))
	} else if !m.Engine.RunsImages {
		m, _ = h.discover(ctx, m, anyGPU) // The survey has shown that the agent runs.
	}
	e := Examination{Machine: m, Methods: map[string][]string{}, Problems: machineProblems(m)}
	for _, gpu := range m.GPUs {
		var problems []Problem
		e.Methods[gpu.Key], problems = h.tryMethods(ctx, m, gpu, plans)
		for _, problem := range problems {
			if !slices.Contains(e.Problems, problem) {
				e.Problems = append(e.Problems, problem)
			}
		}
	}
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
