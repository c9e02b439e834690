package judge

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/gpucode"
	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/object"
	"github.com/gpumatrix/gpumatrix/matrix/internal/compat"
	"github.com/gpumatrix/gpumatrix/matrix/internal/version"
)

// processorOf returns the processor whose code the runtime looks for.
func processorOf(gpu compat.GPU, t Target) string {
	if t.Override == "" && t.Image != nil {
		t.Override = t.Image.files.Env["HSA_OVERRIDE_GFX_VERSION"]
	}
	return cmp.Or(compat.Overridden(t.Override), gpu.Arch)
}

func covers(target, processor string) bool {
	return target == processor || slices.Contains(compat.Generic(target), processor)
}

// amdRules returns the judge of a file's entries, and the finding for a module
// in which none is meant for the GPU.
func amdRules(file *object.File, gpu compat.GPU, t Target) (func(gpucode.Entry) Finding, Finding) {
	processor, modes := processorOf(gpu, t), strings.Split(strings.ToLower(t.GPU), ":")[1:]
	var targets []string
	for _, entry := range Entries(file) {
		target, _, _ := strings.Cut(entry.Target, ":")
		targets = append(targets, target)
	}
	lacking := found(Cannot, "it has no code for %s", processor)
	lacking.Remedy = join(", or ", "build with --offload-arch="+processor, overrideFor(gpu.Arch, targets))
	return func(entry gpucode.Entry) Finding {
		features := strings.Split(entry.Target, ":")
		target, generic := features[0], strings.HasSuffix(features[0], "-generic")
		if generic && compat.Generic(target) == nil {
			return found(Unknown, "the tables lack the GPUs of %s", target)
		}
		if !covers(target, processor) {
			return Finding{}
		}
		f := found(Clear, "it has %s", entry.Target)
		for _, feature := range features[1:] {
			name := strings.TrimRight(feature, "+-")
			switch {
			case slices.Contains(modes, feature):
			case slices.Contains(modes, name+"+") || slices.Contains(modes, name+"-"):
				return found(Cannot, "its code for %s needs %s", processor, feature).withRemedy("build with --offload-arch=%s, which suits either mode", processor)
			case feature == "xnack+":
				f = found(Unknown, "its code for %s needs xnack+, which is off by default", processor).withRemedy("set HSA_XNACK=1")
			}
		}
		rocm, known := compat.OldestROCm(file.Code.ObjectVersion, file.Code.Compressed, generic)
		switch {
		case !known:
			return found(Unknown, "the tables lack the ROCm for code objects of version %d", file.Code.ObjectVersion)
		case rocm != "" && t.ROCm != "" && !version.SameMinor(t.ROCm, rocm) && version.Compare(t.ROCm, rocm) < 0:
			f = found(Cannot, "the form of its code needs ROCm %s, not %s", rocm, t.ROCm).withRemedy("use ROCm %s or newer", rocm)
		}
		f.ROCm = rocm
		return f
	}, lacking
}

// overrideFor says how a GPU could pass for one of the targets, if it could.
func overrideFor(processor string, targets []string) string {
	for _, target := range targets {
		switch value, same := compat.OverrideTo(processor, target); {
		case target == processor:
			return "unset HSA_OVERRIDE_GFX_VERSION"
		case same:
			return "set HSA_OVERRIDE_GFX_VERSION=" + value
		case value != "":
			return fmt.Sprintf("try HSA_OVERRIDE_GFX_VERSION=%s (untested)", value)
		}
	}
	return ""
}

// judgeTensile speaks against rocBLAS or hipBLASLt if the kernel files beside it
// lack a GPU. Where there are none at all, another package may hold them.
func (p part) judgeTensile(file *object.File, gpu compat.GPU, t Target) Finding {
	processor := processorOf(gpu, t)
	for _, library := range slices.Sorted(maps.Keys(p.Tensile)) {
		targets := p.Tensile[library]
		if strings.HasPrefix(path.Base(file.Path), "lib"+library) && !slices.ContainsFunc(targets, func(target string) bool { return covers(target, processor) }) {
			f := found(Cannot, "%s/library has no kernel files for %s", library, processor)
			f.Remedy = join(", or ", "build with -DGPU_TARGETS="+processor, overrideFor(gpu.Arch, targets))
			return f
		}
	}
	return Finding{}
}

// newer returns the newer of two versions, either of which may be empty.
func newer(a, b string) string {
	if a == "" || b != "" && version.Compare(a, b) < 0 {
		return b
	}
	return a
}
