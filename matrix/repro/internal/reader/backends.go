package reader

import (
	"regexp"

	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/lazy"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/paste"
)

// backends lists the APIs through which a program reaches its GPU, by the word
// that people use and by what the API's programs print.
var backends = []struct {
	name         string
	word, output func() *regexp.Regexp
	// usual marks a vendor's own API. People name it for its toolkit's sake
	// too, so any other API that they name is the better guess.
	usual bool
}{
	{"vulkan", lazy.Regexp(`\bvulkan\b`), lazy.Regexp(`ggml_vulkan|vulkaninfo|\bvulkan instance version|\bvkcreate|\bvk::|\bvk_error_|physical_device_type_|backend: vulkan`), false},
	{"sycl", lazy.Regexp(`\bsycl(?:$|[^-\w])`), lazy.Regexp(`ggml_sycl|\bsycl::`), false},
	{"opencl", lazy.Regexp(`\b(?:opencl|pocl)\b`), lazy.Regexp(`\bcl(?:get|build|create|enqueue)\w+|\bpyopencl|^number of platforms`), false},
	{"cuda", lazy.Regexp(`\bcuda\b`), lazy.Regexp(`\bcuda error|\bcuda_error_|\bcudaerror`), true},
	{"hip", lazy.Regexp(`\b(?:hip|rocm)\b`), lazy.Regexp(`\b(?:hip|rocm) ?error`), true},
}

func readBackends(s *collector, lines []paste.Line) {
	l := &lines[0]
	for _, b := range backends {
		r := fromSentence
		if b.usual {
			r--
		}
		if at := b.output().FindStringIndex(l.Lower); at != nil {
			s.at(l, at[0], r+fromTool-fromSentence).add(Claim{Key: Backend, Value: b.name})
		} else if rankOf(l, false) == fromSentence {
			for _, at := range b.word().FindAllStringIndex(words(l), -1) {
				s.at(l, at[0], r).add(Claim{Key: Backend, Value: b.name})
			}
		}
	}
}
