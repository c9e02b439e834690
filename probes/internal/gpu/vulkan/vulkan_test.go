//go:build linux

package vulkan

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
	"github.com/gpumatrix/gpumatrix/probes/internal/gpu/spirv"
)

var mirrors = []any{
	physicalDeviceProperties{}, physicalDeviceLimits{}, applicationInfo{}, instanceCreateInfo{},
	debugUtilsMessengerCreateInfoEXT{}, debugUtilsMessengerCallbackDataEXT{}, extensionProperties{},
	physicalDeviceProperties2{}, physicalDeviceIDProperties{}, physicalDeviceDriverProperties{},
	physicalDeviceMaintenance3Properties{}, physicalDeviceMaintenance4Properties{}, physicalDeviceMemoryProperties2{},
	physicalDeviceMemoryProperties{}, memoryType{}, memoryHeap{}, physicalDeviceMemoryBudgetPropertiesEXT{},
	queueFamilyProperties{}, deviceQueueCreateInfo{}, deviceCreateInfo{}, bufferCreateInfo{}, memoryRequirements{},
	memoryAllocateInfo{}, commandPoolCreateInfo{}, commandBufferAllocateInfo{}, commandBufferBeginInfo{}, memoryBarrier{},
	bufferCopy{}, fenceCreateInfo{}, submitInfo{}, shaderModuleCreateInfo{}, descriptorSetLayoutBinding{},
	descriptorSetLayoutCreateInfo{}, pushConstantRange{}, pipelineLayoutCreateInfo{}, specializationMapEntry{},
	specializationInfo{}, pipelineShaderStageCreateInfo{}, computePipelineCreateInfo{}, descriptorPoolSize{},
	descriptorPoolCreateInfo{}, descriptorSetAllocateInfo{}, descriptorBufferInfo{}, writeDescriptorSet{}, physicalDevicePCIBusInfoPropertiesEXT{},
}

func TestBindingsMatchKhronosHeadersAndTheLoader(t *testing.T) {
	testbed.Need(t)
	loaders, _ := filepath.Glob("/usr/lib/*/libvulkan.so")
	if len(loaders) == 0 {
		testbed.Missing(t, "the Vulkan loader and headers are not installed")
	}
	structs := map[string]any{}
	for _, mirror := range mirrors {
		name := reflect.TypeOf(mirror).Name()
		structs["Vk"+strings.ToUpper(name[:1])+name[1:]] = mirror
	}
	source, err := os.ReadFile("structs.go")
	testbed.Must(t, err)
	if count := strings.Count(string(source), " struct {"); count != len(structs) {
		t.Errorf("structs.go has %d structs, and only %d are checked", count, len(structs))
	}
	testbed.Bindings{
		Packages: []string{"vulkan"},
		// The loader does not export the functions of extensions, which end in capitals.
		Symbols:   regexp.MustCompile(`^vk[A-Z]\w+[a-z0-9]$`),
		Hidden:    map[string]int{"do": 0, "create": 3, "destroy": 2},
		Structs:   structs,
		Headers:   []string{"vulkan/vulkan_core.h"},
		Libraries: loaders,
	}.Check(t)
}

func TestKhronosToolsAgree(t *testing.T) {
	for _, name := range []gpu.KernelName{gpu.Scramble, gpu.Multiply} {
		text, err := source(name)
		testbed.Must(t, err)
		words, err := spirv.Assemble(text)
		testbed.Must(t, err)
		testbed.CheckSPIRV(t, "vulkan1.0", text, words)
	}
}

func TestOnlyARealGPUIsAGPU(t *testing.T) {
	for _, c := range []struct {
		name string
		kind uint32
		want gpu.Class
	}{
		{"AMD Radeon RX 6700 XT (RADV NAVI22)", discreteGPU, gpu.GPU},
		{"Intel(R) Graphics (ADL GT2)", integratedGPU, gpu.GPU},
		{"llvmpipe (LLVM 15.0.6, 256 bits)", cpuDevice, gpu.CPU},
		{"Virtio-GPU Venus (llvmpipe (LLVM 15.0.6, 256 bits))", virtualGPU, gpu.CPU},
		{"Microsoft Direct3D12 (Microsoft Basic Render Driver)", integratedGPU, gpu.CPU},
		{"Something new", 0, "other"},
	} {
		var device candidate
		device.deviceType = c.kind
		copy(device.deviceName[:], c.name)
		if got := device.class(); got != c.want {
			t.Errorf("%s is a %s, want %s", c.name, got, c.want)
		}
	}
}

func TestAGPUOnWSLHasItsOwnName(t *testing.T) {
	var device candidate
	copy(device.deviceName[:], "Microsoft Direct3D12 (Intel(R) UHD Graphics)")
	if got := device.facts()["gpu"]; got != "Intel(R) UHD Graphics" {
		t.Errorf("got %s", got)
	}
}

func TestWhatAContainerLacksForItsGPU(t *testing.T) {
	const (
		lib     = "usr/lib/x86_64-linux-gnu/"
		nvidia  = "dev/nvidiactl " + lib + "libGLX_nvidia.so.0 "
		helpers = lib + "libXext.so.6 " + lib + "libEGL.so.1 "
		amd     = "dev/dri/renderD129 sys/class/drm/renderD129/device/vendor=0x1002 "
	)
	for files, want := range map[string][]string{
		"":                         {"no GPU's device node"},
		"dev/nvidiactl " + helpers: {"must include graphics", "nvidia_icd.json"},
		nvidia + helpers:           {"nvidia_icd.json"},
		nvidia + "etc/vulkan/icd.d/nvidia_icd.json":                  {"libxext6", "libegl1"},
		nvidia + helpers + "etc/vulkan/icd.d/nvidia_icd.x86_64.json": {},
		amd + "usr/share/vulkan/icd.d/lvp_icd.json":                  {"lacks Mesa's radeon driver for /dev/dri/renderD129"},
		amd + "usr/share/vulkan/icd.d/radeon_icd.x86_64.json":        {"older than the GPU"},
		"dev/dxg usr/lib/wsl/lib/libd3d12.so":                        {"lacks Mesa's dzn"},
		"dev/dxg usr/share/vulkan/icd.d/dzn_icd.x86_64.json":         {"libd3d12.so"},
	} {
		root := fstest.MapFS{}
		for file := range strings.FieldsSeq(files) {
			name, content, _ := strings.Cut(file, "=")
			root[name] = &fstest.MapFile{Data: []byte(content + "\n")}
		}
		got := container{root: root, getenv: func(string) string { return "" }}.lacks(gpu.GPU)
		if !slices.EqualFunc(got, want, strings.Contains) {
			t.Errorf("with %q:\n got %q\nwant %q", files, got, want)
		}
	}
}
