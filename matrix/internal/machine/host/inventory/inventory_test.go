package inventory

import (
	"io/fs"
	"path"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
)

const (
	linuxKernel = "6.8.0-45-generic"
	wslKernel   = "6.6.87.2-microsoft-standard-WSL2"
)

// snapshot takes only what Globs names, as a survey does, of some hardware and
// further files given as a path and its content.
func snapshot(t *testing.T, hardware testbed.Hardware, more ...string) Snapshot {
	t.Helper()
	tree := hardware.Tree()
	for i := 0; i < len(more); i += 2 {
		tree[more[i][1:]] = &fstest.MapFile{Data: []byte(more[i+1])}
	}
	files := Snapshot{}
	for _, pattern := range Globs {
		names, err := fs.Glob(tree, pattern[1:])
		testbed.Must(t, err)
		for _, name := range names {
			files["/"+name] = File{Mode: fs.ModeDir}
			if file := tree[name]; file != nil {
				group, _ := file.Sys.(int)
				files["/"+name] = File{Content: string(file.Data), Mode: file.Mode, Group: group}
			}
		}
	}
	return files
}

func wantGPUs(t *testing.T, m *passthrough.Machine, want ...passthrough.GPU) {
	t.Helper()
	if diff := cmp.Diff(want, m.GPUs, cmpopts.IgnoreFields(passthrough.GPU{}, "Key"), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("GPUs (-want +got):\n%s", diff)
	}
}

func TestEveryVendorOnOneMachine(t *testing.T) {
	hardware := testbed.Hardware{
		Driver: "550.54.14", NVIDIA: []testbed.NVIDIACard{{Model: "NVIDIA GeForce RTX 4090"}},
		AMD: []testbed.AMDCard{{Target: 100301}, {Target: 90012}}, Intel: []string{"0000:09:00.0", "0000:00:02.0"},
	}
	m := Describe(engine.Info{Kernel: linuxKernel}, snapshot(t, hardware,
		"/sys/module/amdgpu/version", "6.7.0\n",
		"/sys/class/drm/renderD128/device/revision", "0xc5\n",
		amdNamesFile, "# List of AMDGPU IDs\n1.0.0\n73DF,\tC1,\tAMD Radeon RX 6700 XT\n73DF,\tC5,\tAMD Radeon RX 6750 XT\n"))
	wantGPUs(t, m,
		passthrough.GPU{Vendor: "NVIDIA", UUID: hardware.UUID(0), Bus: "0000:40:00.0", Model: "NVIDIA GeForce RTX 4090", Driver: "550.54.14", Node: "/dev/nvidia0"},
		passthrough.GPU{Vendor: "AMD", Bus: "0000:03:00.0", Render: "/dev/dri/renderD128", Model: "AMD Radeon RX 6750 XT", Arch: "gfx1031", Driver: "6.7.0"},
		passthrough.GPU{Vendor: "AMD", Index: 1, Bus: "0000:04:00.0", Render: "/dev/dri/renderD129", Arch: "gfx90c", Driver: "6.7.0", Integrated: true},
		passthrough.GPU{Vendor: "Intel", Bus: "0000:09:00.0", Render: "/dev/dri/renderD130", Driver: linuxKernel},
		passthrough.GPU{Vendor: "Intel", Index: 1, Bus: "0000:00:02.0", Render: "/dev/dri/renderD131", Driver: linuxKernel, Integrated: true},
	)
	if got := m.Nodes["/dev/kfd"]; got != (passthrough.Node{Group: testbed.KFDGroup}) {
		t.Errorf("/dev/kfd is %+v", got)
	}
}

func TestAMDTopology(t *testing.T) {
	t.Run("closed to a container without the nodes", func(t *testing.T) {
		files := snapshot(t, testbed.Hardware{AMD: []testbed.AMDCard{{Target: 110000}}}, strings.Replace(topologyFiles, "*", "1", 1), "")
		wantGPUs(t, Describe(engine.Info{Kernel: linuxKernel}, files),
			passthrough.GPU{Vendor: "AMD", Bus: "0000:03:00.0", Render: "/dev/dri/renderD128", Driver: linuxKernel})
	})
	t.Run("counted by number", func(t *testing.T) {
		cards := make([]testbed.AMDCard, 11)
		cards[10].Target = 90010
		gpus := Describe(engine.Info{}, snapshot(t, testbed.Hardware{AMD: cards})).GPUs
		if last := gpus[10]; last.Arch != "gfx90a" || last.Index != 10 {
			t.Errorf("the last GPU is %+v", last)
		}
	})
	t.Run("partitions", func(t *testing.T) {
		gpus := Describe(engine.Info{}, snapshot(t, testbed.Hardware{AMD: []testbed.AMDCard{{Model: "MI300X", Target: 90402, Partitions: 8}}})).GPUs
		wantGPUs(t, &passthrough.Machine{GPUs: gpus[7:]},
			passthrough.GPU{Vendor: "AMD", Index: 7, Bus: "0000:03:00.0", Render: "/dev/dri/renderD135", Model: "MI300X", Arch: "gfx942"})
	})
	t.Run("unique id", func(t *testing.T) {
		files := snapshot(t, testbed.Hardware{}, strings.Replace(topologyFiles, "*", "1", 1), "simd_count 192\nunique_id 255\n")
		if got := Describe(engine.Info{}, files).GPUs[0].UUID; got != "GPU-00000000000000ff" {
			t.Errorf("UUID is %q", got)
		}
	})
	for target, want := range map[uint64]string{90010: "gfx90a", 90402: "gfx942", 100301: "gfx1031", 110501: "gfx1151", 0: ""} {
		if got := gfxName(target); got != want {
			t.Errorf("%d is %q, want %q", target, got, want)
		}
	}
}

func TestNVIDIAFiles(t *testing.T) {
	files := snapshot(t, testbed.Hardware{},
		nvidiaVersionFile, "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  570.26  Release Build  (root@builder)\nGCC version:  gcc version 13.3.0 \n",
		"/proc/driver/nvidia/gpus/0000:01:00.0/information", "Model: \t\t Unknown\nGPU UUID: \t GPU-????????-????-????-????-????????????\nDevice Minor: \t 3\n",
		"/proc/driver/nvidia/gpus/0000:02:00.0/information", "Model: \t\t Tesla T4\nGPU Excluded:\t Yes\n")
	wantGPUs(t, Describe(engine.Info{}, files), passthrough.GPU{Vendor: "NVIDIA", Bus: "0000:01:00.0", Driver: "570.26", Node: "/dev/nvidia3"})
}

func TestPlatform(t *testing.T) {
	for _, c := range []struct {
		kernel string
		files  Snapshot
		want   matrix.Platform
	}{
		{linuxKernel, nil, matrix.Linux},
		{"6.10.14-linuxkit", nil, matrix.Linux},
		{"5.15.0-1057-azure", nil, matrix.Linux},
		{wslKernel, nil, matrix.WSL},
		{"4.19.104-microsoft-standard", nil, matrix.WSL},
		{"6.9.0-mine", Snapshot{passthrough.DXG: {}}, matrix.WSL},
		{"6.9.0-mine", Snapshot{dxgClass: {}}, matrix.WSL},
		{"4.4.0-19041-Microsoft", nil, passthrough.WSL1},
	} {
		if got := Platform(c.kernel, c.files); got != c.want {
			t.Errorf("%s with %v is %s, want %s", c.kernel, c.files, got, c.want)
		}
	}
}

func TestWSLShowsDriversButNoCards(t *testing.T) {
	drivers := []string{wslCUDA, "", "/usr/lib/wsl/drivers/iigd_dch.inf_amd64_d8bd/x", "", "/opt/rocm/lib/libhsa-runtime64.so.1", "", "/opt/rocm-7.2.0/lib/librocdxg.so", ""}
	m := Describe(engine.Info{Kernel: wslKernel}, snapshot(t, testbed.Hardware{WSL: true}, drivers...))
	wantGPUs(t, m, passthrough.GPU{Vendor: "NVIDIA"}, passthrough.GPU{Vendor: "AMD"}, passthrough.GPU{Vendor: "Intel"})
	if path.Base(m.ROCmForWSL) != "librocdxg.so" {
		t.Errorf("ROCm for WSL is %q", m.ROCmForWSL)
	}
	wantGPUs(t, Describe(engine.Info{Kernel: wslKernel}, snapshot(t, testbed.Hardware{}, drivers...)))
}

func TestTheNewestROCmForWSLIsFound(t *testing.T) {
	const library, list = "/opt/rocm/core-10.0/lib/librocdxg.so", "/opt/rocm/core-10.0/share/rocdxg/dids.conf"
	m := Describe(engine.Info{Kernel: wslKernel}, snapshot(t, testbed.Hardware{WSL: true}, library, "", list, "", "/opt/rocm-7.2.0/lib/librocdxg.so", ""))
	if m.ROCmForWSL != library || m.ROCmDevices != list {
		t.Errorf("found %q and %q", m.ROCmForWSL, m.ROCmDevices)
	}
}

func TestJetson(t *testing.T) {
	m := Describe(engine.Info{}, snapshot(t, testbed.Hardware{Jetson: true}))
	const uuid = "54d0709b-558d-5a59-9c65-0c5fc14a21a4"
	if listed := ParseSMI(uuid + ", Orin (nvgpu), 540.4.0, 8.7"); !m.Tegra || len(m.GPUs) != 1 || len(listed) != 1 || listed[0].UUID != uuid {
		t.Errorf("found %+v, and nvidia-smi lists %+v", m, listed)
	}
}

func TestTheMachinesOwnCLibrary(t *testing.T) {
	for want, others := range map[string][]string{
		"/usr/lib/x86_64-linux-gnu": {"/usr/lib/aarch64-linux-gnu", "/usr/lib/i386-linux-gnu"},
		"/usr/lib64":                {"/usr/lib"},
		"/usr/lib":                  nil,
	} {
		files := Snapshot{}
		for _, folder := range append(others, want) {
			files[folder+"/libdl.so.2"] = File{}
		}
		if binds := files.libc("amd64"); binds[0].Source != "/lib64/ld-linux-x86-64.so.2" || binds[1].Source != want+"/libc.so.6" {
			t.Errorf("with glibc in %s: %v", want, binds)
		}
	}
}

func TestKeyFollowsTheKernelNotTheEngine(t *testing.T) {
	key := func(name, boot string, index int) string {
		hardware := testbed.Hardware{Driver: "535.54.03", NVIDIA: make([]testbed.NVIDIACard, 2)}
		return Describe(engine.Info{Machine: name}, snapshot(t, hardware, bootFile, boot)).GPUs[index].Key
	}
	if key("lab", "1", 0) != key("lab@10.0.0.1", "1", 0) {
		t.Error("one GPU has two keys")
	}
	if key("ubuntu", "1", 0) == key("ubuntu", "2", 0) || key("lab", "1", 0) == key("lab", "1", 1) {
		t.Error("two GPUs have one key")
	}
}

func TestDriverlessCardsAndCDI(t *testing.T) {
	m := Describe(engine.Info{}, snapshot(t, testbed.Hardware{},
		"/sys/bus/pci/devices/0000:01:00.0/uevent", "DRIVER=nouveau\nPCI_CLASS=30000\nPCI_ID=10DE:2684\n",
		"/sys/bus/pci/devices/0000:02:00.1/uevent", "PCI_CLASS=40300\nPCI_ID=1002:AB28\n",
		"/sys/bus/pci/devices/0000:03:00.0/uevent", "DRIVER=vfio-pci\nPCI_CLASS=30000\nPCI_ID=1002:73DF\n",
		"/etc/cdi/nvidia.yaml", "cdiVersion: 0.5.0\nkind: nvidia.com/gpu\ndevices:\n- name: \"0\"\n- name: 1\n",
		"/etc/cdi/torn.yaml", "kind: [",
		"/run/cdi/amd.json", `{"kind":"amd.com/gpu","devices":[{"name":"all"}]}`))
	if diff := cmp.Diff([]passthrough.Vendor{"NVIDIA"}, m.Driverless); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{"nvidia.com/gpu=0", "nvidia.com/gpu=1", "amd.com/gpu=all"}, m.CDI); diff != "" {
		t.Error(diff)
	}
}

const smiOutput = "WARNING: infoROM is corrupted\nGPU-aa, NVIDIA GeForce RTX 5090, 591.59, 12.0\r\nGPU-bb, Tesla K80, 470.42.01\nGPU-cc, [N/A], 516.94, [N/A]\n"

func TestParseSMI(t *testing.T) {
	wantGPUs(t, &passthrough.Machine{GPUs: ParseSMI(smiOutput)},
		passthrough.GPU{Vendor: "NVIDIA", UUID: "GPU-aa", Model: "NVIDIA GeForce RTX 5090", Driver: "591.59", Arch: "sm_120"},
		passthrough.GPU{Vendor: "NVIDIA", Index: 1, UUID: "GPU-bb", Model: "Tesla K80", Driver: "470.42.01"},
		passthrough.GPU{Vendor: "NVIDIA", Index: 2, UUID: "GPU-cc", Driver: "516.94"})
}

func TestNVIDIANumber(t *testing.T) {
	for text, want := range map[string]string{"32.0.15.9159": "591.59", "31.0.15.1694": "516.94", "31.0.15.694": "506.94", "535.104.05": "535.104.05", ">=550": ">=550"} {
		if got := NVIDIANumber(text); got != want {
			t.Errorf("%s is %s, want %s", text, got, want)
		}
	}
}

// FuzzDescribe gives every file that is parsed the same text.
func FuzzDescribe(f *testing.F) {
	for _, file := range (testbed.Hardware{Driver: "550.1", NVIDIA: make([]testbed.NVIDIACard, 1), AMD: []testbed.AMDCard{{Target: 90010}}}).Tree() {
		f.Add(string(file.Data))
	}
	f.Add(smiOutput)
	f.Add("kind: a/b\ndevices: [{name: c}]")
	f.Add("32.0.15.9159")
	f.Fuzz(func(t *testing.T, text string) {
		files := Snapshot{}
		for _, pattern := range Globs {
			if pattern != dxgClass && pattern != passthrough.DXG {
				files[strings.ReplaceAll(pattern, "*", "1")] = File{Content: text}
			}
		}
		for _, gpu := range Describe(engine.Info{}, files).GPUs {
			if gpu.Key == "" || gpu.Vendor == "" {
				t.Errorf("%+v cannot be locked", gpu)
			}
		}
		for i, gpu := range ParseSMI(text) {
			if gpu.Index != i || gpu.UUID == "" {
				t.Errorf("%+v is GPU %d", gpu, i)
			}
		}
		if once := NVIDIANumber(text); NVIDIANumber(once) != once {
			t.Errorf("%q is converted twice", text)
		}
	})
}
