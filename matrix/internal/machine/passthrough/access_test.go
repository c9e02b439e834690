package passthrough

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/connect"
)

type env = map[string]string

// infoOf describes an engine with the abilities that it declares once it is open.
func infoOf(kind matrix.Engine) engine.Info {
	info := engine.Info{Kind: kind, Abilities: connect.Abilities(matrix.Host{Engine: kind})}
	if kind == matrix.Docker {
		info.Passthrough = append([]string{engine.ByHook, engine.ByRuntime}, info.Passthrough...)
	}
	return info
}

// machine has two GPUs of one vendor, and all that any passthrough needs.
func machine(vendor Vendor, kind matrix.Engine, platform matrix.Platform) *Machine {
	m := &Machine{
		Engine:     infoOf(kind),
		Platform:   platform,
		CDI:        []string{"nvidia.com/gpu=0", "nvidia.com/gpu=1", "nvidia.com/gpu=all"},
		Nodes:      map[string]Node{KFD: {Group: 109}, DXG: {Public: true}, "/dev/dri/renderD128": {Group: 109}, "/dev/dri/renderD129": {Group: 44}},
		GPUs:       []GPU{{Vendor: vendor}, {Vendor: vendor, Index: 1}},
		ROCmForWSL: "/opt/rocm/lib/librocdxg.so",
	}
	m.Engine.CDI, m.Engine.Runtimes = true, []string{"nvidia", "runc"}
	switch {
	case vendor == NVIDIA:
		m.GPUs[0].UUID, m.GPUs[1].UUID = "GPU-a", "GPU-b"
	case platform == matrix.WSL:
		m.GPUs = m.GPUs[:1]
	default:
		m.GPUs[0].Render, m.GPUs[1].Render = "/dev/dri/renderD128", "/dev/dri/renderD129"
	}
	if platform == matrix.WSL {
		m.CDI = m.CDI[2:]
	}
	return m
}

func lastGPU(m *Machine, method matrix.Passthrough) Request {
	return Request{GPUs: m.GPUs[len(m.GPUs)-1:], Method: method}
}

func wantAccess(t *testing.T, m *Machine, r Request, want engine.Access) {
	t.Helper()
	got, err := m.Access(r)
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
		t.Errorf("%v on %s, %s by %s: %v (-want +got):\n%s", r.GPUs, m.Engine.Kind, m.Platform, r.Method, err, diff)
	}
}

func TestEveryRoute(t *testing.T) {
	containers, all := []matrix.Engine{"docker", "podman"}, []matrix.Engine{"docker", "podman", "apptainer"}
	one := func(kind matrix.Engine) []matrix.Engine { return []matrix.Engine{kind} }
	second, secondAMD := env{cudaVisible: "GPU-b"}, env{rocrVisible: "1", hipVisible: "0"}
	wsl, core := engine.Bind{Source: "/usr/lib/wsl", Target: "/usr/lib/wsl"}, engine.Bind{Source: "/usr/lib/wsl/lib/libdxcore.so", Target: "/usr/lib/libdxcore.so"}
	for _, c := range []struct {
		vendor   Vendor
		engines  []matrix.Engine
		platform matrix.Platform
		method   matrix.Passthrough
		want     engine.Access
	}{
		{NVIDIA, one("docker"), "linux", "auto", engine.Access{Method: "hook", NVIDIA: []string{"GPU-b"}}},
		{NVIDIA, containers, "linux", "cdi", engine.Access{Method: "cdi", CDI: []string{"nvidia.com/gpu=1"}}},
		{NVIDIA, one("docker"), "linux", "runtime", engine.Access{Method: "runtime", Runtime: "nvidia", Env: env{nvidiaVisible: "GPU-b"}}},
		{NVIDIA, one("podman"), "linux", "auto", engine.Access{Method: "cdi", CDI: []string{"nvidia.com/gpu=1"}}},
		{NVIDIA, one("apptainer"), "linux", "auto", engine.Access{Method: "nv", Env: second}},
		{NVIDIA, one("local"), "linux", "auto", engine.Access{Method: "native", Env: second}},

		{NVIDIA, one("docker"), "wsl", "auto", engine.Access{Method: "hook", NVIDIA: []string{"all"}, Env: second}},
		{NVIDIA, containers, "wsl", "cdi", engine.Access{Method: "cdi", CDI: []string{"nvidia.com/gpu=all"}, Env: second}},
		{NVIDIA, one("docker"), "wsl", "runtime", engine.Access{Method: "runtime", Runtime: "nvidia", Env: env{nvidiaVisible: "all", cudaVisible: "GPU-b"}}},
		{NVIDIA, one("local"), "wsl", "auto", engine.Access{Method: "native", Env: second}},
		{NVIDIA, one("apptainer"), "wsl", "auto", engine.Access{Method: "devices", Devices: []string{DXG}, Env: second, Binds: []engine.Bind{
			wsl,
			{Source: "/usr/lib/wsl/lib/libcuda.so.1", Target: "/.singularity.d/libs/libcuda.so.1"},
			{Source: "/usr/lib/wsl/lib/libnvidia-ml.so.1", Target: "/.singularity.d/libs/libnvidia-ml.so.1"},
			{Source: "/usr/lib/wsl/lib/libdxcore.so", Target: "/.singularity.d/libs/libdxcore.so"},
		}}},

		{AMD, containers, "linux", "auto", engine.Access{Method: "devices", Devices: []string{KFD, "/dev/dri/renderD129"}, Groups: []int{109, 44}}},
		{AMD, one("apptainer"), "linux", "auto", engine.Access{Method: "rocm", Env: secondAMD}},
		{AMD, one("local"), "linux", "auto", engine.Access{Method: "native", Env: secondAMD}},
		{AMD, all, "wsl", "auto", engine.Access{
			Method: "devices", Devices: []string{DXG}, Env: env{"HSA_ENABLE_DXG_DETECTION": "1"},
			Binds: []engine.Bind{core, {Source: "/opt/rocm/lib/librocdxg.so", Target: "/usr/lib/librocdxg.so"}},
		}},
		{AMD, one("local"), "wsl", "auto", engine.Access{Method: "native", Env: env{"HSA_ENABLE_DXG_DETECTION": "1"}}},

		{Intel, all, "linux", "auto", engine.Access{Method: "devices", Devices: []string{"/dev/dri/renderD129"}, Groups: []int{44}}},
		{Intel, one("local"), "linux", "auto", engine.Access{Method: "native", Env: env{zeAffinity: "1"}}},
		{Intel, all, "wsl", "auto", engine.Access{Method: "devices", Devices: []string{DXG}, Binds: []engine.Bind{wsl, core}}},
	} {
		for _, kind := range c.engines {
			m := machine(c.vendor, kind, c.platform)
			wantAccess(t, m, lastGPU(m, c.method), c.want)
		}
	}
}

func TestMethodsThatDoNotExistAreRefused(t *testing.T) {
	for _, m := range []*Machine{machine(NVIDIA, "podman", "linux"), machine(NVIDIA, "apptainer", "linux"), machine(NVIDIA, "local", "linux"), machine(AMD, "docker", "linux")} {
		for _, method := range []matrix.Passthrough{"hook", "runtime"} {
			if _, err := m.Access(lastGPU(m, method)); !errors.As(err, new(*engine.CannotEnforce)) {
				t.Errorf("%s on %s: %v", method, m.Engine.Kind, err)
			}
		}
	}
}

func TestWhatIsNotSetUpSaysHowToFixIt(t *testing.T) {
	for _, c := range []struct {
		m      *Machine
		method matrix.Passthrough
		change func(*Machine)
		want   string
	}{
		{machine(NVIDIA, "podman", "linux"), "auto", func(m *Machine) { m.CDI = m.CDI[:1] }, "nvidia-ctk cdi generate"},
		{machine(NVIDIA, "docker", "linux"), "cdi", func(m *Machine) { m.Engine.CDI = false }, "features.cdi"},
		{machine(NVIDIA, "docker", "wsl"), "cdi", func(m *Machine) { m.Desktop = true }, "passthrough: hook"},
		{machine(NVIDIA, "docker", "linux"), "runtime", func(m *Machine) { m.Engine.Runtimes = nil }, "nvidia-ctk runtime configure"},
		{machine(AMD, "docker", "linux"), "auto", func(m *Machine) { delete(m.Nodes, KFD) }, "/dev/kfd is missing"},
		{machine(AMD, "local", "linux"), "auto", func(m *Machine) { m.Nodes[KFD] = Node{Denied: true} }, "usermod"},
		{machine(AMD, "docker", "wsl"), "auto", func(m *Machine) { m.ROCmForWSL = "" }, "librocdxg"},
		{machine(Intel, "docker", "wsl"), "auto", func(m *Machine) { delete(m.Nodes, DXG) }, "wsl --update"},
	} {
		c.change(c.m)
		if _, err := c.m.Access(lastGPU(c.m, c.method)); !errors.As(err, new(*NotSetUp)) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want advice with %q", err, c.want)
		}
	}
}

func TestAutoTakesTheFirstThatWorks(t *testing.T) {
	m := machine(NVIDIA, "docker", "linux")
	m.Hook = errors.New("could not select device driver")
	if got := m.Methods(m.GPUs[0]); !slices.Equal(got, []string{"cdi", "runtime"}) {
		t.Errorf("methods are %v", got)
	}
	m.CDI = append(m.CDI, "nvidia.com/gpu=GPU-b")
	wantAccess(t, m, lastGPU(m, "auto"), engine.Access{Method: "cdi", CDI: []string{"nvidia.com/gpu=GPU-b"}})
	m.CDI, m.Engine.Runtimes = nil, nil
	if _, err := m.Access(lastGPU(m, "auto")); !errors.Is(err, m.Hook) {
		t.Errorf("with nothing set up: %v", err)
	}
}

func TestAutoDoesWhatDockerRunDoes(t *testing.T) {
	for _, c := range []struct{ version, defaultRuntime, want string }{
		{"28.5.1", "runc", "hook cdi runtime"},
		{"28.5.1", "nvidia", "runtime cdi hook"},
		{"29.2.0", "runc", "cdi hook runtime"},
		{"29.10.1", "nvidia", "cdi runtime hook"},
	} {
		m := machine(NVIDIA, "docker", "linux")
		m.Engine.Version, m.Engine.DefaultRuntime = c.version, c.defaultRuntime
		if got := strings.Join(m.Methods(m.GPUs[0]), " "); got != c.want {
			t.Errorf("%+v tries %s", c, got)
		}
		if hook, _ := m.Access(lastGPU(m, "hook")); (hook.Runtime == "runc") != (c.defaultRuntime == "nvidia") {
			t.Errorf("%+v runs the hook under the runtime %q", c, hook.Runtime)
		}
	}
}

func TestNamesThatTheToolkitTakes(t *testing.T) {
	m := machine(NVIDIA, "docker", "linux")
	m.GPUs[1].UUID, m.GPUs[1].Parent, m.GPUs[1].Instance = "MIG-c", "GPU-b", 2
	m.CDI = append(m.CDI, "nvidia.com/gpu=1:2")
	wantAccess(t, m, lastGPU(m, "cdi"), engine.Access{Method: "cdi", CDI: []string{"nvidia.com/gpu=1:2"}})
	m.Tegra, m.GPUs = true, m.GPUs[:1]
	wantAccess(t, m, lastGPU(m, "runtime"), engine.Access{Method: "runtime", Runtime: "nvidia", Env: env{nvidiaVisible: "all"}})
}

func TestROCmOnWSLGoesWhereAnyImageLooks(t *testing.T) {
	m := machine(AMD, "docker", "wsl")
	m.ROCmDevices = "/opt/rocm/core-10.0/share/rocdxg/dids.conf"
	if access, _ := m.Access(lastGPU(m, "auto")); !slices.Contains(access.Binds, engine.Bind{Source: m.ROCmDevices, Target: "/usr/share/rocdxg/dids.conf"}) {
		t.Errorf("the list of cards is not among %v", access.Binds)
	}
	m.ROCmForWSL = "/opt/rocm-6.4.2/lib/libhsa-runtime64.so.1"
	if access, _ := m.Access(lastGPU(m, "auto")); !slices.Contains(access.Binds, engine.Bind{Source: m.ROCmForWSL, Target: "/opt/rocm/lib/libhsa-runtime64.so.1"}) {
		t.Errorf("the runtime is not among %v", access.Binds)
	}
}

func TestGPUsThatAreNotListedYetAreAllPassed(t *testing.T) {
	m := machine(NVIDIA, "docker", "linux")
	m.GPUs = []GPU{{Vendor: NVIDIA}}
	wantAccess(t, m, lastGPU(m, "hook"), engine.Access{Method: "hook", NVIDIA: []string{"all"}})
	wantAccess(t, m, lastGPU(m, "cdi"), engine.Access{Method: "cdi", CDI: []string{"nvidia.com/gpu=all"}})
}

func TestACellWithNoGPUIsKeptFromThem(t *testing.T) {
	wantAccess(t, machine(NVIDIA, "docker", "linux"), Request{}, engine.Access{Method: "none", Env: env{nvidiaVisible: "void"}})
	wantAccess(t, machine(NVIDIA, "local", "linux"), Request{}, engine.Access{Method: "none", Env: env{cudaVisible: "", rocrVisible: ""}})
}

func TestTheCellsOwnVariablesStand(t *testing.T) {
	m := machine(NVIDIA, "docker", "linux")
	wantAccess(t, m, Request{Env: matrix.Env{nvidiaVisible: nil}}, engine.Access{Method: "none"})
	for value, want := range map[string][]string{"1,0": {"1", "0"}, "none": {"none"}, "": {"void"}} {
		wantAccess(t, m, Request{GPUs: m.GPUs, Method: "hook", Env: matrix.Env{nvidiaVisible: &value}}, engine.Access{Method: "hook", NVIDIA: want})
	}
}

func TestOtherVendorsAreHiddenFromAPlainProcess(t *testing.T) {
	m := machine(AMD, "local", "linux")
	m.GPUs = []GPU{{Vendor: NVIDIA}, m.GPUs[0]}
	wantAccess(t, m, Request{GPUs: m.GPUs[:1], Method: "auto"}, engine.Access{Method: "native", Env: env{rocrVisible: ""}})
	wantAccess(t, m, Request{GPUs: m.GPUs[1:], Method: "auto"}, engine.Access{Method: "native", Env: env{cudaVisible: "", hipVisible: "0"}})
}

func TestHideKeepsToTheCallersGPUs(t *testing.T) {
	for _, c := range []struct {
		vendor Vendor
		caller env
		want   []int
	}{
		{NVIDIA, nil, []int{0, 1}},
		{NVIDIA, env{cudaVisible: "1"}, []int{1}},
		{NVIDIA, env{cudaVisible: "GPU-a"}, []int{0}},
		{NVIDIA, env{cudaVisible: ""}, nil},
		{AMD, env{rocrVisible: "1", hipVisible: "0"}, []int{1}},
		{AMD, env{hipVisible: ""}, []int{0, 1}},
		{AMD, env{cudaVisible: "1"}, []int{1}},
		{AMD, env{cudaVisible: "1", hipVisible: "0"}, []int{0}},
		{AMD, env{cudaVisible: ""}, []int{0, 1}},
		{Intel, env{zeAffinity: "1.0"}, []int{1}},
	} {
		m := machine(c.vendor, "local", "linux")
		for range 2 { // Hiding again, as more is learnt, must not shift the numbers.
			m.Hide(func(name string) (string, bool) { value, set := c.caller[name]; return value, set }, nil)
		}
		var left []int
		for _, gpu := range m.GPUs {
			if gpu.HiddenBy == "" {
				left = append(left, gpu.Index)
			}
		}
		if !slices.Equal(left, c.want) {
			t.Errorf("%v leaves %v, want %v", c.caller, left, c.want)
		}
	}
}
