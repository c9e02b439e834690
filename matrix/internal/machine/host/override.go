package host

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
)

const overrideVariable = "HSA_OVERRIDE_GFX_VERSION"

var (
	// The last two characters of a target are its minor and its stepping.
	gfxMajor      = regexp.MustCompile(`^gfx(\d+)[0-9a-f]{2}\b`)
	overrideMajor = regexp.MustCompile(`^\s*(\d+)\.`)
)

// An override makes ROCm take a GPU for another.
type override struct {
	assignment string
	major      int
}

// overrides includes the variables for single GPUs, whose numbers depend on
// which GPUs a cell is given.
func overrides(envs ...matrix.Env) []override {
	var found []override
	for _, env := range envs {
		for _, name := range slices.Sorted(maps.Keys(env)) {
			if value := env[name]; value != nil && strings.HasPrefix(name, overrideVariable) {
				if major, ok := firstNumber(overrideMajor, *value); ok {
					found = append(found, override{name + "=" + *value, major})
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
	major, known := firstNumber(gfxMajor, gpu.Arch)
	for _, o := range overrides(envs...) {
		switch {
		case !known:
			return fmt.Sprintf("%s on a GPU whose generation cannot be read %s", o.assignment, allow)
		case o.major != major:
			return fmt.Sprintf("%s is of another generation than %s, and %s", o.assignment, gpu.Arch, allow)
		}
	}
	return ""
}

func firstNumber(pattern *regexp.Regexp, text string) (int, bool) {
	found := pattern.FindStringSubmatch(text)
	if found == nil {
		return 0, false
	}
	n, err := strconv.Atoi(found[1])
	return n, err == nil
}
