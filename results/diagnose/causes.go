package diagnose

// The ids are stored in runs, so none is ever renamed.
const (
	abiMismatch              = "abi-mismatch"
	badDeviceRequest         = "bad-device-request"
	containerToolkitTooOld   = "container-toolkit-too-old"
	cpuOnlyBuild             = "cpu-only-build"
	crash                    = "crash"
	crashInTeardown          = "crash-in-teardown"
	deviceBusy               = "device-busy"
	deviceOutOfMemory        = "device-out-of-memory"
	devicePermission         = "device-permission"
	driverInImage            = "driver-in-image"
	driverLibraryMismatch    = "driver-library-mismatch"
	driverTooOld             = "driver-too-old"
	featureUnsupported       = "feature-unsupported"
	forwardCompatUnsupported = "forward-compat-unsupported"
	gfxUnsupported           = "gfx-unsupported"
	glibcTooOld              = "glibc-too-old"
	gpuHang                  = "gpu-hang"
	hostOutOfMemory          = "host-out-of-memory"
	illegalAddress           = "illegal-address"
	illegalInstruction       = "illegal-instruction"
	kernelBuildFailed        = "kernel-build-failed"
	libraryMissing           = "library-missing"
	libraryVersionMismatch   = "library-version-mismatch"
	managedMemoryAccess      = "managed-memory-access"
	memoryLeak               = "memory-leak"
	noDevice                 = "no-device"
	noKernelImage            = "no-kernel-image"
	passthroughMissing       = "passthrough-missing"
	ptxTooNew                = "ptx-too-new"
	shmTooSmall              = "shm-too-small"
	stubDriver               = "stub-driver"
	systemNotReady           = "system-not-ready"
	ulimitTooHigh            = "ulimit-too-high"
	wrongResult              = "wrong-result"
)

// Advice says what a cause means and what to try. It is empty for an unknown id.
func Advice(cause string) string {
	for _, c := range causes {
		if c.id == cause {
			return c.advice
		}
	}
	return ""
}

var causes = []struct{ id, advice string }{
	{passthroughMissing, "The GPU does not reach the container. Run `gpumatrix doctor` to see what the host lacks."},
	{badDeviceRequest, "The request for a GPU is malformed or names one that is not there. Compare NVIDIA_VISIBLE_DEVICES with " +
		"`nvidia-smi -L`, check NVIDIA_DRIVER_CAPABILITIES, and ask by count or by id, not both."},
	{driverInImage, "The image holds driver files of its own where the host's are to be mounted. " +
		"Remove libcuda.so.1 and libnvidia-ml.so.1 from the image."},
	{ulimitTooHigh, "The engine asks for a higher ulimit than it may grant, as Podman does as root without CAP_SYS_RESOURCE. " +
		"In containers.conf, set default_ulimits for nofile and nproc to no more than `ulimit -Hn` and `ulimit -Hu` print."},
	{containerToolkitTooOld, "Windows drivers from 555 on need a library that older container toolkits do not mount. " +
		"Use NVIDIA Container Toolkit 1.14.4 or Docker Desktop 4.31, or later."},
	{devicePermission, "The device is there but may not be opened. Give the user the numeric group of /dev/kfd and /dev/dri/renderD*; " +
		"with rootless Podman keep the groups, and with SELinux allow containers to use devices."},
	{driverTooOld, "The image or wheel needs a newer CUDA than the driver offers. Update the driver, or use a build for an older CUDA. " +
		"The runtime says the same when it finds no driver at all."},
	{forwardCompatUnsupported, "The image is newer than the driver, and its compatibility libcuda works on data-centre cards only. " +
		"Update the driver, or use an older image."},
	{driverLibraryMismatch, "The driver's libraries differ from the loaded kernel module. After a driver update, reboot. " +
		"In a container, let the host's libcuda come before the one in /usr/local/cuda/compat."},
	{stubDriver, "The toolkit's link-time stub was loaded in place of the driver. Take the stubs folder off LD_LIBRARY_PATH and the program's rpath."},
	{systemNotReady, "A machine with NVSwitch needs Fabric Manager. Install the version that equals the driver's, and start it."},
	{noDevice, "The stack loaded and found no device. Check that the GPU is passed in, that no *_VISIBLE_DEVICES or " +
		"HSA_OVERRIDE_GFX_VERSION is set and empty, and that this runtime supports the GPU and the kernel."},
	{cpuOnlyBuild, "The framework was built without support for this GPU. Install its CUDA, ROCm or XPU build."},
	{deviceBusy, "The driver would not make a context. Most often the GPU is in exclusive or prohibited compute mode and " +
		"another process holds it: `nvidia-smi` shows both. On a virtual GPU, check its licence."},
	{libraryMissing, "A shared library is not on the loader's path. Install it in the image, or add its folder to LD_LIBRARY_PATH."},
	{libraryVersionMismatch, "The loader found another version of a library than the one that the program was built for. " +
		"Unset LD_LIBRARY_PATH, or install matching versions in a fresh environment."},
	{glibcTooOld, "The binary was built on a newer distribution. Use a newer base image, or build on the oldest one that you support."},
	{ptxTooNew, "The compiler is newer than the driver, which cannot read its PTX. Update the driver, build with an older toolkit, " +
		"or ship machine code for this GPU."},
	{noKernelImage, "The binary has no code for this GPU's compute capability. Use or make a build that lists its sm target."},
	{gfxUnsupported, "The build has no code for this gfx target. Build for it, hide an integrated GPU with HIP_VISIBLE_DEVICES, " +
		"or set HSA_OVERRIDE_GFX_VERSION to a supported target of the same family."},
	{kernelBuildFailed, "The run-time compiler rejected a kernel or its target. Read the build log, and try another toolkit or runtime: " +
		"CUDA 13 builds for nothing below sm_75."},
	{featureUnsupported, "The device or platform lacks a feature, such as fp64 on Arc A-series cards or some calls under WSL. " +
		"Ask the device first, and fall back."},
	{illegalAddress, "A kernel touched memory that it does not own. Turn on bounds checks or run compute-sanitizer, and try another " +
		"compiler version. On AMD, first unset HSA_OVERRIDE_GFX_VERSION."},
	{managedMemoryAccess, "On Windows, WSL and Jetson the CPU may not touch managed memory while the GPU is busy, and it cannot be " +
		"prefetched. Check concurrentManagedAccess, then synchronise first or use pinned memory."},
	{gpuHang, "The GPU stopped answering, which is usually a fault of its driver or firmware and comes and goes. " +
		"Read the kernel log, try another kernel, and use `repeat` to measure how often."},
	{deviceOutOfMemory, "The device has too little free memory. Use less, or stop other users of the GPU. Under WSL, pinned host memory has a cap too."},
	{hostOutOfMemory, "The kernel killed the process for memory. Raise the container's limit, or memory and swap in .wslconfig; " +
		"free buffers without waiting for the garbage collector."},
	{shmTooSmall, "/dev/shm is full: Docker gives it 64 MB. Raise it with `shm` in the matrix, or --shm-size."},
	{memoryLeak, "Freed device memory did not come back, and the loss grew with each round. Try another driver or runtime version."},
	{wrongResult, "Calls succeeded but the data is wrong. Try another driver, and one GPU alone: broken peer-to-peer copies look like this."},
	{abiMismatch, "Two sides disagree on the layout of a struct. Build both with the same headers, macros and features, and regenerate the bindings."},
	{crashInTeardown, "A destructor, finalizer or exit handler called the GPU while it was being shut down. " +
		"Release streams and buffers before exit, or leave them to the operating system."},
	{illegalInstruction, "Host code was built for CPU features, such as AVX-512, that this machine lacks. It is no fault of the GPU: build for this CPU."},
	{crash, "The process died of a signal. Get a backtrace, and vary one thing at a time with `gpumatrix bisect`."},
}
