//go:build linux

package main

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	host "github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

// wholeCUDA returns the variables of a cell where every probe has what it
// needs: two GPUs, doubles of the toolkit, and the real NVRTC.
func wholeCUDA(t *testing.T) []string {
	t.Helper()
	return []string{
		libraryPath(testbed.CUDADouble(t, "GPUS=First|sm_89;Second|sm_89"), testbed.CUDAToolkitDouble(t)),
		"CONDA_PREFIX=" + testbed.RealCUDA(t).Prefix,
	}
}

func onDouble(t *testing.T, backend string, settings ...string) cell {
	t.Helper()
	return newCell(t, backend, "gpu", libraryPath(testbed.CUDADouble(t, settings...)))
}

func TestEveryProbePassesOnTheCUDADouble(t *testing.T) {
	t.Parallel()
	newCell(t, "cuda", "gpu", wholeCUDA(t)...).expectAll(t, everyProbe(), nil)
}

func TestInitReportsFacts(t *testing.T) {
	const uuid = "GPU-0123abcd-4567-89ef-0a1b-2c3d4e5f6071"
	driver := testbed.CUDADouble(t, "GPUS=Orin|sm_87||integrated;NVIDIA H100|sm_90|"+uuid, "DRIVER=535.104.05", "DRIVER_CUDA=12.2")
	c := newCell(t, "auto", "gpu", libraryPath(driver, testbed.CUDAToolkitDouble(t, "TOOLKIT=12.1")))
	c.expect(t, "init", passes)
	c.ExpectFacts(t, map[string]string{
		"backend": "cuda", "device": "gpu", "gpu": "NVIDIA H100", "arch": "sm_90", "gpu_uuid": uuid,
		"driver": "535.104.05", "driver_cuda": "12.2", "toolkit": "12.1", "runtime": "CUDA driver API 12.2",
		"managed_memory": "true", "concurrent_managed": "true", "pageable_access": "false",
	})
	if libraries := c.Facts().Libraries; !slices.Contains(libraries, filepath.Join(driver, "libcuda.so.1")) {
		t.Errorf("libcuda is not among the libraries %v", libraries)
	}
}

func TestFactsOutliveAFailedInit(t *testing.T) {
	for fault, w := range map[string]want{"cuInit:status=804": fails("cuInit", ""), "cuInit:signal=11": crashes("SIGSEGV", "cuInit")} {
		c := onDouble(t, "cuda", "FAULT="+fault)
		c.expect(t, "init", w)
		c.ExpectFacts(t, map[string]string{"driver": "550.54.14", "driver_cuda": "12.4", "gpu": "NVIDIA GeForce RTX 4090", "arch": "sm_89", "device": ""})
	}
}

func TestOnlyVisibleGPUsAreUsed(t *testing.T) {
	driver := libraryPath(testbed.CUDADouble(t, "GPUS=First|sm_75;Second|sm_86"))
	c := newCell(t, "cuda", "gpu", driver, "CUDA_VISIBLE_DEVICES=1")
	c.expectAll(t, []string{"init", "copy/peer"}, all(unsupported, "copy/peer"))
	c.ExpectFacts(t, map[string]string{"gpu": "Second", "arch": "sm_86"})
	newCell(t, "cuda", "gpu", driver, "CUDA_VISIBLE_DEVICES=").expect(t, "init", fails("cuInit", "no-device"))
	newCell(t, "cuda", "cpu", driver).expect(t, "init", fails("", "no-device"))
}

func TestMissingFeaturesAreUnsupported(t *testing.T) {
	names := slices.Concat(managedCopies, []string{"toolkit", "copy/peer", "kernel/compile", "lib/blas"})
	onDouble(t, "cuda", "MANAGED=0").expectAll(t, names, all(unsupported, names...))
}

func TestWithoutConcurrentAccessOnlyTheReadInFlightIsALimit(t *testing.T) {
	t.Parallel()
	c := onDouble(t, "cuda", "CONCURRENT_MANAGED=0")
	c.expectAll(t, []string{"init", "copy/managed-device", "copy/managed-host", "copy/managed-managed"}, nil)
	c.ExpectFacts(t, map[string]string{"managed_memory": "true", "concurrent_managed": "false"})
	if o := c.expect(t, "copy/managed-in-flight", crashes("SIGSEGV", "memcpy")); o.Limit != noConcurrentAccess {
		t.Errorf("the crash has the limit %q", o.Limit)
	}
	for _, settings := range [][]string{{"FAULT=concurrent-access-is-a-lie"}, {"CONCURRENT_MANAGED=0", "FAULT=cuMemcpyAsync:signal=11"}} {
		if o := onDouble(t, "cuda", settings...).expect(t, "copy/managed-in-flight", crashes("SIGSEGV", "")); o.Limit != "" {
			t.Errorf("with %v a fault is excused as %q", settings, o.Limit)
		}
	}
}

func TestADriverThatHasShutDownIsNoFault(t *testing.T) {
	onDouble(t, "cuda", "FAULT=cuCtxSetCurrent:status=4:exiting").expect(t, "stream/at-exit", passes)
	onDouble(t, "cuda", "FAULT=cuStreamDestroy_v2:status=4").expect(t, "stream/destroy-idle", fails("cuStreamDestroy_v2", ""))
}

func TestAGPUThatItsOwnerHasFilledIsNotRed(t *testing.T) {
	names := []string{"gc/churn", "gc/large", "gc/recover", "gc/leak", "copy/managed-in-flight"}
	onDouble(t, "cuda", "MEMORY=1024", "CACHED=1012").expectAll(t, names, all(want{status: results.Error, reason: "can be spared"}, names...))
}

func TestACopyThatIsNeverInFlightIsNoPass(t *testing.T) {
	t.Parallel()
	onDouble(t, "cuda", "FAULT=never-busy").expect(t, "copy/managed-in-flight", unsupported.saying("none was in flight"))
}

func TestOtherUsersOfTheGPUAreNotRed(t *testing.T) {
	t.Parallel()
	untested := want{status: results.Error}
	crowded := untested.saying("another process")
	libraries := libraryPath(testbed.CUDADouble(t), testbed.CUDAToolkitDouble(t))
	for _, c := range []struct {
		fault, memory string
		wants         map[string]want
	}{
		{"cuDevicePrimaryCtxRetain:status=2", "256", all(crowded, "init", "kernel/launch")},
		{"cuDevicePrimaryCtxRetain:status=46", "256", all(untested.saying("busy or unavailable"), "init")},
		{"cudaMalloc:status=2", "256", all(crowded, "toolkit")},
		{"cudaMalloc:status=46", "256", all(untested, "toolkit")},
		{"owner-unseen", "256", map[string]want{"gc/large": crowded, "gc/recover": passes, "gc/leak": passes}},
		{"owner-grows", "256", all(crowded, "gc/leak")},
		{"cublasCreate_v2:status=1", "256", all(untested.saying("can be spared"), "lib/blas")},

		// With room to spare, the same refusals are the stack's.
		{"cublasCreate_v2:status=1", "1024", all(fails("cublasCreate_v2", ""), "lib/blas")},
		{"cuMemAlloc_v2:status=2", "256", all(fails("cuMemAlloc_v2", "device-out-of-memory"), "copy/host-device", "gc/churn")},
		{"cuInit:status=2", "256", all(fails("cuInit", ""), "init")},
	} {
		cell := newCell(t, "cuda", "gpu", libraries, "GPU_DOUBLE_FAULT="+c.fault, "GPU_DOUBLE_MEMORY="+c.memory)
		for probe, w := range c.wants {
			cell.expect(t, probe, w)
		}
	}
}

func TestAutoDoesNotHideABrokenDriverBehindAnotherAPI(t *testing.T) {
	c := onDouble(t, "auto", "FAULT=cuInit:status=803")
	c.expect(t, "init", fails("cuInit", "driver-library-mismatch"))
	c.ExpectFacts(t, map[string]string{"driver": "550.54.14"})
}

// withoutGPU keeps a real driver from finding the GPU of a machine that has one.
const withoutGPU = "CUDA_VISIBLE_DEVICES="

func TestRealDriverWithoutADevice(t *testing.T) {
	cuda := testbed.RealCUDA(t)
	c := newCell(t, "cuda", "gpu", libraryPath(cuda.Driver), "CONDA_PREFIX="+cuda.Prefix, withoutGPU)
	c.expect(t, "init", fails("cuInit", "no-device").saying("CUDA_ERROR_NO_DEVICE (100)"))
	c.ExpectFacts(t, map[string]string{"driver_cuda": "12.9", "toolkit": "12.9"})
	c.expect(t, "toolkit", fails("cudaGetDeviceCount", "no-device"))
}

func TestRealStub(t *testing.T) {
	dir := t.TempDir()
	testbed.Must(t, os.Symlink(filepath.Join(testbed.RealCUDA(t).Stubs, "libcuda.so"), filepath.Join(dir, "libcuda.so.1")))
	c := newCell(t, "cuda", "gpu", libraryPath(dir))
	c.expect(t, "init", fails("cuInit", "stub-driver"))
	if libraries := c.Facts().Libraries; !slices.ContainsFunc(libraries, func(path string) bool { return filepath.Base(filepath.Dir(path)) == "stubs" }) {
		t.Errorf("the stub is not among the libraries %v", libraries)
	}
}

func TestRealRuntime13OnRealDriver12(t *testing.T) {
	prefix := testbed.Conda(t, "cuda-cudart_linux-64=13.2")
	c := newCell(t, "cuda", "gpu", libraryPath(testbed.RealCUDA(t).Driver), "CONDA_PREFIX="+prefix, withoutGPU)
	c.expect(t, "toolkit", fails("cudaGetDeviceCount", "driver-too-old"))
}

func TestToolkitVersionComesFromTheRuntimeWhereverItLies(t *testing.T) {
	runtime := filepath.Join(testbed.RealCUDA(t).Lib, "libcudart.so.12")
	for _, c := range []struct{ backend, variable, suffix, folder string }{
		{"cuda", "LD_LIBRARY_PATH", "", "."},
		{"cuda", "CUDA_HOME", "", "lib64"},
		{"none", "CONDA_PREFIX", "", "lib"},
		{"auto", "VIRTUAL_ENV", "", "lib/python3.12/site-packages/nvidia/cuda_runtime/lib"},
		{"opencl", "PATH", "/bin", "lib/python3.10/dist-packages/nvidia/cu13/lib"},
	} {
		prefix := t.TempDir()
		testbed.Must(t, os.MkdirAll(filepath.Join(prefix, c.folder), 0o755))
		testbed.Must(t, os.Symlink(runtime, filepath.Join(prefix, c.folder, filepath.Base(runtime))))
		cell := newCell(t, c.backend, "gpu", c.variable+"="+prefix+c.suffix, "CUDA_VERSION=11.8.0")
		cell.expect(t, host.ToolkitVersion, passes)
		cell.ExpectFacts(t, map[string]string{"toolkit": "12.9"})
	}
}

func TestToolkitVersionFallsBackOnTheRuntimesFileName(t *testing.T) {
	dir := testbed.CUDAToolkitDouble(t, "FAULT=cudaRuntimeGetVersion:status=35")
	c := newCell(t, "cuda", "gpu", libraryPath(dir, testbed.CUDADouble(t)))
	c.expect(t, host.ToolkitVersion, want{status: results.Error, reason: "cudaErrorInsufficientDriver"})

	soname := filepath.Join(dir, "libcudart.so.12")
	testbed.Must(t, os.Rename(soname, soname+".3.101"))
	testbed.Must(t, os.Symlink(soname+".3.101", soname))
	c.expect(t, host.ToolkitVersion, passes)
	c.ExpectFacts(t, map[string]string{"toolkit": "12.3"})
}
