package results

// A Launch describes how a cell is started and what runs in it. An engine
// starts it, probes.Driver runs it, and a run stores it, so that the cell can be
// started again without gpumatrix. It names secrets but never holds their values.
type Launch struct {
	// Engine is docker, podman, apptainer, kubernetes or local, and Arch its GOARCH.
	Engine string `json:"engine"`
	Arch   string `json:"arch"`
	// Image names exactly one image: by digest if it is from a registry, or
	// else as the engine knows it.
	Image string `json:"image,omitempty"`

	// Env holds the cell's variables, in which null removes one.
	Env     map[string]*string `json:"env,omitempty"`
	Secrets []string           `json:"secrets,omitempty"`
	Mounts  []Mount            `json:"mounts,omitempty"`
	// Cache lists the cell's folders that are kept between runs.
	Cache []string `json:"cache,omitempty"`
	// Memory and Shm are in bytes, and zero for the engine's default.
	Memory  int64  `json:"memory,omitempty" setting:"memory"`
	Shm     int64  `json:"shm,omitempty" setting:"shm"`
	User    string `json:"user,omitempty" setting:"user"`
	Workdir string `json:"workdir,omitempty" setting:"workdir"`
	// Network is empty for the engine's default.
	Network string `json:"network,omitempty" setting:"network"`
	ContainerSettings
	// Entrypoint is the image's ENTRYPOINT, if UseEntrypoint is set.
	Entrypoint []string `json:"entrypoint,omitempty"`

	// GPUs, CDI, Runtime, Devices and Groups are the passthrough.
	GPUs    []string `json:"gpus,omitempty"`
	CDI     []string `json:"cdi,omitempty"`
	Runtime string   `json:"runtime,omitempty"`
	Devices []string `json:"devices,omitempty"`
	Groups  []int    `json:"groups,omitempty"`
	// Placement is nil unless a cluster chose the cell's machine.
	Placement *Placement `json:"placement,omitempty"`

	// Backend and Device are what the built-in probes were told.
	Backend string    `json:"backend"`
	Device  string    `json:"device"`
	Setup   []Command `json:"setup,omitempty"`
	// Probes holds the user's probes, and the built-ins that are repeated, or
	// have variables or a deadline of their own.
	Probes map[string]Command `json:"probes,omitempty"`
	// Seconds is the deadline of the other built-ins.
	Seconds float64 `json:"seconds"`
}

// ContainerSettings are the settings that a matrix and a launch hold in the same
// form. A zero value leaves the choice to the engine.
type ContainerSettings struct {
	// IPC is host, private or shareable.
	IPC     string   `json:"ipc,omitempty" setting:"ipc"`
	Ulimits []Ulimit `json:"ulimits,omitempty" setting:"ulimits"`
	// CapAdd holds names such as SYS_PTRACE.
	CapAdd []string `json:"cap_add,omitempty" setting:"cap_add"`
	// SecurityOpt holds options in the form NAME=VALUE.
	SecurityOpt []string `json:"security_opt,omitempty" setting:"security_opt"`
	// ExtraDevices holds device nodes, or folders of them, on the engine's machine.
	ExtraDevices []Mount `json:"extra_devices,omitempty" setting:"extra_devices"`
	// UseEntrypoint starts every check through the image's ENTRYPOINT.
	UseEntrypoint bool `json:"use_entrypoint,omitempty" setting:"entrypoint"`
}

// A Ulimit is a limit on a resource such as memlock, in which -1 means unlimited.
type Ulimit struct {
	Name string `json:"name"`
	Soft int64  `json:"soft"`
	Hard int64  `json:"hard"`
}

// A Placement is what a Kubernetes cluster was told about where to run a cell.
type Placement struct {
	Context   string `json:"context,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	// Resource is the name under which a GPU was asked for.
	Resource string `json:"resource,omitempty"`
	// GPUs is how many were asked for, or zero for one.
	GPUs int `json:"gpus,omitempty"`
	// Nodes holds sets of labels. A node fits if it has all of any one set.
	Nodes        []map[string]string `json:"nodes,omitempty"`
	RuntimeClass string              `json:"runtime_class,omitempty"`
	Tolerations  []string            `json:"tolerations,omitempty"`
	PullSecrets  []string            `json:"pull_secrets,omitempty"`
}

// A Mount is a path of the host in a cell. Its Mode is ro, rw or copy.
type Mount struct {
	Source string `json:"source"`
	Target string `json:"target"`
	Mode   string `json:"mode"`
}

// A Command is a probe or a step of setup. A built-in probe has no Script,
// Argv or ABI.
type Command struct {
	Script string   `json:"script,omitempty"`
	Argv   []string `json:"argv,omitempty"`
	// ABI holds the name of a type and two files.
	ABI []string `json:"abi,omitempty"`
	// Output is a regular expression that the output had to match.
	Output string             `json:"output,omitempty"`
	Env    map[string]*string `json:"env,omitempty"`
	// Seconds is the deadline.
	Seconds float64 `json:"seconds"`
	// Repeat is how often it was to run, or zero for once.
	Repeat int `json:"repeat,omitempty"`
	// JUnit, MaxSkipped and UsesDevice are the keys of those names in matrix.yaml.
	JUnit      []string `json:"junit,omitempty"`
	MaxSkipped string   `json:"max_skipped,omitempty"`
	UsesDevice bool     `json:"uses_device,omitempty"`
}

// Command returns how one of the launch's probes is run.
func (l *Launch) Command(probe string) Command {
	if command, ok := l.Probes[probe]; ok {
		return command
	}
	return Command{Seconds: l.Seconds}
}

// IsBuiltin reports whether the command is one of gpumatrix's own probes.
func (c Command) IsBuiltin() bool { return c.Script == "" && c.Argv == nil && c.ABI == nil }
