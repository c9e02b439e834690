package names

import "github.com/gpumatrix/gpumatrix/matrix/repro/internal/lazy"

var gpuVariable = lazy.Regexp(`^(?:(?:CUDA|CUDNN|CUBLAS|NCCL|HSA|HIP|ROCR|ROCM|ROCBLAS|MIOPEN|AMD|GPU|ZE|ZES|SYCL|ONEAPI|UR|POCL|RUSTICL|OCL|VK|MESA|RADV|ANV|WGPU|` +
	`PYTORCH|TORCH|TRITON|NUMBA|TF|XLA|JAX|CUPY|ORT|PYOPENCL|GGML|JULIA_CUDA|JULIA_AMDGPU)_[A-Z\d_]{1,60}|NEOReadDebugKeys|OverrideGpuAddressSpace)$`)

// ofTerraform matches the variables that only share TensorFlow's prefix, and may be private.
var ofTerraform = lazy.Regexp(`^TF_(?:VAR|CLI|TOKEN|CLOUD|LOG|PLUGIN|REGISTRY|HTTP|WORKSPACE|DATA_DIR|INPUT|IN_AUTOMATION)(?:_|$)`)

// IsGPUVariable reports whether a GPU runtime or a framework reads a variable.
func IsGPUVariable(name string) bool {
	return gpuVariable().MatchString(name) && !ofTerraform().MatchString(name)
}
