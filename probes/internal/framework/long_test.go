//go:build linux && long

package framework_test

import (
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/results"
)

func TestTorch(t *testing.T) {
	try(t, testbed.Conda(t, "python=3.12", "pytorch-cpu", "pytorch=*=cpu_generic*"), append(cpuBuild("torch"),
		trial{"torch", "cpu", "import torch\ntorch.matmul = lambda a, b: b @ a", results.Fail, "wrong-result", "matmul gave"},
		trial{"torch", "gpu", "import torch\ntorch.version.cuda = '12.4'", results.Fail, "no-device", "built for cuda 12.4"},
	)...)
}

func TestJAX(t *testing.T) {
	try(t, testbed.Conda(t, "python=3.12", "jax", "jaxlib=*=cpu*"), append(cpuBuild("jax"),
		trial{"jax", "gpu", "import jax, jaxlib\njaxlib.__version__ += '+cuda12'", results.Fail, "no-device", "does not run on the cell's GPU"},
	)...)
}

func TestTensorFlow(t *testing.T) {
	try(t, testbed.Conda(t, "python=3.12", "tensorflow-cpu"), cpuBuild("tensorflow")...)
}

// CuPy has only builds for GPUs, so this one has no driver to find.
func TestCuPy(t *testing.T) {
	t.Setenv("CONDA_OVERRIDE_CUDA", "12.9")
	try(t, testbed.Conda(t, "python=3.12", "cupy-core", "cuda-version=12", "cuda-cudart"),
		trial{"cupy", "cpu", "", results.Unsupported, "", `^cupy \S+, built for cuda 12\.\d: it has no CPU device`},
		trial{"cupy", "gpu", "", results.Fail, "driver-too-old", "cudaErrorInsufficientDriver"},
	)
}
