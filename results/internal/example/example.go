// Package example makes up runs for tests. None of them happened.
package example

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gpumatrix/gpumatrix/results"
)

// Started is when every example began.
var Started = time.Date(2026, 3, 14, 9, 30, 0, 0, time.UTC)

// Axes reads "a=1 b=unset" as axes.
func Axes(pairs string) results.Axes {
	axes := results.Axes{}
	for pair := range strings.FieldsSeq(pairs) {
		name, text, _ := strings.Cut(pair, "=")
		if axes[name] = (results.Value{Text: text}); text == "unset" {
			axes[name] = results.Value{Null: true}
		}
	}
	return axes
}

// Check reads "probe:status" as a check. The status may also be "known" for a
// known failure, "fixed" for one that passes, "blocked" for a check behind
// one, "undecided" for a conditional one, and "skipped" for one not selected.
func Check(text string) results.Check {
	probe, status, _ := strings.Cut(text, ":")
	check := results.Check{Probe: probe, Status: results.Status(status), Selected: true}
	switch status {
	case "pass", "unsupported":
		check.Expected = true
	case "known":
		check.Status, check.Expected, check.Known = results.Fail, true, "a known bug"
	case "fixed":
		check.Status, check.Known = results.Pass, "a known bug"
	case "blocked":
		check.Status, check.Expected = results.NotRun, true
	case "undecided":
		check.Status, check.Conditional = results.NotRun, true
	case "skipped":
		check.Status, check.Selected, check.Reason = results.NotRun, false, "not selected"
	}
	return check
}

// Cell makes a cell from the texts that Axes and Check read.
func Cell(axes, checks string) results.Cell {
	sum := sha256.Sum256([]byte(strings.Join(slices.Sorted(strings.FieldsSeq(axes)), " ")))
	cell := results.Cell{ID: fmt.Sprintf("%x", sum[:8]), Axes: Axes(axes), Settings: Axes(axes), Checks: []results.Check{}}
	for check := range strings.FieldsSeq(checks) {
		cell.Checks = append(cell.Checks, Check(check))
	}
	return cell
}

// Run makes a finished run of the cells, with its axes in the given order and
// any others after them.
func Run(order string, cells ...results.Cell) *results.Run {
	run := &results.Run{
		Schema: results.Schema, Name: "mylib", Subject: "v2.4.0-rc1", File: "matrix.yaml",
		Started: Started, Finished: Started.Add(time.Minute), Cells: cells,
	}
	values := map[string][]results.Value{}
	for _, cell := range cells {
		for name, value := range cell.Axes {
			if !slices.ContainsFunc(values[name], value.Equal) {
				values[name] = append(values[name], value)
			}
		}
	}
	for _, name := range append(strings.Fields(order), slices.Sorted(maps.Keys(values))...) {
		if values[name] != nil {
			run.Axes = append(run.Axes, results.Axis{Name: name, Values: values[name]})
			delete(values, name)
		}
	}
	return run
}

// Of makes a run with one cell for each text that Cell reads as checks.
func Of(checks ...string) *results.Run {
	cells := make([]results.Cell, len(checks))
	for i, text := range checks {
		cells[i] = Cell(fmt.Sprint("n=", i), text)
	}
	return Run("", cells...)
}

// Suite makes a cell with the one check "tests", from a text such as
// "known +a -b ?c": a status that Check reads, and then the cases, of which a
// passed, b failed and c was skipped.
func Suite(axes, text string) results.Cell {
	words := strings.Fields(text)
	cell := Cell(axes, "tests:"+words[0])
	var cases results.Cases
	for _, word := range words[1:] {
		switch id := word[1:]; word[0] {
		case '+':
			cases.Passed = append(cases.Passed, id)
		case '-':
			cases.Failed = append(cases.Failed, results.Case{ID: id, Message: "wrong sum"})
		default:
			cases.Skipped = append(cases.Skipped, results.Case{ID: id, Message: "no fp64"})
		}
	}
	if len(words) > 1 {
		cell.Checks[0].SetCases(cases)
	}
	return cell
}

// Packages reads "numpy=2.1 python=3.13" as conda's packages.
func Packages(pairs string) (packages []results.Package) {
	for pair := range strings.FieldsSeq(pairs) {
		name, version, _ := strings.Cut(pair, "=")
		packages = append(packages, results.Package{Manager: "conda", Name: name, Version: version})
	}
	return packages
}
