package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/gpumatrix/gpumatrix/results"
)

// narrowToCells returns a resumed run as if only the given cells had ever been
// selected, which is what --only answers for. The saved run keeps the earlier
// results of the other cells, so this says if any of those is a problem.
func narrowToCells(stderr io.Writer, run *results.Run, selected map[string]bool) *results.Run {
	narrowed := *run
	narrowed.Cells = slices.Clone(run.Cells)
	for i, cell := range run.Cells {
		if selected[cell.ID] {
			continue
		}
		narrowed.Cells[i] = results.Cell{ID: cell.ID, Axes: cell.Axes, Settings: cell.Settings, Optional: cell.Optional, Fingerprint: cell.Fingerprint}
		for _, check := range cell.Checks {
			left := results.Check{Probe: check.Probe, Status: results.NotRun, Reason: "not selected"}
			narrowed.Cells[i].Checks = append(narrowed.Cells[i].Checks, left)
		}
	}
	if whole := run.Verdict(); whole.Code != exitOK && whole.Code != narrowed.Verdict().Code {
		fmt.Fprintf(stderr, "warning: the exit code answers only for --only. With the earlier results of its other cells, the saved run has: %s.\n", whole.Reasons[0])
	}
	return &narrowed
}
