package compat

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/version"
)

// Claims are the settings of a cell that predictions depend on, as written.
type Claims struct {
	Backend, Toolkit      string
	Driver, Platform, GPU string
}

// ToolkitWarnings predicts trouble with a cell's toolkit. It speaks only where
// every host that the cell could select would have it, and says nothing of what
// it does not know.
func ToolkitWarnings(cell Claims) []string {
	var warnings []string
	toolkit, known := CUDAToolkit(cell.Toolkit)
	// ROCm has a 10.2 as well.
	if known && (cell.Backend == "cuda" || cell.Backend == "auto" && toolkit.Version != "10.2") {
		warnings = append(warnings, driverWarning(toolkit, cell), gpuWarning(toolkit, cell.GPU))
	}
	return slices.DeleteFunc(warnings, func(warning string) bool { return warning == "" })
}

// windowsNotation is the Device Manager's, in which 551.61 is 31.0.15.5161. The
// tables do not compare with it.
var windowsNotation = regexp.MustCompile(`\d+(\.\d+){3}`)

func driverWarning(toolkit Toolkit, cell Claims) string {
	wsl := cell.Platform == "wsl"
	driver := "driver " + cell.Driver
	if wsl {
		driver = "Windows " + driver
	}
	oldest, full := toolkit.Drivers(wsl)
	switch {
	case windowsNotation.MatchString(cell.Driver):
	case allBelow(cell.Driver, oldest):
		return fmt.Sprintf("%s is too old for CUDA %s, which needs %s or newer", driver, toolkit.Version, oldest)
	case allBelow(cell.Driver, full):
		return fmt.Sprintf("%s is only minor-version compatible with CUDA %s: the toolkit's PTX and its newer calls need %s, "+
			"and NVIDIA's images may refuse to start", driver, toolkit.Version, full)
	}
	return ""
}

var numbers = regexp.MustCompile(`\d+(?:\.\d+)*`)

// allBelow reports whether every version that meets the constraint is older
// than limit.
func allBelow(constraint, limit string) bool {
	return limit != "" && !mayMeet(constraint, limit, func(v string) bool { return version.Compare(v, limit) >= 0 })
}

// DriverBefore reports whether every driver that meets a constraint, such as
// 535.104.05 or "<550", is of an older branch than the one given.
func DriverBefore(constraint string, branch int) bool {
	return !windowsNotation.MatchString(constraint) && allBelow(constraint, strconv.Itoa(branch))
}

// DriverAfter is the mirror of DriverBefore.
func DriverAfter(constraint string, branch int) bool {
	branch += 9 // On Windows, the branch 580 goes on as 581 and 582.
	return !windowsNotation.MatchString(constraint) && !mayMeet(constraint, "0", func(v string) bool { return major(v) <= branch })
}

// mayMeet reports whether a version in a range meets the constraint, or the
// constraint cannot be read. The oldest such version would be the range's
// start, or lie at or just past one of the constraint's own bounds.
func mayMeet(constraint, start string, inRange func(string) bool) bool {
	wanted, err := version.ParseConstraint(constraint)
	if err != nil {
		return true
	}
	candidates := []string{start}
	for _, bound := range numbers.FindAllString(constraint, -1) {
		cut := strings.LastIndex(bound, ".") + 1
		last, _ := strconv.Atoi(bound[cut:])
		candidates = append(candidates, bound, bound[:cut]+strconv.Itoa(last+1))
	}
	return slices.ContainsFunc(candidates, func(v string) bool { return wanted.Match(v) && inRange(v) })
}

func gpuWarning(toolkit Toolkit, gpu string) string {
	capability := Capability(gpu)
	switch {
	case capability == "" || toolkit.MinCapability == "":
		return ""
	case version.Compare(capability, toolkit.MinCapability) < 0:
		return fmt.Sprintf("CUDA %s has dropped %s: it needs compute capability %s, and this GPU has %s",
			toolkit.Version, gpu, toolkit.MinCapability, capability)
	// Machine code runs on later GPUs of its own major version.
	case major(capability) > major(toolkit.MaxCapability):
		return fmt.Sprintf("CUDA %s is older than %s (compute capability %s): only code that ships PTX will run",
			toolkit.Version, gpu, capability)
	}
	return ""
}

func major(text string) int {
	v, _ := version.Parse(text)
	return v.Part(0)
}
