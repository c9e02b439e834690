package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/results"
)

// failedCells returns the ids of the cells that failed or had an error in the
// run that args names, among the selected ones. A nil selection holds every cell.
func failedCells(m *matrix.Matrix, args []string, selected map[string]bool) (map[string]bool, error) {
	earlier, err := openRun(args)
	if err != nil {
		return nil, err
	}
	failed := map[string]bool{}
	for _, cell := range earlier.Cells {
		if slices.ContainsFunc(cell.Checks, func(c results.Check) bool { return c.Unexpected() || c.Status == results.Error }) {
			failed[cell.ID] = true
		}
	}
	cells := map[string]bool{}
	for _, cell := range m.Cells {
		if failed[cell.ID] && (selected == nil || selected[cell.ID]) {
			cells[cell.ID] = true
		}
	}
	// Running nothing must not pass for a success.
	switch {
	case len(failed) == 0:
		return nil, errors.New("no cell failed in that run, so there is nothing to repeat")
	case len(cells) == 0:
		return nil, fmt.Errorf("none of the %d cells that failed in that run is selected from this matrix", len(failed))
	}
	return cells, nil
}
