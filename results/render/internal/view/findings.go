package view

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/results"
)

// A Finding is one result that the same probes gave in several cells.
type Finding struct {
	Mark Mark
	// Check is the result of Probes[0] in Cells[0], which stands for the rest.
	Check  *results.Check
	Probes []string
	Cells  []*results.Cell
}

// Findings sorts what did not simply pass into groups of like results.
type Findings struct {
	// Problems are the unexpected results and the errors, the worst first.
	Problems                   []Finding
	Known, Unsupported, NotRun []Finding
}

// IsProblem reports whether a check was unexpected or could not be tested.
func IsProblem(check *results.Check) bool { return check.Unexpected() || check.Status == results.Error }

// HasProblem reports whether any of a cell's checks is a problem.
func HasProblem(cell *results.Cell) bool {
	return slices.ContainsFunc(cell.Checks, func(c results.Check) bool { return IsProblem(&c) })
}

// fewFindings is as many as are worth telling apart by their output.
const fewFindings = 12

// Findings groups the results of the sheet.
func (s *Sheet) Findings() Findings {
	known := func(c *results.Check) bool { return c.Status.Failed() && c.Expected }
	is := func(status results.Status) func(*results.Check) bool {
		return func(c *results.Check) bool { return c.Status == status }
	}
	reason := func(c *results.Check) string { return c.Reason }
	found := Findings{
		Problems: s.group(IsProblem, func(c *results.Check) string {
			return signature(c) + failedTests(c) + shape(strings.Join(c.Tail, "\n"))
		}),
		Known:       s.group(known, Summary),
		Unsupported: s.group(is(results.Unsupported), reason),
		NotRun:      s.byReason(),
	}
	if len(found.Problems) > fewFindings {
		found.Problems = s.group(IsProblem, signature)
	}
	slices.SortStableFunc(found.Problems, func(a, b Finding) int {
		return cmp.Or(gravity(b.Check)-gravity(a.Check), len(b.Cells)-len(a.Cells))
	})
	return found
}

// gravity is Severity without its order among the kinds of failure.
func gravity(c *results.Check) int {
	if c.Status.Failed() {
		return results.Check{Status: results.Fail}.Severity()
	}
	return c.Severity()
}

func signature(c *results.Check) string {
	reason := c.Reason
	if c.Status != results.Error {
		reason = shape(reason)
	}
	exit := ""
	if c.ExitCode != nil {
		exit = fmt.Sprint(*c.ExitCode)
	}
	return strings.Join([]string{string(c.Status), c.Signal, c.Call, c.Cause, c.Known, exit, reason}, "\x00")
}

var numbers = regexp.MustCompile(`0x[0-9a-fA-F]+|[0-9]+`)

// shape drops the addresses, times and counts that differ between like failures.
func shape(text string) string { return numbers.ReplaceAllString(text, "0") }

// group joins checks with equal keys: first across the cells of each probe,
// then across probes that did the same in the same cells.
func (s *Sheet) group(wanted func(*results.Check) bool, key func(*results.Check) string) []Finding {
	var byProbe []Finding
	var keys []string
	index := map[[2]string]int{}
	for _, cell := range s.Cells {
		for i := range cell.Checks {
			check := &cell.Checks[i]
			if !wanted(check) {
				continue
			}
			k := [2]string{check.Probe, key(check)}
			at, seen := index[k]
			if !seen {
				at, index[k], keys = len(byProbe), len(byProbe), append(keys, k[1])
				byProbe = append(byProbe, Finding{Mark: MarkOf(check), Check: check, Probes: []string{check.Probe}})
			}
			byProbe[at].Cells = append(byProbe[at].Cells, cell)
		}
	}
	var findings []Finding
	clear(index)
	for i, finding := range byProbe {
		var ids strings.Builder
		for _, cell := range finding.Cells {
			ids.WriteString(cell.ID + " ")
		}
		k := [2]string{ids.String(), keys[i]}
		if at, seen := index[k]; seen {
			findings[at].Probes = append(findings[at].Probes, finding.Probes...)
		} else {
			index[k], findings = len(findings), append(findings, finding)
		}
	}
	return findings
}

// byReason groups what did not run by its reason alone, for the probe is
// beside the point. Checks that a failure in their cell accounts for are left out.
func (s *Sheet) byReason() []Finding {
	var findings []Finding
	index := map[string]int{}
	for _, cell := range s.Cells {
		if slices.ContainsFunc(cell.Checks, closedGate) {
			continue
		}
		for i := range cell.Checks {
			check := &cell.Checks[i]
			if check.Status != results.NotRun || !s.Run.InScope(*check) {
				continue
			}
			key := fmt.Sprint(cell.Optional, check.Reason)
			at, seen := index[key]
			if !seen {
				at, index[key] = len(findings), len(findings)
				findings = append(findings, Finding{Mark: MarkOf(check), Check: check})
			}
			if f := &findings[at]; len(f.Cells) == 0 || f.Cells[len(f.Cells)-1] != cell {
				f.Cells = append(f.Cells, cell)
			}
		}
	}
	return findings
}

func closedGate(c results.Check) bool {
	return c.IsGate() && (c.Status.Failed() || c.Status == results.Error)
}
