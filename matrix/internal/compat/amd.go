package compat

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// overrides holds the usual HSA_OVERRIDE_GFX_VERSION of GPUs that ROCm's
// libraries are not built for. AMD supports none of them, and newer releases
// need fewer.
var overrides = map[string]string{
	// From AMDGPU.jl, Ollama's docs/gpu.mdx and ROCR-Runtime commit 84567b64.
	"gfx1031": "10.3.0", "gfx1032": "10.3.0", "gfx1034": "10.3.0", "gfx1036": "10.3.0",
	// From users' reports.
	"gfx1102": "11.0.0", "gfx1103": "11.0.0", "gfx90c": "9.0.0",
	// Unverified: the same families as those above.
	"gfx1033": "10.3.0", "gfx1035": "10.3.0", "gfx902": "9.0.0", "gfx909": "9.0.0",
	"gfx1101": "11.0.0", "gfx1150": "11.0.0", "gfx1151": "11.0.0",
}

// Override returns the HSA_OVERRIDE_GFX_VERSION that people use for a GPU such
// as gfx1031. It reports false if the GPU needs none, or none is known to work.
func Override(gfx string) (value string, ok bool) {
	value, ok = overrides[gfx]
	return value, ok
}

var gfxName = regexp.MustCompile(`^gfx(\d+)[0-9a-f]{2}$`)

// OverrideWarning predicts trouble with a valid HSA_OVERRIDE_GFX_VERSION on a
// GPU, or returns "".
func OverrideWarning(gpu, override string) string {
	if hardware := gfxName.FindStringSubmatch(gpu); hardware != nil && override != "" && major(hardware[1]) != major(override) {
		return fmt.Sprintf("HSA_OVERRIDE_GFX_VERSION=%s is of another generation than %s, and can hang the GPU", override, gpu)
	}
	return ""
}

// generics lists the processors that each generic target runs on, from LLVM's
// GCNProcessors.td and AMDGPUUsage.
var generics = map[string][]string{
	"gfx9-generic":    {"gfx900", "gfx902", "gfx904", "gfx906", "gfx909", "gfx90c"},
	"gfx9-4-generic":  {"gfx942", "gfx950"},
	"gfx10-1-generic": {"gfx1010", "gfx1011", "gfx1012", "gfx1013"},
	"gfx10-3-generic": {"gfx1030", "gfx1031", "gfx1032", "gfx1033", "gfx1034", "gfx1035", "gfx1036"},
	"gfx11-generic":   {"gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151", "gfx1152", "gfx1153"},
	"gfx12-generic":   {"gfx1200", "gfx1201"},
}

// Generic returns the processors of a generic target, or nil for an unknown one.
func Generic(target string) []string { return generics[target] }

// OverrideTo returns the HSA_OVERRIDE_GFX_VERSION that makes a GPU run the code
// of another processor, or "" if that code is too different. With same, the two
// have one instruction set; otherwise they are only alike.
func OverrideTo(gfx, other string) (value string, same bool) {
	for family, members := range generics {
		if slices.Contains(members, gfx) && slices.Contains(members, other) {
			digits := strings.TrimPrefix(other, "gfx")
			step, _ := strconv.ParseInt(digits[len(digits)-1:], 16, 0)
			value = fmt.Sprintf("%s.%s.%d", digits[:len(digits)-2], digits[len(digits)-2:len(digits)-1], step)
			if same = family == "gfx10-3-generic" || family == "gfx12-generic"; same || family == "gfx11-generic" || overrides[gfx] == value {
				return value, same
			}
		}
	}
	return "", false
}

// Overridden returns the processor that a value of HSA_OVERRIDE_GFX_VERSION
// makes a GPU pass for, or "".
func Overridden(value string) string {
	var generation, minor, step int
	if _, err := fmt.Sscanf(value, "%d.%d.%d", &generation, &minor, &step); err != nil {
		return ""
	}
	return fmt.Sprintf("gfx%d%x%x", generation, minor, step)
}

// OldestROCm returns the oldest ROCm that loads some AMD code, or "" if all do.
// It is from the tags of ROCm/clr. It reports false for an unknown version of
// code object.
func OldestROCm(objectVersion int, compressed, generic bool) (rocm string, ok bool) {
	switch {
	case objectVersion > 6:
		return "", false
	case generic:
		return "6.4", true
	case objectVersion == 6:
		return "6.3", true
	case compressed:
		return "6.2", true
	default:
		return "", true
	}
}
