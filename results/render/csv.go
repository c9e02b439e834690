package render

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/internal/axes"
	"github.com/gpumatrix/gpumatrix/results/render/internal/view"
)

var (
	csvCheckColumns = strings.Fields("probe status expected selected reason cause known exit_code signal call seconds log")
	csvFacts        = strings.Fields("platform gpu arch driver toolkit")
)

// CSV writes a line for each check, with a column for each axis. A cell with
// variants has each variant's lines.
func CSV(w io.Writer, run *results.Run) error {
	names := axes.Names(run)
	tail := append(slices.Clone(csvCheckColumns), "ran_on", "image_digest")
	for _, fact := range csvFacts {
		tail = append(tail, "facts."+fact)
	}
	hasTests := slices.ContainsFunc(run.Cells, func(cell results.Cell) bool {
		return slices.ContainsFunc(cell.Checks, func(c results.Check) bool { return c.Tests != nil })
	})
	if hasTests {
		tail = append(tail, "tests.passed", "tests.failed", "tests.skipped")
	}
	head := []string{"cell"}
	for _, axis := range names {
		if axis == "cell" || slices.Contains(tail, axis) {
			axis = "matrix." + axis
		}
		head = append(head, axis)
	}
	out := newSpreadsheet(w)
	out.row(head, tail)
	for i := range run.Cells {
		cell := &run.Cells[i]
		label := make([]string, 1+len(names))
		label[0] = cell.ID
		for j, axis := range names {
			if value, ok := cell.Axes[axis]; ok {
				label[1+j] = value.String()
			}
		}
		for _, env := range view.Parts(cell) {
			place := []string{env.Host, env.ImageDigest}
			for _, fact := range csvFacts {
				place = append(place, env.Facts.Get(fact))
			}
			for _, check := range env.Checks {
				var counts []string
				if t := check.Tests; t != nil {
					counts = []string{strconv.Itoa(t.Passed), strconv.Itoa(t.Failed), strconv.Itoa(t.Skipped)}
				} else if hasTests {
					counts = make([]string, 3)
				}
				out.row(label, csvCheck(check), place, counts)
			}
		}
	}
	return out.flush()
}

func csvCheck(c results.Check) []string {
	exit := ""
	if c.ExitCode != nil {
		exit = strconv.Itoa(*c.ExitCode)
	}
	return []string{
		c.Probe, string(c.Status), strconv.FormatBool(c.Expected), strconv.FormatBool(c.Selected), view.Repeats(&c) + view.Reason(&c),
		c.Cause, c.Known, exit, c.Signal, c.Call, strconv.FormatFloat(c.Seconds, 'f', 3, 64), c.Log,
	}
}

type spreadsheet struct {
	*csv.Writer
	fields []string
}

func newSpreadsheet(w io.Writer) *spreadsheet { return &spreadsheet{Writer: csv.NewWriter(w)} }

// row puts an apostrophe before whatever a spreadsheet would take for a formula.
func (s *spreadsheet) row(parts ...[]string) {
	s.fields = s.fields[:0]
	for _, part := range parts {
		for _, field := range part {
			if field = view.Line(field); strings.IndexAny(strings.TrimSpace(field), "=+-@＝＋－＠") == 0 {
				field = "'" + field
			}
			s.fields = append(s.fields, field)
		}
	}
	_ = s.Write(s.fields) // The error is kept for flush.
}

func (s *spreadsheet) flush() error {
	s.Flush()
	return s.Error()
}
