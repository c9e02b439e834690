package support

import (
	"cmp"
	"fmt"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/render/internal/view"
)

// caveats says where a result may not hold for what the entry is labelled with.
func caveats(env *results.Cell, checks []results.Check) []string {
	var usages view.Set
	probes := map[string][]string{}
	for i := range checks {
		usage := view.Usage(&checks[i])
		usages.Add(usage)
		probes[usage] = append(probes[usage], view.Name(checks[i].Probe))
	}
	var notes []string
	for _, usage := range usages.Items {
		notes = append(notes, view.List(probes[usage], mostNames)+" "+usage)
	}
	if audit := env.Audit; audit.Verdict == "partial" || audit.Verdict == "jit" {
		notes = append(notes, "audit: "+view.Sentence(cmp.Or(audit.Reason, audit.Verdict), longestFootnote))
	}
	return notes
}

// findLeftOut notes the probes that ran elsewhere in the table and that a
// condition left out of this unit, or their group if all of it was left out.
func (u *unit) findLeftOut(tested []string) {
	var here, leftOut view.Set
	for _, check := range u.checks {
		here.Add(check.Probe)
		here.Add(view.Group(check.Probe))
	}
	for _, probe := range tested {
		switch {
		case here.Has(probe), results.Check{Probe: probe}.IsGate():
		case here.Has(view.Group(probe)):
			leftOut.Add(view.Name(probe))
		default:
			leftOut.Add(view.Name(view.Group(probe)))
		}
	}
	if len(leftOut.Items) > 0 {
		u.caveats = append(u.caveats, "Not tested there: "+leftOut.List(2*mostNames))
	}
}

// mostCasesRun returns, for each probe, the most test cases that it ran in any unit.
func mostCasesRun(units []*unit) map[string]int {
	most := map[string]int{}
	for _, u := range units {
		for _, check := range u.checks {
			if t := check.Tests; t != nil {
				most[check.Probe] = max(most[check.Probe], t.Passed+t.Failed)
			}
		}
	}
	return most
}

// findShortSuites notes a suite that ran fewer cases here than elsewhere in the
// table, or skipped most of them. A few skips that every cell has say nothing.
func (u *unit) findShortSuites(mostRan map[string]int) {
	for _, check := range u.checks {
		if check.Tests == nil {
			continue
		}
		if ran, skipped := check.Tests.Passed+check.Tests.Failed, check.Tests.Skipped; ran < mostRan[check.Probe] || ran < skipped {
			u.caveats = append(u.caveats, fmt.Sprintf("%s ran only %d of %d cases", view.Name(check.Probe), ran, max(ran+skipped, mostRan[check.Probe])))
		}
	}
}
