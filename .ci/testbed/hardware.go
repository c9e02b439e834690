package testbed

import (
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"testing/fstest"
)

// Hardware describes GPUs that are not there.
type Hardware struct {
	// WSL gives the machine /dev/dxg and nothing else that tells of its GPUs.
	WSL bool
	// Jetson puts NVIDIA's GPU on the processor, where the PCI bus does not show it.
	Jetson bool
	// Driver is the version of NVIDIA's driver.
	Driver string
	NVIDIA []NVIDIACard
	AMD    []AMDCard
	// Intel holds bus addresses.
	Intel []string
}

// An NVIDIACard has a model, and a compute capability such as "8.9".
type NVIDIACard struct {
	Model, Capability string
	// MIG is the number of instances that it is split into.
	MIG int
}

// An AMDCard has a gfx_target_version, such as 100301.
type AMDCard struct {
	Model  string
	Target int
	// Partitions splits it as an MI300X is split in CPX mode.
	Partitions int
}

// The groups of the stand-in device nodes. No image has a name for them.
const (
	KFDGroup    = 4401
	RenderGroup = 4402
)

// UUID returns the UUID of an NVIDIA card. It differs from driver to driver, as
// it would from machine to machine.
func (h Hardware) UUID(index int) string {
	uuid := fmt.Sprintf("%s-0000-0000-0000-%012x", Key(h.Driver)[:8], index)
	if h.Jetson {
		return uuid
	}
	return "GPU-" + uuid
}

// InstanceUUID returns the UUID of one of a card's MIG instances.
func (h Hardware) InstanceUUID(index, instance int) string {
	return fmt.Sprintf("MIG-%s-%04x-0000-0000-%012x", Key(h.Driver)[:8], 1+instance, index)
}

// Tree returns the files through which a kernel would show the hardware. A
// device node's Sys holds its group.
func (h Hardware) Tree() fstest.MapFS {
	tree := hardwareTree{}
	if h.WSL {
		tree.node("dev/dxg", 0o666, 0)
		return fstest.MapFS(tree)
	}
	if h.Jetson {
		tree.node("dev/nvhost-gpu", 0o666, 0)
		return fstest.MapFS(tree)
	}
	for i, card := range h.NVIDIA {
		for instance := range card.MIG {
			tree.file(fmt.Sprintf("proc/driver/nvidia/capabilities/gpu%d/mig/gi%d/access", i, instance), "DeviceFileMinor: 12\n")
		}
		bus := fmt.Sprintf("0000:%02x:00.0", 0x40+i)
		tree.file("proc/driver/nvidia/version", "NVRM version: NVIDIA UNIX x86_64 Kernel Module  %s  Thu Feb 22 01:44:30 UTC 2024\n"+
			"GCC version:  gcc version 12.2.0 (Debian 12.2.0-14) \n", h.Driver)
		tree.file("proc/driver/nvidia/gpus/"+bus+"/information",
			"Model: \t\t %s\nIRQ:   \t\t 205\nGPU UUID: \t %s\nBus Type: \t PCIe\nBus Location: \t %s\nDevice Minor: \t %d\nGPU Excluded:\t No\n",
			card.Model, h.UUID(i), bus, i)
		tree.node("dev/nvidiactl", 0o666, 0)
		tree.node("dev/nvidia"+strconv.Itoa(i), 0o666, 0)
	}
	minor := 128
	for i, card := range h.AMD {
		for partition := range max(card.Partitions, 1) {
			tree.amdNode(card, minor, 3+i, partition)
			minor++
		}
	}
	for i, bus := range h.Intel {
		tree.card(minor+i, "i915", "8086:56A0", bus)
	}
	return fstest.MapFS(tree)
}

type hardwareTree fstest.MapFS

func (t hardwareTree) file(name, format string, args ...any) {
	t[name] = &fstest.MapFile{Data: fmt.Appendf(nil, format, args...), Mode: 0o444}
}

func (t hardwareTree) node(name string, mode fs.FileMode, group int) {
	t[name] = &fstest.MapFile{Mode: fs.ModeDevice | fs.ModeCharDevice | mode, Sys: group}
}

func (t hardwareTree) card(minor int, driver, id, bus string) {
	t.node(fmt.Sprintf("dev/dri/renderD%d", minor), 0o660, RenderGroup)
	t.file(fmt.Sprintf("sys/class/drm/renderD%d/device/uevent", minor), "DRIVER=%s\nPCI_CLASS=30000\nPCI_ID=%s\nPCI_SLOT_NAME=%s\n", driver, id, bus)
}

const topology = "sys/devices/virtual/kfd/kfd/topology/"

// amdNode adds one GPU to the compute topology, with all that AMD's own runtime
// reads of it. Node 0 is the processor, and GPUs follow in the order of their minors.
func (t hardwareTree) amdNode(card AMDCard, minor, bus, partition int) {
	n := minor - 127
	node := fmt.Sprintf("%snodes/%d/", topology, n)
	t.node("dev/kfd", 0o660, KFDGroup)
	t.file(topology+"generation_id", "1\n")
	t.properties(topology+"system_properties", "platform_oem 0, platform_id 0, platform_rev 0")
	t.file(topology+"nodes/0/gpu_id", "0\n")
	t.properties(topology+"nodes/0/properties", "cpu_cores_count 1, simd_count 0, mem_banks_count 1, io_links_count %d, gfx_target_version 0, drm_render_minor 0", n)
	t.properties(topology+"nodes/0/mem_banks/0/properties", "heap_type 0, size_in_bytes %d, width 64", int64(16)<<30)
	const link = "type 2, node_from %d, node_to %d, weight 20, flags 1"
	t.properties(fmt.Sprintf("%snodes/0/io_links/%d/properties", topology, n-1), link, 0, n)
	t.properties(node+"io_links/0/properties", link, n, 0)

	// RDNA, from gfx10 on, has half as wide a wavefront. Only Instinct cards have an id.
	wave, simds, id := 32, 2, 0
	if card.Target < 100000 {
		wave, simds = 64, 4
	}
	if card.Partitions > 0 {
		id = 0xabc000 + bus
	}
	t.file(node+"gpu_id", "%d\n", 1000+n)
	t.properties(node+"properties", "cpu_cores_count 0, simd_count 32, mem_banks_count 1, caches_count 2, io_links_count 1, simd_id_base 2147487744, "+
		"max_waves_per_simd 8, lds_size_in_kb 64, wave_front_size %d, array_count 8, simd_arrays_per_engine 1, cu_per_simd_array 2, simd_per_cu %d, "+
		"max_slots_scratch_cu 32, gfx_target_version %d, vendor_id 4098, device_id 29663, location_id %d, domain 0, drm_render_minor %d, "+
		"num_sdma_engines 2, num_sdma_queues_per_engine 6, num_cp_queues 8, max_engine_clk_fcompute 2300, fw_version 2250, capability %d, unique_id %d, num_xcc 1",
		wave, simds, card.Target, bus<<8|partition, minor, 0x2804a280, id)
	t.properties(node+"mem_banks/0/properties", "heap_type 1, size_in_bytes %d, width 384", 1<<30)
	for level, size := range []int{32, 4096} {
		t.properties(fmt.Sprintf("%scaches/%d/properties", node, level), "processor_id_low 2147487744, level %d, size %d, cache_line_size 128, type 9", level+1, size)
	}

	if partition > 0 {
		t.node(fmt.Sprintf("dev/dri/renderD%d", minor), 0o660, RenderGroup)
		t.file(fmt.Sprintf("sys/class/drm/renderD%d/device/uevent", minor), "MODALIAS=platform:amdgpu_xcp_%d\n", partition-1)
		return
	}
	t.card(minor, "amdgpu", "1002:73DF", fmt.Sprintf("0000:%02x:00.0", bus))
	t.file(fmt.Sprintf("sys/class/drm/renderD%d/device/product_name", minor), "%s\n", card.Model)
}

// properties writes a list of names and values as the kernel does, one to a line.
func (t hardwareTree) properties(name, format string, args ...any) {
	t.file(name, strings.ReplaceAll(format, ", ", "\n")+"\n", args...)
}
