package reader

import (
	"strconv"

	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/names"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/paste"
)

// wanted reads the versions that error messages ask for. They are never facts
// of the failing run, but a cell that has them may pass.
var wanted = []pattern{
	line(printed, "cuda", `\bcuda ?>= ?`+dotted+`|(?:requires?|needs?) cuda(?: version| toolkit)? `+dotted, askedFor(cuda), askedFor(cuda)),
	line(printed, "rocm", `\brocm ?>= ?`+dotted+`|(?:requires?|needs?) rocm(?: version)? `+dotted, askedFor(rocm), askedFor(rocm)),
	line(printed, "used to compile", `used to compile pytorch \(`+dotted, askedFor(cuda)),
	line(printed, "cannot open", `\blib(?:cudart|cublas|cublaslt|nvrtc|nvjitlink)\.so\.(10\.\d|\d\d)[\d.]*: cannot open`, askedFor(cuda)),
	line(printed, "cannot open", `\blibamdhip64\.so\.(\d): cannot open`, askedFor(rocm)),
	line(printed, "driver", `(?:requir|need|minimum)\D{1,40}driver\D{1,30}([3-7]\d\d)\b`, askedFor(func(s spot, branch string) {
		s.add(Claim{Key: Driver, Value: ">=" + branch, vendor: names.NVIDIA})
	})),
	line(printed, "not found", `glibc_2\.(\d+)' not found`, askedFor(ubuntuWith(31, 35, 39))),
	line(printed, "not found", `glibcxx_3\.4\.(\d+)' not found`, askedFor(ubuntuWith(28, 30, 33))),
}

// askedFor makes a take's claims count as being about another run.
func askedFor(inner take) take {
	return func(s spot, text string) {
		first := len(s.sheet.claims)
		inner(s, text)
		for i := first; i < len(s.sheet.claims); i++ {
			s.sheet.claims[i].stance = paste.Elsewhere
		}
	}
}

// ubuntuWith takes a symbol's version, and claims the oldest Ubuntu that has it.
// The arguments are the newest versions in 20.04, 22.04 and 24.04.
func ubuntuWith(newest ...int) take {
	return func(s spot, text string) {
		n, _ := strconv.Atoi(text) // Too many digits give the largest int.
		for i, release := range []string{"20.04", "22.04", "24.04"} {
			if n <= newest[i] {
				s.add(Claim{Key: OS, Value: "ubuntu " + release})
				return
			}
		}
	}
}
