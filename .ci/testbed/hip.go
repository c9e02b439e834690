package testbed

import (
	"path/filepath"
	"slices"
	"testing"
)

// hipSuites names a Debian release for each layout of a device's properties: that
// of HIP 5, and that of 6 and later. No finished release has the second, so
// nothing may depend on which version its headers are.
var hipSuites = map[int]string{5: "trixie", 6: "forky"}

// HIPHeaders returns the compiler flags for AMD's real headers of HIP 5, or of
// 6 or later, and of rocBLAS.
func HIPHeaders(t testing.TB, major int) []string {
	t.Helper()
	root := Unpacked(t, hipSuites[major], "libamdhip64-dev", "librocblas-dev")
	return []string{"-D__HIP_PLATFORM_AMD__", "-isystem", filepath.Join(root, "usr/include")}
}

// HIPDouble returns a folder with doubles of libamdhip64.so.5, which holds
// hiprtc, and of rocBLAS, and double.conf. They need glibc 2.34. They follow
// HSA_OVERRIDE_GFX_VERSION, and rocBLAS aborts where AMD ships no code, as on
// gfx1031. The settings, with their defaults, are
//
//	GPUS=AMD Radeon RX 6800|gfx1030
//	HIP_VERSION=50731921
//	BUS=
//	MEMORY=256
//	MANAGED=1
//	CONCURRENT_MANAGED=1
//	FAULT=
//
// With FAULT=teardown-needs-override, hipStreamDestroy raises SIGBUS during exit
// unless HSA_OVERRIDE_GFX_VERSION is set.
func HIPDouble(t testing.TB, settings ...string) string {
	t.Helper()
	return Double(t, hipLibraries(t, 5, "libamdhip64.so.5", "librocblas.so.3"), settings...)
}

// HIP6Double is HIPDouble as HIP 6.3, in which hiprtc is a library of its own.
func HIP6Double(t testing.TB, settings ...string) string {
	t.Helper()
	hiprtc := DoubleLibrary{Soname: "libhiprtc.so.6", Source: "hip/libhiprtc.c", Flags: HIPHeaders(t, 6)}
	libraries := append(hipLibraries(t, 6, "libamdhip64.so.6", "librocblas.so.4"), hiprtc)
	// Of two settings with one name the first holds.
	return Double(t, libraries, slices.Concat(settings, []string{"HIP_VERSION=60342134"})...)
}

func hipLibraries(t testing.TB, major int, runtimeName, blasName string) []DoubleLibrary {
	t.Helper()
	runtime := DoubleLibrary{Soname: runtimeName, Source: "hip/libamdhip64.c", Core: true, Flags: HIPHeaders(t, major)}
	blasFlags := append(HIPHeaders(t, major), filepath.Join(runtime.build(t), runtimeName))
	return []DoubleLibrary{runtime, {Soname: blasName, Source: "hip/librocblas.c", Flags: blasFlags}}
}

// RealHIP6 returns the folder of AMD's own HIP 6.3.3, with ROCr and hiprtc.
func RealHIP6(t testing.TB) string {
	t.Helper()
	return filepath.Join(Conda(t, "hip-runtime-amd=6.3.3"), "lib")
}

// KFD returns the path of a stand-in for AMD's kernel driver, for LD_PRELOAD.
// AMD's own runtime works above it, beside the Hardware of any AMD card.
func KFD(t testing.TB) string {
	t.Helper()
	const name = "libkfd.so"
	flags := []string{"-I", filepath.Join(Root(), "probes", "testdata", "kfd")}
	return filepath.Join(Double(t, []DoubleLibrary{{Soname: name, Source: "kfd/driver.c", Flags: flags}}), name)
}
