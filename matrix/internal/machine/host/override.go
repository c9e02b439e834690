package host

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
)

const overrideVariable = "HSA_OVERRIDE_GFX_VERSION"

var (
	// The last two characters of a target are its minor and its stepping.
	gfxTarget     = regexp.MustCompile(`^gfx(\d+)([0-9a-f])[0-9a-f]\b`)
	overrideValue = regexp.MustCompile(`^\s*0*(\d+)\.0*(\d*)`)
)

// An override makes ROCm take a GPU for another.
type override struct{ assignment, generation string }

// overrides includes the variables for single GPUs, whose numbers depend on
// which GPUs a cell is given.
func overrides(envs ...matrix.Env) []override {
	var found []override
	for _, env := range envs {
		for _, name := range slices.Sorted(maps.Keys(env)) {
			if value := env[name]; value != nil && strings.HasPrefix(name, overrideVariable) {
				if generation := generationIn(overrideValue, *value); generation != "" {
					found = append(found, override{name + "=" + *value, generation})
				}
			}
		}
	}
	return found
}

// unsafeOverride says why an override could hang a GPU, or returns "".
func unsafeOverride(gpu GPU, envs ...matrix.Env) string {
	if gpu.Vendor != passthrough.AMD {
		return ""
	}
	const allow = "can hang the host's GPU; --allow-unsafe-override runs it all the same"
	generation := generationIn(gfxTarget, gpu.Arch)
	for _, o := range overrides(envs...) {
		switch {
		case generation == "":
			return fmt.Sprintf("%s on a GPU whose generation cannot be read %s", o.assignment, allow)
		case o.generation != generation:
			return fmt.Sprintf("%s is of another generation than %s, and %s", o.assignment, gpu.Arch, allow)
		}
	}
	return ""
}

// unsafeInPlan is unsafeOverride for all the steps of a cell.
func unsafeInPlan(gpu GPU, plan matrix.Plan) string {
	if !canReach(gpu, plan) {
		return ""
	}
	return unsafeOverride(gpu, envs(plan)...)
}

func canReach(gpu GPU, plan matrix.Plan) bool {
	return passthrough.CanReach(gpu, plan.Settings.Env, envs(plan)[1:]...)
}

// generationIn returns the major number that a pattern finds, or "". Major 10
// gets its minor too, since it covers RDNA 1 and 2, whose instructions differ.
func generationIn(pattern *regexp.Regexp, text string) string {
	switch found := pattern.FindStringSubmatch(text); {
	case found == nil:
		return ""
	case found[1] == "10":
		return "10." + found[2]
	default:
		return found[1]
	}
}
