package passthrough

import (
	"cmp"
	"fmt"
	"maps"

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

// A Request is what one cell wants of a machine.
type Request struct {
	// GPUs are all of one vendor. With none, the cell is kept from every GPU.
	GPUs   []GPU
	Method matrix.Passthrough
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

type route struct {
	vendor Vendor
	engine matrix.Engine
	wsl    bool
}

// ways lists the means for each route; auto takes the first that is set up.
// Podman has no hook or runtime here because it drops both without an error.
var ways = map[route][]way{
	{NVIDIA, matrix.Docker, false}:    {{Hook, nvidiaHook}, {CDI, nvidiaCDI}, {Runtime, nvidiaRuntime}},
	{NVIDIA, matrix.Docker, true}:     {{Hook, nvidiaHook}, {CDI, nvidiaCDI}, {Runtime, nvidiaRuntime}},
	{NVIDIA, matrix.Podman, false}:    {{CDI, nvidiaCDI}},
	{NVIDIA, matrix.Podman, true}:     {{CDI, nvidiaCDI}},
	{NVIDIA, matrix.Apptainer, false}: {{NV, byVariable}},
	{NVIDIA, matrix.Apptainer, true}:  {{Devices, nvidiaApptainerWSL}},

	{AMD, matrix.Docker, false}:    {{Devices, byNodes}},
	{AMD, matrix.Docker, true}:     {{Devices, amdWSL}},
	{AMD, matrix.Podman, false}:    {{Devices, byNodes}},
	{AMD, matrix.Podman, true}:     {{Devices, amdWSL}},
	{AMD, matrix.Apptainer, false}: {{ROCm, byVariable}},
	{AMD, matrix.Apptainer, true}:  {{Devices, amdWSL}},

	{Intel, matrix.Docker, false}:    {{Devices, byNodes}},
	{Intel, matrix.Docker, true}:     {{Devices, intelWSL}},
	{Intel, matrix.Podman, false}:    {{Devices, byNodes}},
	{Intel, matrix.Podman, true}:     {{Devices, intelWSL}},
	{Intel, matrix.Apptainer, false}: {{Devices, byNodes}},
	{Intel, matrix.Apptainer, true}:  {{Devices, intelWSL}},
}

func (m *Machine) ways(vendor Vendor) []way {
	if m.Engine.Kind == matrix.Local {
		return []way{{Native, native}}
	}
	return ways[route{vendor, m.Engine.Kind, m.Platform == matrix.WSL}]
}

// Access returns what an engine must do to meet a request. Its error is an
// *engine.CannotEnforce if the method does not exist for this engine and
// vendor, and otherwise says why it is not set up.
func (m *Machine) Access(r Request) (engine.Access, error) {
	if len(r.GPUs) == 0 {
		return yieldTo(r.Env, m.noGPU()), nil
	}
	var first error
	for _, way := range m.ways(r.GPUs[0].Vendor) {
		if r.Method != matrix.PassthroughAuto && string(r.Method) != way.method {
			continue
		}
		access, err := way.access(m, r)
		if err == nil {
			access.Method = way.method
			return yieldTo(r.Env, access), nil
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
	if m.Engine.Kind == matrix.Local {
		return engine.Access{Method: None, Env: map[string]string{cudaVisible: "", rocrVisible: ""}}
	}
	// CUDA images preset "all", which a default runtime of nvidia would honour.
	return engine.Access{Method: None, Env: map[string]string{nvidiaVisible: "void"}}
}

// yieldTo drops the variables that the cell sets itself: a cell that is
// labelled with a value must run with that value.
func yieldTo(env matrix.Env, access engine.Access) engine.Access {
	maps.DeleteFunc(access.Env, func(name, _ string) bool {
		_, set := env[name]
		return set
	})
	return access
}
