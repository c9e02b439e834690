package run

import (
	"errors"
	"slices"

	"github.com/gpumatrix/gpumatrix/results"
)

var errFailFast = errors.New("--fail-fast stopped the run")

// failFast stops the run if it was asked to, and the cell has failed.
func (r *runner) failFast(cell results.Cell) {
	if r.options.FailFast && slices.ContainsFunc(cell.Checks, func(c results.Check) bool { return c.Selected && c.Unexpected() }) {
		r.stop(errFailFast)
	}
}

// explainUnreached leaves the checks unfinished, so that --resume runs them.
func (r *runner) explainUnreached() {
	for _, cell := range r.journal.Snapshot().Cells {
		for _, check := range cell.Checks {
			if check.Status == results.NotRun && check.Unfinished {
				check.Reason = errFailFast.Error()
				_, _ = r.journal.SetCheck(cell.ID, check, nil) // Finish has the check even if the journal does not.
			}
		}
	}
}
