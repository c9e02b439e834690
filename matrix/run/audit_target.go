package run

import (
	"cmp"
	"regexp"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/judge"
	"github.com/gpumatrix/gpumatrix/matrix/internal/compat"
	"github.com/gpumatrix/gpumatrix/results"
)

// nvidiaBranch tells NVIDIA's drivers from the others, whose numbers are shorter.
var nvidiaBranch = regexp.MustCompile(`^\D*\d{3}\b`)

// targetOf describes a cell by what was observed of it, or else by what it claims.
func targetOf(plan matrix.Plan, cell results.Cell, image *judge.Image) judge.Target {
	settings, facts := plan.Settings, cell.Facts
	target := judge.Target{CPU: settings.CPUArch, ROCm: cmp.Or(facts.Toolkit, settings.Toolkit)}
	if cell.Launch != nil {
		target.CPU = cell.Launch.Arch
	}
	if cmp.Or(facts.Device, string(settings.Device)) != "cpu" {
		target.GPU = cmp.Or(facts.GPU, settings.GPU)
		// Of the names that the tables know, the surest counts.
		for _, name := range []string{settings.GPU, facts.GPU, facts.Arch, facts.OverrideArch} {
			if _, known := compat.FindGPU(name); known {
				target.GPU = name
			}
		}
		if driver := cmp.Or(facts.ForwardCompat, facts.Driver, settings.Driver); nvidiaBranch.MatchString(driver) {
			target.Driver = driver
		}
	}
	if override := settings.Env["HSA_OVERRIDE_GFX_VERSION"]; override != nil {
		target.Override = *override
	}
	if image != nil {
		target.Image = asStarted(*image, plan, facts)
	} else if system, known := compat.FindSystem(cmp.Or(facts.OS, baseOf(plan))); known {
		target.OS, target.Customized = system.Name(), true
	}
	return target
}

// baseOf returns a name that may tell the system of a cell's image.
func baseOf(plan matrix.Plan) string {
	recipe := plan.Recipe
	if recipe == nil {
		return plan.Settings.Image
	}
	for recipe.Parent != nil {
		recipe = recipe.Parent
	}
	return cmp.Or(recipe.From, "debian "+recipe.Bootstrap)
}

// asStarted lays over an image what the cell changes about it.
func asStarted(image judge.Image, plan matrix.Plan, facts results.Facts) *judge.Image {
	for name, field := range map[string]*string{"LD_LIBRARY_PATH": &image.LibraryPath, "GLIBC_TUNABLES": &image.Tunables} {
		if value, set := plan.Settings.Env[name]; set {
			*field = *cmp.Or(value, new(""))
		}
		// What any one probe could load is not ruled out.
		for _, probe := range plan.Probes {
			if value := probe.Env[name]; value != nil {
				*field += ":" + *value
			}
		}
	}
	for _, mount := range plan.Mounts {
		image.Mounted = append(image.Mounted, mount.Target)
	}
	image.Changes = len(plan.Setup) > 0 || plan.SettingValues()["entrypoint"].Text == "image"
	// A cell that opened its device has shown which libcuda it loads.
	image.ForwardCompatible = image.ForwardCompatible && facts.Device == ""
	return &image
}
