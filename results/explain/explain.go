// Package explain finds the axes that decide whether a probe fails.
//
// Only real results count. A cell is red for a probe that found a fault there,
// and green where it passed; error, not-run and unsupported are neither.
package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/results"
)

// A Finding is one condition under which a probe fails and never passes. A
// probe has several if no single condition covers its failures.
type Finding struct {
	Probe string `json:"probe"`
	// Tests holds the ids of the probe's test cases that the finding is about. It
	// is empty for a finding about the probe as a whole.
	Tests []string `json:"tests,omitempty"`
	// When holds where every named axis has one of its listed values. Null also
	// stands for an axis that a cell lacks. It is empty if the probe passed
	// nowhere, and for Scattered failures.
	When map[string][]results.Value `json:"when"`
	// Text says all of the finding but the names of the probe and the tests.
	Text string `json:"text"`
	// Failed counts the cells that the finding covers, and Tested all that are
	// red or green.
	Failed int `json:"failed"`
	Tested int `json:"tested"`
	// Known means that the matrix expects each of these failures.
	Known bool `json:"known,omitempty"`
	// Scattered marks the failures that fit no short condition.
	Scattered bool `json:"scattered,omitempty"`
	// CuredBy lists the values of variables that turn such a cell green.
	CuredBy map[string][]results.Value `json:"cured_by,omitempty"`
	// Irrelevant names the axes that were varied without effect.
	Irrelevant []string `json:"irrelevant,omitempty"`
	// Packages differ between the failing and the passing cells, the likeliest cause first.
	Packages []Package `json:"packages,omitempty"`
	// Rivals are conditions as small as When that fit the cells as well.
	Rivals []Rival `json:"rivals,omitempty"`
}

// A Rival is a condition that the cells cannot tell from a finding's own.
type Rival struct {
	When map[string][]results.Value `json:"when"`
	// Decider is a cell that fails if the rival is right and passes otherwise:
	// one of the run's that has no result, or else one to add to the matrix, less
	// the axes that a template would fill in anew. It is nil if there can be none.
	Decider results.Axes `json:"decider,omitempty"`
}

// Run explains every probe that failed somewhere, in the order of the probes,
// each followed by its test cases.
func Run(run *results.Run) []Finding {
	findings := []Finding{}
	spreads := slices.DeleteFunc(spreadsOf(run), func(o *spread) bool { return o.red.empty() })
	if len(spreads) == 0 {
		return findings
	}
	t := newTable(run)
	for i, o := range spreads {
		groups := t.joinByRule(testResults(t.cells, o.probe))
		if len(groups) > 1 {
			o.setApartKnown(t.cells)
		}
		if twin := slices.IndexFunc(spreads[:i], o.alike); twin >= 0 {
			o.findings = spreads[twin].findings
		} else {
			o.findings = t.explain(o)
		}
		for _, f := range o.findings {
			f.Probe = o.probe
			findings = append(findings, f)
		}
		findings = append(findings, t.explainTests(o.probe, groups)...)
	}
	return findings
}

// Lines words findings for people, naming together the probes that fail alike.
func Lines(findings []Finding) []string {
	// A probe's own finding is not told where its tests say the same.
	byTests := map[[2]string]bool{}
	for _, f := range findings {
		byTests[[2]string{f.Probe, f.Text}] = byTests[[2]string{f.Probe, f.Text}] || len(f.Tests) > 0
	}
	lines := []string{}
	lineOf, probes := map[string]int{}, map[string][]string{}
	described := map[string]bool{}
	// Many findings differ in the same packages, which are named only the first time.
	text := func(f Finding) string {
		if len(f.Packages) == 0 {
			return f.Text
		}
		clause := describePackages(f.Packages)
		if described[clause] {
			return strings.Replace(f.Text, "; "+clause, "", 1)
		}
		described[clause] = true
		return f.Text
	}
	for _, f := range findings {
		switch {
		case len(f.Tests) == 1:
			lines = append(lines, fmt.Sprintf("%s: %s %s", printable(f.Probe), few(shortIDs(f.Tests)), text(f)))
		case len(f.Tests) > 1:
			lines = append(lines, fmt.Sprintf("%s: each of %d tests (%s) %s", printable(f.Probe), len(f.Tests), few(shortIDs(f.Tests)), text(f)))
		case !byTests[[2]string{f.Probe, f.Text}]:
			if probes[f.Text] == nil {
				lineOf[f.Text], lines = len(lines), append(lines, text(f))
			}
			probes[f.Text] = append(probes[f.Text], f.Probe)
		}
	}
	for whole, line := range lineOf {
		lines[line] = few(probes[whole]) + ": " + lines[line]
	}
	return lines
}

// few lists some names and counts the rest.
func few(names []string) string {
	const most = 4
	var more string
	if len(names) > most {
		names, more = names[:most-1], fmt.Sprintf(" and %d more", len(names)-most+1)
	}
	return printable(strings.Join(names, ", ")) + more
}

// A spread is the cells in which a probe, or some of its tests, failed and passed.
type spread struct {
	probe                  string
	red, green, unexpected cellSet
	// open holds the cells in which the probe could yet give a result.
	open cellSet
	// mixed means that the probe's tests fail under several conditions, and
	// besideKnown that green has the cells with only known failures among them.
	mixed, besideKnown bool
	findings           []Finding
}

func newSpread(probe string, cells int) *spread {
	return &spread{probe: probe, red: newCellSet(cells), green: newCellSet(cells), unexpected: newCellSet(cells), open: newCellSet(cells)}
}

func (o *spread) add(p *spread) {
	o.red, o.green, o.unexpected, o.open = o.red.or(p.red), o.green.or(p.green), o.unexpected.or(p.unexpected), o.open.or(p.open)
}

func couldYetRun(check *results.Check) bool {
	return (check.Status == results.NotRun || check.Status == results.Error) && !check.Expected
}

func (o *spread) alike(p *spread) bool {
	return !o.mixed && !p.mixed && slices.Equal(o.red, p.red) && slices.Equal(o.green, p.green) &&
		slices.Equal(o.unexpected, p.unexpected) && slices.Equal(o.open, p.open)
}

func spreadsOf(run *results.Run) []*spread {
	var spreads []*spread
	byProbe := map[string]*spread{}
	for i := range run.Cells {
		for j := range run.Cells[i].Checks {
			check := &run.Cells[i].Checks[j]
			o := byProbe[check.Probe]
			if o == nil {
				o = newSpread(check.Probe, len(run.Cells))
				byProbe[check.Probe] = o
				spreads = append(spreads, o)
			}
			switch {
			case check.Status == results.Pass:
				o.green.add(i)
			case check.Status.Failed():
				o.red.add(i)
				if !check.Expected {
					o.unexpected.add(i)
				}
			case couldYetRun(check):
				o.open.add(i)
			}
		}
	}
	return spreads
}
