package host

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/host/inventory"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
	"github.com/gpumatrix/gpumatrix/matrix/internal/version"
)

// backends is what auto becomes for each vendor.
var backends = map[passthrough.Vendor]matrix.Backend{
	passthrough.NVIDIA: matrix.BackendCUDA,
	passthrough.AMD:    matrix.BackendHIP,
	passthrough.Intel:  matrix.BackendLevelZero,
	passthrough.Other:  matrix.BackendOpenCL,
}

// BackendOf returns the back end that is a GPU's own.
func BackendOf(gpu GPU) matrix.Backend { return backends[gpu.Vendor] }

// opensGPU reports whether init will open a GPU.
func opensGPU(s matrix.Settings) bool {
	return s.Backend != matrix.BackendNone && s.Device == matrix.GPU
}

// vendorsFor returns whose GPUs will do, the preferred first, or nil if the
// host needs none.
func vendorsFor(s matrix.Settings) []passthrough.Vendor {
	named := s.GPU != "" || s.Driver != "" || s.GPUs != 0
	if !named && (s.Passthrough == matrix.PassthroughNone || s.Passthrough == matrix.PassthroughAuto && !opensGPU(s)) {
		return nil
	}
	switch s.Backend {
	case matrix.BackendCUDA:
		return []passthrough.Vendor{passthrough.NVIDIA}
	case matrix.BackendHIP:
		return []passthrough.Vendor{passthrough.AMD}
	case matrix.BackendLevelZero:
		return []passthrough.Vendor{passthrough.Intel}
	}
	switch {
	case s.Passthrough != matrix.PassthroughAuto && s.Passthrough != matrix.PassthroughNone:
		return []passthrough.Vendor{passthrough.NVIDIA}
	case s.Backend == matrix.BackendSYCL:
		return []passthrough.Vendor{passthrough.Intel, passthrough.NVIDIA, passthrough.AMD, passthrough.Other}
	default:
		return []passthrough.Vendor{passthrough.NVIDIA, passthrough.AMD, passthrough.Intel, passthrough.Other}
	}
}

func onPlatform(m *passthrough.Machine, s matrix.Settings) bool { return platformLacks(m, s) == nil }

// envs returns the cell's variables, followed by each step's own.
func envs(plan matrix.Plan) []matrix.Env {
	all := []matrix.Env{plan.Settings.Env}
	for _, step := range slices.Concat(plan.Setup, plan.Probes) {
		all = append(all, step.Env)
	}
	return all
}

// driverMatches takes either side in Windows' own notation too.
func driverMatches(claim string, gpu GPU, driver string) bool {
	if gpu.Vendor == passthrough.NVIDIA {
		claim, driver = inventory.NVIDIANumber(claim), inventory.NVIDIANumber(driver)
	}
	return version.Match(claim, driver)
}

var (
	trademarks = strings.NewReplacer("(r)", "", "(tm)", "", "/", " ")
	brands     = []string{"nvidia", "geforce", "tesla", "quadro", "amd", "radeon", "instinct", "intel"}
	// details are the last words of a name that do not make it another model.
	details  = regexp.MustCompile(`[ -](gpu|graphics|\d+gb|hbm\w*|sxm\d*|pcie|nvl|oam|mig \S+|\([^()]+\))$`)
	archLike = regexp.MustCompile(`(?i)^(sm_|gfx)`)
)

// gpuMatches ignores case, and lets a pattern leave out the brand names before
// a model and the details after it, such as its memory and form factor.
func gpuMatches(pattern, model, arch string) bool {
	pattern = strings.Join(nameWords(pattern), " ")
	var matches func(name string) bool
	matches = func(name string) bool {
		matched, _ := path.Match(pattern, name) // A malformed pattern matches nothing.
		return matched || details.MatchString(name) && matches(details.ReplaceAllString(name, ""))
	}
	if arch != "" && matches(strings.ToLower(arch)) {
		return true
	}
	for words := nameWords(model); len(words) > 0; words = words[1:] {
		if matches(strings.Join(words, " ")) {
			return true
		}
		if !slices.Contains(brands, words[0]) {
			break
		}
	}
	return false
}

func nameWords(name string) []string {
	return strings.Fields(trademarks.Replace(strings.ToLower(name)))
}

// mightMatch reports whether what is not yet known of a GPU could match a pattern.
func mightMatch(pattern string, gpu GPU) bool {
	if archLike.MatchString(pattern) {
		isAMD := strings.HasPrefix(strings.ToLower(pattern), "gfx")
		return gpu.Arch == "" && (isAMD && gpu.Vendor == passthrough.AMD || !isAMD && gpu.Vendor == passthrough.NVIDIA)
	}
	return gpu.Model == "" || gpu.Arch == "" && (gpu.Vendor != passthrough.NVIDIA || strings.Contains(pattern, "sm"))
}
