package repro

import (
	"cmp"
	"slices"

	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/lazy"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/names"
)

// plainText can stand between double quotes in YAML, and holds no template.
var plainText = lazy.Regexp(`^[\w .,:;=<>+*/@~!\[\]-]*$`)

// others returns the doubtful values of a fact, less the one that the report is taken to state.
func (r *Report) others(fact string) []string {
	var values []string
	for _, d := range r.Doubtful {
		stated := slices.ContainsFunc(r.Sources, func(s Source) bool { return s.Fact == fact && s.Value == d.Value })
		if d.Fact == fact && !stated && plainText().MatchString(d.Value) {
			values = append(values, d.Value)
		}
	}
	return values
}

// vendor falls back on a doubtful one, since a matrix needs some stack to try.
func (r *Report) vendor() string {
	return cmp.Or(append([]string{r.Facts.Vendor}, r.others("vendor")...)...)
}

func (r *Report) otherImages() []string {
	return slices.DeleteFunc(r.others("image"), func(image string) bool { return usableImage(image) == "" })
}

// usualBackend is the one that a vendor's stock images are made for.
func (r *Report) usualBackend() string {
	switch r.vendor() {
	case names.NVIDIA:
		return "cuda"
	case names.AMD:
		return "hip"
	case names.Intel:
		if r.Facts.Toolkit != "" {
			return "sycl"
		}
		return "opencl"
	}
	return "auto"
}

// mainBackend is the reporter's, unless no image is known to run it.
func (r *Report) mainBackend() string {
	switch {
	case r.Backend == "", r.Backend == "sycl" && r.vendor() != names.Intel && usableImage(r.Facts.Image) == "":
		return r.usualBackend()
	default:
		return r.Backend
	}
}

func (r *Report) otherBackends() []string {
	var backends []string
	for _, b := range append([]string{r.Backend}, r.others("backend")...) {
		foreign := (b == "cuda" || b == "hip") && b != r.usualBackend()
		if b != "" && b != r.mainBackend() && !foreign && !slices.Contains(backends, b) {
			backends = append(backends, b)
		}
	}
	return backends
}
