//go:build linux

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	host "github.com/gpumatrix/gpumatrix/probes"
)

const (
	validationLayer = "VK_LAYER_KHRONOS_validation"
	// asGPU has the fault layer present lavapipe as a discrete GPU.
	asGPU = "GPU_DOUBLE_GPUS=NVIDIA GeForce RTX 3090"
)

// validating turns on the layer's checks of barriers too, and its log of them.
var validating = []string{
	"VK_INSTANCE_LAYERS=" + validationLayer,
	"VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT",
}

var notInVulkan = slices.Concat(managedCopies, []string{"toolkit", "copy/peer", "kernel/compile", "abi/struct", "lib/blas"})

// notInLavapipe adds the probe that needs a device with a limit to its memory.
var notInLavapipe = all(unsupported, append(notInVulkan, "gc/recover")...)

// onLavapipe returns a cell that sees this machine's lavapipe and no other driver.
func onLavapipe(t *testing.T, device string, variables ...string) cell {
	t.Helper()
	testbed.Need(t)
	manifests, _ := filepath.Glob("/usr/share/vulkan/icd.d/lvp_icd*.json")
	if len(manifests) == 0 {
		testbed.Missing(t, "lavapipe is not installed")
	}
	return newCell(t, "vulkan", device, slices.Concat(variables, []string{"VK_ICD_FILENAMES=" + strings.Join(manifests, ":")})...)
}

func faultLayer(t *testing.T, variables ...string) []string {
	t.Helper()
	return append([]string{"VK_ADD_LAYER_PATH=" + testbed.VulkanFaults(t), "VK_INSTANCE_LAYERS=" + testbed.VulkanFaultLayer}, variables...)
}

var validationMessage = regexp.MustCompile(`Vulkan error|VUID-|SYNC-|Validation (Error|Warning)`)

// expectValid runs the default suite, and wants no word from the validation layer.
func (c cell) expectValid(t *testing.T) {
	t.Helper()
	for _, name := range host.Defaults() {
		w, ok := notInLavapipe[name]
		if !ok {
			w = passes
		}
		if o := c.expect(t, name, w); validationMessage.MatchString(o.Output) || name == "init" && !strings.Contains(o.Output, validationLayer) {
			t.Errorf("%s:\n%s", name, o.Output)
		}
	}
	facts := c.Facts()
	if !regexp.MustCompile(`^llvmpipe Mesa \d.* \(Vulkan 1\.\d\.\d+\)$`).MatchString(facts.Runtime) ||
		!strings.HasPrefix(facts.GPU, "llvmpipe") || filepath.Base(facts.ICD) != "libvulkan_lvp.so" || !slices.Contains(facts.Libraries, facts.ICD) {
		t.Errorf("the facts do not describe lavapipe: %+v", facts)
	}
	c.ExpectFacts(t, map[string]string{"backend": "vulkan", "device": "cpu", "managed_memory": "false", "driver": ""})
}

func TestVulkanSuiteIsValidOnThisMachinesLavapipe(t *testing.T) {
	t.Parallel()
	onLavapipe(t, "cpu", validating...).expectValid(t)
}

func TestVulkanValidationReachesTheLog(t *testing.T) {
	t.Parallel()
	layers := "VK_INSTANCE_LAYERS=" + testbed.VulkanFaultLayer + ":" + validationLayer
	o := onLavapipe(t, "cpu", faultLayer(t, layers, "GPU_DOUBLE_FAULT=bad-barrier")...).run(t, "stream/destroy-idle", testbed.Patience)
	if !validationMessage.MatchString(o.Output) {
		t.Errorf("a barrier with no stage went unnoticed:\n%s", o.Output)
	}
}

func TestVulkanOnADeviceThatPassesForAGPU(t *testing.T) {
	t.Parallel()
	c := onLavapipe(t, "gpu", faultLayer(t, asGPU)...)
	c.expectAll(t, []string{"init", "gc/large", "gc/recover", "gc/leak"}, nil)
	c.ExpectFacts(t, map[string]string{
		"device": "gpu", "gpu": "NVIDIA GeForce RTX 3090", "driver": "575.57.08",
		"gpu_uuid": "GPU-abababab-abab-abab-abab-abababababab", "gpu_bus": "0000:2d:00.0",
	})
}

func TestADeviceTooSmallForAProbeDoesNotSupportIt(t *testing.T) {
	t.Parallel()
	c := onLavapipe(t, "gpu", faultLayer(t, asGPU, "GPU_DOUBLE_MEMORY=96")...)
	c.expect(t, "gc/leak", unsupported.saying("a device of 96 MiB"))
	c.expect(t, "gc/large", passes)
}

func TestLavapipeNeverSatisfiesGPU(t *testing.T) {
	t.Parallel()
	noGPU := fails("", "no-device").saying("no Vulkan driver has a gpu device; found llvmpipe")
	onLavapipe(t, "gpu").expect(t, "init", noGPU)
	onLavapipe(t, "gpu", faultLayer(t, "GPU_DOUBLE_FAULT=claims-gpu")...).expect(t, "init", noGPU)
}

func TestVulkanNamesTheDriverThatDoesNotLoad(t *testing.T) {
	t.Parallel()
	needFile(t, "/usr/share/vulkan/icd.d")
	manifest := filepath.Join(t.TempDir(), "icd.json")
	testbed.Must(t, os.WriteFile(manifest, []byte(`{"file_format_version": "1.0.0", "ICD": {"library_path": "libabsent.so.0", "api_version": "1.3.0"}}`), 0o644))
	newCell(t, "vulkan", "gpu", "VK_ICD_FILENAMES="+manifest).
		expect(t, "init", fails("", "no-device").saying("the loader says: libabsent.so.0: cannot open shared object file"))
}

func TestAStreamThatIsNeverBusyIsNoPass(t *testing.T) {
	t.Parallel()
	onLavapipe(t, "cpu", faultLayer(t, "GPU_DOUBLE_FAULT=never-busy")...).expect(t, "stream/destroy-busy", unsupported.saying("kept busy"))
}

var vulkanFaults = []fault{
	{"vkCreateDevice:status=-3", all(fails("vkCreateDevice", "").saying("VK_ERROR_INITIALIZATION_FAILED"), "init"), []string{}},
	{"copy-rounds-offsets", all(wrong, "copy/host-device", "copy/pinned-device", "copy/device-device", "gc/large"), []string{"kernel/launch"}},
	{"vkMapMemory:status=-5", all(fails("vkMapMemory", ""), "copy/pinned-device"), []string{"init"}},
	{"vkQueueSubmit:status=-4", all(fails("vkQueueSubmit", "").saying("VK_ERROR_DEVICE_LOST"), "copy/device-device"), []string{"init"}},
	{"vkWaitForFences:hang", all(hangs("vkWaitForFences"), "copy/host-device"), []string{"init"}},
	{"vkDestroyCommandPool:signal=7", all(crashes("SIGBUS", "vkDestroyCommandPool"), teardowns...), []string{"copy/host-device"}},
	{"vkDestroyCommandPool:signal=11:off-main", all(crashes("SIGSEGV", ""), "stream/finalizer", "stream/churn"), []string{"stream/destroy-idle"}},
	{"vkDestroyCommandPool:signal=11:exiting", all(crashes("SIGSEGV", "vkDestroyCommandPool"), "stream/at-exit"), []string{"stream/destroy-idle"}},
	{"lost-if-busy", all(fails("vkWaitForFences", ""), "stream/destroy-busy"), []string{"stream/destroy-idle"}},
	// At a busy exit lavapipe itself may crash first, if it is still compiling the kernel.
	{"destructor:signal=6", map[string]want{"stream/at-exit": crashes("SIGABRT", "exit"), "stream/exit-busy": crashes("", "exit")}, []string{"stream/finalizer"}},
	{"vkFreeMemory:signal=11:off-main", all(crashes("SIGSEGV", ""), "gc/churn", "gc/large"), []string{"copy/device-device"}},
	{"vkFreeMemory:skip", all(leaking, "gc/leak"), []string{"stream/finalizer"}},
	{"vkCmdDispatch:skip", all(wrong, "kernel/launch", "kernel/shapes"), []string{"copy/device-device"}},
	{"kernel-overruns", all(wrong.saying("guard band"), "kernel/launch", "kernel/shapes"), []string{}},
}

// vulkanGPUFaults need a device whose memory can run out.
var vulkanGPUFaults = []fault{
	{"refusal-sticks", all(fails("vkAllocateMemory", "").saying("after a refused allocation"), "gc/recover"), []string{"gc/large"}},
}

func TestEveryVulkanProbeHasAFaultThatTurnsItRed(t *testing.T) {
	for _, name := range everyProbe() {
		covers := func(f fault) bool { return f.red[name].status.Failed() }
		if !slices.Contains(notInVulkan, name) && !slices.ContainsFunc(slices.Concat(vulkanFaults, vulkanGPUFaults), covers) {
			t.Errorf("no fault turns %s red", name)
		}
	}
}

func TestFaultsInRealLavapipe(t *testing.T) {
	check := func(faults []fault, device string, variables ...string) {
		for _, f := range faults {
			t.Run(f.name, func(t *testing.T) {
				t.Parallel()
				f.check(t, onLavapipe(t, device, append(faultLayer(t, variables...), "GPU_DOUBLE_FAULT="+f.name)...))
			})
		}
	}
	check(vulkanFaults, "cpu")
	check(vulkanGPUFaults, "gpu", asGPU)
}
