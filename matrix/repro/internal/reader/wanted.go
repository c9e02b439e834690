package reader

import (
	"strconv"

	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/names"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/paste"
)

// wanted reads the versions that error messages ask for. They are never facts
// of the failing run, but a cell that has them may pass.
var wanted = []pattern{
	line(fromTool, "cuda", `\bcuda ?>= ?`+dotted+`|(?:requires?|needs?) cuda(?: version| toolkit)? `+dotted, askedFor(cuda), askedFor(cuda)),
	line(fromTool, "rocm", `\brocm ?>= ?`+dotted+`|(?:requires?|needs?) rocm(?: version)? `+dotted, askedFor(rocm), askedFor(rocm)),
	line(fromTool, "used to compile", `used to compile pytorch \(`+dotted, askedFor(cuda)),
	line(fromTool, "cannot open", `\blib(?:cudart|cublas|cublaslt|nvrtc|nvjitlink)\.so\.(10\.\d|\d\d)[\d.]*: cannot open`, askedFor(cuda)),
	line(fromTool, "cannot open", `\blibamdhip64\.so\.(\d): cannot open`, askedFor(rocm)),
	line(fromTool, "driver", `(?:requir|need|minimum)\D{1,40}driver\D{1,30}([3-7]\d\d)\b`, askedFor(func(s position, branch string) {
		s.add(Claim{Key: Driver, Value: ">=" + branch, vendor: names.NVIDIA})
	})),
	line(fromTool, "not found", `glibc_2\.(\d+)' not found`, askedFor(ubuntuWith(31, 35, 39))),
	line(fromTool, "not found", `glibcxx_3\.4\.(\d+)' not found`, askedFor(ubuntuWith(28, 30, 33))),
}

// askedFor makes a handler's claims count as being about another run.
func askedFor(inner handler) handler {
	return func(s position, text string) {
		first := len(s.collector.claims)
		inner(s, text)
		for i := first; i < len(s.collector.claims); i++ {
			s.collector.claims[i].stance = paste.Elsewhere
		}
	}
}

// ubuntuWith takes a symbol's version, and claims the oldest Ubuntu that has it.
// The arguments are the newest versions in 20.04, 22.04 and 24.04.
func ubuntuWith(newest ...int) handler {
	return func(s position, text string) {
		n, _ := strconv.Atoi(text) // Too many digits give the largest int.
		for i, release := range []string{"20.04", "22.04", "24.04"} {
			if n <= newest[i] {
				s.add(Claim{Key: OS, Value: "ubuntu " + release})
				return
			}
		}
	}
}
