package judge

import (
	"cmp"
	"context"
	"debug/elf"
	"fmt"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/contents"
	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/object"
	"github.com/gpumatrix/gpumatrix/matrix/internal/compat"
)

// A Target is where a release is meant to run. An empty field means any.
type Target struct {
	// GPU is an architecture or a product's name. Driver is a version of
	// NVIDIA's driver, or a range of them.
	GPU, Driver string
	// OS is a name such as "ubuntu 22.04". Image takes its place.
	OS    string
	Image *Image
	// Customized means that the system may have another libstdc++ than its own.
	Customized bool
	// CPU is amd64 or arm64.
	CPU string
	// Override is the value of HSA_OVERRIDE_GFX_VERSION.
	Override string
	// ROCm is the version of ROCm.
	ROCm string
}

// A Release is packages that are judged together. Each must suit a target, but
// for those that are plainly meant for another CPU, C library or vendor.
type Release struct {
	packages []*contents.Package
}

// NewRelease returns a release of some packages.
func NewRelease(packages ...*contents.Package) *Release { return &Release{packages} }

// Read reads a release from files and folders.
func Read(ctx context.Context, names []string) (*Release, error) {
	r := &Release{}
	for _, name := range names {
		packages, err := contents.Read(ctx, name)
		if err != nil {
			return nil, err
		}
		r.packages = append(r.packages, packages...)
	}
	if len(r.Files()) > 0 {
		return r, nil
	}
	for _, p := range r.packages {
		if p.Foreign != "" {
			return nil, fmt.Errorf("%s is not for Linux, and only Linux's binaries can be audited", p.Foreign)
		}
	}
	return nil, fmt.Errorf("there is no library, program or GPU code in %s", strings.Join(names, ", "))
}

// Files returns all of the release's binaries.
func (r *Release) Files() (files []*object.File) {
	for _, p := range r.packages {
		files = append(files, p.Files...)
	}
	return files
}

// HasCodeFor reports whether some file has code for a vendor's GPUs.
func (r *Release) HasCodeFor(vendor string) bool {
	return slices.ContainsFunc(r.Files(), hasCodeFor(vendor))
}

// NeedsSystem is false for GPU code alone, and for images, which are systems.
func (r *Release) NeedsSystem() bool {
	return slices.ContainsFunc(r.packages, func(p *contents.Package) bool {
		return p.Kind != contents.Image && slices.ContainsFunc(p.Files, hosted)
	})
}

// hosted is true of a file that the CPU runs.
func hosted(f *object.File) bool { return f.Machine != 0 }

// A part is the files of one package that are meant for a target.
type part struct {
	*contents.Package
	files []*object.File
}

// Judge returns the worst that is found against the release on a target.
func (r *Release) Judge(t Target) Finding {
	gpu, known := compat.FindGPU(t.GPU)
	if gpu.Tegra {
		t.CPU = "arm64"
	}
	parts, mismatch := r.partsFor(t, gpu.Vendor)
	if mismatch.Verdict != "" {
		return mismatch
	}
	var code Finding
	switch {
	case known:
		code = judgeCode(parts, gpu, t)
	case t.GPU != "":
		code = found(Unknown, "the tables know no GPU %q", t.GPU).withRemedy("name its architecture, as in sm_86 or gfx1100")
	case t.Driver != "":
		code = judgeDriver(parts, t)
	}
	system := judgeSystem(parts, t)
	result := worst(code, system)
	if code.Verdict == Cannot && system.Verdict == Cannot {
		// Mending one of the two would not be enough.
		result.File, result.Reason, result.Remedy = "", code.Text()+". Also, "+system.Text(), ""
	}
	if result.Verdict == "" {
		return found(Unknown, "neither a GPU, a driver nor a system is known")
	}
	return result
}

var cpus = map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}

// CPUName returns the name that images give to a binary's CPU.
func CPUName(machine elf.Machine) string {
	for name, m := range cpus {
		if m == machine {
			return name
		}
	}
	return strings.ToLower(strings.TrimPrefix(machine.String(), "EM_"))
}

// partsFor leaves out the builds for other platforms, where there is one for this.
func (r *Release) partsFor(t Target, vendor string) (parts []part, mismatch Finding) {
	cpu, musl := cpus[t.CPU], false
	if system, ok := compat.FindSystem(t.OS); ok {
		musl = system.Glibc == ""
	}
	if t.Image != nil {
		cpu, musl = cmp.Or(cpu, t.Image.cpu), t.Image.musl != nil
	}
	files := r.Files()
	forCPU := func(f *object.File) bool { return f.Machine == cmp.Or(cpu, elf.EM_X86_64) }
	if at := slices.IndexFunc(files, hosted); at >= 0 && cpu != 0 && !slices.ContainsFunc(files, forCPU) {
		mismatch = found(Cannot, "it is built for %s, and the CPU is %s", CPUName(files[at].Machine), CPUName(cpu)).withRemedy("build it for %s", CPUName(cpu))
		return nil, about(files[at], mismatch)
	}
	files = prefer(files, hosted, forCPU)
	files = prefer(files, func(f *object.File) bool { return f.Musl() || f.Glibc() }, func(f *object.File) bool { return f.Musl() == musl })
	kept := map[*object.File]bool{}
	for _, f := range files {
		kept[f] = true
	}
	for _, p := range r.packages {
		if own := filter(p.Files, func(f *object.File) bool { return kept[f] }); len(own) > 0 {
			parts = append(parts, part{p, own})
		}
	}
	if vendor != "" {
		parts = prefer(parts, func(p part) bool { return slices.ContainsFunc(p.files, hasCode) },
			func(p part) bool { return slices.ContainsFunc(p.files, hasCodeFor(vendor)) })
	}
	return parts, Finding{}
}

// prefer drops the rivals that do not fit, unless none of them fits.
func prefer[T any](all []T, isRival, fits func(T) bool) []T {
	if !slices.ContainsFunc(all, func(x T) bool { return isRival(x) && fits(x) }) {
		return all
	}
	return filter(all, func(x T) bool { return !isRival(x) || fits(x) })
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(x T) bool { return !keep(x) })
}

// about makes a finding speak of a file.
func about(file *object.File, f Finding) Finding {
	if f.Verdict != "" {
		f.File = file.Name
	}
	return f
}
