//go:build linux

package cuda

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
	"github.com/gpumatrix/gpumatrix/results"
	"golang.org/x/sys/unix"
)

func TestTheImagesRealLibcudaIsForwardCompatibility(t *testing.T) {
	host := testbed.CUDADouble(t)
	cell := testbed.OnBackend(t, "cuda", "gpu", map[string]string{"LD_LIBRARY_PATH": host})
	cell.Expect(t, "init", results.Pass, "")
	cell.ExpectFacts(t, map[string]string{"forward_compat": ""})
	cell.Expect(t, "init", results.Fail, "cuInit", "LD_LIBRARY_PATH="+testbed.RealCUDA(t).Driver+":"+host, "CUDA_VISIBLE_DEVICES=")
	cell.ExpectFacts(t, map[string]string{"driver": "550.54.14", "forward_compat": "575.57.08"})
}

func TestAFullPageCacheLeavesAnIntegratedGPUItsRoom(t *testing.T) {
	cell := testbed.OnBackend(t, "cuda", "gpu", map[string]string{"LD_LIBRARY_PATH": testbed.CUDADouble(t, "MEMORY=1024", "CACHED=1023")})
	cell.Expect(t, "copy/managed-device", results.Pass, "", "GPU_DOUBLE_GPUS=Orin|sm_87||integrated")
	cell.Expect(t, "copy/managed-device", results.Error, "can be spared")
}

// Passing on the double means something only while it refuses these shortcuts.
func TestTheDoubleIsStrict(t *testing.T) {
	cu, err := gpu.Load([]string{filepath.Join(testbed.CUDADouble(t), "libcuda.so.1")})
	testbed.Must(t, err)
	if cu.Has("cuMemAlloc") {
		t.Error("a symbol resolves without its version")
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var context, stream, address uintptr
	testbed.Must(t, cu.Call("cuInit", 0))
	testbed.Must(t, cu.Call("cuDevicePrimaryCtxRetain", &context, 0))
	testbed.Must(t, cu.Call("cuCtxSetCurrent", context))
	testbed.Must(t, cu.Call("cuMemAlloc_v2", &address, 4))

	elsewhere := make(chan error)
	go func() { elsewhere <- cu.Call("cuMemFree_v2", address) }()
	if err := <-elsewhere; !gpu.HasStatus(err, 201) {
		t.Errorf("a thread with no context got %v", err)
	}

	file, err := os.Create(filepath.Join(t.TempDir(), "read"))
	testbed.Must(t, err)
	defer file.Close()
	if _, _, errno := unix.Syscall(unix.SYS_WRITE, file.Fd(), address, 4); errno != unix.EFAULT {
		t.Errorf("reading device memory from the CPU gave %v", errno)
	}

	host, err := gpu.AllocHost(4)
	testbed.Must(t, err)
	testbed.Must(t, cu.Call("cuStreamCreate", &stream, 1))
	fetch := func() (early, late string) {
		testbed.Must(t, cu.Call("cuMemcpyDtoHAsync_v2", host.Address, address, 4, stream))
		early = gpu.StringAt(host.Address)
		testbed.Must(t, cu.Call("cuStreamSynchronize", stream))
		return early, gpu.StringAt(host.Address)
	}
	testbed.Must(t, cu.Call("cuMemcpyHtoD_v2", address, "gpu", 4))
	if _, late := fetch(); late != "" {
		t.Error("a non-blocking stream waited for the default stream")
	}
	testbed.Must(t, cu.Call("cuStreamSynchronize", nil))
	if early, late := fetch(); early != "" || late != "gpu" {
		t.Errorf("a queued copy gave %q before the wait and %q after it", early, late)
	}
}
