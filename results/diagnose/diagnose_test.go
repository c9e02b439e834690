package diagnose

import (
	"strings"
	"testing"
	"unicode"

	"github.com/gpumatrix/gpumatrix/results"
)

func TestText(t *testing.T) {
	for _, c := range []struct{ text, cause string }{
		{`could not select device driver "" with capabilities: [[gpu]]`, passthroughMissing},
		{"failed to discover GPU vendor from CDI: no known GPU vendor found", passthroughMissing},
		{"cannot set both Count and DeviceIDs on device request", badDeviceRequest},
		{"error during container init: error setting rlimits for ready process: error setting rlimit type 7: operation not permitted", ulimitTooHigh},
		{"crun: setrlimit `RLIMIT_NOFILE`: Operation not permitted: OCI permission denied", ulimitTooHigh},
		{"setting rlimit nofile to 4096", ""},
		{"CUDA error: all CUDA-capable devices are busy or unavailable\nAborted (core dumped)", deviceBusy},
		{"CUDA-capable device(s) is/are busy or unavailable\nCUDA error: out of memory", deviceOutOfMemory},
		{"Failed to open libtpu.so: libtpu.so: cannot open shared object file\nKilled", hostOutOfMemory},
		{"My GPU is missing:\n `-- Device #0: Intel(R) Xeon(R) CPU\n `-- Device #0: Intel(R) FPGA Emulation Device", noDevice},
		{"My GPU is slow:\n `-- Device #0: Intel(R) Xeon(R) CPU\n `-- Device #0: Intel(R) Arc(TM) A770 Graphics", ""},
		{"unexpected count in CDI device request", badDeviceRequest},
		{"unknown or invalid runtime name: nvidia", passthroughMissing},
		{"CDI device injection failed: unresolvable CDI devices nvidia.com/gpu=all", passthroughMissing},
		{"requirement error: unsatisfied condition: cuda>=12.8, please update your driver", driverTooOld},
		{"initialization error: load library failed: libnvidia-ml.so.1", libraryMissing},
		{"initialization error: nvml error: driver not loaded", noDevice},
		{"initialization error: nvml error: driver/library version mismatch", driverLibraryMismatch},
		{"initialization error: WSL environment detected but no adapters were found", passthroughMissing},
		{"nvidia-container-cli: device error: 1: unknown device", badDeviceRequest},
		{"udev: unknown device", ""},
		{"mount error: file creation failed: /merged/usr/lib/libnvidia-ml.so.1: file exists", driverInImage},
		{"unsupported capabilities found in 'all,x'", badDeviceRequest},
		{"Failed to initialize NVML: Unknown Error", devicePermission},
		{`error gathering device information while adding custom device "/dev/kfd"`, passthroughMissing},

		{"cuInit: CUDA_ERROR_STUB_LIBRARY (34)", stubDriver},
		{"CUDA error: error code 34", stubDriver},
		{"CUDA error: error code 345", ""},
		{"hipInit: hipErrorNoDevice (100)", noDevice},
		{"clBuildProgram: CL_BUILD_PROGRAM_FAILURE (-11)", kernelBuildFailed},
		{"zeCommandQueueSynchronize: ZE_RESULT_ERROR_DEVICE_LOST", gpuHang},

		{"Unexpected error from cudaGetDeviceCount(). Error 500: named symbol not found", containerToolkitTooOld},
		{"cuModuleGetFunction: Error 500: named symbol not found", ""},
		{"cudaGetDeviceCount: CUDA error: out of memory", ""},
		{"CUDA error 2 at kernel.cu:10: out of memory", deviceOutOfMemory},
		{"the editor ran out of memory", ""},
		{"rocBLAS error: Cannot read /opt/rocm/TensileLibrary.dat: No such file or directory", gfxUnsupported},
		{"copying TensileLibrary.dat", ""},
		{"INFO: no TPU: libtpu.so: cannot open shared object file\nSegmentation fault", crash},
		{"[opencl:0] CPU : OpenCL 3.0\n[host:0] HOST: SYCL host platform", noDevice},
		{"[opencl:0] CPU : OpenCL 3.0\n[level_zero:0] GPU : Level-Zero 1.1", ""},
		{"CUDA error: invalid device ordinal", ""},
		{"cudaMemPrefetchAsync: invalid device ordinal", managedMemoryAccess},
		{"found 1 ROCm devices\nCUDA error: invalid device function", gfxUnsupported},
		{"CUDA error: invalid device function", noKernelImage},
		{"HSA_STATUS_ERROR_OUT_OF_RESOURCES\nDNN library initialization failed\nINTERNAL ASSERT FAILED", ""},
		{"CUDA error: an illegal instruction was encountered", ""},
		{"version `GLIBC_2.38' not found", glibcTooOld},
		{"memcpy@GLIBC_2.14", ""},

		{"libx.so: cannot open shared object file\nhipErrorNoBinaryForGpu\nNo HIP GPUs are available", gfxUnsupported},
		{"Bus error (core dumped)\ninsufficient shared memory (shm)", shmTooSmall},
		{"libx.so: cannot open shared object file\nsignal (7): Bus error\nhipStreamDestroy at libamdhip64.so", crashInTeardown},
		{"we call hipStreamDestroy here", ""},
		{"Warning: libx.so: cannot open shared object file\nSegmentation fault", crash},
		{"Warning: libx.so: cannot open shared object file", libraryMissing},

		{"./app: symbol lookup error: ./app: undefined symbol: hipMallocAsync", libraryVersionMismatch},
		{"UserWarning: Failed to load image Python extension: undefined symbol: _ZN3c10\nSegmentation fault", crash},
		{"libhwloc.so: version `HWLOC_2.1' not found (required by libpocl.so.2)", libraryVersionMismatch},
		{"libstdc++.so.6: version `GLIBCXX_3.4.30' not found (required by libLLVM-15.so.1)", glibcTooOld},
		{"./app: error while loading shared libraries: libcuda.so.1: wrong ELF class: ELFCLASS32", libraryMissing},
		{"Cannot dlopen some GPU libraries.\nCould not find cuda drivers on your machine, GPU will not be used.", libraryMissing},
		{"No GPU/TPU found, falling back to CPU.", noDevice},
		{"It never falls back to the CPU.", ""},
		{"No GPU/TPU found, falling back to CPU.\nCUDA_ERROR_SYSTEM_DRIVER_MISMATCH", driverLibraryMismatch},
		{"CUDA error: device kernel image is invalid\ntorch 2.4.0+cu124\nDriver Version: 520.61 CUDA Version: 11.8", driverTooOld},
		{"CUDA error: device kernel image is invalid\ntorch 2.4.0+cu118\nDriver Version: 550.54 CUDA Version: 12.4", ""},
		{"CUDA error: device kernel image is invalid with CUDA 12.4", ""},
		{"pyopencl._cl.LogicError: clGetPlatformIDs failed: PLATFORM_NOT_FOUND_KHR", noDevice},
		{"vk::createInstance: ErrorIncompatibleDriver", noDevice},
		{"$ podman run app\nvk::createInstance: ErrorIncompatibleDriver", passthroughMissing},
		{"deviceType = PHYSICAL_DEVICE_TYPE_CPU", noDevice},
		{"deviceType = PHYSICAL_DEVICE_TYPE_DISCRETE_GPU\ndeviceType = PHYSICAL_DEVICE_TYPE_CPU", ""},

		{"loading\nKilled\n", hostOutOfMemory},
		{"run.sh: line 3:   812 Killed    python x.py", hostOutOfMemory},
		{"I killed it after an hour", ""},
		{"There is no segfault and it doesn't segfault later", ""},
		{"With two cards the output is garbage.", wrongResult},
		{"the garbage collector runs", ""},
		{"The copy succeeds, yet the buffer holds zeros.", wrongResult},
		{"x = zeros(3); y = torch.zeros (2)", ""},
		{"[opencl:acc:0] FPGA\n[opencl:cpu:1] i7\n\nNatively:\n[opencl:gpu:0] Arc", noDevice},
		{"[level_zero:gpu][level_zero:0] Arc\n[opencl:cpu][opencl:0] i7", ""},

		{"Number of platforms\u00a0\u00a0\t 0\r\n", noDevice},
		{"Number of platforms   1", ""},
		{"\x1b[31mno kernel\x1b[0m image is available\r\n  for execution on the device", noKernelImage},
		{"", ""},
	} {
		if got := Text(c.text); got.Cause != c.cause {
			t.Errorf("%q: cause %q, want %q", c.text, got.Cause, c.cause)
		}
	}
}

func TestEvidence(t *testing.T) {
	got := Text("ok\n\n  \x1b[1mError: Driver shutting down\x1b[0m\r\nagain: driver shutting down\n")
	if want := (Diagnosis{crashInTeardown, "Error: Driver shutting down", 3, Advice(crashInTeardown)}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	long := Text(strings.Repeat("é ", 5000) + "SIGSEGV" + strings.Repeat(" é", 5000)).Evidence
	if len(long) > 2*reach || !strings.Contains(long, "SIGSEGV") {
		t.Errorf("a long line gave %q", long)
	}
}

func TestMessage(t *testing.T) {
	if got := Message("For me it ends in CUDA  Out Of Memory, sadly") + Message("all is well"); got != "cuda out of memory" {
		t.Errorf("got %q", got)
	}
}

func TestEveryMessageReachesItsCause(t *testing.T) {
	for _, s := range signatures {
		if Advice(s.cause) == "" {
			t.Errorf("%s has no advice", s.cause)
		}
		for _, message := range s.messages {
			if got := Text(message).Cause; s.only == nil && got != s.cause {
				t.Errorf("%q gives %q, not %q", message, got, s.cause)
			}
		}
	}
}

func TestCheck(t *testing.T) {
	type check = results.Check
	for _, c := range []struct {
		check         check
		output, cause string
	}{
		{check{Status: results.Pass}, "SIGSEGV", ""},
		{check{Status: results.Unsupported, Reason: "CUDA_ERROR_NOT_SUPPORTED"}, "", ""},
		{check{Status: results.OOM}, "CUDA out of memory", hostOutOfMemory},
		{check{Status: results.Fail, Cause: memoryLeak}, "CUDA out of memory", memoryLeak},
		{check{Status: results.Fail, Reason: "CUDA_ERROR_ILLEGAL_ADDRESS"}, "cudaErrorNoDevice", illegalAddress},
		{check{Status: results.Fail, Reason: "exit status 1"}, "cudaErrorNoDevice", noDevice},
		{check{Status: results.Fail, Reason: "exit status 1"}, "test_garbage_input ok", ""},
		{check{Status: results.Error, Reason: "unresolvable CDI devices"}, "", passthroughMissing},
		{check{Status: results.Timeout}, "x.so: cannot open shared object file", ""},
		{check{Status: results.Timeout}, "reason :GPU Hang", gpuHang},
		{check{Status: results.Crash, Signal: "SIGBUS", Call: "hipStreamDestroy"}, "", crashInTeardown},
		{check{Status: results.Flaky, Signal: "SIGSEGV", Call: "clReleaseCommandQueue"}, "", crashInTeardown},
		{check{Status: results.Crash, Signal: "SIGSEGV", Probe: "stream/exit-busy"}, "", crashInTeardown},
		{check{Status: results.Crash, Signal: "SIGSEGV", Probe: "stream/at-exit", Call: "cuInit"}, "", crash},
		{check{Status: results.Crash, Signal: "SIGBUS"}, "ijl_atexit_hook at init.c:280", crashInTeardown},
		{check{Status: results.Crash, Signal: "SIGSEGV", Probe: "copy/managed-in-flight"}, "", managedMemoryAccess},
		{check{Status: results.Crash, Signal: "SIGSEGV", Probe: "copy/managed-in-flight", Call: "memcpy"}, "", managedMemoryAccess},
		{check{Status: results.Crash, Signal: "SIGSEGV", Probe: "copy/managed-in-flight", Call: "cuInit"}, "", crash},
		{check{Status: results.Crash, Signal: "SIGILL"}, "", illegalInstruction},
		{check{Status: results.Crash, Signal: "SIGABRT"}, "hipErrorNoBinaryForGpu", gfxUnsupported},
		{check{Status: results.Crash, Signal: "SIGFPE"}, "x.so: cannot open shared object file", crash},
	} {
		if got := Check(c.check, c.output); got != c.cause {
			t.Errorf("%+v with %q: cause %q, want %q", c.check, c.output, got, c.cause)
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add("a\n\x1b[31m Segmentation\n fault\x1b[")
	f.Add("[opencl:cpu:0] x\n\nKilled\xff")
	f.Fuzz(func(t *testing.T, text string) {
		d := Text(text)
		if d.Cause == "" {
			return
		}
		if d.Advice == "" || d.Evidence == "" || d.Line < 1 || d.Line > strings.Count(text, "\n")+1 ||
			strings.ContainsFunc(d.Evidence, unicode.IsControl) {
			t.Errorf("%q gave %+v", text, d)
		}
	})
}

func BenchmarkText(b *testing.B) {
	const line = "2026-01-02 10:00:00 INFO step 1234: loss 0.25, CUDA kernel finished in 12 ms on device 0\n"
	log := strings.Repeat(line, 1<<20/len(line))
	b.SetBytes(int64(len(log)))
	for b.Loop() {
		Text(log)
	}
}
