package repro

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

// TestPhrasing holds the ways of writing that are too small for a sample. Each
// report must give the listed facts and no other.
func TestPhrasing(t *testing.T) {
	for report, want := range map[string]string{
		// Forms ask and beg, which proposes nothing.
		"### Which GPU do you have?\n\nRTX 3060":                  "gpu=rtx 3060; vendor=nvidia",
		"### Please provide system info\n\nGPU: T4":               "gpu=t4; vendor=nvidia",
		"### Minimum reproducible example\n\nGPU: T4":             "gpu=t4; vendor=nvidia",
		"Please find the details below:\n```\nGPU: T4\n```":       "gpu=t4; vendor=nvidia",
		"This might help:\n\nGPU: T4":                             "gpu=t4; vendor=nvidia",
		"### Possible solution\n\nNone.\n\nEnvironment:\nGPU: T4": "gpu=t4; vendor=nvidia",
		"### Suggested setup\n\nGPU: T4":                          "",
		"I use the recommended setup on WSL.":                     "platform=wsl",
		"The stable and nightly builds for ROCm 6.3 are alike.":   "toolkit=rocm 6.3; vendor=amd",

		// Other people's machines, other times, and plans.
		"The wheel was probably built on Ubuntu 22.04.":                  "",
		"A similar issue was filed for the RX 6600. Mine is an RX 7600.": "gpu=rx 7600; vendor=amd",
		"I have a similar issue on an RX 6600.":                          "gpu=rx 6600; vendor=amd",
		"The install guide uses ROCm 6.2 but I have ROCm 6.3.":           "toolkit=rocm 6.3; vendor=amd",
		"The MNIST tutorial hangs on Debian 12.":                         "os=debian 12; platform=linux",
		"A maintainer said to set HIP_VISIBLE_DEVICES=0.":                "",
		"Reply from a maintainer: on our MI300X it is all there.":        "",
		"Could you try this?\n\nexport HSA_ENABLE_SDMA=0":                "",
		"I don't have an NVIDIA card.":                                   "",
		"I'm going to install Ubuntu 24.04 next.":                        "",
		"Before the update I had driver 535.104.05.":                     "",
		"My RTX 3090 used to work, and since driver 555.42 it does not.": "driver=555.42; gpu=rtx 3090; vendor=nvidia",

		// Success in other words.
		"It loads under Ubuntu 24.04, but not when I boot Windows.":                                  "platform=windows",
		"On the T4 there is a long wait before it starts.":                                           "gpu=t4; vendor=nvidia",
		"FP32 is correct on the A100 and FP16 gives garbage.":                                        "cause=wrong-result; gpu=a100; vendor=nvidia",
		"It is fine with driver 535 on each card that we have here\nThe new box has driver 545":      "driver=545; vendor=nvidia",
		"A model will not load while both cards are visible. It works with\nCUDA_VISIBLE_DEVICES=1.": "",
		"This one is fine:\n<details><summary>Log</summary>\n\n```\nGPU: T4\n```\n</details>":        "",

		"Segmentation fault\n\nThis is in my profile:\nNEOReadDebugKeys=1":  "cause=crash; env.NEOReadDebugKeys==1",
		"A model that fitted under ROCm 7.1 now fails.\n\nROCm: 7.2":        "toolkit=rocm 7.2; vendor=amd",
		"There are files for gfx900, gfx906 and gfx1030. Mine is gfx1011.":  "arch=gfx1011; vendor=amd",
		"Server started as: sudo POCL_DEBUG=1 ./serve":                      "env.POCL_DEBUG==1",
		"loading dxcore to see if we are under Windows Subsystem for Linux": "",

		"POCL_DEVICES=basic is set in my profile.":            "env.POCL_DEVICES==basic",
		"Does this mean that I have to install CUDA 10.0?":    "",
		"It never gets past loading in WSL2.":                 "platform=wsl",
		"$ pip install attention-2.8+cu128torch2.8-cp312.whl": "toolkit=cuda 12.8; vendor=nvidia",

		// Tables, answers to commands, and lines that are commented out.
		"| GPU | Driver | Result |\n|---|---|---|\n| T4 | 535.183 | ok |\n| L4 | 550.54 | crash |": "driver=550.54; gpu=l4; vendor=nvidia",
		"RTX 3090 ✅\nRTX 5090 ❌":                               "gpu=rtx 5090; vendor=nvidia",
		"$ cat /opt/rocm/.info/version\n6.2.4-139":             "toolkit=rocm 6.2; vendor=amd",
		">>> torch.cuda.get_device_capability()\n(8, 9)":       "arch=sm_89; vendor=nvidia",
		"environment:\n  # POCL_DEBUG: 1\n  POCL_DEVICES: cpu": "env.POCL_DEVICES==cpu",
		"# FROM debian:11\nFROM debian:12":                     "image=debian:12",
		"The container is Ubuntu 22.04, the host Fedora 40.":   "os=fedora 40; platform=linux",
		"The wheel has kernels up to sm_90.":                   "",

		// What nvidia-smi calls CUDA is the driver's maximum, however it is passed on.
		"nvidia-smi shows driver 580.126.09 and CUDA 13.0.": "driver=580.126.09; driver_cuda=13.0; vendor=nvidia",
		"nvidia-smi works and CUDA 12.1 is installed.":      "toolkit=cuda 12.1; vendor=nvidia",
		"CUDA (nvidia-smi): 12.4\nCUDA (nvcc): 12.1":        "driver_cuda=12.4; toolkit=cuda 12.1; vendor=nvidia",
		"Driver Version: 550.54.14\nCUDA Version: 12.4":     "driver=550.54.14; driver_cuda=12.4; vendor=nvidia",

		"OS: Ubuntu 22-04":                    "os=ubuntu 22.04; platform=linux",
		"OS: Ubuntu 24":                       "os=ubuntu 24; platform=linux",
		"OS: WSL2-Ubuntu20.04":                "os=ubuntu 20.04; platform=wsl",
		"Fedora version: 40":                  "os=fedora 40; platform=linux",
		"I run linux (arch) here.":            "os=arch; platform=linux",
		"OSError: [WinError 126] not located": "cause=library-missing; platform=windows",

		"GPU: AMD 9070XT":                                                "gpu=9070 xt; vendor=amd",
		"GPU: Radeon Pro WX 7100":                                        "gpu=pro wx 7100; vendor=amd",
		"GPU: ARC750":                                                    "gpu=arc a750; vendor=intel",
		"We train with 3090 cards.":                                      "gpu=3090; vendor=nvidia",
		"It decodes a 1080 p film.":                                      "",
		"GPU: Navi 31 [Radeon RX 7900 XT/7900 XTX/7900 GRE]":             "vendor=amd",
		"My card has 8.6 compute capability.":                            "arch=sm_86; vendor=nvidia",
		"built with cc (Debian 12.2.0-14) 12.2.0":                        "",
		"Device 0: AMD Radeon RX 6700 XT, gfx1030 (0x1030)":              "gpu=rx 6700 xt; vendor=amd",
		"GPU: RX 6800M, gfx1030\nexport HSA_OVERRIDE_GFX_VERSION=10.3.0": "env.HSA_OVERRIDE_GFX_VERSION==10.3.0; gpu=rx 6800m; vendor=amd",
		"GPU: RX 9070, gfx1201\nexport HSA_OVERRIDE_GFX_VERSION=12.0.1":  "arch=gfx1201; env.HSA_OVERRIDE_GFX_VERSION==12.0.1; gpu=rx 9070; vendor=amd",
		"oneAPI sees no level_zero device\n$ sycl-ls\n$ apt install intel-opencl-icd intel-oneapi-mkl\n$ source oneapi/setvars.sh\n" +
			"Device #0: NVIDIA GeForce GTX 1660\nDevice #0: Intel(R) UHD Graphics 770": "gpu=uhd 770; vendor=intel",

		"$ apt install cuda-toolkit-12-3":                                     "toolkit=cuda 12.3; vendor=nvidia",
		"$ dpkg -i amdgpu-install_6.1.60100-1_all.deb":                        "toolkit=rocm 6.1; vendor=amd",
		"$ sh NVIDIA-Linux-x86_64-550.78.run":                                 "driver=550.78; vendor=nvidia",
		"ii  libnvidia-ml1:amd64  535.216.01-1  amd64":                        "driver=535.216.01; vendor=nvidia",
		"driver   : nvidia-driver-535 - distro non-free":                      "vendor=nvidia",
		"Driver: gfx_win_101.6557":                                            "driver=101.6557; vendor=intel",
		"### ROCm Version\n\n6.10.5":                                          "vendor=amd",
		"ii  intel-opencl-icd" + strings.Repeat(" ", 70) + "24.09.28717.12-1": "driver=24.09.28717.12; vendor=intel",

		"See 'docker run --help' for the flags":                                          "",
		"docker run\n  -d\n  -e 'HSA_ENABLE_SDMA'='0'\n  --rm 'rocm/pytorch:latest'":     "env.HSA_ENABLE_SDMA==0; image=rocm/pytorch:latest; vendor=amd",
		"Command line\n\nHIP_VISIBLE_DEVICES=1 ./app --fast":                             "env.HIP_VISIBLE_DEVICES==1; vendor=amd",
		`config env="map[CUDA_VISIBLE_DEVICES:0,1 HIP_VISIBLE_DEVICES: OTHER:x]"`:        "env.CUDA_VISIBLE_DEVICES==0,1",
		"As a check, docker run nvidia/cuda:12.4.1-base-ubuntu22.04 nvidia-smi is fine.": "vendor=nvidia",
	} {
		facts := flatten(Read([]byte(report)).Facts)
		var got []string
		for _, name := range slices.Sorted(maps.Keys(facts)) {
			got = append(got, name+"="+facts[name])
		}
		if text := strings.Join(got, "; "); text != want {
			t.Errorf("%q\n got %s\nwant %s", report, text, want)
		}
	}
}

func TestRuntime(t *testing.T) {
	for report, want := range map[string]string{
		"Julia Version 1.10.4\nCommit 48d4fd4":                  "julia 1.10.4",
		"Toolchain:\n- Julia: 1.9.4":                            "julia 1.9.4",
		"It works with Julia 1.10, but fails with Julia 1.9.":   "julia 1.9",
		"Bun v1.1.8 (89d25807) Linux x64":                       "bun 1.1.8",
		"### What version of Bun is running?\n\n1.0.3+25e69c71": "bun 1.0.3",
		"The package requires Julia 1.6.":                       "",
		"at /opt/julia-1.8.5/bin/julia":                         "",
	} {
		if got := Read([]byte(report)).Runtime; got != want {
			t.Errorf("%q: runtime %q, want %q", report, got, want)
		}
	}
}
