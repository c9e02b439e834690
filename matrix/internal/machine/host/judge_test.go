package host

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/results"
)

// fromHook wraps the toolkit's words as Docker does.
func fromHook(words string) string {
	return "Error response from daemon: failed to create shim task: OCI runtime create failed: runc create failed: unable to start container process: " +
		"error during container init: error running hook #0: exit status 1, stdout: , stderr: Auto-detected mode as 'legacy'\nnvidia-container-cli: " + words + ": unknown"
}

func TestStartErrors(t *testing.T) {
	for _, c := range []struct {
		text   string
		status results.Status
		advice string
	}{
		{`could not select device driver "nvidia" with capabilities: [[gpu]]`, results.Error, "Install the NVIDIA Container Toolkit"},
		{`could not select device driver "" with capabilities: [[gpu]]`, results.Error, "Install the NVIDIA Container Toolkit"},
		{`could not select device driver "cdi" with capabilities: []`, results.Error, "features.cdi"},
		{"failed to discover GPU vendor from CDI: no known GPU vendor found", results.Error, "Install the NVIDIA Container Toolkit"},
		{"cannot set both Count and DeviceIDs on device request", results.Error, "malformed"},
		{"unexpected count in CDI device request", results.Error, "malformed"},
		{"unknown or invalid runtime name: nvidia", results.Error, "nvidia-ctk runtime configure"},
		{"CDI device injection failed: unresolvable CDI devices nvidia.com/gpu=all", results.Error, "nvidia-ctk cdi generate"},
		{"setting up CDI devices: unresolvable CDI devices nvidia.com/gpu=all", results.Error, "nvidia-ctk cdi generate"},
		{"failed to inject CDI devices: unresolvable CDI devices nvidia.com/gpu=all", results.Error, "nvidia-ctk cdi generate"},
		{fromHook("requirement error: unsatisfied condition: cuda>=12.8, please update your driver to a newer version"), results.Fail, "Update the driver"},
		{fromHook("requirement error: unsatisfied condition: brand=tesla"), results.Fail, "NVIDIA_REQUIRE"},
		{fromHook("initialization error: load library failed: libnvidia-ml.so.1: cannot open shared object file"), results.Error, "no NVIDIA driver"},
		{fromHook("initialization error: nvml error: driver not loaded"), results.Error, "No kernel driver"},
		{fromHook("initialization error: nvml error: driver/library version mismatch"), results.Error, "reboot"},
		{fromHook("initialization error: WSL environment detected but no adapters were found"), results.Error, "WDDM"},
		{fromHook("device error: 1: unknown device"), results.Error, "nvidia-smi -L"},
		{fromHook("mount error: file creation failed: /var/lib/docker/x/usr/lib/x86_64-linux-gnu/libnvidia-ml.so.1: file exists"), results.Fail, "Remove libcuda.so.1"},
		{"error running hook #0: unsupported capabilities found in 'compute,magic'", results.Error, "NVIDIA_DRIVER_CAPABILITIES"},
		{"Failed to initialize NVML: Unknown Error", results.Error, "CDI prevents it"},
		{"Failed to initialize NVML: Insufficient Permissions", results.Error, "SELinux"},
		{`error gathering device information while adding custom device "/dev/kfd": no such file or directory`, results.Error, "device node is missing"},
	} {
		got := Judge(errors.New(c.text))
		if got.Status != c.status || !strings.Contains(got.Reason, c.advice) || strings.ContainsAny(got.Reason, "\n") || strings.Contains(got.Reason, "shim task") {
			t.Errorf("%s\n got %s: %s\nwant %s with %q", c.text, got.Status, got.Reason, c.status, c.advice)
		}
	}
}

func TestOtherErrorsNeverFail(t *testing.T) {
	for err, want := range map[error]results.Status{
		errors.New("no space left on device"): results.Error,
		errors.New("building the image: CUDA driver version is insufficient for CUDA runtime version"): results.Error,
		fmt.Errorf("%w: requirement error: unsatisfied condition", engine.ErrLost):                     results.Error,
		fmt.Errorf("lab: %w", &engine.CannotEnforce{Engine: "local", Setting: "memory"}):               results.NotRun,
	} {
		if got := Judge(err); got.Status != want {
			t.Errorf("%v is %s, want %s", err, got.Status, want)
		}
	}
}
