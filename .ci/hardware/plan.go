//go:build linux

package main

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

// mostRepeats is how often a probe runs if there is time, to bring out false reds.
const mostRepeats = 20

// A block is one cell of a matrix.
type block struct {
	Backend string `json:"backend"`
	Device  string `json:"device"`
	probes  []probe
}

// A probe is an entry of a matrix's probes.
type probe struct {
	Name   string         `json:"name"`
	Run    []string       `json:"run,omitempty"`
	Repeat int            `json:"repeat,omitempty"`
	When   map[string]any `json:"when"`
}

// probesOf ties each block's probes to that block.
func probesOf(blocks []block) []probe {
	var all []probe
	for _, b := range blocks {
		for _, p := range b.probes {
			p.When = map[string]any{"backend": b.Backend, "device": b.Device}
			all = append(all, p)
		}
	}
	return all
}

// candidates has a cell that runs init for each back end on each kind of device.
func candidates() []block {
	var blocks []block
	only := []probe{{Name: results.InitProbe}}
	for _, backend := range []string{"cuda", "hip", "levelzero", "opencl", "sycl", "vulkan"} {
		blocks = append(blocks, block{backend, "gpu", only})
	}
	for _, backend := range []string{"opencl", "sycl", "vulkan"} {
		blocks = append(blocks, block{backend, "cpu", only})
	}
	return blocks
}

// present returns the cells whose back end the machine has. One that is installed
// but broken on a GPU counts, and CPU runtimes count only if no GPU works.
func present(found *results.Run) []results.Cell {
	var onGPU, onCPU []results.Cell
	works := false
	for _, cell := range found.Cells {
		init, gpu := initOf(cell), cell.Axes["device"].Text == "gpu"
		absent := init.Status == results.NotRun || init.Status == results.Unsupported || strings.Contains(init.Reason, "cannot open shared object file")
		switch {
		case gpu && !absent:
			onGPU, works = append(onGPU, cell), works || init.Status == results.Pass
		case !gpu && init.Status == results.Pass:
			onCPU = append(onCPU, cell)
		}
	}
	if works {
		return onGPU
	}
	return append(onGPU, onCPU...)
}

func initOf(cell results.Cell) results.Check {
	if i := slices.IndexFunc(cell.Checks, func(c results.Check) bool { return c.Probe == results.InitProbe }); i >= 0 {
		return cell.Checks[i]
	}
	return results.Check{Status: results.NotRun}
}

// withEveryProbe gives each cell the default probes and its comparisons with
// audit. The first that works also gets the frameworks, which choose a device by themselves.
func withEveryProbe(cells []results.Cell) []block {
	var blocks []block
	first := slices.IndexFunc(cells, func(cell results.Cell) bool { return initOf(cell).Status == results.Pass })
	for i, cell := range cells {
		b := block{Backend: cell.Axes["backend"].Text, Device: cell.Axes["device"].Text}
		for _, name := range probes.Defaults() {
			b.probes = append(b.probes, probe{Name: name})
		}
		b.probes = append(b.probes, comparisons(cell.Facts)...)
		if i == first {
			b.probes = append(b.probes, frameworks()...)
		}
		blocks = append(blocks, b)
	}
	return blocks
}

// frameworks returns a probe for each framework that this machine's Python has.
func frameworks() []probe {
	var found []probe
	for _, builtin := range probes.Catalogue() {
		module, is := strings.CutPrefix(builtin.Name, "framework/")
		if is && exec.Command("python3", "-c", "import importlib.util as u, sys; sys.exit(not u.find_spec(sys.argv[1]))", module).Run() == nil {
			found = append(found, probe{Name: builtin.Name})
		}
	}
	return found
}

// comparisons returns a probe for each sample that the cell's driver can be asked to load.
func comparisons(facts results.Facts) []probe {
	var samples []string
	var library string
	for _, path := range facts.Libraries {
		switch name := filepath.Base(path); {
		case facts.Backend == "cuda" && strings.HasPrefix(name, "libcuda.so"):
			library = "libcuda.so.1"
			samples, _ = filepath.Glob(filepath.Join(folder, "samples", "*")) // The pattern is well formed.
		case facts.Backend == "hip" && strings.HasPrefix(name, "libamdhip64.so"):
			library, samples = path, []string{"gfx906", "gfx90a", "gfx942", "gfx1030", "gfx1100"}
			if !slices.Contains(samples, facts.Arch) {
				samples = append(samples, facts.Arch)
			}
		}
	}
	var all []probe
	for _, sample := range samples {
		name := "audit/" + strings.ReplaceAll(filepath.Base(sample), ".", "-")
		all = append(all, probe{Name: name, Run: []string{filepath.Join(folder, "check"), compareCommand, facts.Backend, library, sample, facts.Arch, facts.Driver}})
	}
	return all
}

// repeat gives the default probes of the blocks as many repeats as fit into a time,
// going by a run of them, and takes repeats from the slowest first. It returns the
// fewest and the most that any got, or zeros if not even one round fits.
func repeat(blocks []block, once *results.Run, available time.Duration) (fewest, most int) {
	for each := available.Seconds(); each > 0.01; each *= 0.9 {
		total := 0.0
		fewest, most = mostRepeats, 0
		for i, cell := range once.Cells {
			for _, check := range cell.Checks {
				repeats := 1
				at := slices.IndexFunc(blocks[i].probes, func(p probe) bool { return p.Name == check.Probe })
				if at >= 0 && check.Probe != results.InitProbe && slices.Contains(probes.Defaults(), check.Probe) && check.Seconds > 0 {
					repeats = max(1, int(min(mostRepeats, each/check.Seconds)))
					blocks[i].probes[at].Repeat = repeats
					fewest, most = min(fewest, repeats), max(most, repeats)
				}
				total += float64(repeats) * check.Seconds
			}
		}
		if total <= available.Seconds() {
			return min(fewest, most), most
		}
	}
	return 0, 0
}
