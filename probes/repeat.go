package probes

import (
	"cmp"
	"math"
	"slices"

	"github.com/gpumatrix/gpumatrix/results"
)

// repeat runs a probe as often as it asks, and returns its check with the
// output of the worst run. If the cell is lost on the way, the check holds the
// failures seen until then, or else has no status.
func (d Driver) repeat(probe string) (results.Check, string, error) {
	command := d.Launch.Command(probe)
	var runs repeats
	for range max(command.Repeat, 1) {
		outcome, err := d.Agent.Run(stepOf(d.Launch, probe, command))
		if err != nil {
			if !runs.worst.Status.Failed() {
				return results.Check{}, "", err
			}
			return runs.check(), runs.output, err
		}
		runs.add(outcome.check(probe), outcome.Output)
		if outcome.Unkillable {
			break
		}
	}
	return runs.check(), runs.output, nil
}

// repeats folds the runs of one probe into one check.
type repeats struct {
	worst   results.Check
	output  string
	counts  map[results.Status]int
	runs    int
	seconds float64
	// all gathers the cases of every run, and the first thing that one left untested.
	all results.Check
}

func (r *repeats) add(check results.Check, output string) {
	if r.counts == nil {
		r.counts = map[results.Status]int{}
	}
	r.counts[check.Status]++
	r.runs++
	r.seconds += check.Seconds
	if check.Tests != nil {
		all, more := r.all.Cases, check.Cases
		r.all.SetCases(results.Cases{
			Passed: slices.Concat(all.Passed, more.Passed), Failed: slices.Concat(all.Failed, more.Failed), Skipped: slices.Concat(all.Skipped, more.Skipped),
		})
	}
	if check.Status == results.Error {
		check.Incomplete = check.Reason
	}
	r.all.Incomplete = cmp.Or(r.all.Incomplete, check.Incomplete)
	// Known failures are applied later, so for now any pass is an expected one.
	check.Expected = check.Expected || check.Status == results.Pass
	if r.runs == 1 || check.Severity() > r.worst.Severity() {
		r.worst, r.output = check, output
	}
}

func (r *repeats) check() results.Check {
	check := r.worst
	if check.Tests, check.Cases, check.Incomplete = r.all.Tests, r.all.Cases, r.all.Incomplete; check.Tests == nil || !check.Status.Failed() {
		check.Incomplete = ""
	}
	check.Expected = check.Expected && check.Status != results.Pass
	if r.runs == 1 {
		return check
	}
	check.Counts, check.Seconds = r.counts, math.Round(r.seconds*1000)/1000
	// A check that never passed is broken, in however many ways. An error is no
	// verdict, and a declared limit of the platform allows a pass as well as a crash.
	if r.counts[results.Pass] > 0 && check.Status != results.Pass && check.Status != results.Error && !check.Expected {
		check.Status = results.Flaky
	}
	return check
}
