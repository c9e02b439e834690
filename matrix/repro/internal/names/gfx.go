package names

import (
	"regexp"

	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/lazy"
)

// targets is tried in order, because a laptop's card has a smaller chip than the
// desktop's of the same number. It holds the generations in which people set
// HSA_OVERRIDE_GFX_VERSION.
var targets = []struct {
	gfx    string
	models func() *regexp.Regexp
}{
	{"gfx1032", radeon(`6[78]00s|66[05]0[ms]?|w6600`)},
	{"gfx1031", radeon(`68[05]0m|67[05]0m?`)},
	{"gfx1030", radeon(`6[89][05]0|w6800|v620`)},
	{"gfx1034", radeon(`6[345][05]0[ms]?`)},
	{"gfx1035", radeon(`6[68]0m`)},
	{"gfx1102", radeon(`7700s|76[05]0[ms]?|7400`)},
	{"gfx1101", radeon(`7[78]00|w7700|v710`)},
	{"gfx1100", radeon(`7900|w7[89]00`)},
	{"gfx1103", radeon(`7[468]0m`)},
	{"gfx1150", radeon(`8[89]0m`)},
	{"gfx1151", radeon(`80[456]0s`)},
	{"gfx1200", radeon(`9060`)},
	{"gfx1201", radeon(`9070|r9700`)},
}

func radeon(models string) func() *regexp.Regexp {
	return lazy.Regexp(`^(?:rx |(?:ai )?pro )?(?:` + models + `)(?: |$)`)
}

// GFX returns the architecture of a Radeon that GPUs or Device named, or "".
func GFX(model string) string {
	for _, t := range targets {
		if t.models().MatchString(model) {
			return t.gfx
		}
	}
	return ""
}
