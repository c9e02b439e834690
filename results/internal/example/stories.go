package example

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/results"
)

const suite = `init toolkit copy/host-device copy/pinned-device copy/device-device copy/managed-device
	copy/managed-host copy/managed-managed copy/peer copy/managed-in-flight stream/destroy-idle stream/destroy-busy
	stream/finalizer stream/at-exit stream/churn gc/churn gc/large gc/recover gc/leak kernel/launch kernel/shapes
	kernel/compile abi/struct lib/blas unit-tests`

// healthy is a cell of 25 checks on a machine with one GPU.
func healthy(axes string, facts results.Facts) results.Cell {
	cell := Cell(axes, strings.Join(strings.Fields(suite), ":pass ")+":pass")
	cell.Host, cell.Facts, cell.Started = "lab", facts, Started
	cell.ImageDigest = "sha256:" + strings.Repeat(Cell(cell.Axes["image"].Text, "").ID, 4)
	for i := range cell.Checks {
		cell.Checks[i].Seconds, cell.Checks[i].ExitCode = 0.25, new(0)
	}
	set(&cell, results.Check{Probe: "copy/peer", Status: results.Unsupported, Expected: true, Reason: "needs two GPUs"})
	return cell
}

func set(cell *results.Cell, check results.Check) {
	check.Selected = true
	if check.Tail != nil {
		check.Output = "starting\n" + strings.Join(check.Tail, "\n") + "\n"
	}
	cell.Checks[slices.IndexFunc(cell.Checks, func(c results.Check) bool { return c.Probe == check.Probe })] = check
}

func leaveOut(cell *results.Cell, from int, reason string, expected bool) {
	for _, check := range cell.Checks[from:] {
		set(cell, results.Check{Probe: check.Probe, Status: results.NotRun, Reason: reason, Expected: expected})
	}
}

// Small is three cells: one crashes, one has the cure, and one has no host.
func Small() *results.Run {
	const axes = "backend=hip image=my-rocm "
	facts := results.Facts{Platform: "linux", GPU: "Radeon RX 6700 XT", Arch: "gfx1031", Driver: "6.3.6", OS: "Debian 12"}
	cells := []results.Cell{
		healthy(axes+"platform=linux env.HSA_OVERRIDE_GFX_VERSION=unset", facts),
		healthy(axes+"platform=linux env.HSA_OVERRIDE_GFX_VERSION=10.3.0", facts),
		healthy(axes+"platform=wsl env.HSA_OVERRIDE_GFX_VERSION=10.3.0", results.Facts{}),
	}
	set(&cells[0], results.Check{
		Probe: "stream/at-exit", Status: results.Crash, Signal: "SIGBUS", Call: "hipStreamDestroy", Cause: "crash-in-teardown",
		Reason: "killed by SIGBUS", Tail: []string{"all work verified", "running exit handlers"},
	})
	leaveOut(&cells[2], 0, "no host has platform wsl", false)
	cells[2].Optional, cells[2].Host, cells[2].ImageDigest = true, "", ""
	return Run("backend image platform", cells...)
}

// Large is a CUDA matrix with every kind of result. It has 40 cells for each
// version of Python.
func Large(pythons int) *results.Run {
	var cells []results.Cell
	for _, toolkit := range []string{"11.8.0", "12.1.1", "12.4.1", "12.8.1", "13.0.0"} {
		for _, driver := range []string{"535", "550", "570", "580"} {
			for _, platform := range []string{"linux", "wsl"} {
				for python := range pythons {
					cells = append(cells, cudaCell(toolkit, driver, platform, 9+python))
				}
			}
		}
	}
	return Run("backend toolkit image driver platform python", cells...)
}

func cudaCell(toolkit, driver, platform string, python int) results.Cell {
	cell := healthy(
		fmt.Sprintf("backend=cuda toolkit=%s image=nvidia/cuda:%[1]s-runtime-ubuntu22.04 driver=%s platform=%s python=3.%d", toolkit, driver, platform, python),
		results.Facts{Platform: platform, GPU: "NVIDIA GeForce RTX 4090", Arch: "sm_89", Driver: driver + ".54", Toolkit: toolkit[:4]})
	if platform == "wsl" {
		set(&cell, results.Check{
			Probe: "copy/managed-in-flight", Status: results.Crash, Signal: "SIGSEGV", Cause: "managed-memory-access",
			Expected: true, Known: "WSL has no concurrent access to managed memory",
		})
	}
	switch {
	case platform == "wsl" && driver == "535":
		leaveOut(&cell, 0, "no host has driver 535 on wsl", false)
		cell.Facts, cell.Host, cell.ImageDigest = results.Facts{}, "", ""
	case toolkit == "13.0.0" && driver != "580":
		set(&cell, results.Check{
			Probe: "init", Status: results.Fail, Cause: "driver-too-old", Reason: "unsatisfied condition: cuda>=13.0",
			Expected: true, Known: "CUDA 13 needs driver 580",
		})
		leaveOut(&cell, 1, "init did not pass", true)
	case toolkit == "12.8.1" && python == 13:
		set(&cell, results.Check{
			Probe: "unit-tests", Status: results.Fail, ExitCode: new(1), Cause: "illegal-address", Reason: "exit status 1",
			Tail: []string{"FAILED tests/test_gemm.py::test_tiled - RuntimeError: CUDA error: an illegal memory access was encountered", "1 failed, 212 passed in 41." + driver + "s"},
		})
	case toolkit == "11.8.0" && driver == "580" && platform == "linux" && python == 10:
		set(&cell, results.Check{Probe: "gc/large", Status: results.Timeout, Call: "cuMemFree", Reason: "no result within 60s"})
		set(&cell, results.Check{Probe: "stream/churn", Status: results.Flaky, Counts: map[results.Status]int{results.Pass: 4, results.Crash: 1}})
	case toolkit == "12.1.1" && driver == "550" && platform == "wsl" && python == 9:
		set(&cell, results.Check{Probe: "init", Status: results.Error, Reason: "lost the engine on laptop: connection reset"})
		leaveOut(&cell, 1, "init did not pass", false)
	}
	return cell
}

// LargeSuite is a matrix of so many tens of cells, each with 500 packages and a
// suite of so many cases. One case in 100 is skipped, as many fail on an old
// driver, and in each cell as many again fail by chance, which the seed decides.
func LargeSuite(tens, cases int, seed uint64) *results.Run {
	random := rand.New(rand.NewPCG(seed, 0))
	ids := make([]string, cases)
	for i := range ids {
		ids[i] = fmt.Sprintf("tests.test_module_%03d.TestKernels::test_reduction_matches_numpy[float32-%05d]", i/100, i)
	}
	cells := make([]results.Cell, 10*tens)
	for i := range cells {
		driver, python := 520+i%5*15, 9+i/10
		cells[i] = Cell(fmt.Sprintf("driver=%d platform=%s python=3.%d", driver, []string{"linux", "wsl"}[i/5%2], python), "init:pass tests:fail")
		for p := range 500 {
			cells[i].Packages = append(cells[i].Packages, results.Package{Manager: "conda", Name: fmt.Sprint("lib", p), Version: fmt.Sprint("1.", python*(p%2))})
		}
		var all results.Cases
		for n, id := range ids {
			switch {
			case n%100 == 0:
				all.Skipped = append(all.Skipped, results.Case{ID: id, Message: "needs two devices"})
			case n%100 == 1 && driver < 550, random.IntN(100) == 0:
				all.Failed = append(all.Failed, results.Case{ID: id, Message: fmt.Sprint("AssertionError: the sum is off by ", random.Float64())})
			default:
				all.Passed = append(all.Passed, id)
			}
		}
		cells[i].Checks[1].SetCases(all)
	}
	return Run("driver platform python", cells...)
}
