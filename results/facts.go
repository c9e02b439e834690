package results

// Facts is what was observed of a cell, as opposed to what it claimed. An
// empty field is unknown.
type Facts struct {
	// Platform is "linux" or "wsl".
	Platform string `json:"platform,omitempty"`
	OS       string `json:"os,omitempty"`
	Libc     string `json:"libc,omitempty"`
	Kernel   string `json:"kernel,omitempty"`
	// Engine is the container engine and its version.
	Engine      string `json:"engine,omitempty"`
	Passthrough string `json:"passthrough,omitempty"`

	// Backend is the back end that opened the device, never "auto".
	Backend string `json:"backend,omitempty"`
	// Device is "gpu" or "cpu".
	Device string `json:"device,omitempty"`
	// GPU is the device's model.
	GPU     string `json:"gpu,omitempty"`
	GPUUUID string `json:"gpu_uuid,omitempty"`
	// GPUBus is the device's PCI address.
	GPUBus string `json:"gpu_bus,omitempty"`
	// Arch is the hardware's architecture, such as sm_89 or gfx1031.
	Arch string `json:"arch,omitempty"`
	// OverrideArch is what the runtime takes the hardware for, if that differs.
	OverrideArch string `json:"override_arch,omitempty"`
	// Driver is the host's driver version; on WSL, the Windows number.
	Driver string `json:"driver,omitempty"`
	// DriverCUDA is the newest CUDA version that the driver supports.
	DriverCUDA string `json:"driver_cuda,omitempty"`
	// ForwardCompat is the version of the image's own libcuda, if that was loaded
	// in place of the driver's. NVIDIA allows this only on some of its GPUs.
	ForwardCompat string `json:"forward_compat,omitempty"`
	// Runtime names the back end's user-space runtime and its version.
	Runtime string `json:"runtime,omitempty"`
	// ICD is the library of the Vulkan driver behind the device.
	ICD string `json:"icd,omitempty"`
	// Toolkit is the CUDA, ROCm or oneAPI version that the image holds.
	Toolkit string `json:"toolkit,omitempty"`

	// The managed-memory attributes are "true" or "false".
	ManagedMemory     string `json:"managed_memory,omitempty"`
	ConcurrentManaged string `json:"concurrent_managed,omitempty"`
	PageableAccess    string `json:"pageable_access,omitempty"`

	// Libraries holds the paths of the GPU libraries that were really mapped.
	Libraries []string `json:"libraries,omitempty"`
}

// FactNames lists the JSON names of the facts that hold text.
func FactNames() []string {
	var names []string
	for _, field := range new(Facts).fields() {
		names = append(names, field.name)
	}
	return names
}

// Get returns the fact with the given JSON name, or "" if there is none.
func (f *Facts) Get(name string) string {
	for _, field := range f.fields() {
		if field.name == name {
			return *field.value
		}
	}
	return ""
}

// Set stores the fact with the given JSON name, and reports whether there is one.
func (f *Facts) Set(name, value string) bool {
	for _, field := range f.fields() {
		if field.name == name {
			*field.value = value
			return true
		}
	}
	return false
}

type factField struct {
	name  string
	value *string
}

func (f *Facts) fields() []factField {
	return []factField{
		{"platform", &f.Platform}, {"os", &f.OS}, {"libc", &f.Libc}, {"kernel", &f.Kernel},
		{"engine", &f.Engine}, {"passthrough", &f.Passthrough},
		{"backend", &f.Backend}, {"device", &f.Device}, {"gpu", &f.GPU}, {"gpu_uuid", &f.GPUUUID}, {"gpu_bus", &f.GPUBus},
		{"arch", &f.Arch}, {"override_arch", &f.OverrideArch},
		{"driver", &f.Driver}, {"driver_cuda", &f.DriverCUDA}, {"forward_compat", &f.ForwardCompat},
		{"runtime", &f.Runtime}, {"icd", &f.ICD}, {"toolkit", &f.Toolkit},
		{"managed_memory", &f.ManagedMemory}, {"concurrent_managed", &f.ConcurrentManaged},
		{"pageable_access", &f.PageableAccess},
	}
}
