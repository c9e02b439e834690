package passthrough

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
)

const (
	nvidiaVisible = "NVIDIA_VISIBLE_DEVICES"
	cudaVisible   = "CUDA_VISIBLE_DEVICES"
	rocrVisible   = "ROCR_VISIBLE_DEVICES"
	hipVisible    = "HIP_VISIBLE_DEVICES"
	zeAffinity    = "ZE_AFFINITY_MASK"
)

// selectors are the variables with which a program chooses among GPUs.
var selectors = map[Vendor][]string{
	NVIDIA: {cudaVisible, nvidiaVisible},
	AMD:    {rocrVisible, hipVisible, cudaVisible, "GPU_DEVICE_ORDINAL"},
	Intel:  {zeAffinity},
}

// Selector returns the variable with which env chooses among a vendor's GPUs
// or undoes a choice, or "" if it has none.
func Selector(vendor Vendor, env matrix.Env) string {
	for _, name := range selectors[vendor] {
		if _, set := env[name]; set {
			return name
		}
	}
	return ""
}

// selecting returns the variables that narrow a vendor's GPUs down to gpus.
func (m *Machine) selecting(gpus []GPU) map[string]string {
	vendor := gpus[0].Vendor
	// CUDA takes a MIG instance only if it is named, or no whole GPU is in sight.
	if len(gpus) >= len(m.Of(vendor)) && gpus[0].Parent == "" {
		return map[string]string{}
	}
	var ids []string
	for _, gpu := range gpus {
		ids = append(ids, gpu.id())
	}
	list := strings.Join(ids, ",")
	switch vendor {
	case NVIDIA:
		if gpus[0].UUID != "" {
			return map[string]string{cudaVisible: list}
		}
		// CUDA counts the fastest GPU first unless told otherwise.
		return map[string]string{cudaVisible: list, "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}
	case AMD:
		// HIP's variable counts what ROCr's has left.
		return map[string]string{rocrVisible: list, hipVisible: firstIndices(len(gpus))}
	default:
		return map[string]string{zeAffinity: list}
	}
}

// Isolates reports whether a request keeps the machine's other GPUs from a cell
// whatever the cell's variables say.
func (m *Machine) Isolates(r Request) bool {
	_, asksToolkit := r.Env[nvidiaVisible]
	r.Env = nil
	// A passthrough that is not set up is reported when the GPUs are granted.
	access, _ := m.Access(r)
	narrows := slices.ContainsFunc(selectors[r.GPUs[0].Vendor], func(name string) bool { return name != nvidiaVisible && access.Env[name] != "" })
	return !asksToolkit && !narrows && !m.Engine.SharesProcesses
}

func firstIndices(n int) string {
	indices := make([]string, n)
	for i := range indices {
		indices[i] = strconv.Itoa(i)
	}
	return strings.Join(indices, ",")
}

// Hide marks the GPUs that the caller's own variables leave out, as a batch
// system's do. Cells that are the caller's child processes must keep to them.
// cudaUUIDs translates CUDA's numbers where they are not in the order of the bus.
func (m *Machine) Hide(lookup func(name string) (string, bool), cudaUUIDs map[string]string) {
	for i := range m.GPUs {
		m.GPUs[i].HiddenBy = ""
	}
	if value, set := lookup(cudaVisible); set {
		entries := strings.Split(value, ",")
		for i, entry := range entries {
			entries[i] = cmp.Or(cudaUUIDs[entry], entry)
		}
		hide(m.pointersTo(NVIDIA), cudaVisible, strings.Join(entries, ","))
	}
	if value, set := lookup(rocrVisible); set {
		hide(m.pointersTo(AMD), rocrVisible, value)
	}
	// HIP reads CUDA's variable if its own is empty.
	for _, variable := range []string{hipVisible, cudaVisible} {
		if value, _ := lookup(variable); value != "" {
			hide(m.pointersTo(AMD), variable, value)
			break
		}
	}
	if value, _ := lookup(zeAffinity); value != "" {
		gpus := m.pointersTo(Intel)
		if byBus, _ := lookup("ZE_ENABLE_PCI_ID_DEVICE_ORDER"); byBus == "1" {
			slices.SortStableFunc(gpus, func(a, b *GPU) int { return strings.Compare(a.Bus, b.Bus) })
		}
		hide(gpus, zeAffinity, value)
	}
}

// pointersTo returns those of a vendor's GPUs that are not hidden yet.
func (m *Machine) pointersTo(vendor Vendor) []*GPU {
	var gpus []*GPU
	for i, gpu := range m.GPUs {
		if gpu.Vendor == vendor && gpu.HiddenBy == "" {
			gpus = append(gpus, &m.GPUs[i])
		}
	}
	return gpus
}

func hide(gpus []*GPU, variable, value string) {
	for place, gpu := range gpus {
		if !lists(value, place, *gpu) {
			gpu.HiddenBy = variable
		}
	}
}

// CanReach reports whether any step of a cell that holds all of a vendor's GPUs
// could start this one. Only ROCr's variable keeps AMD's runtime from a GPU:
// HIP's merely leaves it out of a list. Each step's env is laid over the cell's.
func CanReach(gpu GPU, cell matrix.Env, steps ...matrix.Env) bool {
	reaches := func(value *string) bool { return value == nil || lists(*value, gpu.Index, gpu) }
	return gpu.Vendor != AMD || reaches(cell[rocrVisible]) || slices.ContainsFunc(steps, func(env matrix.Env) bool {
		value, set := env[rocrVisible]
		return set && reaches(value)
	})
}

// lists reports whether a selector's value names a GPU by place, or by the
// start of its UUID or of its card's.
func lists(value string, place int, gpu GPU) bool {
	return slices.ContainsFunc(strings.Split(strings.ToUpper(value), ","), func(entry string) bool {
		device, _, _ := strings.Cut(strings.TrimSpace(entry), ".") // Intel's 0.1 is a tile of GPU 0.
		starts := func(uuid string) bool { return strings.HasPrefix(strings.ToUpper(uuid), device) }
		return device == strconv.Itoa(place) || strings.Contains(device, "-") && (starts(gpu.UUID) || starts(gpu.Parent))
	})
}
