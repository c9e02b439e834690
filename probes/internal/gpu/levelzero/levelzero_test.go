//go:build linux

package levelzero

import (
	"regexp"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/results"
)

func TestBindingsMatchIntelsHeaderAndLoaders(t *testing.T) {
	ze := testbed.RealLevelZero(t)
	for _, loader := range []string{ze.Old, ze.New} {
		testbed.Bindings{
			Packages:  []string{"levelzero"},
			Symbols:   regexp.MustCompile(`^ze[A-Z]\w+$`),
			Headers:   []string{"level_zero/ze_api.h"},
			Structs:   mirrors,
			Flags:     []string{"-I", ze.Include},
			Libraries: []string{loader + "/libze_loader.so.1"},
		}.Check(t)
	}
}

var mirrors = map[string]any{
	"ze_driver_properties_t": driverProperties{}, "ze_device_properties_t": deviceProperties{},
	"ze_device_compute_properties_t": computeProperties{}, "ze_device_memory_properties_t": memoryProperties{},
	"ze_device_memory_access_properties_t": accessProperties{}, "ze_command_queue_group_properties_t": queueGroupProperties{},
	"ze_context_desc_t": plainDesc{}, "ze_device_mem_alloc_desc_t": plainDesc{}, "ze_host_mem_alloc_desc_t": plainDesc{},
	"ze_command_queue_desc_t": queueDesc{}, "ze_command_list_desc_t": listDesc{},
	"ze_module_desc_t": moduleDesc{}, "ze_kernel_desc_t": kernelDesc{}, "ze_group_count_t": groupCount{}, "ze_pci_ext_properties_t": pciProperties{},
}

func TestTheRealLoadersFindNoDevice(t *testing.T) {
	ze := testbed.RealLevelZero(t)
	for _, loader := range []string{ze.Old, ze.New} {
		cell := testbed.OnBackend(t, "levelzero", "gpu", map[string]string{"LD_LIBRARY_PATH": loader, "ZE_ENABLE_ALT_DRIVERS": "/absent.so"})
		cell.Expect(t, "init", results.Fail, "zeInit: ZE_RESULT_ERROR_UNINITIALIZED (0x78000001): no driver found a device")
	}
}

// onDouble puts Intel's own validation layer between the worker and the double.
func onDouble(t *testing.T, loader string, settings ...string) testbed.BackendCell {
	return testbed.OnBackend(t, "levelzero", "gpu", map[string]string{
		"LD_LIBRARY_PATH":            testbed.LevelZeroDouble(t, append(settings, "MEMORY=512")...) + ":" + loader,
		"ZE_ENABLE_VALIDATION_LAYER": "1", "ZE_ENABLE_PARAMETER_VALIDATION": "1",
	})
}

func TestTheSuitePassesBehindTheNewLoader(t *testing.T) {
	cell := onDouble(t, testbed.RealLevelZero(t).New, "GPUS=Iris Xe|||integrated;Arc A770|0000:03:00.0;Arc A750")
	cell.ExpectHealthy(t, "toolkit", "gc/leak", "lib/blas")
	// The layer tracks handles without a lock, so only probes with one thread can have that.
	for _, probe := range []string{"kernel/launch", "copy/managed-device", "stream/destroy-busy"} {
		cell.Expect(t, probe, results.Pass, "", "ZE_ENABLE_HANDLE_LIFETIME=1")
	}
	cell.ExpectFacts(t, map[string]string{
		"gpu": "Arc A770", "gpu_uuid": "GPU-86800000-0000-0000-0000-000000000002", "runtime": "Level Zero 1.3, driver 1.3.26241",
		"managed_memory": "true", "concurrent_managed": "false", "pageable_access": "false", "gpu_bus": "0000:03:00.0",
	})
	if libraries := strings.Join(cell.Facts().Libraries, " "); !strings.Contains(libraries, "libze_validation_layer") {
		t.Errorf("the validation layer is not among %s", libraries)
	}
}

func TestFaultsBehindTheOldLoader(t *testing.T) {
	cell := onDouble(t, testbed.RealLevelZero(t).Old)
	for _, c := range []struct {
		setting, probe string
		status         results.Status
		reason         string
	}{
		{"FAULT=", "kernel/launch", results.Pass, ""},
		{"GPUS=", "init", results.Fail, "no Level Zero driver has a device of type gpu"},
		{"GPUS=Iris Xe|||integrated", "gc/leak", results.Pass, ""},
		{"GPUS=Arc A770", "copy/peer", results.Unsupported, "no second device"},
		{"GPUS=Arc A770;Iris Xe|||integrated", "copy/peer", results.Unsupported, "cannot reach"},
		{"MANAGED=0", "copy/managed-host", results.Unsupported, "managed"},
		{"FAULT=flip-managed", "copy/managed-device", results.Fail, ""},
		{"FAULT=zeCommandListAppendLaunchKernel:skip", "kernel/launch", results.Fail, ""},
		{"FAULT=zeCommandQueueSynchronize:status=1879048193", "copy/host-device", results.Fail, "ZE_RESULT_ERROR_DEVICE_LOST (0x70000001)"},
		{"FAULT=zeCommandQueueDestroy:signal=11:exiting", "stream/at-exit", results.Crash, "zeCommandQueueDestroy"},
		{"FAULT=compiler-lacks-target", "kernel/compile", results.Fail, "MODULE_BUILD_FAILURE (0x70000004): error: the compiler does not know"},
	} {
		cell.Expect(t, c.probe, c.status, c.reason, "GPU_DOUBLE_"+c.setting)
	}
}
