package passthrough

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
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

// ways lists the means of handing over a vendor's GPUs. auto takes the first
// that is set up.
func (m *Machine) ways(vendor Vendor) []way {
	switch wsl := m.Platform == matrix.WSL; {
	case m.Engine.Offers(engine.Native):
		return []way{{engine.Native, native}}
	case vendor == NVIDIA && m.Engine.Offers(engine.ByNV) && wsl:
		return []way{{engine.ByDevices, nvidiaApptainerWSL}}
	case vendor == NVIDIA && m.Engine.Offers(engine.ByNV):
		return []way{{engine.ByNV, byVariable}}
	case vendor == NVIDIA:
		return slices.DeleteFunc(m.toolkitWays(), func(w way) bool { return !m.Engine.Offers(w.method) })
	case vendor == Other || !m.Engine.Offers(engine.ByDevices):
		return nil
	case vendor == AMD && wsl:
		return []way{{engine.ByDevices, amdWSL}}
	case vendor == AMD && m.Engine.Offers(engine.ByROCm):
		return []way{{engine.ByROCm, byVariable}}
	case wsl:
		return []way{{engine.ByDevices, intelWSL}}
	default:
		return []way{{engine.ByDevices, byNodes}}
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
	if !m.Engine.RunsImages {
		return engine.Access{Method: engine.NoGPU, Env: map[string]string{cudaVisible: "", rocrVisible: ""}}
	}
	// CUDA images preset "all", which a default runtime of nvidia would honour.
	return engine.Access{Method: engine.NoGPU, Env: map[string]string{nvidiaVisible: "void"}}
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
