package engine

// The methods by which a GPU gets into a cell. They are the values of
// Access.Method and of Abilities.Passthrough.
const (
	NoGPU = "none"
	// ByHook is the NVIDIA Container Toolkit's hook, which "docker run --gpus" runs.
	ByHook = "hook"
	ByCDI  = "cdi"
	// ByRuntime is the toolkit's own OCI runtime.
	ByRuntime = "runtime"
	// ByDevices passes device nodes and binds, and needs no vendor's tool.
	ByDevices = "devices"
	// ByNV and ByROCm have the engine itself bring in the host's libraries.
	ByNV   = "nv"
	ByROCm = "rocm"
	// ByPlugin is a cluster's device plugin.
	ByPlugin = "device-plugin"
	// Native is for a cell with no container, which has the machine's GPUs already.
	Native = "native"
)
