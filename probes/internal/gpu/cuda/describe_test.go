//go:build linux

package cuda

import (
	"strings"
	"testing"
)

var moduleVersions = map[string]string{
	"NVRM version: NVIDIA UNIX x86_64 Kernel Module  535.104.05  Sat Aug 19 01:15:15 UTC 2023\nGCC version:  gcc version 12.2.0\n": "535.104.05",
	"NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  570.26  Release Build  (root@build)  Tue Jan  7 2025\n":              "570.26",
	"NVRM version: unknown\nGCC version:  gcc version 112.2.0\n":                                                                   "",
	"": "",
}

func TestModuleVersion(t *testing.T) {
	for text, want := range moduleVersions {
		if got := moduleVersion(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func FuzzModuleVersion(f *testing.F) {
	for text := range moduleVersions {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := moduleVersion(text); !strings.Contains(text, got) || strings.Trim(got, "0123456789.") != "" {
			t.Errorf("got %q", got)
		}
	})
}

func TestForwardCompat(t *testing.T) {
	for library, want := range map[string]string{
		"/usr/lib/x86_64-linux-gnu/libcuda.so.580.65.06":       "",
		"/usr/local/cuda-13.1/compat/libcuda.so.590.48.01":     "590.48.01",
		"/usr/local/cuda/compat/lib.real/libcuda.so.580.65.06": "",
		"/usr/lib/wsl/drivers/nv.inf_amd64_1/libcuda.so.1.1":   "",
		"/usr/local/cuda-13.1/compat_orin/libcuda.so.1.1":      "for CUDA 13.1",
	} {
		if got := forwardCompat(library, "580.65.06", "13.1"); got != want {
			t.Errorf("%s: got %q, want %q", library, got, want)
		}
	}
}
