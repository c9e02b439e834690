package passthrough

import (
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
	if len(gpus) >= len(m.Of(vendor)) {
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
		return map[string]string{zeAffinity: list, "ZE_ENABLE_PCI_ID_DEVICE_ORDER": "1"}
	}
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
func (m *Machine) Hide(lookup func(name string) (string, bool)) {
	for i := range m.GPUs {
		m.GPUs[i].HiddenBy = ""
	}
	for _, rule := range []struct {
		vendor   Vendor
		variable string
	}{{NVIDIA, cudaVisible}, {AMD, rocrVisible}, {AMD, hipVisible}, {Intel, zeAffinity}} {
		value, set := lookup(rule.variable)
		if !set || value == "" && (rule.variable == hipVisible || rule.variable == zeAffinity) {
			continue
		}
		place := 0
		for i := range m.GPUs {
			gpu := &m.GPUs[i]
			if gpu.Vendor != rule.vendor || gpu.HiddenBy != "" {
				continue
			}
			if !lists(value, place, gpu.UUID) {
				gpu.HiddenBy = rule.variable
			}
			place++
		}
	}
}

// lists reports whether a selector's value names a GPU by place or by the
// start of its UUID.
func lists(value string, place int, uuid string) bool {
	return slices.ContainsFunc(strings.Split(value, ","), func(entry string) bool {
		device, _, _ := strings.Cut(strings.TrimSpace(entry), ".") // Intel's 0.1 is a tile of GPU 0.
		return device == strconv.Itoa(place) || strings.HasPrefix(device, "GPU-") && strings.HasPrefix(uuid, device)
	})
}
