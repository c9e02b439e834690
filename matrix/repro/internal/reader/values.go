package reader

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/lazy"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/names"
)

// These handlers check a value and give it its one spelling.

// Pieces of patterns.
const (
	dotted = `(\d+(?:\.\d+)+)`
	number = `(\d+(?:\.\d+)*)`
	gfx    = `(gfx\d{2,3}[\da-f])\b`
)

func device(s position, text string) {
	m, ok := names.Device(strings.Trim(text, ` "'`))
	if !ok {
		return
	}
	if strings.Contains(text, "...") {
		s.rank = fromSentence
	}
	if m.Name == "" {
		s.add(Claim{Key: Vendor, Value: m.Vendor})
		return
	}
	s.add(Claim{Key: GPU, Value: m.Name, vendor: m.Vendor})
}

var capabilityForm = lazy.Regexp(`^(?:[2-9]|1[0-2])\d$`)

// capability takes "8.9", "89" or "(8, 9)".
func capability(s position, text string) {
	digits := strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r < '0' || r > '9' }), "")
	if capabilityForm().MatchString(digits) {
		s.add(Claim{Key: Arch, Value: "sm_" + digits, vendor: names.NVIDIA})
	}
}

func gfxArch(s position, text string) {
	if text != "gfx000" {
		s.add(Claim{Key: Arch, Value: text, vendor: names.AMD})
	}
}

var nvidiaDriverForm = lazy.Regexp(`^(?:[3-7]\d\d(?:\.\d{1,3}){0,2}|[23]\d\.\d+\.1[45]\.\d{3,4})$`)

func nvidiaDriver(s position, text string) {
	if nvidiaDriverForm().MatchString(text) {
		s.add(Claim{Key: Driver, Value: text, vendor: names.NVIDIA})
	}
}

var intelDriverForm = lazy.Regexp(`^(?:[12]\d\.\d\d?\.\d{5,6}(?:\.\d+)?|1\.\d\d?\.\d{5}|(?:[23]\d\.\d+\.)?10[01]\.\d{4})$`)

func intelDriver(s position, text string) {
	if intelDriverForm().MatchString(text) {
		s.add(Claim{Key: Driver, Value: text, vendor: names.Intel})
	}
}

// anyDriver takes a version that is certainly a driver's, whoever made it.
func anyDriver(s position, text string) {
	switch {
	case nvidiaDriverForm().MatchString(text):
		nvidiaDriver(s, text)
	case intelDriverForm().MatchString(text):
		intelDriver(s, text)
	case strings.Count(text, ".") > 1:
		amdDriver(s, text)
	}
}

// minor cuts a version to two components. It is empty if the first is not
// between the bounds, which keeps a package's own version out.
func minor(version string, low, high int) string {
	parts := strings.SplitN(version, ".", 3)
	if major, err := strconv.Atoi(parts[0]); err != nil || major < low || major > high {
		return ""
	}
	return strings.Join(parts[:min(2, len(parts))], ".")
}

// cudaVersion also reads the API's integers: 12040 is 12.4.
func cudaVersion(text string) string {
	if n, err := strconv.Atoi(text); err == nil && n >= 1000 {
		text = fmt.Sprintf("%d.%d", n/1000, n%1000/10)
	}
	return minor(text, 6, 19)
}

func driverCUDA(s position, text string) {
	if v := cudaVersion(text); strings.Contains(v, ".") {
		s.add(Claim{Key: DriverCUDA, Value: v, vendor: names.NVIDIA})
	}
}

func toolkit(s position, name, version, vendor string) {
	if version != "" {
		s.add(Claim{Key: Toolkit, Value: name + " " + version, vendor: vendor})
	}
}

func cuda(s position, text string)   { toolkit(s, "cuda", cudaVersion(text), names.NVIDIA) }
func oneAPI(s position, text string) { toolkit(s, "oneapi", minor(text, 2021, 2035), names.Intel) }

// amdgpuModule is numbered after Linux, and people copy it from rocminfo as their ROCm.
var amdgpuModule = lazy.Regexp(`^(?:5\.(?:[89]|\d\d)|6\.(?:[6-9]|\d\d))\b`)

func rocm(s position, text string) {
	if !amdgpuModule().MatchString(text) {
		toolkit(s, "rocm", minor(text, 1, 12), names.AMD)
	}
}

// cudaSuffix takes the digits of "cu124".
func cudaSuffix(s position, digits string) {
	cuda(s, digits[:len(digits)-1]+"."+digits[len(digits)-1:])
}

// The platforms.
const (
	linux         = "linux"
	wsl           = "wsl"
	nativeWindows = "windows"
)

func platform(name string) handler {
	return func(s position, _ string) { s.add(Claim{Key: Platform, Value: name}) }
}

func system(s position, name string) {
	if !names.IsWindows(name) {
		s.add(Claim{Key: Platform, Value: linux})
	} else {
		s.add(Claim{Key: Platform, Value: nativeWindows})
	}
	if name != "windows" {
		s.add(Claim{Key: OS, Value: name})
	}
}
