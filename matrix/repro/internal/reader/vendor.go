package reader

import (
	"regexp"
	"slices"

	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/lazy"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/names"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/paste"
)

// signs are the words of each vendor's stack. CUDA counts for less, because
// HIP and PyTorch use its name on any GPU; "AMD" and "Intel" alone count for
// nothing, because they make CPUs.
var signs = []struct {
	vendor string
	weight int
	expr   func() *regexp.Regexp
}{
	{names.NVIDIA, 4, lazy.Regexp(`nvidia|geforce|\bnvml|\bnvcc|\bnvrm|\bnvcr\.io|jetson|\bptx`)},
	{names.NVIDIA, 2, lazy.Regexp(`(?:\b|lib|_)cuda|cudnn|cublas|\bnccl|\bcuinit`)},
	{names.AMD, 4, lazy.Regexp(`\brocm|\brocr\b|rocblas|amdgpu|radeon|/dev/kfd|\bhsa_|amdhip|\bamd (?:gpu|card)|by gpu node-`)},
	{names.AMD, 3, lazy.Regexp(`\bhip(?:\b|_|error|stream|mem|malloc|blas)|\bgfx\d{3}|tensile|platform.*advanced micro devices`)},
	{names.Intel, 4, lazy.Regexp(`level[ _-]zero|\bxpu\b|\bi915\b|compute-runtime|\bintel (?:arc|i?gpu|graphics|opencl (?:hd )?graphics)|intel-opencl|\bipex|\bze_`)},
	{names.Intel, 1, lazy.Regexp(`oneapi|sycl|\b(?:pi|ur_result)_error`)},
}

// absent marks a line that names a stack only to say that it is not there, or
// lists the variables of them all.
var absent = lazy.Regexp(`: *(?:n/a|none|no cuda|false|no|could not collect|not (?:found|installed|available))$|env="map\[|unable to initialize backend 'rocm': (?:module|not_found)|^is \w+ available|no (?:nvidia|amd)(?: or \w+)? (?:gpu|card|hardware)`)

// vendor goes by the GPU if one is named, and otherwise by the weight of signs.
func (s *collector) vendor() Claim {
	weights, first := map[string]int{}, map[string]*paste.Line{}
	count := func(vendor string, weight int, l *paste.Line) {
		weights[vendor] += weight
		if first[vendor] == nil {
			first[vendor] = l
		}
	}
	gpu := s.best(GPU)
	// With GPUs of two makes, the report is about the one whose stack it talks of.
	mixed := slices.ContainsFunc(s.claims, func(c Claim) bool { return c.Key == GPU && c.vendor != gpu.vendor })
	switch {
	case gpu.Line == nil:
	case mixed || names.Integrated(gpu.Value):
		count(gpu.vendor, 3, gpu.Line)
	default:
		count(gpu.vendor, 12, gpu.Line)
	}
	for _, key := range []Key{Arch, Generation, Toolkit, Driver, DriverCUDA} {
		// Drivers of no known numbering are only guessed to be AMD's.
		if c := s.best(key); c.Line != nil && (key != Driver || c.vendor != names.AMD) {
			count(c.vendor, 3, c.Line)
		}
	}
	if c := s.best(Vendor); c.Line != nil {
		count(c.Value, 3, c.Line)
	}
	for _, sign := range signs {
		if found := s.find(sign.expr()); len(found) > 0 {
			count(sign.vendor, sign.weight, found[0])
			if mixed {
				weights[sign.vendor] += len(found)
			}
		}
	}
	best, tied := names.NVIDIA, false
	for _, vendor := range []string{names.AMD, names.Intel} {
		if weights[vendor] >= weights[best] {
			best, tied = vendor, weights[vendor] == weights[best]
		}
	}
	if tied {
		return Claim{}
	}
	return Claim{Key: Vendor, Value: best, Line: first[best]}
}

// find returns the first few lines that hold a sign and are about the reporter's machine.
func (s *collector) find(sign *regexp.Regexp) (found []*paste.Line) {
	const enough = 8
	for i := 0; i < len(s.lines) && len(found) < enough; i++ {
		l := &s.lines[i]
		at := sign.FindStringIndex(l.Lower)
		if at == nil || l.StanceAt(at[0]) >= paste.Working || absent().MatchString(l.Lower) {
			continue
		}
		if l.Lower[at[0]:at[1]] != "radeon" || l.Words[at[0]] != ' ' {
			found = append(found, l)
		}
	}
	return found
}
