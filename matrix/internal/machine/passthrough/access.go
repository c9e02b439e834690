package passthrough

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
)

// The values of engine.Access.Method.
const (
	None    = "none"
	Hook    = "hook"
	CDI     = "cdi"
	Runtime = "runtime"
	Devices = "devices"
	NV      = "nv"
	ROCm    = "rocm"
	Native  = "native"
	Plugin  = "device-plugin"
)

// DriverPath names a folder that the agent adds to the end of each step's
// LD_LIBRARY_PATH, if it exists in the cell.
const DriverPath = "GPUMATRIX_DRIVER_PATH"

// A Request is what one cell wants of a machine.
type Request struct {
	// GPUs are all of one vendor. With none, the cell is kept from every GPU.
	GPUs   []GPU
	Method matrix.Passthrough
	// Backend matters only where it needs more of a GPU than the others do.
	Backend matrix.Backend
	// Env is the cell's own. What it sets is never overridden.
	Env matrix.Env
}

// NotSetUp is the error for a GPU that is there but cannot be handed to a cell.
type NotSetUp struct {
	Problem, Fix string
}

func (e *NotSetUp) Error() string { return e.Problem + "; " + e.Fix }

// A way is one means of handing GPUs to a cell.
type way struct {
	method string
	access func(m *Machine, r Request) (engine.Access, error)
}

// Offers reports whether the engine has a method, set up or not.
func (m *Machine) Offers(method string) bool {
	return slices.Contains(map[matrix.Engine][]string{
		matrix.Docker: {Hook, CDI, Runtime, Devices}, matrix.Podman: {CDI, Devices}, matrix.Apptainer: {NV, ROCm, Devices}, matrix.Local: {Native},
	}[m.Engine.Kind], method)
}

// ways lists the means of handing over a vendor's GPUs. auto takes the first
// that is set up.
func (m *Machine) ways(vendor Vendor) []way {
	switch wsl := m.Platform == matrix.WSL; {
	case m.Offers(Native):
		return []way{{Native, native}}
	case vendor == NVIDIA && m.Offers(NV) && wsl:
		return []way{{Devices, nvidiaApptainerWSL}}
	case vendor == NVIDIA && m.Offers(NV):
		return []way{{NV, byVariable}}
	case vendor == NVIDIA:
		return slices.DeleteFunc(m.toolkitWays(), func(w way) bool { return !m.Offers(w.method) })
	case vendor == Other || !m.Offers(Devices):
		return nil
	case vendor == AMD && wsl:
		return []way{{Devices, amdWSL}}
	case vendor == AMD && m.Offers(ROCm):
		return []way{{ROCm, byVariable}}
	case wsl:
		return []way{{Devices, intelWSL}}
	default:
		return []way{{Devices, byNodes}}
	}
}

// Access returns what an engine must do to meet a request. Its error is an
// *engine.CannotEnforce if the method does not exist for this engine and
// vendor, and otherwise says why it is not set up.
func (m *Machine) Access(r Request) (engine.Access, error) {
	if len(r.GPUs) == 0 {
		return withoutVariablesOf(r.Env, m.noGPU()), nil
	}
	ways := m.ways(r.GPUs[0].Vendor)
	if r.Backend == matrix.BackendVulkan {
		ways = m.vulkanWays(r.GPUs[0].Vendor)
	}
	var first error
	for _, way := range ways {
		if r.Method != matrix.PassthroughAuto && string(r.Method) != way.method {
			continue
		}
		access, err := way.access(m, r)
		if err == nil {
			access.Method = way.method
			return withoutVariablesOf(r.Env, access), nil
		}
		first = cmp.Or(first, err)
	}
	if first != nil {
		return engine.Access{}, first
	}
	return engine.Access{}, &engine.CannotEnforce{
		Engine:  m.Engine.Kind,
		Setting: fmt.Sprintf("passthrough: %s for %s GPUs", r.Method, r.GPUs[0].Vendor),
	}
}

// Methods returns the methods that are set up for a GPU, auto's choice first.
func (m *Machine) Methods(gpu GPU) []string {
	var methods []string
	for _, way := range m.ways(gpu.Vendor) {
		if _, err := way.access(m, Request{GPUs: []GPU{gpu}}); err == nil {
			methods = append(methods, way.method)
		}
	}
	return methods
}

func (m *Machine) noGPU() engine.Access {
	if m.Offers(Native) {
		return engine.Access{Method: None, Env: map[string]string{cudaVisible: "", rocrVisible: ""}}
	}
	// CUDA images preset "all", which a default runtime of nvidia would honour.
	return engine.Access{Method: None, Env: map[string]string{nvidiaVisible: "void"}}
}

// withoutVariablesOf drops the variables that the cell sets itself: a cell that is
// labelled with a value must run with that value.
func withoutVariablesOf(env matrix.Env, access engine.Access) engine.Access {
	maps.DeleteFunc(access.Env, func(name, _ string) bool {
		_, set := env[name]
		return set
	})
	return access
}
