package repro

import (
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/compat"
	"github.com/gpumatrix/gpumatrix/matrix/internal/version"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/names"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/reader"
	"github.com/gpumatrix/gpumatrix/results"
)

// A stack is a vendor's stock images, around the reporter's toolkit.
type stack struct {
	backend string
	// images is in the order of releases, because vendors rename their images.
	images []imageName
	// bases holds the systems that the images are built on, the preferred first.
	bases []base
	// os is the reporter's.
	os string
	// toolkit is empty if the images are the distributions' own.
	toolkit string
	// around holds toolkit and the releases before and after it, if they know the GPU.
	around []string
	// further holds the other toolkits that the evidence points to.
	further []candidate
	// newerDriver selects the drivers that the toolkits need, if the reporter's is too old.
	newerDriver string
	// apt holds the packages that make a distribution's image into this stack's.
	apt []string
	// needsApt rules out the distributions that have no apt.
	needsApt bool
}

// An imageName is how images are named from one toolkit on.
type imageName struct{ since, pattern string }

// The marks in a pattern.
const (
	toolkitAxis = "${{ matrix.toolkit }}"
	baseMark    = "BASE"
)

// These releases have images whose tags are in use in public Dockerfiles. ROCm
// 7.9 to 7.13 have none.
var (
	rocmReleases   = strings.Fields("5.0 5.1 5.2 5.3 5.4 5.5 5.6 5.7 6.0 6.1 6.2 6.3 6.4 7.0 7.1 7.2 7.14 10.0 10.1 10.2")
	oneAPIReleases = strings.Fields("2023.2 2024.0 2024.1 2024.2 2025.0 2025.1 2025.2 2025.3 2026.0 2026.1 2026.2")
)

func stackFor(r *Report, backend string) stack {
	s := stack{backend: backend, os: r.Facts.OS}
	switch vendor := r.vendor(); {
	case backend == "vulkan" && vendor == names.NVIDIA:
		s.apt = []string{"libvulkan1", "libegl1", "libxext6"} // The driver comes from the host, and needs these.
	case backend == "vulkan":
		s.apt = []string{"libvulkan1", "mesa-vulkan-drivers"}
	case vendor == names.NVIDIA:
		var releases []string
		for _, toolkit := range compat.CUDAToolkits() {
			releases = append(releases, toolkit.Version)
		}
		s.chooseToolkits(r, "cuda", releases, "12.4", cudaLimits(r))
		s.bases, s.images = cudaBases, []imageName{{"0", "nvidia/cuda:" + toolkitAxis + "-runtime-" + baseMark}}
	case vendor == names.AMD:
		s.chooseToolkits(r, "rocm", rocmReleases, "6.4", rocmLimits(r))
		const name = "rocm/dev-" + baseMark + ":" + toolkitAxis
		s.bases, s.images = rocmBases, []imageName{{"0", name}, {"7.14", name + "-full"}}
		if r.Facts.Cause == "gfx-unsupported" {
			s.images[0].pattern += "-complete" // It is rocBLAS that lacks code for a target.
		}
	case vendor == names.Intel:
		s.chooseToolkits(r, "oneapi", oneAPIReleases, "2025.1", limits{})
		const flavour = "-devel-" + baseMark
		s.bases, s.images = oneAPIBases, []imageName{
			{"0", "intel/oneapi-basekit:" + toolkitAxis + flavour},
			{"2024.2", "intel/oneapi-basekit:" + toolkitAxis + "-0" + flavour},
			{"2026.0", "intel/oneapi-toolkit:" + toolkitAxis + flavour},
		}
	}
	if s.toolkit == "" {
		s.images = []imageName{{"0", baseMark}}
	}
	s.needsApt = len(s.apt) > 0 || slices.ContainsFunc(worthInstalling(r, false), func(p results.Package) bool { return p.Manager == reader.Apt })
	return s.on(s.os)
}

// hasArchive leaves out Ubuntu's October releases, whose archives soon close.
var hasArchive = matches(`^(?:debian|ubuntu(?:$| \d\d$| \d\d\.04))`)

// on returns the stack for a reporter on the given system.
func (s stack) on(os string) stack {
	s.os = os
	if s.toolkit == "" {
		if s.needsApt && !hasArchive(os) {
			os = ""
		}
		s.bases = plainBases(os)
	}
	return s
}

// image returns a template of the toolkit's image, on the given system.
func (s stack) image(toolkit string, on base) string {
	pattern := s.images[0].pattern
	for _, name := range s.images {
		if toolkit != "" && version.Compare(toolkit, name.since) >= 0 {
			pattern = name.pattern
		}
	}
	return strings.Replace(pattern, baseMark, on.name, 1)
}

// settings returns a block's settings for each image name that the toolkits
// need. All are on one system, so that the toolkit is all that differs.
func (s stack) settings(toolkits []string, on base) [][]setting {
	var blocks [][]setting
	for rest := toolkits; len(rest) > 0; {
		n := 1
		for n < len(rest) && s.image(rest[n], on) == s.image(rest[0], on) {
			n++
		}
		values := rest[0]
		if n > 1 {
			values = "[" + strings.Join(rest[:n], ", ") + "]"
		}
		blocks = append(blocks, []setting{{"toolkit", " " + values}, {"image", " " + s.image(rest[0], on)}})
		rest = rest[n:]
	}
	return blocks
}
