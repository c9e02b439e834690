package repro

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/compat"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/host/inventory"
	"github.com/gpumatrix/gpumatrix/matrix/internal/version"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/names"
)

// A candidate is a toolkit that is worth a cell, with the reason as a sentence.
type candidate struct{ version, reason string }

// limits says which toolkits can work on the reporter's machine. An empty bound is unknown.
type limits struct {
	// oldest and newest bound the toolkits that have code for the GPU.
	oldest, newest string
	// driver is the newest toolkit that the driver supports in full.
	driver string
}

func atMost(v, bound string) bool { return bound == "" || version.Compare(v, bound) <= 0 }

func (l limits) fitsGPU(toolkit string) bool {
	return (l.oldest == "" || atMost(l.oldest, toolkit)) && atMost(toolkit, l.newest)
}

func (l limits) fits(toolkit string) bool { return l.fitsGPU(toolkit) && atMost(toolkit, l.driver) }

// nearest returns the release that is closest to toolkit and fits the machine,
// or failing that its GPU alone.
func (l limits) nearest(releases []string, toolkit string) string {
	for _, fits := range []func(string) bool{l.fits, l.fitsGPU} {
		if fit := slices.DeleteFunc(slices.Clone(releases), func(v string) bool { return !fits(v) }); len(fit) > 0 {
			at, _ := slices.BinarySearchFunc(fit, toolkit, version.Compare)
			return fit[min(at, len(fit)-1)]
		}
	}
	return toolkit
}

func cudaLimits(r *Report) limits {
	f := r.Facts
	l := limits{driver: f.DriverCUDA}
	capability := compat.Capability(cmp.Or(f.Arch, f.GPU))
	capability = cmp.Or(capability, compat.Capability("rtx "+f.GPU), compat.Capability(names.GenerationNamed(r.Generation).Arch))
	toolkits := compat.CUDAToolkits()
	for i, t := range toolkits {
		if capability != "" && l.oldest == "" && t.MaxCapability != "" && atMost(capability, t.MaxCapability) {
			l.oldest = t.Version
		}
		if capability != "" && l.newest == "" && i > 0 && t.MinCapability != "" && !atMost(t.MinCapability, capability) {
			l.newest = toolkits[i-1].Version
		}
		if f.DriverCUDA == "" && f.Driver != "" && t.Linux != "" && majorOf(t.Linux) <= majorOf(inventory.NVIDIANumber(f.Driver)) {
			l.driver = t.Version
		}
	}
	return l
}

// majorOf returns the first number of a version, which for a driver is its branch.
func majorOf(text string) int {
	v, _ := version.Parse(text)
	return v.Part(0)
}

// firstROCm holds the first release whose libraries have code for the newer GPUs.
var firstROCm = map[string]string{
	"gfx1100": "5.5", "gfx1101": "5.5", "gfx1102": "5.5", "gfx942": "6.0",
	"gfx1151": "6.4", "gfx1200": "6.4", "gfx1201": "6.4", "gfx950": "7.0",
}

func rocmLimits(r *Report) limits {
	return limits{oldest: firstROCm[cmp.Or(r.Facts.Arch, names.GFX(r.Facts.GPU), names.GenerationNamed(r.Generation).Arch)]}
}

// chooseToolkits sets the reporter's toolkit, or one to stand in for it, and the
// others that are worth a cell. kind is the word before a version in Facts.Toolkit.
func (s *stack) chooseToolkits(r *Report, kind string, releases []string, usual string, l limits) {
	var named []string
	for _, other := range r.others("toolkit") {
		if v, ok := strings.CutPrefix(other, kind+" "); ok {
			named = append(named, v)
		}
	}
	_, reported, _ := strings.Cut(r.Facts.Toolkit, " ")
	releases, at := locate(releases, cmp.Or(reported, r.Facts.DriverCUDA, l.nearest(releases, usual)))
	s.toolkit = releases[at]
	s.around = slices.DeleteFunc(slices.Clone(releases[max(0, at-1):min(len(releases), at+2)]), func(v string) bool {
		return v != s.toolkit && !l.fitsGPU(v)
	})
	add := func(v, reason string) {
		if !slices.Contains(s.around, v) && !slices.ContainsFunc(s.further, func(c candidate) bool { return c.version == v }) {
			s.further = append(s.further, candidate{v, reason})
		}
	}
	newest := s.toolkit
	for _, v := range named {
		all, i := locate(releases, v)
		add(all[i], "Another toolkit that the report names or calls for.")
		newest = slices.MaxFunc([]string{newest, all[i]}, version.Compare)
	}
	fit := l.nearest(releases, s.toolkit)
	add(fit, "The nearest toolkit that can work on their machine.")
	if t, ok := compat.CUDAToolkit(newest); ok && kind == "cuda" && t.Linux != "" && !atMost(newest, l.driver) {
		s.newerDriver = fmt.Sprintf(">=%d", majorOf(t.Linux))
	}
}

// locate finds the wanted release, or the newest with that major version. A
// number between two releases, such as the CUDA 12.7 that only drivers report,
// stands for the earlier one. A number beyond them all is added to the list.
func locate(releases []string, wanted string) (all []string, at int) {
	for i, release := range slices.Backward(releases) {
		if version.Match(wanted, release) {
			return releases, i
		}
	}
	at, _ = slices.BinarySearchFunc(releases, wanted, version.Compare)
	if at == 0 || at == len(releases) {
		return slices.Insert(slices.Clone(releases), at, wanted), at
	}
	return releases, at - 1
}
