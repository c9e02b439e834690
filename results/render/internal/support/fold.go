package support

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/results/render/internal/view"
)

// How many names a footnote lists, and how many footnotes an entry has.
const (
	mostNames = 3
	mostNotes = 6
)

var machineFacts = []string{"facts.gpu", "facts.driver", "facts.platform"}

// fold grades the units of one entry, and adds its footnotes to notes.
func (r *roles) fold(units []*unit, notes *view.Set) Entry {
	if len(units) == 0 {
		return Entry{Grade: Untested}
	}
	setups := r.setups(units)
	count := map[Grade]int{}
	var overrides, texts view.Set
	var begun bool
	where := map[string][]setup{}
	for _, s := range setups {
		count[s.grade]++
		begun = begun || s.begun
		overrides.Add(s.override)
		for _, note := range s.notes {
			texts.Add(note)
			where[note] = append(where[note], s)
		}
	}
	gaps, whole := r.gaps(units)
	entry := Entry{}
	switch works := count[Supported] + count[Workaround]; {
	case count[Partial] > 0, count[Unsupported] > 0 && works > 0:
		entry.Grade = Partial
	case count[Unsupported] > 0:
		entry.Grade = Unsupported
		entry.CannotWork = !slices.ContainsFunc(setups, func(s setup) bool { return !s.unit.cannotWork })
	case count[Untested] > 0 || !whole:
		entry.Grade, entry.Partly = Untested, begun
	case count[Workaround] > 0:
		entry.Grade, entry.Overrides = Workaround, overrides.Items[:min(len(overrides.Items), mostNames)]
	default:
		entry.Grade = Supported
	}
	if entry.Grade == Untested && !begun {
		return entry
	}
	var all []string
	for _, text := range texts.Items[:min(len(texts.Items), mostNotes+1)] {
		all = append(all, text+r.where(where[text], setups))
	}
	if len(all) > mostNotes {
		all = append(all[:mostNotes-1], "Further notes are left out")
	}
	for _, text := range append(all, gaps...) {
		entry.Notes = append(entry.Notes, notes.Number(text))
	}
	slices.Sort(entry.Notes)
	return entry
}

// where says which of an entry's setups a note is about: " (driver 535, 550)".
func (r *roles) where(some, all []setup) string {
	if len(some) == len(all) {
		return ""
	}
	var parts []string
	within := slices.Clone(all)
	for _, axis := range append(slices.Clip(r.folded), machineFacts...) {
		var values view.Set
		for _, s := range some {
			values.Add(cmp.Or(s.unit.value(axis), "none"))
		}
		before := len(within)
		within = slices.DeleteFunc(within, func(s setup) bool { return !values.Has(cmp.Or(s.unit.value(axis), "none")) })
		if len(within) < before {
			parts = append(parts, strings.TrimPrefix(view.AxisName(axis), factsPrefix)+" "+values.List(2*mostNames))
		}
		if len(within) == len(some) {
			return " (" + strings.Join(parts, "; ") + ")"
		}
	}
	return " (" + strings.Join(append(parts, fmt.Sprintf("%d of %d combinations", len(some), len(within))), "; ") + ")"
}

// gaps names the folded values that an entry has no cell for. That makes it
// less than whole in a sample, but not where the matrix leaves them out.
func (r *roles) gaps(units []*unit) (notes []string, whole bool) {
	possible := 1.0
	for _, axis := range r.folded {
		all := r.free[axis]
		if all == nil {
			continue
		}
		var here view.Set
		for _, u := range units {
			here.Add(u.value(axis))
		}
		if len(here.Items) > 0 {
			possible *= float64(len(all.Items))
		}
		if len(here.Items) > 0 && len(here.Items) < len(all.Items) {
			notes = append(notes, "Only with "+view.AxisName(axis)+" "+here.List(2*mostNames))
		}
	}
	if r.sample && float64(r.combinationsIn(units)) < possible {
		return append(notes, "The sample has only some of the combinations"), false
	}
	return notes, true
}

// combinationsIn counts each once, on however many machines it ran.
func (r *roles) combinationsIn(units []*unit) int {
	seen := map[string]bool{}
	for _, u := range units {
		seen[u.label(r.folded)] = true
	}
	return len(seen)
}
