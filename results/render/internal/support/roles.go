package support

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/internal/axes"
	"github.com/gpumatrix/gpumatrix/results/render/internal/view"
)

// Beside the run's axes, a table may use the probe groups and what was observed.
const (
	probeAxis   = "probe"
	factsPrefix = "facts."
)

// roles says what becomes of each axis that varies.
type roles struct {
	rows, columns []string
	// overrides are the variables among the rest, and folded the others.
	overrides, folded []string
	// unset holds the overrides that some cell, one that sets none, leaves null.
	unset view.Set
	// free has the values of each folded axis that the shown ones do not decide.
	free map[string]*view.Set
	// nowhere holds the probes that were unsupported wherever they ran.
	nowhere view.Set
	byProbe bool
	sample  bool
}

func chooseRoles(sheet *view.Sheet, rows, columns []string) (*roles, error) {
	r := &roles{rows: slices.Clone(rows), columns: slices.Clone(columns), free: map[string]*view.Set{}, sample: sheet.Run.Sample != nil}
	known := sheet.Axes
	if len(rows)+len(columns) == 0 {
		r.chooseDefaults(sheet)
	} else if err := r.resolve(known); err != nil {
		return nil, err
	}
	shown := slices.Concat(r.rows, r.columns)
	r.byProbe = slices.Contains(shown, probeAxis) && !slices.Contains(known, probeAxis)
	for _, axis := range sheet.Varying {
		switch {
		case slices.Contains(shown, axis):
		case axes.IsVariable(axis):
			r.overrides = append(r.overrides, axis)
		default:
			r.folded = append(r.folded, axis)
			tells := func(by string) bool {
				return by == factsPrefix+axis || axes.Decide(sheet.Run.Cells, []string{by}, axis)
			}
			if slices.Contains(sheet.Labels, axis) && !slices.ContainsFunc(shown, tells) {
				r.free[axis] = &view.Set{}
			}
		}
	}
	r.findUnset(sheet)
	r.findNowhere(sheet)
	return r, nil
}

func (r *roles) findUnset(sheet *view.Sheet) {
	for _, cell := range sheet.Cells {
		if len(view.Settings(cell.Axes, r.overrides)) > 0 {
			continue
		}
		for _, axis := range r.overrides {
			if cell.Axes[axis].Null {
				r.unset.Add(axis)
			}
		}
	}
}

// departs reports whether a unit sets a variable that users by default do not.
func (r *roles) departs(u *unit) bool { return len(view.Settings(u.cell.Axes, r.unset.Items)) > 0 }

func (r *roles) findNowhere(sheet *view.Sheet) {
	var lacking, decided view.Set
	for _, cell := range sheet.Cells {
		for _, env := range cell.Environments() {
			for _, check := range env.Checks {
				if check.Status == results.Unsupported {
					lacking.Add(check.Probe)
				} else if view.Tested(check) {
					decided.Add(check.Probe)
				}
			}
		}
	}
	for _, probe := range lacking.Items {
		if !decided.Has(probe) {
			r.nowhere.Add(view.Name(probe))
		}
	}
}

func (r *roles) chooseDefaults(sheet *view.Sheet) {
	for _, axis := range axes.OfHost {
		if slices.Contains(sheet.Varying, axis) {
			r.columns = append(r.columns, axis)
		}
	}
	for _, axis := range sheet.Labels {
		if !axes.IsVariable(axis) && !slices.Contains(axes.OfHost, axis) {
			r.rows = append(r.rows, axis)
		}
	}
	if slices.ContainsFunc(sheet.Cells, func(c *results.Cell) bool { return len(c.Variants) > 0 }) && !slices.Contains(r.columns, "gpu") {
		r.columns = append(r.columns, factsPrefix+"gpu")
	}
	if len(r.rows) == 0 && len(r.columns) > 0 {
		last := len(r.columns) - 1
		r.rows, r.columns = r.columns[last:], r.columns[:last]
	}
	// A sparse matrix with many hosts would be nearly all untested entries.
	const mostColumns = 12
	for len(r.columns) > 0 && combinations(sheet, r.columns) > mostColumns {
		last := len(r.columns) - 1
		r.rows, r.columns = append(slices.Clip(r.rows), r.columns[last]), r.columns[:last]
	}
}

func combinations(sheet *view.Sheet, names []string) int {
	seen := map[string]bool{}
	for _, cell := range sheet.Cells {
		for _, env := range cell.Environments() {
			seen[(&unit{cell: cell, facts: &env.Facts}).label(names)] = true
		}
	}
	return len(seen)
}

// resolve checks the names that the user gave, and completes those of variables.
func (r *roles) resolve(known []string) error {
	var seen view.Set
	for _, list := range [][]string{r.rows, r.columns} {
		for i, axis := range list {
			fact, isFact := strings.CutPrefix(axis, factsPrefix)
			switch {
			case slices.Contains(known, axis), axis == probeAxis, isFact && slices.Contains(results.FactNames(), fact):
			case slices.Contains(known, axes.EnvPrefix+axis):
				list[i] = axes.EnvPrefix + axis
			default:
				choices := append(slices.Clone(known), probeAxis, "facts.gpu", "facts.driver")
				return fmt.Errorf("the run has no axis %q; choose from %s, or another fact", axis, view.Line(strings.Join(choices, ", ")))
			}
			if !seen.Add(list[i]) {
				return fmt.Errorf("the axis %q is named twice", axis)
			}
		}
	}
	return nil
}
