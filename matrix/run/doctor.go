package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/connect"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/host"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/host/inventory"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
	"github.com/gpumatrix/gpumatrix/matrix/internal/version"
	"github.com/gpumatrix/gpumatrix/results"
)

// A Checkup is what stands between some hosts and a run.
type Checkup struct {
	Hosts []HostReport `json:"hosts"`
	// Problems are those of no single host.
	Problems []Problem `json:"problems"`
}

// A HostReport is what a host was found to be. An empty field is unknown.
type HostReport struct {
	Name    string        `json:"name"`
	Engine  matrix.Engine `json:"engine"`
	Reached bool          `json:"reached"`
	Version string        `json:"version,omitempty"`
	Address string        `json:"address,omitempty"`
	// Platform is linux, wsl or wsl1.
	Platform      string      `json:"platform,omitempty"`
	DockerDesktop bool        `json:"docker_desktop"`
	OS            string      `json:"os,omitempty"`
	Kernel        string      `json:"kernel,omitempty"`
	Arch          string      `json:"arch,omitempty"`
	GPUs          []GPUReport `json:"gpus"`
	Problems      []Problem   `json:"problems"`
	// InitPassed lists the back ends whose init passed in a cell, as in "cuda on the GPU".
	InitPassed []string `json:"init_passed,omitempty"`
	// Notes are limits of the host, and what could not be tried. They are no problems.
	Notes []Problem `json:"notes,omitempty"`

	// rocm is the release of ROCm that a WSL host lends to its cells, if that is known.
	rocm string
}

// RunsImages is false for a host whose cells are the machine itself.
func (h HostReport) RunsImages() bool {
	return connect.Abilities(matrix.Host{Engine: h.Engine}).RunsImages
}

// A GPUReport is one GPU of a host. An empty field is unknown.
type GPUReport struct {
	// Vendor is NVIDIA, AMD, Intel or other.
	Vendor     string `json:"vendor"`
	Model      string `json:"model,omitempty"`
	Arch       string `json:"arch,omitempty"`
	UUID       string `json:"uuid,omitempty"`
	Driver     string `json:"driver,omitempty"`
	Integrated bool   `json:"integrated"`
	// Passthrough lists the methods that work.
	Passthrough []string `json:"passthrough"`
}

// A Problem is something wrong, and what to do about it.
type Problem struct {
	Text string `json:"problem"`
	Fix  string `json:"fix"`
}

// ProblemCount includes the problems of each host.
func (c Checkup) ProblemCount() int {
	count := len(c.Problems)
	for _, h := range c.Hosts {
		count += len(h.Problems)
	}
	return count
}

// Doctor examines the hosts, and whether they can take every required plan.
// With no hosts it examines the engines of this machine that the plans need;
// with no plans it wants a GPU somewhere.
func Doctor(ctx context.Context, hosts []matrix.Host, plans []matrix.Plan) Checkup {
	pool := host.NewPool(hosts, host.Options{Image: heldImage, Spec: planSpec})
	defer pool.Close()
	plansFor := func(h *host.Host) []matrix.Plan {
		return slices.DeleteFunc(slices.Clone(plans), func(plan matrix.Plan) bool { return !isWorthAsking(pool, h, plan) })
	}
	wanted := slices.DeleteFunc(pool.Hosts(), func(h *host.Host) bool { return len(hosts) == 0 && len(plans) > 0 && len(plansFor(h)) == 0 })

	checkup := Checkup{Hosts: make([]HostReport, len(wanted)), Problems: []Problem{}}
	var examining sync.WaitGroup
	for i, h := range wanted {
		examining.Go(func() { checkup.Hosts[i] = reportOn(h, h.Examine(ctx, plansFor(h))) })
	}
	examining.Wait()

	if len(plans) == 0 && !slices.ContainsFunc(checkup.Hosts, func(h HostReport) bool { return len(h.GPUs) > 0 }) {
		checkup.Problems = append(checkup.Problems, Problem{
			Text: "no host has a GPU",
			Fix:  "name a machine that has one under 'hosts' in matrix.yaml, or test on the CPU: 'gpumatrix init --template opencl-cpu'",
		})
	}
	checkup.Problems = append(checkup.Problems, unplaced(plans, routesIn(ctx, pool, plans))...)
	return checkup
}

func reportOn(h *host.Host, e host.Examination) HostReport {
	report := HostReport{Name: h.Name, Engine: h.Config.Engine, Address: h.Config.Address, GPUs: []GPUReport{}, Problems: []Problem{}}
	for _, problem := range e.Problems {
		report.Problems = append(report.Problems, Problem(problem))
	}
	for _, note := range e.Notes {
		report.Notes = append(report.Notes, Problem(note))
	}
	report.InitPassed = e.InitPassed
	m := e.Machine
	if m == nil {
		if report.Engine == "" {
			report.Engine = matrix.Docker
		}
		return report
	}
	report.Reached, report.Engine, report.Version, report.Address = true, m.Engine.Kind, m.Engine.Version, m.Engine.Address
	report.Platform, report.DockerDesktop = string(m.Platform), m.Desktop
	report.OS, report.Kernel, report.Arch = m.Engine.OS, m.Engine.Kernel, m.Engine.Arch
	if report.rocm = inventory.ROCmRelease(m.ROCmForWSL); m.HasROCDXG() && version.Compare(cmp.Or(report.rocm, "0"), passthrough.OldestROCDXG) < 0 {
		report.rocm = ""
	}
	for _, gpu := range m.GPUs {
		report.GPUs = append(report.GPUs, GPUReport{
			Vendor: string(gpu.Vendor), Model: gpu.Model, Arch: gpu.Arch, UUID: gpu.UUID, Driver: gpu.Driver,
			Integrated: gpu.Integrated, Passthrough: append([]string{}, e.Methods[gpu.Key]...),
		})
	}
	return report
}

// unplaced reports the required cells that no host would take, once for each
// reason. A host's own trouble has been reported with the host.
func unplaced(plans []matrix.Plan, routes []Route) []Problem {
	var reasons []Route
	counts := map[string]int{}
	for i, route := range routes {
		missed := route.Status == results.NotRun && !plans[i].Settings.Optional
		if missed || route.Status == results.Error && plans[i].Settings.Passthrough != matrix.PassthroughAuto {
			if counts[route.Reason]++; counts[route.Reason] == 1 {
				reasons = append(reasons, route)
			}
		}
	}
	var problems []Problem
	for _, route := range reasons {
		problem := Problem{
			Text: fmt.Sprintf("no host can take %d of the cells (%s)", counts[route.Reason], route.Reason),
			Fix:  "add a host that fits, or mark those cells 'optional: true'; 'gpumatrix plan --route' lists them",
		}
		if route.Status == results.Error {
			problem.Fix = "set that passthrough up, or leave the choice to 'passthrough: auto'"
		}
		problems = append(problems, problem)
	}
	return problems
}
