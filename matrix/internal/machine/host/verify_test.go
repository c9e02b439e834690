package host

import (
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/connect"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
	"github.com/gpumatrix/gpumatrix/results"
)

func grantOf(t *testing.T, m *passthrough.Machine, settings string) Grant {
	t.Helper()
	fit, err := match(m, planOf(t, settings), false)
	testbed.Must(t, err)
	grant, err := fit.Grant(fit.GPUs[:fit.Count])
	testbed.Must(t, err)
	return grant
}

// factsOf takes NAME=VALUE pairs.
func factsOf(pairs ...string) results.Facts {
	facts := results.Facts{Kernel: linuxKernel}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		facts.Set(name, value)
	}
	return facts
}

func TestVerify(t *testing.T) {
	onRTX := func(more ...string) results.Facts {
		return factsOf(append([]string{"backend=cuda", "device=gpu", "gpu=" + rtx.Model, "gpu_uuid=" + lab.UUID(0), "driver=550.54.14"}, more...)...)
	}
	onAMD := func(more ...string) results.Facts {
		return factsOf(append([]string{"backend=hip", "device=gpu", "gpu=AMD Radeon Graphics", "arch=gfx1031"}, more...)...)
	}
	withLibrary := func() tree { return tree{}.with("/usr/lib/x86_64-linux-gnu/libcuda.so.1", "") }
	engineOf := func(kind matrix.Engine) *passthrough.Machine {
		m := machineOf(lab)
		m.Engine.Kind, m.Engine.Abilities = kind, connect.Abilities(matrix.Host{Engine: kind})
		return m
	}
	older := lab
	older.Driver = "535.54.03"
	const dropped, elfHeader = "no GPU arrived", "\x7fELF.............."

	for _, c := range []struct {
		m        *passthrough.Machine
		settings string
		read     results.Facts
		cell     tree
		want     string
	}{
		{machineOf(lab), "driver: 550, platform: linux, gpu: RTX*, toolkit: 12.4.1", onRTX("toolkit=12.4.127"), nil, ""},
		{machineOf(lab), "driver: 550", onRTX("driver=535.54.03"), nil, "claims driver 550, but has 535.54.03"},
		{machineOf(lab), "driver: 550", onRTX("driver="), tree(older.Tree()), "claims driver 550, but has 535.54.03"},
		{machineOf(lab), "driver: 550, backend: none", factsOf(), tree(older.Tree()), "claims driver 550, but has 535.54.03"},
		{machineOf(lab), "toolkit: 12.4", onRTX("toolkit=12.2.140"), nil, "claims toolkit 12.4, but has 12.2.140"},
		{machineOf(lab), "toolkit: 12.4", onRTX(), nil, "claims toolkit 12.4, but that cannot be read"},
		{machineOf(lab), "toolkit: 12.4", factsOf("toolkit=11.8"), tree(lab.Tree()), "claims toolkit 12.4, but has 11.8"},
		{machineOf(lab), "platform: linux", onRTX("kernel=" + wslKernel), nil, "claims platform linux, but has wsl"},
		{laptop(), "platform: wsl, backend: none", factsOf(), nil, "claims platform wsl, but has linux"},
		{machineOf(lab), "backend: opencl", factsOf("device=cpu", "gpu=pthread"), tree(lab.Tree()), "claims device gpu, but has cpu pthread"},
		{machineOf(lab), "gpu: T4", onRTX(), nil, "claims gpu T4, but has NVIDIA GeForce RTX 4090"},
		{machineOf(lab), "gpu: T4, env: {CUDA_VISIBLE_DEVICES: 0}", onRTX(), nil, "claims gpu T4, but has NVIDIA GeForce RTX 4090"},
		{machineOf(lab), "backend: cuda", onRTX("gpu_uuid=" + lab.UUID(1)), nil, "was given " + lab.UUID(0) + ", but opened " + lab.UUID(1)},
		{machineOf(lab), "backend: opencl", onRTX("backend=opencl", "gpu_uuid=", "gpu_bus=0000:41:00.0"), nil, "was given the GPU at 0000:40:00.0"},
		{machineOf(radeon), "backend: hip", onAMD("gpu_bus=0000:03:00.0"), nil, "was given the GPU at 0000:04:00.0"},
		{machineOf(radeon), "backend: hip", onAMD("gpu_bus=0000:04:00.3"), nil, ""},
		{machineOf(radeon), "backend: opencl", onAMD("backend=opencl", "gpu_bus=04:00.0"), nil, ""},
		{machineOf(radeon), "backend: opencl", onAMD("backend=opencl", "gpu_bus=03:00.0"), nil, "was given the GPU at 0000:04:00.0"},
		{machineOf(lab), "passthrough: hook", onRTX(), tree{}.with(agentEnviron, "NVIDIA_VISIBLE_DEVICES=void"), "claims passthrough hook, but has cdi"},
		{engineOf("local"), "backend: opencl, driver: 550", factsOf("backend=opencl", "device=gpu", "gpu=Intel(R) UHD Graphics"), tree(lab.Tree()), "claims driver 550, but that cannot be read"},

		{machineOf(lab), "gpus: 2", onRTX(), tree(lab.Tree()), ""},
		{machineOf(lab), "gpus: 2", onRTX(), tree{}.with("/dev/nvidia0", ""), "claims 2 GPUs, but has 1"},
		{machineOf(lab), "gpus: all", onRTX(), tree(lab.Tree()).with(agentEnviron, "CUDA_VISIBLE_DEVICES=0,1"), "its image sets CUDA_VISIBLE_DEVICES=0,1"},
		{machineOf(lab), "cpu_arch: amd64", onRTX(), tree{}.with("/bin/sh", elfHeader+"\x3e\x00"), ""},
		{machineOf(lab), "cpu_arch: amd64", onRTX(), tree{}.with("/bin/sh", elfHeader+"\xb7\x00"), "the image's /bin/sh is for arm64"},

		// A stack that got the device and found none has failed; one that never got it was not tested.
		{machineOf(lab), "backend: cuda", factsOf(), nil, dropped},
		{machineOf(lab), "backend: cuda", factsOf(), tree(lab.Tree()), ""},
		{machineOf(lab), "backend: cuda", factsOf(), withLibrary(), ""},
		{machineOf(lab), "backend: cuda, env: {NVIDIA_VISIBLE_DEVICES: void}", factsOf(), nil, ""},
		{machineOf(lab), "backend: cuda, passthrough: none", factsOf(), nil, ""},
		{machineOf(lab), "backend: none, gpu: T4", factsOf(), withLibrary(), dropped},
		{machineOf(lab), "backend: none, driver: 550, env: {NVIDIA_VISIBLE_DEVICES: void}", factsOf(), nil, dropped},
		{machineOf(lab), "backend: none, gpu: T4", factsOf(), tree(lab.Tree()), ""},
		{machineOf(lab), "device: cpu, driver: 550", factsOf("device=cpu"), nil, dropped},
		{machineOf(lab), "backend: opencl", factsOf("backend=opencl", "device=gpu", "gpu=Oclgrind Simulator"), withLibrary(), dropped},
		{engineOf("local"), "backend: none, gpu: T4", factsOf(), nil, "/dev has no node"},
		{engineOf("apptainer"), "backend: cuda", factsOf(), tree(lab.Tree()), dropped},
		{machineOf(radeon), "backend: hip", factsOf(), tree{}.with("/dev/kfd", "").with("/dev/dri/renderD128", ""), dropped},

		{machineOf(radeon), "gpu: RX 6700 XT, driver: 6.8", onAMD("driver=3581.0"), tree(radeon.Tree()), ""},
		{machineOf(radeon), "gpu: gfx1031, env: {HSA_OVERRIDE_GFX_VERSION: 10.3.0}", onAMD("arch=gfx1030"), nil, ""},
		{machineOf(radeon), "gpu: gfx1031", onAMD("arch=gfx90c"), nil, "claims gpu gfx1031, but has AMD Radeon Graphics (gfx90c)"},
		{machineOf(radeon), "gpu: RX 6700 XT", onAMD("arch=gfx90c"), nil, "claims gpu RX 6700 XT"},
	} {
		_, err := grantOf(t, c.m, c.settings).Verify(c.cell, c.read)
		switch {
		case err == nil && c.want == "":
		case err == nil, c.want == "", !strings.Contains(err.Error(), c.want), Judge(err).Status != results.Error:
			t.Errorf("%s\n got %v\nwant %q", c.settings, err, c.want)
		}
	}
}

func TestAnOverrideIsNeverRecordedAsTheHardware(t *testing.T) {
	cell := tree(radeon.Tree()).with(agentEnviron, "PATH=/bin\x00HSA_OVERRIDE_GFX_VERSION=10.3.0\x00")
	facts, err := grantOf(t, machineOf(radeon), "backend: hip").Verify(cell, factsOf("backend=hip", "device=gpu", "arch=gfx1030"))
	if err != nil || facts.Arch != "gfx1031" || facts.OverrideArch != "gfx1030" || facts.Driver != linuxKernel ||
		facts.Passthrough != "devices" || facts.Engine != "docker 28.0" {
		t.Errorf("%+v, %v", facts, err)
	}
}

func TestAnImagesOwnOverrideIsHeldToTheSameRule(t *testing.T) {
	cell := tree{}.with(agentEnviron, "HSA_OVERRIDE_GFX_VERSION=11.0.0\x00")
	if err := grantOf(t, machineOf(radeon), "backend: hip").Admit(cell); err == nil || Judge(err).Status != results.NotRun {
		t.Errorf("an unsafe preset gives %v", err)
	}
	if err := grantOf(t, machineOf(radeon), "env: {HSA_OVERRIDE_GFX_VERSION: null}").Admit(cell); err != nil {
		t.Errorf("a preset that the cell removes gives %v", err)
	}
}
