package testbed

import (
	"path/filepath"
	"testing"
)

// CUDA is a part of NVIDIA's real toolkit 12.9, by its folders.
type CUDA struct {
	// Bin holds ptxas, and Lib libcudart and NVRTC.
	Prefix, Bin, Include, Lib string
	// Driver holds the real libcuda, and Stubs the stubs of it and of NVML.
	Driver, Stubs string
}

// RealCUDA returns NVIDIA's own headers, libraries and tools.
func RealCUDA(t testing.TB) CUDA {
	t.Helper()
	prefix := Conda(t, "cuda-version=12.9", "cuda-driver-dev_linux-64", "cuda-cudart-dev_linux-64", "cuda-crt-dev_linux-64",
		"cuda-nvml-dev", "cuda-nvcc-tools", "cuda-compat=12.9", "cuda-nvrtc-dev=12.9.86")
	target := filepath.Join(prefix, "targets", "x86_64-linux")
	return CUDA{
		Prefix: prefix, Bin: filepath.Join(prefix, "bin"), Include: filepath.Join(target, "include"), Lib: filepath.Join(target, "lib"),
		Driver: filepath.Join(prefix, "cuda-compat"), Stubs: filepath.Join(target, "lib", "stubs"),
	}
}

// CUDADouble returns a folder with what a host's driver gives a container:
// doubles of libcuda.so.1 and libnvidia-ml.so.1, and double.conf. They need
// glibc 2.34. The settings, with their defaults, are
//
//	DRIVER=550.54.14
//	DRIVER_CUDA=12.4
//	GPUS=NVIDIA GeForce RTX 4090|sm_89|GPU-d0b1e000-0000-4000-8000-000000000000
//	MEMORY=256
//	CACHED=0
//	MANAGED=1
//	CONCURRENT_MANAGED=1
//	FAULT=
func CUDADouble(t testing.TB, settings ...string) string {
	t.Helper()
	return Double(t, cudaLibraries(t), settings...)
}

func cudaLibraries(t testing.TB, flags ...string) []DoubleLibrary {
	t.Helper()
	flags = append(flags, "-isystem", RealCUDA(t).Include)
	return []DoubleLibrary{
		{Soname: "libcuda.so.1", Source: "cuda/libcuda.c", Core: true, Flags: flags},
		{Soname: "libnvidia-ml.so.1", Source: "cuda/libnvidia-ml.c", Flags: flags},
	}
}

// CUDAToolkitDouble returns a folder with what an image holds: doubles of
// libcudart.so.12 and libcublas.so.12, which work on CUDADouble's driver. The
// settings are TOOLKIT, by default 12.4, and FAULT.
func CUDAToolkitDouble(t testing.TB, settings ...string) string {
	t.Helper()
	cuda := RealCUDA(t)
	flags := []string{"-isystem", cuda.Include, "-L", cuda.Stubs, "-Wl,--no-as-needed", "-lcuda"}
	return Double(t, []DoubleLibrary{
		{Soname: "libcudart.so.12", Source: "cuda/libcudart.c", Flags: flags},
		{Soname: "libcublas.so.12", Source: "cuda/libcublas.c", Flags: flags},
	}, settings...)
}
