package host

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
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
		g.gpus = []GPU{assignedGPU(g.gpus[0], files)}
	}
	facts := g.merge(read, files)
	if err == nil {
		err = g.arrived(read, files)
	}
	if err != nil {
		return facts, err
	}
	otherArch, err := g.otherCPUArch(cell)
	if err != nil {
		return facts, err
	}
	if claims := slices.Concat(g.falseClaims(facts), g.wrongDevice(read), g.missingGPUs(facts, files), otherArch); claims != nil {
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

// arrived notices an engine that took the request for a GPU and dropped it, or
// gave the cell device nodes that it may not open.
func (g Grant) arrived(read results.Facts, files inventory.Snapshot) error {
	if g.fit.Count == 0 || read.Device == string(matrix.GPU) && !g.openedOtherVendor(read) {
		return nil
	}
	s := g.fit.plan.Settings
	for _, gpu := range g.gpus {
		there := files.HasNodes(gpu)
		switch {
		case g.Access.Method == engine.Native && gpu.Bus == "":
			there = true // It is known from its driver, which this very machine ran.
		case gpu.Vendor != passthrough.NVIDIA:
		case g.Access.Method == engine.ByNV:
			there = there && files.HasCUDA()
		case opensGPU(s) && read.Device == "":
			// init has failed. That is the stack's doing if it got the driver,
			// and the cell's if it turned the toolkit off.
			there = there || files.HasCUDA() || s.Env["NVIDIA_VISIBLE_DEVICES"] != nil
		}
		if !there {
			return dropped(g.fit.machine, gpu, g.Access.Method)
		}
		if node := files.ClosedNode(gpu); node != "" {
			return g.fit.machine.Closed(node)
		}
	}
	return nil
}

// droppedFixes says, for each method, what to do about a GPU that did not arrive.
var droppedFixes = map[string]string{
	engine.ByHook:    "reinstall the NVIDIA Container Toolkit and restart the engine",
	engine.ByRuntime: "check the path of the nvidia runtime in daemon.json",
	engine.ByCDI:     "make the spec anew with 'nvidia-ctk cdi generate', and check that the engine is new enough to read it",
	engine.ByDevices: "check that nothing between gpumatrix and the engine filters devices",
	engine.ByNV:      "check that 'ldconfig -p' lists libcuda.so.1 on the host",
	engine.ByPlugin:  "check the node's device plugin, and whether the host needs a runtime_class",
	engine.Native:    "if gpumatrix itself runs in a container, give that the GPU; otherwise run nvidia-smi once, which makes the nodes",
}

func dropped(m *passthrough.Machine, gpu GPU, method string) error {
	problem := fmt.Sprintf("%s took the request for %s by %s, but no GPU arrived in the container", m.Engine.Kind, gpu, method)
	if method == engine.Native {
		problem = fmt.Sprintf("the kernel has %s, but /dev has no node for it", gpu)
	}
	return &passthrough.NotSetUp{Problem: problem, Fix: cmp.Or(droppedFixes[method], "run 'gpumatrix doctor'")}
}

// merge lays what the cell read over what inspection found.
func (g Grant) merge(read results.Facts, files inventory.Snapshot) results.Facts {
	facts := read
	facts.Engine, facts.Passthrough = g.Facts.Engine, g.Facts.Passthrough
	// Every CDI spec of NVIDIA's sets this, whereas the hook leaves the request in it.
	if visible := g.presets(files)["NVIDIA_VISIBLE_DEVICES"]; facts.Passthrough == engine.ByHook && visible != nil && *visible == "void" {
		facts.Passthrough = engine.ByCDI
	}
	facts.Kernel = cmp.Or(read.Kernel, files.Kernel())
	facts.Platform = string(inventory.Platform(facts.Kernel, files))
	if len(g.gpus) == 0 || g.openedOtherVendor(read) {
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
	if facts.GPUUUID == "" || hasUUID(g.Facts.GPUUUID, facts.GPUUUID) {
		facts.GPUUUID = g.Facts.GPUUUID // This is how nvidia-smi writes it.
	}
	return facts
}

// vendorWords are what the names of each vendor's GPUs contain.
var vendorWords = map[passthrough.Vendor][]string{
	passthrough.NVIDIA: {"nvidia", "geforce", "tesla", "quadro", "titan", "sm_"},
	passthrough.AMD:    {"amd", "radeon", "gfx"},
	passthrough.Intel:  {"intel"},
}

// openedOtherVendor reports whether init found a GPU that is not even of the
// make that the cell was given, as OpenCL can: another card, or a simulator.
func (g Grant) openedOtherVendor(read results.Facts) bool {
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
	if s.Passthrough == engine.ByHook {
		check("passthrough", engine.ByHook, facts.Passthrough, facts.Passthrough == engine.ByHook)
	}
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
	return claims
}

// wrongDevice confirms by its identity that init opened a GPU that the cell was
// given. A number in a variable only predicts which one a runtime will choose.
func (g Grant) wrongDevice(read results.Facts) []string {
	if g.fit.Count == 0 || read.Device != string(matrix.GPU) || g.openedOtherVendor(read) {
		return nil
	}
	var given, opened string
	for _, gpu := range g.gpus {
		same := true
		switch {
		case gpu.Vendor == passthrough.NVIDIA && gpu.UUID != "" && read.GPUUUID != "":
			// Only CUDA is known to name a MIG instance rather than its card.
			same = hasUUID(gpu.UUID, read.GPUUUID) || read.Backend != string(matrix.BackendCUDA) && hasUUID(gpu.Parent, read.GPUUUID)
			given, opened = gpu.UUID, read.GPUUUID
		case gpu.Bus != "" && read.GPUBus != "":
			// After the dot, HIP may give the number of a partition. AMD's OpenCL gives no domain.
			slot, _, _ := strings.Cut(gpu.Bus, ".")
			openedSlot, _, _ := strings.Cut(read.GPUBus, ".")
			same = strings.HasSuffix(slot, openedSlot)
			given, opened = "the GPU at "+gpu.Bus, read.GPU+" at "+read.GPUBus
		}
		if same {
			return nil
		}
	}
	return []string{fmt.Sprintf("the cell was given %s, but opened %s", given, opened)}
}

// hasUUID compares a UUID of nvidia-smi's with the one that init read. The first
// starts with "GPU-", with "MIG-" or, on Jetson, with neither.
func hasUUID(listed, read string) bool {
	return read != "" && strings.Contains(strings.ToLower(listed), strings.ToLower(strings.TrimPrefix(read, "GPU-")))
}
