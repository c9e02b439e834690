package repro

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/version"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/lazy"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/reader"
	"github.com/gpumatrix/gpumatrix/results"
)

const (
	// A longer list than mostChosen is a whole environment, and not a choice of the reporter's.
	mostChosen = 12
	// mostInstalled is beyond any real environment's packages for GPUs.
	mostInstalled = 200
	// mostSuspects bounds the packages that get neighbouring versions, since each version is an image to build.
	mostSuspects = 2
)

var (
	// These leave no room for an option, a file, an address or a template.
	plainNames = map[string]func(string) bool{
		reader.Pip:   matches(`^[A-Za-z\d][\w.-]{0,79}(?:\[[\w,-]+\])?$`),
		reader.Conda: matches(`^\w[\w.-]{0,79}$`),
		reader.Apt:   matches(`^[a-z\d][a-z\d.+-]{0,78}[a-z\d+]$`),
		reader.Julia: matches(`^[A-Za-z]\w{0,79}$`),
		reader.NPM:   matches(`^(?:@[\w-]+/)?\w[\w.-]{0,79}$`),
	}
	plainVersion = matches(`^(?:\d[\w.+:~!-]{0,59})?$`)
	isFile       = matches(`\.(?:whl|gz|zip|tar|tgz|bz2|conda|deb|txt|ya?ml)$`)

	concernsGPU = matches(`(?i)cuda|cudnn|cublas|nccl|nvidia|tensorrt|rocm|amdgpu|^hip|libamdhip|rocblas|oneapi|sycl|dpcpp|level-zero|libze|opencl|pocl|ocl-icd|vulkan|wgpu|` +
		`torch|^jax|tensorflow|cupy|onnxruntime|triton|numba|^numpy$|xformers|flash.attn|vllm|KernelAbstractions|GPUCompiler`)
	// The driver comes from the host. A package of it in the image would be in its way.
	isDriver = matches(`^(?:(?:lib)?nvidia(?:-|$)|libcuda1|libnv|cuda-(?:drivers|keyring|repo)|amdgpu|xserver|linux-|firmware)|dkms`)
	// The stock images hold these, and the archives that a recipe can reach do not.
	isVendorPackage = matches(`^(?:cuda|libcu|libnccl|libnpp|rocm|rocblas|hip|hsa|intel-oneapi)`)
	isToolkitPart   = matches(`^(?:nvidia-cuda-|nvidia-nvjitlink|cuda-|cudatoolkit$)`)
	// PyTorch allows one version of each of these, which pip works out by itself.
	followsTorch = matches(`^(?:torchvision|torchaudio|xformers|triton|libtorch|nvidia-.*)$`)
	notInAxis    = lazy.Regexp(`[^a-z\d]+`)
)

func matches(expr string) func(string) bool {
	compiled := lazy.Regexp(expr)
	return func(text string) bool { return compiled().MatchString(text) }
}

// worthInstalling picks, out of a whole environment, the packages that concern a
// GPU or had a part in the failure. The rest would mostly be their dependencies,
// or the reporter's own projects, which no index has.
func worthInstalling(r *Report, ownImage bool) []results.Package {
	var chosen []results.Package
	whole := r.captured || len(r.Software.Packages) > mostChosen
	for _, p := range r.Software.Packages {
		if p.Manager == reader.Conda && p.Name == "pytorch-cuda" {
			p.Name = "cuda-version" // This is conda-forge's name for it.
		}
		plainName := plainNames[p.Manager]
		switch {
		case plainName == nil || !plainName(p.Name) || isFile(p.Name) || !plainVersion(p.Version):
		case p.Manager == reader.Conda && (p.Name == "pip" || runtimes[p.Name] != "" || p.Name == "nodejs"):
		case p.Manager == reader.Apt && (isDriver(p.Name) || isVendorPackage(p.Name) || ownImage && r.captured):
		case !whole || concernsGPU(p.Name) || slices.Contains(r.involved, p.Name):
			chosen = append(chosen, p)
		}
	}
	return chosen[:min(len(chosen), mostInstalled)]
}

// addPackages lists the packages to install, and makes axes of the versions that may decide.
func (p *program) addPackages(r *Report, s stack) {
	axes := p.packageAxes(r)
	variesTorch := slices.ContainsFunc(axes, func(a packageAxis) bool { return reader.Module(a.of.Name) == "torch" })
	for _, a := range axes {
		p.axes = append(p.axes, a.axis)
	}
	for _, pkg := range p.packages {
		i := slices.IndexFunc(axes, func(a packageAxis) bool {
			// Such as jaxlib and jax-cuda12-plugin, which must be of jax's version.
			return pkg.Manager == a.of.Manager && pkg.Version == a.of.Version && strings.HasPrefix(reader.Module(pkg.Name), reader.Module(a.of.Name))
		})
		switch {
		case pkg.Manager == reader.Apt:
			p.apt = append(p.apt, pkg)
			continue
		case i >= 0:
			pkg.Version = axes[i].template()
		case variesTorch && followsTorch(pkg.Name):
			if strings.HasPrefix(pkg.Name, "nvidia-") {
				continue
			}
			pkg.Version = ""
		case isToolkitPart(pkg.Name) && s.toolkit != "" && version.SameMinor(s.toolkit, pkg.Version):
			a := axis{name: axisName(pkg), theirs: pkg.Version, isToolkit: true}
			if !slices.ContainsFunc(p.axes, func(other axis) bool { return other.name == a.name }) {
				p.axes, pkg.Version = append(p.axes, a), a.template()
			}
		}
		if pkg.Manager == reader.Pip && s.backend == "cuda" && !r.captured {
			pkg.Name = cudaBuild(r, pkg.Name, majorOf(s.toolkit))
		}
		p.install[pkg.Manager] = append(p.install[pkg.Manager], spec(pkg))
	}
}

// cudaBuild returns the name under which pip has a framework for CUDA. People
// write the bare name, which for CuPy has no wheels and for others no GPU support.
func cudaBuild(r *Report, name string, major int) string {
	listed := slices.ContainsFunc(r.Software.Packages, func(p results.Package) bool {
		return strings.HasPrefix(p.Name, name) && isGPUBuild(p.Name+p.Version)
	})
	switch {
	case name == "cupy":
		return fmt.Sprintf("cupy-cuda%dx", major)
	case r.Facts.Cause == "no-device": // The build for the CPU may be the bug.
	case name == "onnxruntime" && !listed:
		return "onnxruntime-gpu"
	case name == "jax" && major >= 12 && !listed:
		return fmt.Sprintf("jax[cuda%d]", major)
	}
	return name
}

var isGPUBuild = matches(`cuda|-gpu`)

type packageAxis struct {
	axis
	of results.Package
}

// packageAxes gives a package the other versions that the report names for it.
// If it names none, the likeliest culprits get an older and a newer one.
func (p *program) packageAxes(r *Report) []packageAxis {
	var axes []packageAxis
	add := func(pkg results.Package, others []string, comment string) {
		a := packageAxis{axis{name: axisName(pkg), theirs: pkg.Version, others: others, comment: fmt.Sprintf(comment, pkg.Name)}, pkg}
		// A system's archive holds one version of a package.
		if pkg.Manager != reader.Apt && pkg.Version != "" && len(others) > 0 && !slices.ContainsFunc(axes, func(b packageAxis) bool { return a.name == b.name }) {
			axes = append(axes, a)
		}
	}
	for _, pkg := range p.packages {
		var others []string
		for _, v := range r.others("package." + reader.Module(pkg.Name)) {
			if plainVersion(v) {
				others = append(others, anyOfSeries(pkg.Manager, v))
			}
		}
		add(pkg, others, "The other versions of %s that the report names or calls for.")
	}
	for _, name := range r.involved {
		i := slices.IndexFunc(p.packages, func(pkg results.Package) bool { return pkg.Name == name })
		if i >= 0 && len(axes) < mostSuspects {
			add(p.packages[i], neighbours(p.packages[i]), "An older and a newer %s.")
		}
	}
	return axes
}

// neighbours returns the series before a package's version, and the newest
// version that can be asked for without knowing which ones exist.
func neighbours(p results.Package) []string {
	var versions []string
	if before := reader.SeriesBefore(p.Version); before != "" {
		versions = append(versions, anyOfSeries(p.Manager, before))
	}
	if p.Manager == reader.Conda {
		return append(versions, "*")
	}
	v, _ := version.Parse(p.Version)
	return append(versions, anyOfSeries(p.Manager, dotted(v.Part(0))))
}

// anyOfSeries makes pip take 2.5 as the other managers do: as the newest 2.5.N.
func anyOfSeries(manager, v string) string {
	if manager == reader.Pip && strings.Count(v, ".") < 2 && !strings.Contains(v, "+") {
		return v + ".*"
	}
	return v
}

func dotted(numbers ...int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ".")
}

// axisName has a prefix so that no package's name can become a setting.
func axisName(p results.Package) string {
	return "pkg_" + notInAxis().ReplaceAllString(reader.Module(p.Name), "_")
}

// spec writes a package and its version as its manager takes them.
func spec(p results.Package) string {
	if p.Version == "" {
		return p.Name
	}
	return p.Name + map[string]string{reader.Pip: "==", reader.Conda: "=", reader.Apt: "=", reader.Julia: "@", reader.NPM: "@"}[p.Manager] + p.Version
}
