package diagnose

// signatures is in matching order: what stops a container from starting, what
// stops the stack from starting, what stops a program, and last the symptoms
// that any of those can bring along.
var signatures = []signature{
	{cause: driverTooOld, messages: []string{
		"The NVIDIA driver on your system is too old", "unsatisfied condition: cuda>=", "unsatisfied condition: cuda >=",
	}},
	{cause: driverTooOld, messages: []string{"requirement error: unsatisfied condition"},
		advice: "The host's driver or GPU does not meet what the image asks for in its NVIDIA_REQUIRE_* variables. " +
			"Read them with `docker image inspect`, then use another image or host."},
	{cause: forwardCompatUnsupported, messages: []string{
		"forward compatibility was attempted on non supported HW",
		"CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE", "cudaErrorCompatNotSupportedOnDevice",
	}},
	{cause: driverLibraryMismatch, messages: []string{
		"Driver/library version mismatch", "system has unsupported display driver / cuda driver combination",
		"ERROR_SYSTEM_DRIVER_MISMATCH", "cudaErrorSystemDriverMismatch", "NVML_ERROR_LIB_RM_VERSION_MISMATCH",
		"NVRM: API mismatch", "does not match DSO version",
	}},
	{cause: containerToolkitTooOld, messages: []string{"cuda driver library init failure: 500"}},
	{cause: containerToolkitTooOld, only: atInitialisation, messages: []string{"named symbol not found"}},
	{cause: passthroughMissing, messages: []string{`could not select device driver "cdi"`},
		advice: "This Docker does not do CDI. Set features.cdi to true in daemon.json and restart it, or update to 28.2 or later."},
	{cause: passthroughMissing, messages: []string{
		"could not select device driver", "failed to discover GPU vendor from CDI",
		"unknown or invalid runtime name: nvidia", "Unknown runtime specified nvidia",
	}, advice: "The engine has no way to pass an NVIDIA GPU. Install the NVIDIA Container Toolkit, run " +
		"`nvidia-ctk runtime configure --runtime=docker` and restart the engine. Docker from a snap cannot use it."},
	{cause: passthroughMissing, messages: []string{"unresolvable CDI devices"},
		advice: "The engine finds no CDI specification that it can use. Run `nvidia-ctk cdi generate --output=/etc/cdi/nvidia.yaml` " +
			"on its host, again after each driver update. An old Podman cannot read a new specification."},
	{cause: passthroughMissing, messages: []string{
		"WSL environment detected but no adapters were found", "GPU access blocked by the operating system",
	}, advice: "Windows gives WSL no GPU. Use WSL 2, put the card in WDDM mode instead of TCC, " +
		"and remove any Linux driver package from the distribution."},
	{cause: passthroughMissing, messages: []string{
		"error gathering device information while adding custom device",
		"Unable to open /dev/kfd read-write: No such file or directory",
	}, advice: "A device node is missing. Check that the driver is loaded on the engine's host, and pass /dev/kfd and /dev/dri. " +
		"Under WSL the only node is /dev/dxg."},
	{cause: badDeviceRequest, messages: []string{
		"cannot set both Count and DeviceIDs on device request", "unexpected count in CDI device request",
		"unsupported capabilities found in",
	}},
	{cause: badDeviceRequest, only: fromContainerToolkit, messages: []string{": unknown device"}},
	{cause: driverInImage, only: fileExists, messages: []string{"mount error: file creation failed"}},
	{cause: devicePermission, messages: []string{
		"Unable to open /dev/kfd read-write: Permission denied", "Unable to open /dev/kfd read-write: Operation not permitted",
		"Failed to initialize NVML: Insufficient Permissions", "nvml error: insufficient permissions", "NVML_ERROR_NO_PERMISSION",
		"ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS",
	}},
	{cause: stubDriver, messages: []string{
		"CUDA driver is a stub library", "ERROR_STUB_LIBRARY", "cudaErrorStubLibrary", "CUDA error: error code 34",
	}},
	{cause: systemNotReady, messages: []string{"system not yet initialized", "cudaErrorSystemNotReady", "ERROR_SYSTEM_NOT_READY"}},
	{cause: driverTooOld, messages: []string{
		"CUDA driver version is insufficient for CUDA runtime version", "cudaErrorInsufficientDriver", "ERROR_INSUFFICIENT_DRIVER",
		"cudaErrorCallRequiresNewerDriver", "CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER", "CUDA initialization failure with error: 35",
	}},
	{cause: ptxTooNew, messages: []string{
		"the provided PTX was compiled with an unsupported toolchain", "ERROR_UNSUPPORTED_PTX_VERSION", "cudaErrorUnsupportedPtxVersion",
	}},
	{cause: driverTooOld, only: toolkitIsNewer, messages: []string{
		"device kernel image is invalid", "CUDA_ERROR_INVALID_IMAGE", "cudaErrorInvalidKernelImage",
	}},
	{cause: gfxUnsupported, messages: []string{
		"hipErrorNoBinaryForGpu", "HIP error: invalid device function", "ROCm error: invalid device function",
		"hipErrorInvalidDeviceFunction", "for GPU arch : gfx", "TensileLibrary.dat: Illegal seek", "amdgpu is not supported",
		"ROCR: unsupported GPU", "HSA_STATUS_ERROR_INVALID_ISA", "rocBLAS warning: No paths matched",
	}},
	{cause: gfxUnsupported, only: unreadable, messages: []string{"TensileLibrary.dat"}},
	{cause: gfxUnsupported, only: onAMD, messages: []string{
		"invalid device function", "no kernel image is available for execution on the device",
	}},
	{cause: noKernelImage, messages: []string{
		"no kernel image is available for execution on the device", "is not compatible with the current PyTorch installation",
		"ERROR_NO_BINARY_FOR_GPU", "cudaErrorNoKernelImageForDevice", "CUBLAS_STATUS_ARCH_MISMATCH",
	}},
	{cause: glibcTooOld, only: fromLoader, messages: []string{"GLIBC_2."}},
	{cause: glibcTooOld, only: fromLoader, messages: []string{"GLIBCXX_3.", "CXXABI_1."},
		advice: "The libstdc++ that was loaded is older than the compiler's. Use a newer base image; with conda, update libstdcxx."},
	{cause: libraryVersionMismatch, messages: []string{
		"undefined symbol: __nvJitLink", "Loaded runtime CuDNN library:", "cuDNN version incompatibility",
		"CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH", "not defined in file libcu", "not defined in file libnvJitLink",
		"undefined symbol: cublas", "undefined symbol: nccl",
	}},
	{cause: shmTooSmall, messages: []string{
		"Error while creating shared memory segment", "posix_fallocate failed", "insufficient shared memory (shm)", "out of shared memory",
	}},
	{cause: managedMemoryAccess, messages: []string{"Invalid Managed Memory Access"}},
	{cause: managedMemoryAccess, only: withManagedMemory, messages: []string{"invalid device ordinal"}},
	{cause: illegalAddress, messages: []string{
		"an illegal memory access was encountered", "ERROR_ILLEGAL_ADDRESS", "cudaErrorIllegalAddress", "hipErrorIllegalAddress",
		"Memory access fault by GPU node-", "HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION", "HSA_STATUS_ERROR_MEMORY_FAULT",
	}},
	{cause: gpuHang, messages: []string{
		"reason :GPU Hang", "MES failed to respond", "ERROR_DEVICE_LOST", "ErrorDeviceLost", "GPU HANG: ecode", "amdgpu: GPU reset begin",
		"vk::DeviceLostError", "ggml_vulkan: device lost",
		"GPU has fallen off the bus", "CUDA_ERROR_LAUNCH_TIMEOUT", "the launch timed out and was terminated",
	}},
	{cause: featureUnsupported, messages: []string{
		"Required aspect fp64 is not supported on the device", "CUDA_ERROR_NOT_SUPPORTED", "cudaErrorNotSupported",
		"CUDA error: operation not supported", "hipErrorNotSupported", "RESULT_ERROR_UNSUPPORTED_FEATURE",
		"Double type is not supported on this platform",
	}},
	{cause: kernelBuildFailed, messages: []string{
		"Failed to compile PTX code", "BUILD_PROGRAM_FAILURE", "clBuildProgram(-11)", "CL_COMPILE_PROGRAM_FAILURE",
		"CL_LINK_PROGRAM_FAILURE", "CL_COMPILER_NOT_AVAILABLE", "RESULT_ERROR_PROGRAM_BUILD_FAILURE", "ZE_RESULT_ERROR_MODULE_BUILD_FAILURE",
		"CUDA_ERROR_INVALID_PTX", "a PTX JIT compilation failed", "NVRTC_ERROR_COMPILATION", "HIPRTC_ERROR_COMPILATION",
		"invalid value for --gpu-architecture",
	}},
	{cause: deviceOutOfMemory, only: afterInitialisation, messages: []string{
		"cudaMalloc failed: out of memory", "CUDA error: out of memory", "unable to allocate CUDA0 buffer", "CUDA out of memory",
		"CUDA_ERROR_OUT_OF_MEMORY", "cudaErrorMemoryAllocation", "HIP out of memory", "HIP error: out of memory",
		"ROCm error: out of memory", "hipErrorOutOfMemory", "XPU out of memory", "ERROR_OUT_OF_DEVICE_MEMORY", "ErrorOutOfDeviceMemory",
		"CL_MEM_OBJECT_ALLOCATION_FAILURE", "Out of GPU memory", "OOM when allocating tensor",
	}},
	{cause: deviceOutOfMemory, only: fromGPU, messages: []string{"out of memory"}},
	{cause: hostOutOfMemory, messages: []string{"Out of memory: Killed process", "oom-kill:"}},
	{cause: crashInTeardown, messages: []string{"driver shutting down", "cudaErrorCudartUnloading", "CUDA_ERROR_DEINITIALIZED"}},
	{cause: crashInTeardown, only: withSignal, messages: []string{
		"hipStreamDestroy", "cuStreamDestroy", "cudaStreamDestroy", "run_finalizer", "jl_atexit_hook", "__run_exit_handlers", "__cxa_finalize",
	}},
	{cause: illegalInstruction, only: onCPU, messages: []string{"Illegal instruction", "SIGILL", "trap invalid opcode"}},
	{cause: abiMismatch, messages: []string{"abi-mismatch"}},
	{cause: libraryMissing, messages: []string{"load library failed: libnvidia-ml.so"},
		advice: "The engine's host has no NVIDIA driver that the engine can see. Install one there. " +
			"Docker Desktop on Linux and Docker from a snap do not see the host's."},
	{cause: libraryMissing, only: notWarning, messages: []string{
		"Failed to dlopen libcuda.so", "Cannot load libcuda.so", "libcuda.so: cannot open shared object file", "libcuda.so.1: cannot open shared object file",
	}, advice: "libcuda comes from the host's driver. Pass the GPU into the container, and load libcuda.so.1: " +
		"the name without a number is often absent, notably under WSL."},
	{cause: libraryMissing, messages: []string{"libdevice not found at"},
		advice: "XLA needs the toolkit's libdevice. Install cuda-nvcc and set XLA_FLAGS=--xla_gpu_cuda_data_dir to the folder that holds nvvm."},
	{cause: libraryMissing, messages: []string{
		"Cannot dlopen some GPU libraries", "Failed to load library libonnxruntime_providers", "Could not load library libcu",
		"Unable to load any of {libcu", "CuPy failed to load", "CUDNN_STATUS_SUBLIBRARY_LOADING_FAILED", "failed to open libnvrtc-builtins",
		"Unable to load cuDNN", "Unable to load cuBLAS", "Unable to load cuSPARSE", "Unable to load cuSOLVER", "Unable to load cuFFT", "Unable to load cuPTI",
	}, advice: frameworkLibraryAdvice},
	{cause: passthroughMissing, only: inContainer, messages: noVulkanDriver,
		advice: "The container has no Vulkan driver. For NVIDIA, add graphics to NVIDIA_DRIVER_CAPABILITIES and install libegl1 and libxext6; " +
			"for AMD and Intel, install Mesa's drivers and pass /dev/dri."},
	{cause: noDevice, messages: noVulkanDriver, advice: "Vulkan's loader found no usable driver. Install the GPU's, and check VK_DRIVER_FILES and VK_ICD_FILENAMES."},
	{cause: noDevice, messages: []string{
		"nvml error: driver not loaded", "NVML_ERROR_DRIVER_NOT_LOADED", "couldn't communicate with the NVIDIA driver",
		"Found no NVIDIA driver on your system", "ROCk module is NOT loaded",
	}, advice: "No kernel driver answers. Load it on the host, where Secure Boot or a kernel update may have stopped it, " +
		"and pass the GPU into the container."},
	{cause: devicePermission, weak: true, messages: []string{"Failed to initialize NVML: Unknown Error"},
		advice: "Most often a running container has lost its devices when systemd reloaded. Restart the container; " +
			"passing the GPU by CDI prevents it."},
	{cause: noDevice, messages: []string{
		"no CUDA-capable device is detected", "CUDA_ERROR_NO_DEVICE", "cudaErrorNoDevice", "No CUDA GPUs are available",
		"no ROCm-capable device is detected", "No HIP GPUs are available", "hipErrorNoDevice",
		"Could not initialize Tensile host: No devices found", "No device of requested type available", "Number of platforms 0",
		"PLATFORM_NOT_FOUND_KHR", "CL_DEVICE_NOT_FOUND", "PI_ERROR_DEVICE_NOT_FOUND", "ZE_RESULT_ERROR_UNINITIALIZED", "No XPU devices are available",
		"XPU device count is zero", "only 0 Devices available", "clGetPlatformIDs error -1001", "clGetPlatformIDs(-1001)",
		"No OpenCL platform", "clGetPlatformIDs failed", "No suitable GPU adapters found", "No suitable graphics adapter found",
		"ggml_vulkan: No devices found", "Failed to detect any valid GPUs in the current config",
	}},
	{cause: libraryVersionMismatch, weak: true, only: notWarning, messages: []string{
		"undefined symbol:", "symbol lookup error:", "Error relocating /", "with link time reference", "' not found (required by",
		"cannot be run in NumPy", "numpy.dtype size changed",
	}},
	{cause: libraryMissing, weak: true, only: notWarning, messages: []string{
		"cannot open shared object file", "error while loading shared libraries", "Error loading shared library", "WinError 126", "DLL load failed",
		"wrong ELF class", "invalid ELF header",
	}},
	{cause: libraryMissing, weak: true, messages: []string{"Failed to create CUDAExecutionProvider"}, advice: frameworkLibraryAdvice},
	{cause: noDevice, weak: true, messages: []string{
		"a CUDA-enabled jaxlib is not installed", "Torch not compiled with CUDA enabled", "Torch not compiled with XPU enabled",
		"is not in available provider names", "not compiled with GPU offload support", "compiled without GPU support",
	}, advice: "This build of the framework has no GPU support, or cannot find its plugin. Install the GPU build in a fresh environment."},
	{cause: noDevice, weak: true, only: withoutGPU, messages: []string{"[opencl:cpu", "[opencl:0] CPU"}},
	{cause: noKernelImage, weak: true, messages: []string{"CUDA error: invalid device function", "cudaErrorInvalidDeviceFunction"}},
	{cause: hostOutOfMemory, weak: true, only: aloneOnLine, messages: []string{"Killed"}},
	{cause: deviceBusy, messages: []string{"busy or unavailable", "CUDA_ERROR_DEVICE_UNAVAILABLE", "cudaErrorDevicesUnavailable"}},
	{cause: ulimitTooHigh, only: notPermitted, messages: []string{"setting rlimit", "setrlimit `RLIMIT_"}},
	{cause: crash, weak: true, only: notDenied, messages: []string{
		"Segmentation fault", "signal 11", "signal (11)", "SIGSEGV", "signal (6.-6): Aborted", "EXCEPTION_ACCESS_VIOLATION",
		"Abort was called at", "Bus error", "SIGBUS", "SIGABRT", "SIGFPE", "signal (6", "signal 6", "(core dumped)", "segfault", "0xC0000005",
	}},
	{cause: wrongResult, weak: true, only: notCollector, messages: []string{
		"wrong result", "incorrect result", "wrong values", "incorrect values", "incorrect output", "wrong output",
		"garbage", "gibberish", "garbled", "nonsense", "all zero",
	}},
	{cause: wrongResult, weak: true, only: isNoun, messages: []string{"zeros", "zeroes"}},
	{cause: noDevice, weak: true, only: notDenied, messages: []string{
		"Falling back to CPU", "falls back to CPU", "falls back to the CPU", "fell back to the CPU", "GPU will not be used", "no compatible GPUs were discovered",
	}},
	{cause: noDevice, weak: true, only: onlySoftwareVulkan, messages: []string{"PHYSICAL_DEVICE_TYPE_CPU", "device_type: Cpu", "Device type is CPU"}},
	{cause: noDevice, weak: true, only: onlyCPUs, messages: []string{"Device #0:"}},
	{cause: libraryMissing, weak: true, messages: []string{"cannot open shared object file"}},
}

var noVulkanDriver = []string{"Found no drivers!", "ERROR_INCOMPATIBLE_DRIVER", "ErrorIncompatibleDriver", "Cannot create Vulkan instance"}

const frameworkLibraryAdvice = "The framework cannot load one of its GPU libraries. Install the major versions of CUDA and cuDNN that it was built for."
