package names

import (
	"regexp"

	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/lazy"
)

// A Generation is a family of GPUs, which a report may name in place of a model.
type Generation struct {
	Name, Vendor string
	// Glob selects the family's GPUs in a matrix's gpu setting.
	Glob string
	// Arch is the family's most common architecture.
	Arch string

	expr func() *regexp.Regexp
}

var generations = []Generation{
	{"blackwell", NVIDIA, "sm_1[02]?", "sm_120", generation(`blackwell|` + geforceSeries("5"))},
	{"hopper", NVIDIA, "sm_90", "sm_90", generation(`hopper`)},
	{"ada", NVIDIA, "sm_89", "sm_89", generation(`lovelace|ada (?:gpu|card|generation|architecture)|` + geforceSeries("4"))},
	{"ampere", NVIDIA, "sm_8[06]", "sm_86", generation(`ampere|` + geforceSeries("3"))},
	{"turing", NVIDIA, "sm_75", "sm_75", generation(`turing|` + geforceSeries("2"))},
	{"volta", NVIDIA, "sm_70", "sm_70", generation(`volta`)},
	{"pascal", NVIDIA, "sm_6?", "sm_61", generation(`pascal|` + geforceSeries("1"))},
	{"maxwell", NVIDIA, "sm_5?", "sm_52", generation(`maxwell`)},
	{"kepler", NVIDIA, "sm_3?", "sm_37", generation(`kepler`)},
	{"rdna4", AMD, "gfx120?", "gfx1201", generation(`rdna ?4|rx 9000`)},
	{"rdna3.5", AMD, "gfx115?", "gfx1151", generation(`rdna ?3\.5|strix (?:halo|point)`)},
	{"rdna3", AMD, "gfx110?", "gfx1100", generation(`rdna ?3(?:$|[^.]|\.\D|\.$)|rx 7000`)},
	{"rdna2", AMD, "gfx103?", "gfx1030", generation(`rdna ?2|rx 6000`)},
	{"rdna1", AMD, "gfx101?", "gfx1010", generation(`rdna ?1|rx 5000`)},
	{"cdna3", AMD, "gfx942", "gfx942", generation(`cdna ?3`)},
	{"cdna2", AMD, "gfx90a", "gfx90a", generation(`cdna ?2`)},
	{"battlemage", Intel, "*arc*b[1-9]*", "", generation(`battlemage|arc b-series`)},
	{"alchemist", Intel, "*arc*a[1-9]*", "", generation(`alchemist|arc a-series`)},
}

func generation(names string) func() *regexp.Regexp { return lazy.Regexp(`\b(?:` + names + `)`) }

// geforceSeries matches "RTX 50 series", "50-series" and "RTX 50xx".
func geforceSeries(digit string) string {
	return `[gr]tx ?` + digit + `0(?:xx|(?:00)?[ -]series)|` + digit + `0-series`
}

// Generations finds the generations named in a text in lower case.
func Generations(text string) []Mention {
	var found []Mention
	for _, g := range generations {
		if at := g.expr().FindStringIndex(text); at != nil {
			found = append(found, Mention{Name: g.Name, Vendor: g.Vendor, Offset: at[0]})
		}
	}
	return found
}

// GenerationNamed returns the generation of a Mention, or the zero value.
func GenerationNamed(name string) Generation {
	for _, g := range generations {
		if g.Name == name {
			return g
		}
	}
	return Generation{}
}
