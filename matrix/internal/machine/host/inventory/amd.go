package inventory

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
)

const (
	topologyFiles = "/sys/devices/virtual/kfd/kfd/topology/nodes/*/properties"
	amdNamesFile  = "/usr/share/libdrm/amdgpu.ids"
)

var amdGlobs = []string{topologyFiles, amdNamesFile, renderDevices + "/product_name", renderDevices + "/revision"}

// apus are the targets that exist only as part of a processor.
var apus = []string{
	"gfx801", "gfx810", "gfx902", "gfx909", "gfx90c", "gfx1013", "gfx1033", "gfx1035", "gfx1036", "gfx1037",
	"gfx1103", "gfx1150", "gfx1151", "gfx1152", "gfx1153",
}

// amdGPUs follows the compute topology, which is how ROCm counts. The kernel
// shows a GPU's entry only to a process that may open its render node; without
// any entry, the render nodes tell what there is.
func (s Snapshot) amdGPUs(kernel string) []passthrough.GPU {
	cards := s.renderGPUs(passthrough.AMD, kernel)
	for i := range cards {
		cards[i].Model = s.amdModel(cards[i].Render)
	}
	var gpus []passthrough.GPU
	sharing := map[string]int{}
	for _, name := range s.topology() {
		fields := s.fields(name, " ")
		if number(fields["simd_count"]) == 0 {
			continue
		}
		// Only the first partition of a card has the card's own render node.
		location := number(fields["location_id"])
		gpu := passthrough.GPU{Vendor: passthrough.AMD, Driver: s.moduleVersion("amdgpu", kernel)}
		render, slot := "/dev/dri/renderD"+fields["drm_render_minor"], fmt.Sprintf("%04x:%02x:%02x.", number(fields["domain"]), location>>8, location>>3&31)
		if i := slices.IndexFunc(cards, func(card passthrough.GPU) bool { return card.Render == render }); i >= 0 {
			gpu = cards[i]
		} else if i := slices.IndexFunc(cards, func(card passthrough.GPU) bool { return strings.HasPrefix(card.Bus, slot) }); i >= 0 {
			gpu = cards[i]
		}
		gpu.Render = render
		gpu.Index = len(gpus)
		gpu.Arch = gfxName(number(fields["gfx_target_version"]))
		gpu.Integrated = slices.Contains(apus, gpu.Arch) || number(fields["cpu_cores_count"]) > 0
		if id := number(fields["unique_id"]); id != 0 && number(fields["num_xcc"]) <= 1 {
			gpu.UUID = fmt.Sprintf("GPU-%016x", id)
			sharing[gpu.UUID]++
		}
		gpus = append(gpus, gpu)
	}
	if gpus == nil {
		return cards
	}
	for i, gpu := range gpus {
		// The partitions of a card share its id, and ROCr refuses one that is not unique.
		if sharing[gpu.UUID] > 1 {
			gpus[i].UUID = ""
		}
	}
	return gpus
}

// topology lists the nodes by number, so that 10 follows 9.
func (s Snapshot) topology() []string {
	names := s.glob(topologyFiles)
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	return names
}

// gfxName prints the major in decimal and the rest in hex: 90010 is gfx90a.
func gfxName(target uint64) string {
	if target == 0 {
		return ""
	}
	return fmt.Sprintf("gfx%d%x%x", target/10000, target/100%100, target%100)
}

// amdModel looks a card up in libdrm's list, from which ROCm takes its names.
func (s Snapshot) amdModel(render string) string {
	device := strings.Replace(renderDevices, "renderD*", path.Base(render), 1)
	_, id, _ := strings.Cut(s.fields(device+"/uevent", "=")["PCI_ID"], ":")
	revision := strings.TrimPrefix(s.text(device+"/revision"), "0x")
	for line := range strings.Lines(s[amdNamesFile].Content) {
		row := strings.SplitN(line, ",", 3)
		if len(row) == 3 && strings.EqualFold(row[0], id) && strings.EqualFold(strings.TrimSpace(row[1]), revision) {
			return strings.TrimSpace(row[2])
		}
	}
	return s.text(device + "/product_name")
}

// number is 0 for text that is no number.
func number(text string) uint64 {
	n, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0
	}
	return n
}
