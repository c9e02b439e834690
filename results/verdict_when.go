package results

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// neverApplied names each probe whose condition on facts held in no cell, with
// the values that those facts had. A mistyped value would otherwise remove a
// probe from the whole run without a word.
func (r *Run) neverApplied() []string {
	seen := map[string]map[string][]string{} // By probe, and then by fact.
	for cell := range r.allCells() {
		for probe, facts := range cell.LeftOut {
			if seen[probe] == nil {
				seen[probe] = map[string][]string{}
			}
			for _, fact := range facts {
				fact = strings.TrimPrefix(fact, "facts.")
				if value := fmt.Sprintf("%q", cell.Facts.Get(fact)); !slices.Contains(seen[probe][fact], value) {
					seen[probe][fact] = append(seen[probe][fact], value)
				}
			}
		}
	}
	if len(seen) == 0 {
		return nil
	}
	for cell, check := range r.allChecks() {
		if _, leftOut := cell.LeftOut[check.Probe]; check.Status != NotRun || !check.Conditional && !leftOut {
			delete(seen, check.Probe)
		}
	}
	var notes []string
	for _, probe := range slices.Sorted(maps.Keys(seen)) {
		var facts []string
		for _, fact := range slices.Sorted(maps.Keys(seen[probe])) {
			facts = append(facts, "facts."+fact+" was "+strings.Join(seen[probe][fact], " or "))
		}
		notes = append(notes, fmt.Sprintf("%s ran nowhere, as its when held in no cell that ran (%s)", probe, strings.Join(facts, ", ")))
	}
	return notes
}
