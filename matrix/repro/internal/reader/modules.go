package reader

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/lazy"
	"github.com/gpumatrix/gpumatrix/results"
)

var buildSuffix = lazy.Regexp(`(?:-(?:cuda\d+x?|gpu|cpu|rocm[\d-]*|core|base))?(?:\[.*)?$`)

// Module returns the name by which programs refer to a package, so that
// cupy-cuda12x is cupy and conda's pytorch is torch.
func Module(name string) string {
	name = buildSuffix().ReplaceAllString(strings.TrimPrefix(strings.ToLower(path.Base(name)), "python3-"), "")
	if name == "pytorch" {
		return "torch"
	}
	return strings.ReplaceAll(name, "-", "_")
}

// SeriesBefore returns the releases before a version's own: 2.5 for 2.6.1, and
// 1 for 2.0.3. It is empty if there are none.
func SeriesBefore(version string) string {
	switch major, minor := majorOf(version), minorOf(version); {
	case minor > 0:
		return fmt.Sprintf("%d.%d", major, minor-1)
	case major > 0:
		return strconv.Itoa(major - 1)
	}
	return ""
}

// majorOf returns the number that a version starts with.
func majorOf(version string) int {
	n, _ := strconv.Atoi(version[:len(version)-len(strings.TrimLeft(version, "0123456789"))]) // No digits count as 0.
	return n
}

func minorOf(version string) int {
	_, rest, _ := strings.Cut(version, ".")
	return majorOf(rest)
}

// Involved returns the names of the packages that a command or a traceback refers
// to. The likeliest culprit comes first: that of the innermost frame, then those
// that are imported, and then those whose programs are run.
func Involved(packages []results.Package, command, output string) []string {
	var modules, involved []string
	for _, m := range slices.Backward(inTraceback().FindAllStringSubmatch(output, -1)) {
		modules = append(modules, m[1]+m[2])
	}
	for _, m := range imported().FindAllStringSubmatch(command, -1) {
		modules = append(modules, strings.FieldsFunc(m[1], func(r rune) bool { return r == ',' || r == ' ' })...)
	}
	for _, m := range started().FindAllStringSubmatch(WithoutFile(command), -1) {
		modules = append(modules, m[1])
	}
	byModule := map[string][]string{}
	for _, p := range packages {
		if p.Manager != Apt || strings.HasPrefix(p.Name, "python3-") {
			byModule[Module(p.Name)] = append(byModule[Module(p.Name)], p.Name)
		}
	}
	for _, module := range modules {
		involved = append(involved, byModule[Module(module)]...)
		delete(byModule, Module(module))
	}
	return involved
}

var (
	inTraceback = lazy.Regexp(`(?:site|dist)-packages[/\\](\w+)|\.julia[/\\]packages[/\\](\w+)`)
	imported    = lazy.Regexp(`(?:\bimport|\bfrom|\busing| -m) +["']?(\w+(?:, *\w+)*)`)
	started     = lazy.Regexp(`(?:^|[|;&] *|sh -\w*c ["']?)([\w-]+)`)
)

// WithoutFile returns a command without the file that WriteFile writes before it.
func WithoutFile(command string) string {
	if m := fileWritten().FindStringSubmatch(command); m != nil {
		_, command, _ = strings.Cut(command, "\n"+m[1]+"\n")
	}
	return command
}

var fileWritten = lazy.Regexp(`^cat >\S+ <<'(END_*)'\n`)
