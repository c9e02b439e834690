package host

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/host/inventory"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
	"github.com/gpumatrix/gpumatrix/matrix/internal/version"
	"github.com/gpumatrix/gpumatrix/results"
)

// falseClaims lists the ways in which a cell is not what it is labelled.
type falseClaims struct{ claims []string }

func (f *falseClaims) Error() string { return strings.Join(f.claims, "; ") }

// Verify checks a started cell against its claims, after init whatever that
// gave, or after setup where there is no init. It returns the facts to record.
// Its error means that nothing that the cell reports can be trusted.
func (g Grant) Verify(cell surveyor, read results.Facts) (results.Facts, error) {
	files, err := survey(cell, "", append([]string{agentEnviron}, inventory.CellGlobs...))
	if g.fit.placement != nil && len(g.gpus) > 0 {
		g.gpus = []GPU{handed(g.gpus[0], files)}
	}
	facts := g.merge(read, files)
	if err == nil {
		err = g.arrived(read, files)
	}
	if err != nil {
		return facts, err
	}
	if claims := g.falseClaims(facts); claims != nil {
		return facts, &falseClaims{claims}
	}
	return facts, nil
}

// WithoutToolkit returns the grant for a cell whose setup did not finish, and
// which therefore need not hold its toolkit yet.
func (g Grant) WithoutToolkit() Grant {
	g.fit.plan.Settings.Toolkit = ""
	return g
}

// arrived notices an engine that took the request for a GPU and dropped it.
func (g Grant) arrived(read results.Facts, files inventory.Snapshot) error {
	if g.fit.Count == 0 || read.Device == string(matrix.GPU) && !g.openedAStranger(read) {
		return nil
	}
	s := g.fit.plan.Settings
	for _, gpu := range g.gpus {
		there := files.HasNodes(gpu)
		switch {
		case g.Access.Method == passthrough.Native && gpu.Bus == "":
			there = true // It is known from its driver, which this very machine ran.
		case gpu.Vendor != passthrough.NVIDIA:
		case g.Access.Method == passthrough.NV:
			there = there && files.HasCUDA()
		case opensGPU(s) && read.Device == "":
			// init has failed. That is the stack's doing if it got the driver,
			// and the cell's if it turned the toolkit off.
			there = there || files.HasCUDA() || s.Env["NVIDIA_VISIBLE_DEVICES"] != nil
		}
		if !there {
			return dropped(g.fit.machine, gpu, g.Access.Method, "run 'gpumatrix doctor'")
		}
	}
	return nil
}

func dropped(m *passthrough.Machine, gpu GPU, method, fix string) error {
	problem := fmt.Sprintf("%s took the request for %s by %s, but no GPU arrived in the container", m.Engine.Kind, gpu, method)
	switch method {
	case passthrough.Plugin:
		fix = "check the node's device plugin, and whether the host needs a runtime_class"
	case passthrough.Native:
		problem = fmt.Sprintf("the kernel has %s, but /dev has no node for it", gpu)
		fix = "if gpumatrix itself runs in a container, give that the GPU; otherwise run nvidia-smi once, which makes the nodes"
	}
	return &passthrough.NotSetUp{Problem: problem, Fix: fix}
}

// merge lays what the cell read over what inspection found.
func (g Grant) merge(read results.Facts, files inventory.Snapshot) results.Facts {
	facts := read
	facts.Engine, facts.Passthrough = g.Facts.Engine, g.Facts.Passthrough
	facts.Kernel = cmp.Or(read.Kernel, files.Kernel())
	facts.Platform = string(inventory.Platform(facts.Kernel, files))
	if len(g.gpus) == 0 || g.openedAStranger(read) {
		return facts
	}
	gpu, onGPU := g.gpus[0], read.Device == string(matrix.GPU)
	// The other vendors' runtimes report a version of their own, from the image.
	if !onGPU || gpu.Vendor == passthrough.AMD || gpu.Vendor == passthrough.Intel {
		facts.Driver = ""
	}
	facts.Driver = cmp.Or(facts.Driver, files.Driver(gpu), g.Facts.Driver)
	if read.Device == string(matrix.CPU) {
		return facts
	}
	overridden := gpu.Vendor == passthrough.AMD && overrides(g.fit.plan.Settings.Env, g.presets(files)) != nil
	if overridden && read.OverrideArch == "" && !slices.ContainsFunc(g.gpus, func(gpu GPU) bool { return gpu.Arch == read.Arch }) {
		facts.Arch, facts.OverrideArch = "", read.Arch
	}
	facts.GPU = cmp.Or(facts.GPU, g.Facts.GPU)
	facts.Arch = cmp.Or(facts.Arch, g.Facts.Arch)
	facts.GPUUUID = cmp.Or(facts.GPUUUID, g.Facts.GPUUUID)
	return facts
}

// vendorWords are what the names of each vendor's GPUs contain.
var vendorWords = map[passthrough.Vendor][]string{
	passthrough.NVIDIA: {"nvidia", "geforce", "tesla", "quadro", "titan", "sm_"},
	passthrough.AMD:    {"amd", "radeon", "gfx"},
	passthrough.Intel:  {"intel"},
}

// openedAStranger reports whether init found a GPU that is not even of the
// make that the cell was given, as OpenCL can: another card, or a simulator.
func (g Grant) openedAStranger(read results.Facts) bool {
	gpu, name := g.gpus[0], strings.ToLower(read.GPU+" "+read.Arch)
	own := read.Backend == string(backends[gpu.Vendor]) || read.GPU == gpu.Model ||
		slices.ContainsFunc(vendorWords[gpu.Vendor], func(word string) bool { return strings.Contains(name, word) })
	return read.Device == string(matrix.GPU) && !own
}

func (g Grant) falseClaims(facts results.Facts) []string {
	s := g.fit.plan.Settings
	var claims []string
	check := func(name, claimed, found string, holds bool) {
		switch {
		case claimed == "" || holds:
		case found == "":
			claims = append(claims, fmt.Sprintf("the cell claims %s %s, but that cannot be read in it", name, claimed))
		default:
			claims = append(claims, fmt.Sprintf("the cell claims %s %s, but has %s", name, claimed, found))
		}
	}
	check("platform", string(s.Platform), facts.Platform, facts.Platform == string(s.Platform))
	check("toolkit", s.Toolkit, facts.Toolkit, version.SameMinor(s.Toolkit, facts.Toolkit))
	check("device", string(s.Device), facts.Device+" "+facts.GPU, facts.Device == "" || facts.Device == string(s.Device))
	if len(g.gpus) == 0 {
		return claims
	}
	opened := GPU{Vendor: g.gpus[0].Vendor, Model: facts.GPU, Arch: facts.Arch}
	check("driver", s.Driver, facts.Driver, driverMatches(s.Driver, opened, facts.Driver))
	if facts.Device != string(matrix.GPU) {
		return claims
	}
	// ROCm's name for a card comes from a list in the image, which may be too old for it.
	sameCard := opened.Vendor == passthrough.AMD && g.Facts.Arch == facts.Arch && gpuMatches(s.GPU, g.Facts.GPU, "")
	check("gpu", s.GPU, opened.String(), gpuMatches(s.GPU, facts.GPU, facts.Arch) || sameCard)
	if facts.Backend == string(matrix.BackendCUDA) && facts.GPUUUID != "" && g.fit.Count > 0 &&
		!slices.ContainsFunc(g.gpus, func(gpu GPU) bool { return gpu.UUID == "" || strings.EqualFold(gpu.UUID, facts.GPUUUID) }) {
		claims = append(claims, fmt.Sprintf("the cell was given %s, but opened %s", g.gpus[0].UUID, facts.GPUUUID))
	}
	return claims
}
