package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/diagnose"
)

// longestReason keeps a message readable; the log has the rest.
const longestReason = 1000

// What says how a check ended: "crash SIGBUS in hipStreamDestroy".
func What(check *results.Check) string {
	what := MarkOf(check).Name
	if check.Signal != "" {
		what += " " + check.Signal
	} else if check.ExitCode != nil && *check.ExitCode != 0 && check.Status == results.Fail && check.Call == "" && !strings.Contains(check.Reason, "exit status") {
		what += fmt.Sprintf(" (exit %d)", *check.ExitCode)
	}
	if check.Call != "" {
		what += " in " + check.Call
	}
	if len(check.Counts) > 1 {
		what += " (" + counts(check) + ")"
	}
	return Name(what)
}

func counts(check *results.Check) string {
	var parts []string
	for _, status := range slices.Sorted(maps.Keys(check.Counts)) {
		parts = append(parts, fmt.Sprint(check.Counts[status], " ", status))
	}
	return strings.Join(parts, ", ")
}

// Repeats gives "1 fail, 2 pass in 3 runs: " for a failure whose repeats disagreed.
func Repeats(check *results.Check) string {
	if len(check.Counts) < 2 || !check.Status.Failed() {
		return ""
	}
	runs := 0
	for _, n := range check.Counts {
		runs += n
	}
	return fmt.Sprintf("%s in %d runs: ", counts(check), runs)
}

// Reason returns a check's reason, which the first release stored after its Repeats.
func Reason(check *results.Check) string { return strings.TrimPrefix(check.Reason, Repeats(check)) }

// why gives the reason for a result on one line.
func why(check *results.Check) string {
	switch {
	case check.Status == results.Pass && check.Unexpected():
		return Sentence(strings.TrimSuffix("remove it from expect, which says that it fails: "+check.Known, ": "), longestReason)
	case check.Expected && check.Known != "" && check.Status != results.Pass:
		return Sentence(check.Known, longestReason)
	default:
		return Sentence(Reason(check), longestReason)
	}
}

// Summary says on one line how a check ended and, unless it simply passed, why.
func Summary(check *results.Check) string {
	if check.Status == results.Pass && check.Expected {
		return What(check)
	}
	// What has named the call already.
	return strings.TrimSuffix(What(check)+": "+strings.TrimPrefix(why(check), check.Call+": "), ": ")
}

// subject names the finding's probes.
func (f Finding) subject() string {
	const most = 4
	names := make([]string, len(f.Probes))
	for i, probe := range f.Probes {
		names[i] = Name(probe)
	}
	return List(names, most)
}

// where names the finding's cells by their ids.
func (s *Sheet) where(f Finding) string {
	const most = 4
	ids := make([]string, len(f.Cells))
	for i, cell := range f.Cells[:min(most, len(f.Cells))] {
		ids[i] = s.ID(cell)
	}
	where := List(ids, most)
	if f.Check.Status == results.NotRun && f.Cells[0].Optional {
		where += "; optional"
	}
	return where
}

// Heading says what happened: "stream/at-exit: crash SIGBUS, in 4 cells".
func (f Finding) Heading() string {
	heading := f.subject() + ": " + What(f.Check)
	if len(f.Cells) > 1 {
		heading += ", in " + Count(len(f.Cells), "cell")
	}
	return heading
}

// Text says on one line what a finding is, without its cells.
func (f Finding) Text() string {
	text := cmp.Or(why(f.Check), MarkOf(f.Check).Name)
	if IsProblem(f.Check) || f.Check.Status.Failed() {
		text = strings.TrimPrefix(Summary(f.Check), "known ")
	}
	if len(f.Probes) > 0 {
		text = f.subject() + ": " + text
	}
	return text
}

// Brief says a whole finding on one line.
func (s *Sheet) Brief(f Finding) string {
	text := f.Text()
	switch {
	case len(s.Cells) == 1:
		return text
	case len(f.Cells) == len(s.Cells):
		return text + " [every cell]"
	default:
		return text + " [" + s.where(f) + "]"
	}
}

// A Detail is one named line about a check.
type Detail struct{ Name, Text string }

// Details gives a check's reason, cause, advice and notes.
func Details(check *results.Check) []Detail {
	// The reason for a cell that did not start ends with the advice, for views that show nothing else.
	advice, bare := diagnose.Advice(check.Cause), *check
	bare.Reason = strings.TrimSuffix(check.Reason, " "+advice)
	details := []Detail{{"reason", why(&bare)}, {"cause", Name(check.Cause)}, {"advice", advice}}
	if check.Status.Failed() && !check.Expected {
		details = append(details, Detail{"known", Sentence(check.Known, longestReason)})
	}
	details = append(details, suiteDetails(check)...)
	for _, note := range check.Notes[:min(len(check.Notes), 5)] {
		details = append(details, Detail{"note", Sentence(note, longestReason)})
	}
	return slices.DeleteFunc(details, func(d Detail) bool { return d.Text == "" })
}

// Tail gives the last lines of a check's output, unless they only repeat its reason.
func Tail(check *results.Check) []string {
	const lines, length = 8, 400
	if len(check.Tail) == 0 || slices.Equal(check.Tail, []string{check.Reason}) {
		return nil
	}
	tail := strings.Split(Text(strings.Join(check.Tail, "\n")), "\n")
	tail = tail[max(len(tail)-lines, 0):]
	for i := range tail {
		tail[i] = Clip(tail[i], length)
	}
	return tail
}
