//go:build linux

package main

import (
	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
	"github.com/gpumatrix/gpumatrix/probes/internal/gpu/cuda"
	"github.com/gpumatrix/gpumatrix/probes/internal/gpu/hip"
	"github.com/gpumatrix/gpumatrix/probes/internal/gpu/levelzero"
	"github.com/gpumatrix/gpumatrix/probes/internal/gpu/opencl"
	"github.com/gpumatrix/gpumatrix/probes/internal/gpu/sycl"
	"github.com/gpumatrix/gpumatrix/probes/internal/gpu/vulkan"
)

// automatic is in the order that "auto" tries them: a vendor's own API first.
// SYCL needs a compiler, and has no device that these lack. Vulkan says nothing
// of a vendor's compute stack, so it must not stand in for a missing one.
var automatic = []gpu.Backend{cuda.Backend, hip.Backend, levelzero.Backend, opencl.Backend}

var backends = append(automatic, sycl.Backend, vulkan.Backend)
