package host

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/connect"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/host/inventory"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

const (
	linuxKernel = "6.8.0-45-generic"
	wslKernel   = "6.6.87.2-microsoft-standard-WSL2"
)

var (
	rtx      = testbed.NVIDIACard{Model: "NVIDIA GeForce RTX 4090"}
	t4       = testbed.NVIDIACard{Model: "Tesla T4"}
	lab      = testbed.Hardware{Driver: "550.54.14", NVIDIA: []testbed.NVIDIACard{rtx, t4, t4}, Intel: []string{"0000:00:02.0"}}
	radeon   = testbed.Hardware{AMD: []testbed.AMDCard{{Model: "AMD Radeon Graphics", Target: 90012}, {Model: "AMD Radeon RX 6700 XT", Target: 100301}}}
	navi10   = testbed.Hardware{AMD: []testbed.AMDCard{{Target: 100102}}}
	barebone = testbed.Hardware{}
)

// A tree is a directory tree that can be surveyed.
type tree fstest.MapFS

func (t tree) Survey(patterns []string) (files []probes.File, err error) {
	for _, pattern := range patterns {
		names, err := fs.Glob(fstest.MapFS(t), pattern[1:])
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			info, _ := fs.Stat(fstest.MapFS(t), name)
			content, _ := fs.ReadFile(fstest.MapFS(t), name)
			files = append(files, probes.File{Path: "/" + name, Mode: info.Mode(), Content: content})
		}
	}
	return files, nil
}

// with adds a file.
func (t tree) with(path, content string) tree {
	t[path[1:]] = &fstest.MapFile{Data: []byte(content)}
	return t
}

// dockerOn describes a Docker with the abilities that it declares once it is open.
func dockerOn(kernel, os string) engine.Info {
	info := engine.Info{Kind: matrix.Docker, Version: "28.0", Arch: "amd64", Kernel: kernel, OS: os, Abilities: connect.Abilities(matrix.Host{})}
	info.Passthrough = append([]string{engine.ByHook, engine.ByRuntime}, info.Passthrough...)
	return info
}

func machineOf(hardware testbed.Hardware) *passthrough.Machine {
	files, _ := survey(tree(hardware.Tree()), "", inventory.Globs)
	return inventory.Describe(dockerOn(linuxKernel, ""), files)
}

// laptop is WSL once its driver has been asked.
func laptop() *passthrough.Machine {
	m := inventory.Describe(dockerOn(wslKernel, "Docker Desktop"), nil)
	return withNVIDIA(m, inventory.ParseSMI("GPU-aa, NVIDIA GeForce RTX 3060 Laptop GPU, 516.94, 8.6"))
}

func radeonOnWSL() *passthrough.Machine {
	files, _ := survey(tree(testbed.Hardware{WSL: true}.Tree()).with("/opt/rocm-7.2.0/lib/librocdxg.so", ""), "", inventory.Globs)
	return inventory.Describe(machineOf(barebone).Engine, files)
}

// planOf takes settings as the inside of a YAML map.
func planOf(t *testing.T, settings string) matrix.Plan {
	t.Helper()
	for key, value := range map[string]string{"image:": "localhost/x", "probes:": `[{name: p, run: "true"}]`} {
		if !strings.Contains(settings, key) {
			settings = key + " " + value + ", " + settings
		}
	}
	m, err := matrix.Parse([]byte("{version: 2, "+settings+"}"), "matrix.yaml", matrix.Options{})
	testbed.Must(t, err)
	return m.Plan(m.Cells[0])
}

func describe(fit Fit, err error) string {
	if err != nil {
		check := Judge(err)
		return string(check.Status) + ": " + check.Reason
	}
	var indices []int
	for _, gpu := range fit.GPUs {
		indices = append(indices, gpu.Index)
	}
	return fmt.Sprintf("%s, %d of %v", fit.Backend, fit.Count, indices)
}

func TestMatch(t *testing.T) {
	const override = "env: {HSA_OVERRIDE_GFX_VERSION: "
	for _, c := range []struct {
		m              *passthrough.Machine
		settings, want string
	}{
		{machineOf(lab), "backend: auto", "cuda, 1 of [0 1 2]"},
		{machineOf(lab), "backend: opencl", "opencl, 1 of [0 1 2]"},
		{machineOf(lab), "backend: sycl", "sycl, 1 of [0 1 2]"},
		{machineOf(lab), "backend: levelzero", "levelzero, 1 of [0]"},
		{machineOf(lab), "gpu: T4, driver: 550, platform: linux", "cuda, 1 of [1 2]"},
		{machineOf(lab), "gpu: T4, probes: [copy]", "cuda, 2 of [1 2]"},
		{machineOf(lab), "gpu: rtx 4090, probes: [copy]", "cuda, 1 of [0]"},
		{machineOf(lab), `backend: cuda, driver: ">=560"`, "not-run: needs driver >=560, has 550.54.14"},
		{machineOf(lab), "backend: cuda, driver: 55", "not-run: needs driver 55, has 550.54.14"},
		{machineOf(lab), "platform: wsl, gpu: T4, driver: 535", "not-run: needs platform wsl, has linux; needs driver 535, has 550.54.14"},
		{machineOf(lab), "backend: hip", "not-run: needs an AMD GPU, has NVIDIA GeForce RTX 4090, Tesla T4, Intel GPU 0"},
		{machineOf(lab), "gpu: Arc A770", "not-run: needs gpu Arc A770, has Intel GPU 0, whose runtime did not say more"},
		{machineOf(lab), "passthrough: cdi", "error: the engine does not honour CDI devices"},
		{machineOf(barebone), "backend: auto", "not-run: needs a GPU, has none"},

		// A cell gets a GPU if it will open one or names one, and not otherwise.
		{machineOf(barebone), "backend: none", "none, 0 of []"},
		{machineOf(lab), "device: cpu", "auto, 0 of []"},
		{machineOf(lab), "device: cpu, driver: 550", "auto, 1 of [0 1 2]"},
		{machineOf(lab), "backend: none, gpu: T4", "none, 1 of [1 2]"},
		{machineOf(lab), "backend: none, passthrough: hook", "none, 1 of [0 1 2]"},
		{machineOf(barebone), "backend: none, passthrough: hook", "not-run: needs an NVIDIA GPU, has none"},
		{machineOf(barebone), "backend: cuda, passthrough: none", "cuda, 0 of []"},
		{machineOf(lab), "backend: cuda, passthrough: none, driver: 550", "cuda, 0 of [0 1 2]"},
		{machineOf(radeon), "backend: hip, passthrough: hook", "not-run: the docker engine cannot enforce passthrough: hook for AMD GPUs"},

		// A cell that chooses for itself holds every GPU that it could choose.
		{machineOf(lab), "env: {CUDA_VISIBLE_DEVICES: 1}", "cuda, 3 of [0 1 2]"},
		{machineOf(lab), "gpu: T4, env: {CUDA_VISIBLE_DEVICES: 1}", "cuda, 3 of [0 1 2]"},
		{machineOf(lab), "gpu: T4, backend: none, env: {CUDA_VISIBLE_DEVICES: 1}", "not-run: sets CUDA_VISIBLE_DEVICES, and so could reach NVIDIA GeForce RTX 4090"},
		{machineOf(lab), "gpu: T4, probes: [{name: p, run: x, env: {CUDA_VISIBLE_DEVICES: 0}}]", "not-run: sets CUDA_VISIBLE_DEVICES"},

		{machineOf(lab), "gpus: 2", "cuda, 2 of [0 1 2]"},
		{machineOf(lab), "gpus: all, gpu: T4", "cuda, 2 of [1 2]"},
		{machineOf(lab), "gpus: 1, probes: [copy]", "cuda, 1 of [0 1 2]"},
		{machineOf(lab), "gpus: 3, backend: none", "none, 3 of [0 1 2]"},
		{machineOf(lab), "gpus: 3, gpu: T4", "not-run: needs 3 GPUs, has 2 matching"},
		{machineOf(barebone), "gpus: 1, backend: none", "not-run: needs a GPU, has none"},
		{machineOf(lab), "gpus: 2, env: {CUDA_VISIBLE_DEVICES: 1}", "cuda, 2 of [0 1 2]"},
		{machineOf(lab), "gpus: 2, env: {NVIDIA_VISIBLE_DEVICES: all}", "not-run: chooses its GPUs with a variable, and so could reach all 3"},
		{machineOf(lab), "cpu_arch: amd64", "cuda, 1 of [0 1 2]"},
		{machineOf(lab), "cpu_arch: arm64, backend: none", "not-run: needs cpu_arch arm64, has amd64"},

		{machineOf(radeon), "backend: auto", "hip, 1 of [1]"},
		{machineOf(radeon), "gpu: gfx90c", "hip, 1 of [0]"},
		{machineOf(radeon), "gpu: gfx1031, " + override + "10.3.0}", "hip, 1 of [1]"},
		{machineOf(radeon), "gpu: gfx1030, " + override + "10.3.0}", "not-run: needs gpu gfx1030, has AMD Radeon RX 6700 XT (gfx1031)"},
		{machineOf(radeon), override + "11.0.0}", "not-run: HSA_OVERRIDE_GFX_VERSION=11.0.0 is of another generation than gfx1031"},
		{machineOf(radeon), override + "9.0.0}", "not-run: HSA_OVERRIDE_GFX_VERSION=9.0.0 is of another generation than gfx1031"},
		{machineOf(radeon), override + "10.3.0, HIP_VISIBLE_DEVICES: 1}", "not-run: sets HIP_VISIBLE_DEVICES, and so could reach AMD Radeon Graphics (gfx90c)"},
		{machineOf(radeon), "probes: [{name: p, run: x, env: {HSA_OVERRIDE_GFX_VERSION_1: 11.0.0}}]", "not-run: HSA_OVERRIDE_GFX_VERSION_1=11.0.0"},
		{machineOf(radeon), override + "10.3.0, ROCR_VISIBLE_DEVICES: 1}", "hip, 2 of [0 1]"},
		{machineOf(radeon), override + "9.0.0, ROCR_VISIBLE_DEVICES: 0}", "hip, 2 of [0 1]"},
		{machineOf(radeon), override + "10.3.0, ROCR_VISIBLE_DEVICES: 1}, probes: [{name: p, run: x, env: {ROCR_VISIBLE_DEVICES: null}}]", "not-run: sets ROCR"},
		{machineOf(navi10), override + "10.3.0}", "not-run: HSA_OVERRIDE_GFX_VERSION=10.3.0 is of another generation than gfx1012"},
		{machineOf(navi10), override + "10.1.0}", "hip, 1 of [0]"},
		{radeonOnWSL(), "toolkit: 7.0", "not-run: has librocdxg, which needs toolkit 7.1 or later"},
		{radeonOnWSL(), "toolkit: 7.2", "hip, 1 of [0]"},
		{machineOf(lab), override + "11.0.0}", "cuda, 1 of [0 1 2]"},

		{laptop(), "platform: wsl, driver: 516, gpu: sm_86", "cuda, 1 of [0]"},
		{laptop(), "driver: 31.0.15.1694, gpu: rtx 3060 laptop", "cuda, 1 of [0]"},
		{laptop(), "driver: 515.65.01", "not-run: needs driver 515.65.01, has Windows driver 516.94"},
		{laptop(), "platform: linux", "not-run: needs platform linux, has wsl (Docker Desktop on WSL2)"},
		{inventory.Describe(engine.Info{Kernel: "4.4.0-19041-Microsoft"}, nil), "platform: wsl", "not-run: needs platform wsl, has WSL1; needs a GPU, has none, as WSL1"},
		{inventory.Describe(engine.Info{Kernel: "6.10.14-linuxkit", OS: "Docker Desktop"}, nil), "backend: cuda", "not-run: needs an NVIDIA GPU, has none, as linux (Docker Desktop"},
	} {
		if got := describe(match(c.m, planOf(t, c.settings), false)); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s\n got %s\nwant %s", c.settings, got, c.want)
		}
	}
}

func TestUnsafeOverrideCanBeAllowed(t *testing.T) {
	plan := planOf(t, "env: {HSA_OVERRIDE_GFX_VERSION: 11.0.0}")
	if got := describe(match(machineOf(radeon), plan, true)); got != "hip, 1 of [1]" {
		t.Error(got)
	}
	unread := machineOf(testbed.Hardware{AMD: []testbed.AMDCard{{}}})
	if got := describe(match(unread, plan, false)); !strings.Contains(got, "generation cannot be read") {
		t.Error(got)
	}
}

func TestABrokenToolkitIsAnErrorAndAnAbsentOneIsNot(t *testing.T) {
	broken, absent := machineOf(barebone), machineOf(barebone)
	broken.Hook = errors.New("error running hook #0: nvidia-container-cli: initialization error: nvml error: driver not loaded")
	absent.Hook = errors.New(`could not select device driver "nvidia.runtime-hook" with capabilities: [[gpu]]`)
	withCard := machineOf(lab)
	withCard.Hook = absent.Hook
	for _, c := range []struct {
		m              *passthrough.Machine
		settings, want string
	}{
		{broken, "backend: cuda", "error: nvidia-container-cli: initialization error"},
		{broken, "backend: cuda, optional: true", "not-run"},
		{broken, "backend: hip", "not-run"},
		{absent, "backend: cuda", "not-run: needs an NVIDIA GPU"},
		{withCard, "backend: auto", "error: could not select device driver"},
	} {
		if got := describe(match(c.m, planOf(t, c.settings), false)); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s\n got %s\nwant %s", c.settings, got, c.want)
		}
	}
}

func TestTheDriverIsAskedOnlyWhenItCanDecide(t *testing.T) {
	unlisted := withNVIDIA(inventory.Describe(engine.Info{Kernel: wslKernel}, nil), []GPU{{Vendor: passthrough.NVIDIA}})
	for _, c := range []struct {
		m        *passthrough.Machine
		settings string
		want     int
	}{
		{unlisted, "backend: cuda", 0},
		{unlisted, "driver: 550", 1},
		{unlisted, "driver: 550, platform: linux", 0},
		{unlisted, "gpu: gfx1031", 0},
		{machineOf(lab), "backend: cuda, gpu: A100*", 0},
		{machineOf(lab), "gpu: T4", 0},
		{machineOf(lab), "gpu: sm_75", 3},
		{machineOf(lab), "gpu: sm_75, driver: 535", 0},
	} {
		if got := inDoubt(c.m, planOf(t, c.settings)); len(got) != c.want {
			t.Errorf("%s asks about %v, want %d", c.settings, got, c.want)
		}
	}
}

func TestPartitionsOpenToAContainerThatHoldsTheirNodes(t *testing.T) {
	files := tree(testbed.Hardware{AMD: []testbed.AMDCard{{Target: 90402, Partitions: 8}}}.Tree())
	maps.DeleteFunc(files, func(name string, _ *fstest.MapFile) bool { return strings.Contains(name, "/topology/") })
	snapshot, _ := survey(files, "", inventory.Globs)
	if nodes := closedTopology(inventory.Describe(engine.Info{}, snapshot)); len(nodes) != 8 {
		t.Errorf("the second look holds only %v", nodes)
	}
}

func TestListingKeepsKeys(t *testing.T) {
	keys := func(m *passthrough.Machine) (keys []string) {
		for _, gpu := range m.GPUs {
			keys = append(keys, gpu.Key)
		}
		return keys
	}
	before := machineOf(lab)
	// A batch job's NVML shows only its own GPU, as number 0.
	after := withNVIDIA(before, inventory.ParseSMI(lab.UUID(2)+", Tesla T4, 550.54.14, 7.5"))
	if !slices.Equal(keys(after), keys(before)[2:]) || after.GPUs[0].Arch != "sm_75" || before.GPUs[2].Arch != "" {
		t.Errorf("%+v became %+v", before.GPUs, after.GPUs)
	}
}

func TestGPUPatterns(t *testing.T) {
	for _, c := range []struct {
		model       string
		match, miss []string
	}{
		{"NVIDIA GeForce RTX 3060 Ti", []string{"RTX 3060 Ti", "rtx 30*", "*3060*", "NVIDIA*", "sm_86", "sm_8?"}, []string{"RTX 3060", "Ti", "3060 Ti", "sm_8", "["}},
		{"Intel(R) Arc(TM) A770 Graphics", []string{"Arc A770", "Intel(R) Arc(TM) A770 Graphics"}, []string{"A77", "Graphics"}},
		{"AMD Radeon RX 6700/6700 XT", []string{"*6700 XT", "RX 6700/6700 XT"}, []string{"RX 6700"}},
		{"NVIDIA H100 80GB HBM3", []string{"H100", "H100 80GB"}, []string{"H10", "H100 PCIe"}},
		{"NVIDIA A100-SXM4-40GB MIG 1g.5gb", []string{"A100", "A100-SXM4-40GB", "*1g.5gb"}, []string{"A10", "A100-SXM4-80GB"}},
		{"NVIDIA GeForce RTX 3060 Laptop GPU", []string{"RTX 3060 Laptop"}, []string{"RTX 3060"}},
		{"Intel(R) Arc(tm) A770 Graphics (DG2)", []string{"Arc A770"}, []string{"Arc A750", "DG2"}},
		{"", []string{"sm_86"}, []string{"", "RTX*"}},
	} {
		for _, pattern := range append(c.match, c.miss...) {
			if want := slices.Contains(c.match, pattern); gpuMatches(pattern, c.model, "sm_86") != want {
				t.Errorf("%q against %q is not %v", pattern, c.model, want)
			}
		}
	}
}

func TestNearest(t *testing.T) {
	plan := planOf(t, "backend: cuda, driver: 535, platform: linux")
	var refusals []error
	for _, m := range []*passthrough.Machine{machineOf(barebone), laptop(), machineOf(lab)} {
		_, err := match(m, plan, false)
		refusals = append(refusals, err)
	}
	if got := Nearest(refusals).Error(); got != "needs driver 535, has 550.54.14" {
		t.Error(got)
	}
	if got := Judge(Nearest(append(refusals, engine.ErrLost))); got.Status != results.Error {
		t.Errorf("a host that was lost gives %s", got.Status)
	}
	// Refusals arrive in any order.
	for _, pair := range [][2]error{
		{engine.ErrLost, &engine.CannotEnforce{Engine: "apptainer", Setting: "memory"}},
		{&Miss{Host: "a", distance: 1}, &Miss{Host: "b", distance: 1}},
	} {
		if got, reversed := Nearest(pair[:]), Nearest([]error{pair[1], pair[0]}); !errors.Is(got, pair[0]) || !errors.Is(reversed, pair[0]) {
			t.Errorf("got %v and, in reverse, %v; want %v", got, reversed, pair[0])
		}
	}
}

func TestPoolChoosesHostsWithoutContactingThem(t *testing.T) {
	written := []matrix.Host{{Name: "a", Engine: matrix.Docker}, {Name: "b", Engine: matrix.Apptainer}}
	for _, c := range []struct {
		hosts       []matrix.Host
		image, name string
		want        string
	}{
		{nil, "host", "", "local/local "},
		{nil, "x", "local", "local/ "},
		{written, "x", "", "a/docker b/apptainer "},
		{written, "x", "b", "b/apptainer "},
		{written, "host", "", "needs a host with engine: local, as the cell names no image"},
	} {
		hosts, err := NewPool(c.hosts, Options{}).For(matrix.Plan{Settings: matrix.Settings{Image: c.image, Host: c.name}})
		var got strings.Builder
		for _, h := range hosts {
			fmt.Fprintf(&got, "%s/%s ", h.Name, h.Config.Engine)
		}
		if err != nil {
			got.WriteString(err.Error())
		}
		if got.String() != c.want {
			t.Errorf("%+v gives %q", c, &got)
		}
	}
}
