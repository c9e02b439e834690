package support

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/results/render/internal/view"
)

// A setup is what a user has and cannot simply change: the units that differ
// only in their variables, graded together.
type setup struct {
	// unit is any one of them.
	unit     *unit
	grade    Grade
	override string
	// begun means that something passed, even if the grade is Untested.
	begun bool
	notes []string
}

func (r *roles) setups(units []*unit) []setup {
	// A cure counts only on the machine that needed it.
	byMachine := slices.ContainsFunc(units, func(u *unit) bool { return len(u.cell.Variants) > 0 })
	var labels []string
	groups := map[string][]*unit{}
	for _, u := range units {
		key := u.label(r.folded)
		if byMachine {
			key += "\n" + u.label(machineFacts)
		}
		if groups[key] == nil {
			labels = append(labels, key)
		}
		groups[key] = append(groups[key], u)
	}
	setups := make([]setup, len(labels))
	for i, key := range labels {
		setups[i] = r.grade(groups[key])
	}
	return setups
}

// better orders units by how well they work.
func better(a, b *unit) int {
	order := []Grade{Untested, Unsupported, Partial, Supported}
	return cmp.Or(slices.Index(order, a.grade)-slices.Index(order, b.grade), b.failed-a.failed)
}

// grade starts from the unit that sets no variable, which is what a user gets,
// and looks for an override that does better.
func (r *roles) grade(units []*unit) setup {
	var overrides []string
	byOverride, caveats := map[string]*unit{}, map[string]*view.Set{}
	for _, u := range units {
		override := strings.Join(view.Settings(u.cell.Axes, r.overrides), " ")
		if byOverride[override] == nil {
			overrides, caveats[override] = append(overrides, override), &view.Set{}
		}
		for _, caveat := range u.caveats {
			caveats[override].Add(caveat)
		}
		// Variants that differ only in their image share an override.
		if byOverride[override] == nil || better(u, byOverride[override]) < 0 {
			byOverride[override] = u
		}
	}
	plain := byOverride[""]
	candidates := slices.DeleteFunc(slices.Clone(overrides), func(o string) bool { return plain != nil && byOverride[o].dodges(plain) })
	best := slices.MaxFunc(candidates, func(x, y string) int {
		return cmp.Or(better(byOverride[x], byOverride[y]), strings.Count(y, "=")-strings.Count(x, "="))
	})
	chosen := byOverride[best]
	if plain != nil && plain.grade == Untested && chosen.grade != Supported {
		best, chosen = "", plain // A bad override says nothing of the default.
	}
	s := setup{unit: chosen, grade: chosen.grade, begun: chosen.passed > 0, notes: slices.Clone(chosen.notes)}
	worse := slices.DeleteFunc(slices.Clone(overrides), func(o string) bool { return byOverride[o].failed == 0 || better(byOverride[o], chosen) >= 0 })
	even := !slices.ContainsFunc(overrides, func(o string) bool { return better(byOverride[o], chosen) != 0 })
	switch {
	case chosen.grade == Untested && s.begun:
		s.notes = append(s.notes, "Some checks did not run")
	case chosen.grade == Untested:
		s.notes = append(s.notes, "Did not run")
	case best == "" && len(worse) > 0:
		s.notes = append(s.notes, "Fails with "+either(worse))
	case best == "":
	case even && (chosen.grade != Supported || !r.departs(chosen)):
		s.notes = append(s.notes, "Tested only with "+view.List(overrides, mostNames))
	case plain == nil && chosen.grade == Supported && slices.ContainsFunc(worse, func(o string) bool { return chosen.dodges(byOverride[o]) }):
		s.grade, s.notes = Partial, append(s.notes, "Fails with "+either(worse)+", in a check that does not run with "+best)
		return s
	case plain != nil && elsewhere(plain, chosen):
		s.grade, s.notes = Partial, append(slices.Clone(plain.notes), "It does better with "+best+", but on another machine")
	default:
		s.notes = append(s.notes, needs(best, plain, worse))
		if s.grade == Supported {
			s.grade, s.override = Workaround, best
		}
	}
	if s.grade != Untested && s.grade != Unsupported {
		s.notes = append(s.notes, caveats[best].Items...)
	}
	return s
}

// elsewhere reports whether two units are known to have run on unlike machines.
// A CPU runtime's name for its device changes with its variables.
func elsewhere(a, b *unit) bool {
	differs := func(fact string) bool {
		x, y := a.facts.Get(fact), b.facts.Get(fact)
		return x != "" && y != "" && x != y
	}
	if a.grade == Untested || a.facts.Device == "cpu" || b.facts.Device == "cpu" {
		return a.grade != Untested && differs("platform")
	}
	// Where init failed, the model is the host's name for it, not the runtime's.
	return differs("platform") || differs("driver") || differs("arch") || differs("gpu") && (a.facts.Arch == "" || b.facts.Arch == "")
}

func needs(override string, plain *unit, worse []string) string {
	switch {
	case plain != nil && plain.grade != Untested && len(plain.notes) > 0:
		return fmt.Sprintf("Set %s. Without it, %s", override, plain.notes[0])
	case plain == nil && len(worse) > 0:
		return fmt.Sprintf("Set %s. It fails with %s", override, either(worse))
	default:
		return fmt.Sprintf("Set %s. It is untested without", override)
	}
}

// either lists overrides of which each one is enough to fail.
func either(overrides []string) string {
	text := strings.Join(overrides[:min(len(overrides), mostNames)], ", or with ")
	if more := len(overrides) - mostNames; more > 0 {
		text += ", or with " + view.Count(more, "other")
	}
	return text
}
