package repro

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Each report gives values of one setting, and the matrix must try them all,
// whichever the rules about English take for the failing one.
func TestTheRunDecides(t *testing.T) {
	for _, c := range []struct{ report, setting, values string }{
		{"Training would hang on my A100 with CUDA 12.4 and driver 550.54.14", "driver", "550.54.14"},
		{"Training would hang on my A100 with CUDA 11.8 and driver 550.54.14", "toolkit", "11.8"},
		{"Consider what I have:\n\n```\nCUDA: 11.2\n```", "toolkit", "11.2"},
		{"Maybe CUDA 11.2 would do.", "toolkit", "11.2"},
		{"The wheel requires CUDA 11.2.", "toolkit", "11.2"},
		{"It fails with driver 555.85 but was fine with 552.44.", "driver", "555.85|552.44"},
		{"It fails on CUDA 12.6 and works on CUDA 11.8.", "toolkit", "12.6|11.8"},
		{"It comes up on an L40S. On the H200 it says\n\nBus error", "gpu", "*l40s*|*h200*"},
		{"If I set NCCL_P2P_DISABLE=1 it runs.", "env.NCCL_P2P_DISABLE", "1|-"},
		{"It is cured by NCCL_P2P_DISABLE=1.", "env.NCCL_P2P_DISABLE", "1|-"},
		{"Segmentation fault\n\nThese make the card visible again:\nNEOReadDebugKeys=1", "env.NEOReadDebugKeys", "1|-"},
		{"POCL_DEVICES=basic skips the check, but we would rather not.", "env.POCL_DEVICES", "basic|-"},
		{"I have not had one since my script gained these lines.\n\nexport POCL_DEBUG=0", "env.POCL_DEBUG", "0|-"},
		{"export HSA_ENABLE_SDMA=0\n\nWith HSA_ENABLE_SDMA=0 it works.", "env.HSA_ENABLE_SDMA", "0|-"},
		{"It crashes with CUDA_MODULE_LOADING=LAZY, but works with CUDA_MODULE_LOADING=EAGER.", "env.CUDA_MODULE_LOADING", "LAZY|EAGER|-"},
		{"On my RTX 3080 the copy crashes through SYCL, and passes through plain CUDA.", "backend", "cuda|sycl"},
		{"On my RX 6800 the Vulkan build prints garbage, while the ROCm build is fine.", "backend", "vulkan|hip"},
		{"It fails on Ubuntu 20.04 and works on Debian 12.", "image", "ubuntu:20.04|debian:12"},
	} {
		got := cellsOf(t, c.report, c.setting)
		for want := range strings.SplitSeq(c.values, "|") {
			if !slices.Contains(got, want) {
				t.Errorf("%q: no cell has %s %s, only %q", c.report, c.setting, want, got)
			}
		}
	}
}

func TestADoubtfulFactIsShownAsOne(t *testing.T) {
	for report, want := range map[string]string{
		"Training would hang on my A100 with CUDA 12.4 and driver 550.54.14":           "",
		"$ HSA_ENABLE_SDMA=0 ./app\nBus error":                                         "",
		"Maybe CUDA 11.2 would do.":                                                    "toolkit=cuda 11.2",
		"It fails with driver 555.85 but was fine with 552.44.":                        "driver=552.44",
		"Downgrading to driver 550.120 sorted us out.":                                 "driver=550.120",
		"I downgraded to ROCm 6.1. That fixed it.":                                     "toolkit=rocm 6.1",
		"It comes up on an L40S. On the H200 it says\n\nBus error":                     "gpu=l40s gpu=h200",
		"If I set NCCL_P2P_DISABLE=1 it runs.":                                         "env.NCCL_P2P_DISABLE=1",
		"Segmentation fault\n\nThese make the card visible again:\nNEOReadDebugKeys=1": "env.NEOReadDebugKeys=1",
		"export HSA_ENABLE_SDMA=0\n\nWith HSA_ENABLE_SDMA=0 it works.":                 "env.HSA_ENABLE_SDMA=0",
		"It works with HF_TOKEN=abc.":                                                  "",
	} {
		var got []string
		for _, d := range Read([]byte(report)).Doubtful {
			got = append(got, d.Fact+"="+d.Value)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: doubtful %q, want %q", report, got, want)
		}
	}
}

func TestNeighboursComeFromTheEvidence(t *testing.T) {
	for _, c := range []struct{ report, setting, values string }{
		{"GPU: RTX 5090", "toolkit", "12.8 12.9"},
		{"GPU: RTX 5090\nCUDA: 12.4", "toolkit", "12.4 12.8"},
		{"It fails on our Blackwell cards.\n\nCUDA: 12.6", "toolkit", "12.6 12.8"},
		{"It fails on our Blackwell cards.", "gpu", "- sm_1[02]?"},
		{"It fails on RDNA3.", "gpu", "- gfx110?"},
		{"GPU: GTX 1080\nCUDA: 13.2", "toolkit", "12.9 13.2"},
		{"GPU: RX 9070\nROCm: 6.1", "toolkit", "6.1 6.4"},
		{"Driver: 470.161.03\nCUDA: 12.3", "toolkit", "11.4 12.2 12.3 12.4"},
		{"Driver: 470.161.03\nCUDA: 12.3", "driver", "- 470.161.03 >=545"},
		{"CUDA: 12.4\nOSError: libcudart.so.11.0: cannot open shared object file", "toolkit", "11.8 12.3 12.4 12.5"},
		{"Driver: 550.54\nrequirement error: unsatisfied condition: cuda>=12.8", "driver", "- 550.54 >=570"},
		{"OS: Ubuntu 20.04\nlibc.so.6: version `GLIBC_2.38' not found", "image", "ubuntu:20.04 ubuntu:24.04"},
	} {
		if got := slices.Compact(slices.Sorted(slices.Values(cellsOf(t, c.report, c.setting)))); strings.Join(got, " ") != c.values {
			t.Errorf("%q: %s is %q, want %s", c.report, c.setting, got, c.values)
		}
	}
}

func TestVulkanReports(t *testing.T) {
	for report, want := range map[string]Facts{
		"ggml_vulkan: 0 = AMD Radeon RX 7600 (RADV NAVI33) (radv) | uma: 0": {Vendor: "amd", GPU: "rx 7600"},
		"$ vulkaninfo --summary\n\tdeviceName = Intel(R) Arc(tm) A750 Graphics (DG2)\n\tdriverInfo = Mesa 24.2.8-1ubuntu1\n\tdeviceName = llvmpipe (LLVM 19.1.1, 256 bits)": {
			Vendor: "intel", GPU: "arc a750", Driver: "24.2.8",
		},
		"Vulkan Instance Version: 1.3.275\n\tdeviceName = NVIDIA GeForce RTX 4070\n\tdriverInfo = 560.35.03\n\tdriverInfo = Mesa 24.0.9 (LLVM 17.0.6)": {
			Vendor: "nvidia", GPU: "rtx 4070", Driver: "560.35.03",
		},
		`AdapterInfo { name: "AMD Radeon RX 9070 XT", device_type: DiscreteGpu, driver: "AMD proprietary driver", driver_info: "25.3.1 (LLPC)", backend: Vulkan }`: {
			Vendor: "amd", GPU: "rx 9070 xt", Driver: "25.3.1",
		},
		"ggml_vulkan: 0 = Microsoft Direct3D12 (NVIDIA GeForce RTX 3060) (Dozen) | uma: 0": {Vendor: "nvidia", GPU: "rtx 3060", Platform: "wsl"},
		"The Vulkan build hangs on my RX 6600.\n\nAMD Software: Adrenalin Edition 24.12.1": {Vendor: "amd", GPU: "rx 6600", Driver: "24.12.1"},
		"The Vulkan build hangs on my RX 6600.\n\nRadeon, 32.0.12033.1030":                 {Vendor: "amd", GPU: "rx 6600", Driver: "32.0.12033.1030"},
	} {
		r := Read([]byte(report))
		if diff := cmp.Diff(want, r.Facts); diff != "" || plans(t, r)[0].Settings.Backend != "vulkan" {
			t.Errorf("%q gave the back end %q:\n%s", report, r.Backend, diff)
		}
	}
}
