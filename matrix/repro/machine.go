package repro

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/host/inventory"
	"github.com/gpumatrix/gpumatrix/matrix/internal/version"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/names"
)

// machineOf returns the settings that select a host like the reporter's.
func machineOf(r *Report) []setting {
	var machine []setting
	f := r.Facts
	switch {
	case f.Arch != "" && (f.GPU == "" || f.Vendor == names.AMD):
		machine = append(machine, setting{"gpu", quoted(f.Arch)})
	case f.GPU != "":
		machine = append(machine, setting{"gpu", quoted(modelGlob(f.GPU))})
	case r.Generation != "":
		machine = append(machine, setting{"gpu", quoted(names.GenerationNamed(r.Generation).Glob)})
	}
	// Other vendors' "driver" is user space, and comes with the image.
	if f.Vendor == names.NVIDIA && f.Driver != "" {
		machine = append(machine, setting{"driver", " " + inventory.NVIDIANumber(f.Driver)})
	}
	switch cmp.Or(append([]string{f.Platform}, r.others("platform")...)...) {
	case "linux":
		machine = append(machine, setting{"platform", " linux"})
	case "wsl", "windows":
		machine = append(machine, setting{"platform", " wsl"})
	}
	return machine
}

// otherMachines returns the hosts that differ from the reporter's in one thing.
func otherMachines(r *Report, theirs []setting, s stack) []change {
	var changes []change
	if other := otherPlatform(theirs); other != nil {
		changes = append(changes, change{"The other platform.", other})
	}
	if r.vendor() == names.NVIDIA {
		var drivers []string
		for _, driver := range r.others("driver") {
			drivers = append(drivers, inventory.NVIDIANumber(driver))
		}
		if len(drivers) > 0 {
			changes = append(changes, change{"The other drivers that the report names.", replace(theirs, setting{"driver", list(drivers)})})
		}
		if s.newerDriver != "" {
			changes = append(changes, change{"A driver that is new enough for the toolkit.", replace(theirs, setting{"driver", quoted(s.newerDriver)})})
		}
	}
	gpus := r.others("arch")
	for _, model := range r.others("gpu") {
		gpus = append(gpus, modelGlob(model))
	}
	for _, name := range r.others("generation") {
		gpus = append(gpus, names.GenerationNamed(name).Glob)
	}
	if len(gpus) > 0 {
		changes = append(changes, change{"The other GPUs that the report names.", replace(theirs, setting{"gpu", list(gpus)})})
	}
	return changes
}

// replace returns a copy of settings in which s stands for the one of its name, or is added.
func replace(settings []setting, s setting) []setting {
	settings = slices.Clone(settings)
	if i := slices.IndexFunc(settings, s.hasNameOf); i >= 0 {
		settings[i] = s
		return settings
	}
	return append(settings, s)
}

func (s setting) hasNameOf(other setting) bool { return s.name == other.name }

// modelGlob matches the names that hosts give a model. A short name must end
// theirs, or the L4 would be an L40S, and the A10 an A100.
func modelGlob(model string) string {
	glob := "*" + strings.Replace(model, "hd ", "hd *", 1) // UHD Graphics 770
	if len(model) > len("a10") {
		glob += "*"
	}
	return glob
}

// otherPlatform keeps only the driver's branch, since Linux and Windows
// number their releases differently. It is nil if the platform is unknown.
func otherPlatform(machine []setting) []setting {
	if !slices.ContainsFunc(machine, func(s setting) bool { return s.name == "platform" }) {
		return nil
	}
	other := slices.Clone(machine)
	for i, s := range other {
		switch s.name {
		case "platform":
			other[i].value = map[string]string{" linux": " wsl", " wsl": " linux"}[s.value]
		case "driver":
			// Windows' 546 and 551 are of the branches 545 and 550.
			v, _ := version.Parse(strings.TrimSpace(s.value))
			branch := v.Part(0) / 5 * 5
			other[i].value = quoted(fmt.Sprintf(">=%d <%d", branch, branch+5))
		}
	}
	return other
}
