package judge

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/gpucode"
	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/object"
	"github.com/gpumatrix/gpumatrix/matrix/internal/compat"
)

func hasCode(f *object.File) bool { return len(f.Code.Modules) > 0 }

func hasCodeFor(vendor string) func(*object.File) bool {
	return func(f *object.File) bool { return len(modulesFor(f, vendor)) > 0 }
}

func modulesFor(f *object.File, vendor string) []gpucode.Module {
	return filter(f.Code.Modules, func(m gpucode.Module) bool { return m.Vendor == vendor || m.Vendor == "" })
}

// Entries returns the forms of GPU code in some files, each once and in order.
func Entries(files ...*object.File) (entries []gpucode.Entry) {
	for _, f := range files {
		for _, module := range f.Code.Modules {
			entries = append(entries, module.Entries...)
		}
		slices.SortFunc(entries, gpucode.CompareEntries)
		entries = slices.Compact(entries)
	}
	return entries
}

// judgeCode asks whether the packages have code for a GPU.
func judgeCode(parts []part, gpu compat.GPU, t Target) Finding {
	if f := judgePair(gpu, t.Driver); f.Verdict != "" {
		return f
	}
	var findings []Finding
	for _, p := range parts {
		findings = append(findings, p.judgeCode(gpu, t))
	}
	f := worst(findings...)
	if f.Verdict != "" {
		return f
	}
	if compiler := compilerIn(parts, gpu.Vendor); compiler != "" {
		return found(Unknown, "it compiles at run time, with %s", compiler)
	}
	return found(Unknown, "no GPU code was found")
}

// judgeDriver asks whether any of NVIDIA's GPUs could run the packages with a driver.
func judgeDriver(parts []part, t Target) Finding {
	if !slices.ContainsFunc(parts, func(p part) bool { return slices.ContainsFunc(p.files, hasCodeFor(compat.NVIDIA)) }) {
		return found(Unknown, "no code for NVIDIA's GPUs was found")
	}
	var findings []Finding
	for _, gpu := range compat.GPUs() {
		if gpu.Vendor == compat.NVIDIA && !gpu.Tegra {
			findings = append(findings, judgeCode(parts, gpu, t))
		}
	}
	// Where none can, a GPU that a newer driver would serve has the useful reason.
	findings = prefer(findings, func(f Finding) bool { return f.Verdict == Cannot }, func(f Finding) bool { return f.Driver > 0 })
	return slices.MinFunc(findings, compare)
}

// vendorLibrary matches the libraries that packages bring along. They have code
// for every GPU, which would hide that the package's own code has not.
var vendorLibrary = regexp.MustCompile(`^lib(cu(blas|fftw?|rand|solver|sparse|tensor|file|pti|da)(Lt|Mg)?|cudnn\w*|nccl|npp[a-z]+|nvjpeg|nvshmem\w*|` +
	`nvidia-[\w-]+|roc(rand|fft|solver|sparse)|rccl|MIOpen|amdhip64|hsa-runtime64)(-\w+)?\.so`)

func (p part) judgeCode(gpu compat.GPU, t Target) Finding {
	files := prefer(filter(p.files, hasCode), hasCode, func(f *object.File) bool { return !vendorLibrary.MatchString(path.Base(f.Path)) })
	if len(files) == 0 {
		return Finding{}
	}
	if slices.ContainsFunc(p.files, func(f *object.File) bool { return strings.HasPrefix(path.Base(f.Path), "libamdhip64") }) {
		t.ROCm = "" // It brings its own.
	}
	var findings []Finding
	for _, builds := range alternatives(filter(files, hasCodeFor(gpu.Vendor))) {
		var each []Finding
		for _, file := range builds {
			each = append(each, about(file, p.judgeFile(file, gpu, t)))
		}
		findings = append(findings, slices.MinFunc(each, compare))
	}
	f := worst(findings...)
	switch {
	case len(findings) == 0:
		f = about(files[0], found(Cannot, "it has no code for %s's GPUs", gpu.Vendor))
	case f.Verdict == Cannot && f.Served > 0:
		f.Verdict, f.Reason = Partial, f.Reason+", though other files have code that runs"
	case slices.ContainsFunc(findings, func(f Finding) bool { return f.Verdict == Unknown }):
		f = f.softened("other files may have code that runs")
	}
	// A compiler is no help against a driver that is too old for the package.
	if compiler := compilerIn([]part{p}, gpu.Vendor); compiler != "" && f.Driver == 0 && f.ROCm == "" {
		f = f.softened("it also compiles at run time, with " + compiler)
	}
	return f
}

var buildNumber = regexp.MustCompile(`(?i)gfx[0-9a-f]+(-xnack[+-])?|(cuda|cu|rocm|hip|sm|compute|python|cp)[-_.]?v?\d+([._]\d+)*[af]?|/v?[\d.]+/`)

// alternatives groups files of which a program would load one. They have one name and
// soname, or names that differ only in a toolkit's or a GPU's number, as with
// libops_cuda118.so and libops_cuda124.so.
func alternatives(files []*object.File) (groups [][]*object.File) {
	index := map[string]int{}
	for _, file := range files {
		name := file.Path
		// Modules of Python bear the same few names in every package.
		if file.Soname != "" && !file.PythonModule {
			name = file.Soname + " " + path.Base(file.Path)
		}
		key := buildNumber.ReplaceAllString(name, "#")
		at, seen := index[key]
		if !seen {
			at, index[key], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], file)
	}
	return groups
}

// judgeFile counts the modules of a file that have code for a GPU.
func (p part) judgeFile(file *object.File, gpu compat.GPU, t Target) Finding {
	var judgeEntry func(gpucode.Entry) Finding
	var whole, lacking Finding
	switch gpu.Vendor {
	case compat.NVIDIA:
		judgeEntry, lacking = nvidiaRules(file, gpu, t)
	case compat.AMD:
		judgeEntry, lacking = amdRules(file, gpu, t)
		whole = p.judgeTensile(file, gpu, t)
	default:
		judgeEntry, lacking = func(gpucode.Entry) Finding { return Finding{} }, found(Cannot, "it has no code for %s", gpu.Arch)
	}
	if whole.Verdict == Cannot {
		return whole
	}
	var findings []Finding
	var total, without int
	for _, module := range modulesFor(file, gpu.Vendor) {
		f := cmp.Or(bestEntry(module, judgeEntry), &lacking)
		switch total += module.Count; f.Verdict {
		case Cannot:
			without += module.Count
		case Clear, JIT:
			f.Served = module.Count
		}
		findings = append(findings, *f)
	}
	f := worst(findings...)
	switch {
	case without == 0 || without == total:
	case f.Served > 0:
		f.Verdict, f.Reason = Partial, fmt.Sprintf("in %d of %d modules, %s", without, total, f.Reason)
	default:
		f = f.softened("some of its code is in a form that cannot be judged")
	}
	return f
}

// bestEntry returns nil if no entry is meant for the GPU.
func bestEntry(module gpucode.Module, judgeEntry func(gpucode.Entry) Finding) (best *Finding) {
	// Of two that are as good, the driver takes the one for the newer GPU.
	for _, entry := range slices.Backward(module.Entries) {
		var f Finding
		switch entry.Kind {
		case gpucode.Unknown:
			f = found(Unknown, "it has GPU code in a form that cannot be read")
		case gpucode.SPIRV:
			f = found(JIT, "the driver must compile its SPIR-V")
		default:
			f = judgeEntry(entry)
		}
		if f.Verdict != "" && (best == nil || compare(f, *best) < 0) {
			best = &f
		}
	}
	return best
}

// compilers make code that is in no file. An empty vendor means any.
var compilers = []struct {
	name, vendor string
	// named matches a library, a file or a dependency. The function gives away a
	// compiler that is linked in, or that is part of a larger library.
	named    *regexp.Regexp
	function string
}{
	{"NVRTC", compat.NVIDIA, regexp.MustCompile(`nvrtc`), "nvrtcCompileProgram"},
	{"hipRTC", compat.AMD, regexp.MustCompile(`hiprtc`), "hiprtcCompileProgram"},
	{"Triton", "", regexp.MustCompile(`^(lib|pytorch-)?triton($|\.so|-rocm|-xpu)`), ""},
	{"OpenCL", "", regexp.MustCompile(`^libOpenCL`), "clBuildProgram"},
	{"Vulkan", "", regexp.MustCompile(`^libvulkan`), "vkCreateShaderModule"},
	{"Level Zero", compat.Intel, regexp.MustCompile(`^libze_loader`), "zeModuleCreate"},
}

// compilerIn names a run-time compiler that the packages use, if there is one.
func compilerIn(parts []part, vendor string) string {
	for _, c := range compilers {
		uses := func(f *object.File) bool {
			return c.named.MatchString(path.Base(f.Path)) || slices.ContainsFunc(f.Needed, c.named.MatchString) ||
				c.function != "" && (f.Exports(c.function) || slices.ContainsFunc(f.Imports, func(s object.Symbol) bool { return s.Name == c.function }))
		}
		if (c.vendor == "" || c.vendor == vendor) && slices.ContainsFunc(parts, func(p part) bool {
			return slices.ContainsFunc(p.Depends, c.named.MatchString) || slices.ContainsFunc(p.files, uses)
		}) {
			return c.name
		}
	}
	return ""
}
