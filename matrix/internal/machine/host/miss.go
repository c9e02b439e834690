package host

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
	"github.com/gpumatrix/gpumatrix/matrix/internal/version"
)

// A Miss says what a host lacks for a cell.
type Miss struct {
	// Host is empty if no host was worth asking.
	Host   string
	Reason string
	// distance is about the number of things that would have to change.
	distance int
}

func (m *Miss) Error() string {
	if m.Host == "" {
		return m.Reason
	}
	return m.Host + ": " + m.Reason
}

// Nearest picks, from every host's refusal, the one to report, whatever their
// order. A host that could not be asked or is not set up might have fitted, so
// it comes first.
func Nearest(refusals []error) error {
	if len(refusals) == 0 {
		return nil
	}
	distance := func(err error) int {
		if miss, ok := errors.AsType[*Miss](err); ok {
			return miss.distance
		} else if isMismatch(err) {
			return 0
		}
		return -1
	}
	return slices.MinFunc(refusals, func(a, b error) int {
		return cmp.Or(distance(a)-distance(b), strings.Compare(a.Error(), b.Error()))
	})
}

// A lack is one way in which a host differs from what a cell asks for.
type lack struct {
	text string
	// unread means that the host's value is not known, and so might still fit.
	unread bool
	// extra is how much further off this is than one wrong value.
	extra int
}

// nearer prefers fewer lacks, and then a value that is unknown to one that is wrong.
func nearer(a, b []lack) bool {
	return len(a) < len(b) || len(a) == len(b) && a[0].unread && !b[0].unread
}

func newMiss(lacks []lack) *Miss {
	miss := &Miss{}
	var texts []string
	for _, l := range lacks {
		texts = append(texts, l.text)
		miss.distance += 1 + l.extra
	}
	miss.Reason = strings.Join(texts, "; ")
	return miss
}

func platformLacks(m *passthrough.Machine, s matrix.Settings) (lacks []lack) {
	if s.Platform != "" && s.Platform != m.Platform {
		lacks = append(lacks, lack{text: fmt.Sprintf("needs platform %s, has %s", s.Platform, platformName(m))})
	}
	if s.CPUArch != "" && s.CPUArch != m.Engine.Arch {
		lacks = append(lacks, lack{text: fmt.Sprintf("needs cpu_arch %s, has %s", s.CPUArch, m.Engine.Arch)})
	}
	return lacks
}

// tooFew describes a host that has some matching GPUs, but not enough.
func tooFew(wanted, matching int) lack {
	return lack{text: fmt.Sprintf("needs %d GPUs, has %d matching", wanted, matching)}
}

func lacksOf(m *passthrough.Machine, gpu GPU, s matrix.Settings) []lack {
	var lacks []lack
	if gpu.HiddenBy != "" {
		lacks = append(lacks, lack{text: fmt.Sprintf("%s is left out by the caller's %s", gpu, gpu.HiddenBy)})
	}
	if gpu.Vendor == passthrough.AMD && m.HasROCDXG() && s.Toolkit != "" && version.Compare(s.Toolkit, passthrough.OldestROCDXG) < 0 {
		lacks = append(lacks, lack{text: fmt.Sprintf("has librocdxg, which needs toolkit %s or later", passthrough.OldestROCDXG)})
	}
	switch {
	case s.GPU == "" || gpuMatches(s.GPU, gpu.Model, gpu.Arch):
	case mightMatch(s.GPU, gpu):
		lacks = append(lacks, lack{text: fmt.Sprintf("needs gpu %s, has %s, whose runtime did not say more in this image", s.GPU, gpu), unread: true})
	default:
		lacks = append(lacks, lack{text: fmt.Sprintf("needs gpu %s, has %s", s.GPU, gpu)})
	}
	switch {
	case s.Driver == "" || driverMatches(s.Driver, gpu, gpu.Driver):
	case gpu.Driver == "":
		lacks = append(lacks, lack{text: fmt.Sprintf("needs driver %s, and the version cannot be read", s.Driver), unread: true})
	case m.Platform == matrix.WSL:
		lacks = append(lacks, lack{text: fmt.Sprintf("needs driver %s, has Windows driver %s", s.Driver, gpu.Driver)})
	default:
		lacks = append(lacks, lack{text: fmt.Sprintf("needs driver %s, has %s", s.Driver, gpu.Driver)})
	}
	return lacks
}

// inDoubt returns the GPUs that only their driver can rule in or out, unless a
// better one is known to fit.
func inDoubt(m *passthrough.Machine, plan matrix.Plan) []GPU {
	if !onPlatform(m, plan.Settings) {
		return nil
	}
	var gpus []GPU
	var fits *GPU
	for _, gpu := range candidates(m, plan.Settings) {
		lacks := lacksOf(m, gpu, plan.Settings)
		switch {
		case fits != nil && fits.Vendor != gpu.Vendor:
		case slices.ContainsFunc(lacks, func(l lack) bool { return !l.unread }):
		case len(lacks) > 0, gpu.Vendor == passthrough.AMD && gpu.Arch == "" && overrides(envs(plan)...) != nil:
			gpus = append(gpus, gpu)
		default:
			fits = &gpu
		}
	}
	return gpus
}

// noGPU describes a host with no GPU of the right vendor, which is a worse
// miss than any GPU of that vendor.
func noGPU(m *passthrough.Machine, s matrix.Settings) lack {
	wanted, vendors := "a GPU", vendorsFor(s)
	if len(vendors) == 1 {
		wanted = "an " + string(vendors[0]) + " GPU"
	}
	var has []string
	for _, gpu := range m.GPUs {
		has = append(has, gpu.String())
	}
	found := cmp.Or(strings.Join(slices.Compact(has), ", "), "none")
	switch i := slices.IndexFunc(m.Driverless, func(v passthrough.Vendor) bool { return slices.Contains(vendors, v) }); {
	case cannotHaveGPUs(m):
		found = "none, as " + platformName(m) + " cannot pass one through"
	case i >= 0:
		found = "an " + string(m.Driverless[i]) + " card with no driver for computing"
	}
	return lack{text: fmt.Sprintf("needs %s, has %s", wanted, found), extra: 2}
}

// platformName tells apart what the setting "platform" does not.
func platformName(m *passthrough.Machine) string {
	switch {
	case m.Platform == passthrough.WSL1:
		return "WSL1"
	case m.Platform == matrix.WSL && m.Desktop:
		return "wsl (Docker Desktop on WSL2)"
	case m.Platform == matrix.WSL:
		return "wsl (WSL2)"
	case m.Desktop:
		return "linux (Docker Desktop's virtual machine)"
	default:
		return "linux"
	}
}
