package matrix

import (
	"regexp"
	"time"

	"github.com/gpumatrix/gpumatrix/matrix/internal/setting"
	"github.com/gpumatrix/gpumatrix/results"
)

// A Plan is all that one cell asks for, with templates filled in and
// conditions on axes applied.
type Plan struct {
	// ID and Axes are the cell's.
	ID       string
	Axes     results.Axes
	Settings Settings
	// Recipe builds the image; nil if Settings.Image is a reference or HostImage.
	Recipe *Recipe
	Mounts []Mount
	// Cache lists the folders in the cell that are kept between runs.
	Cache []string `json:",omitempty"`
	// Audit holds globs for files of this machine to judge against the cell.
	// Relative ones start at Matrix.Dir.
	Audit []string `json:",omitempty"`
	Setup []Probe
	// Probes is in written order, with groups expanded. It starts with init
	// unless the back end is BackendNone.
	Probes []Probe
	Expect []Expectation
	// Caller holds each variable that the file reads with ${{ env.NAME }} and
	// the caller has set.
	Caller map[string]string `json:",omitempty"`
}

// HostImage is the image name that stands for the machine itself.
const HostImage = setting.HostImage

// AllGPUs in Settings.GPUs asks for every GPU of the host that matches.
const AllGPUs = setting.AllGPUs

// Backend is the GPU interface that a cell tests.
type Backend string

// The back ends.
const (
	BackendAuto      Backend = "auto"
	BackendNone      Backend = "none"
	BackendCUDA      Backend = "cuda"
	BackendHIP       Backend = "hip"
	BackendOpenCL    Backend = "opencl"
	BackendLevelZero Backend = "levelzero"
	BackendSYCL      Backend = "sycl"
	BackendVulkan    Backend = "vulkan"
)

// Device is the kind of device that a cell wants.
type Device string

// The kinds of device.
const (
	GPU Device = "gpu"
	CPU Device = "cpu"
)

// Platform tells native Linux from WSL.
type Platform string

// The platforms.
const (
	Linux Platform = "linux"
	WSL   Platform = "wsl"
)

// Passthrough is the way that a GPU gets into a container.
type Passthrough string

// The kinds of passthrough.
const (
	PassthroughAuto    Passthrough = "auto"
	PassthroughHook    Passthrough = "hook"
	PassthroughCDI     Passthrough = "cdi"
	PassthroughRuntime Passthrough = "runtime"
	PassthroughNone    Passthrough = "none"
)

// Settings are a cell's settings. Image, Backend, Device, Passthrough, Timeout
// and Repeat hold their defaults if not written; the others are then zero.
type Settings struct {
	Image   string  `setting:"image"`
	Backend Backend `setting:"backend"`
	Device  Device  `setting:"device"`
	Toolkit string  `setting:"toolkit"`

	// Driver, Platform, GPU and Host say what the host must be.
	Driver   string   `setting:"driver"`
	Platform Platform `setting:"platform"`
	GPU      string   `setting:"gpu"`
	Host     string   `setting:"host"`
	// CPUArch is a GOARCH.
	CPUArch string `setting:"cpu_arch" json:",omitempty"`
	// GPUs is how many matching GPUs the cell must get, or AllGPUs.
	GPUs int `setting:"gpus" json:",omitempty"`

	Passthrough Passthrough `setting:"passthrough"`
	Env         Env
	// Memory and Shm are in bytes.
	Memory   int64         `setting:"memory"`
	Shm      int64         `setting:"shm"`
	User     string        `setting:"user"`
	Workdir  string        `setting:"workdir"`
	Network  string        `setting:"network"`
	Timeout  time.Duration `setting:"timeout"`
	Repeat   int           `setting:"repeat"`
	Optional bool          `setting:"optional"`

	results.ContainerSettings
}

// Env maps variables to values. A nil value removes the variable, even if the
// image presets it.
type Env map[string]*string

// MountMode says what a cell may do to a mount.
type MountMode string

// The modes of a mount.
const (
	ReadOnly  MountMode = "ro"
	ReadWrite MountMode = "rw"
	// Copy gives the cell a private, writable copy.
	Copy MountMode = "copy"
)

// A Mount puts a file or folder of this machine into a cell.
type Mount struct {
	// Source is an absolute path on this machine.
	Source string
	Target string
	Mode   MountMode
}

// A Probe is a built-in probe, a command or a comparison of struct layouts.
// A built-in has neither Script, Argv nor ABI.
type Probe struct {
	Name string
	// Script goes to a shell.
	Script string
	// Argv is run directly.
	Argv []string
	ABI  *ABI
	// Output must match what the command prints, if it is not nil.
	Output *regexp.Regexp
	// Env is the probe's own, to be laid over the cell's.
	Env     Env
	Timeout time.Duration
	Repeat  int
	// When is the part of the probe's condition that only a run can decide.
	When Observed

	// JUnit holds globs for the reports that the command writes, and Artifacts
	// for the files to keep. Relative ones start at the workdir.
	JUnit     []string `json:",omitempty"`
	Artifacts []string `json:",omitempty"`
	// MaxSkipped is a count such as "12" or a share such as "12.5%". It is empty
	// if any number of tests may be skipped.
	MaxSkipped string `json:",omitempty"`
	// UsesDevice requires that one of the command's processes opens the device.
	UsesDevice bool `json:",omitempty"`
}

// ABI asks whether two binaries agree on the layout of a type.
type ABI struct {
	Struct  string
	Between [2]string
}

// Observed is a condition on a cell's facts: each named fact must have one of
// the listed values.
type Observed map[string][]string

// An Expectation is a known failure.
type Expectation struct {
	// Probes holds the full names of the checks that it covers.
	Probes   []string
	Statuses []results.Status
	Reason   string
	When     Observed
	// Tests holds globs on the ids of test cases. If there are any, only those
	// cases are expected to fail, and the checks as a whole are not covered.
	Tests []string `json:",omitempty"`
}

// A Recipe describes an image. Its base is exactly one of From, Parent,
// Bootstrap and Dockerfile.
type Recipe struct {
	Name string
	// From is an image reference.
	From   string
	Parent *Recipe
	// Bootstrap is a Debian release.
	Bootstrap  string
	Dockerfile *Dockerfile

	Apt   []string
	Conda []string
	Pip   []string `json:",omitempty"`
	Copy  []FileCopy
	Run   []string
	Env   map[string]string
}

// A Dockerfile is the base of a recipe. Its paths are absolute.
type Dockerfile struct {
	Path    string
	Context string
	Args    map[string]string
	// Target is the stage to build, if it is not the last.
	Target string `json:",omitempty"`
	// CacheFrom lists images whose layers the build may reuse.
	CacheFrom []string `json:",omitempty"`
}

// A FileCopy puts a file or folder into an image.
type FileCopy struct {
	// Source is an absolute path on this machine, or in the image of From.
	Source string
	Target string
	From   *Recipe `json:",omitempty"`
}
