package inventory

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
)

const (
	renderDevices = "/sys/class/drm/renderD*/device"
	pciDevices    = "/sys/bus/pci/devices/*/uevent"
	moduleFiles   = "/sys/module/*/version"
	// Intel's integrated graphics has had this address in every generation.
	intelIntegratedBus = "0000:00:02.0"
)

var drmGlobs = []string{renderDevices + "/uevent", pciDevices, moduleFiles}

// cardVendors maps a PCI vendor id to the kernel drivers that can compute.
var cardVendors = map[string]struct {
	vendor  passthrough.Vendor
	drivers []string
}{
	"10DE": {passthrough.NVIDIA, []string{"nvidia"}},
	"1002": {passthrough.AMD, []string{"amdgpu"}},
	"8086": {passthrough.Intel, []string{"i915", "xe"}},
}

// renderGPUs lists a vendor's render nodes in the order of their addresses.
func (s Snapshot) renderGPUs(vendor passthrough.Vendor, kernel string) []passthrough.GPU {
	var gpus []passthrough.GPU
	for _, name := range s.glob(renderDevices + "/uevent") {
		fields := s.fields(name, "=")
		for _, card := range cardVendors {
			if card.vendor == vendor && slices.Contains(card.drivers, fields["DRIVER"]) {
				gpus = append(gpus, passthrough.GPU{
					Vendor: vendor,
					Bus:    fields["PCI_SLOT_NAME"],
					Render: "/dev/dri/" + path.Base(path.Dir(path.Dir(name))),
					Driver: s.moduleVersion(fields["DRIVER"], kernel),
				})
			}
		}
	}
	slices.SortStableFunc(gpus, func(a, b passthrough.GPU) int { return strings.Compare(a.Bus, b.Bus) })
	for i := range gpus {
		gpus[i].Index = i
	}
	return gpus
}

// moduleVersion is the kernel's own for a driver that came with the kernel.
func (s Snapshot) moduleVersion(module, kernel string) string {
	return cmp.Or(s.text(strings.Replace(moduleFiles, "*", module, 1)), kernel)
}

// intelGPUs counts as Intel's runtime does, with the integrated GPU last. The
// others then keep their numbers where the runtime drops that one as too old.
func (s Snapshot) intelGPUs(kernel string) []passthrough.GPU {
	gpus := s.renderGPUs(passthrough.Intel, kernel)
	if i := slices.IndexFunc(gpus, func(gpu passthrough.GPU) bool { return gpu.Bus == intelIntegratedBus }); i >= 0 {
		integrated := gpus[i]
		integrated.Integrated = true
		gpus = append(slices.Delete(gpus, i, i+1), integrated)
	}
	for i := range gpus {
		gpus[i].Index = i
	}
	return gpus
}

// driverless finds display controllers with no driver, or one such as nouveau.
func (s Snapshot) driverless() []passthrough.Vendor {
	var vendors []passthrough.Vendor
	for _, name := range s.glob(pciDevices) {
		fields := s.fields(name, "=")
		id, _, _ := strings.Cut(fields["PCI_ID"], ":")
		card, known := cardVendors[id]
		display := len(fields["PCI_CLASS"]) == 5 && fields["PCI_CLASS"][0] == '3'
		// vfio-pci marks a card that is set aside for a virtual machine.
		taken := slices.Contains(card.drivers, fields["DRIVER"]) || fields["DRIVER"] == "vfio-pci"
		if known && display && !taken && !slices.Contains(vendors, card.vendor) {
			vendors = append(vendors, card.vendor)
		}
	}
	return vendors
}
