package explain

import (
	"maps"
	"slices"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/internal/axes"
)

// mostRivals keeps a sparse matrix from drowning a finding in doubts.
const mostRivals = 3

// addRivals names each rival with a cell that would decide: one of the run's
// that has no result, or else one that its matrix could have.
func (d *draft) addRivals(rivals []rule) {
	var undecidable []string
	for _, rival := range rivals[:min(len(rivals), mostRivals)] {
		var decider results.Axes
		if cell := d.openCell(rival); cell != nil {
			decider = d.axesOf(cell, rival)
			d.say("these cells cannot tell that from %s, but cell %s, where %s, would", rival, printable(cell.ID), d.place(decider, rival))
		} else if decider = d.newCell(rival); decider != nil {
			d.say("these cells cannot tell that from %s, but one where %s would", rival, d.place(decider, rival))
		} else {
			undecidable = append(undecidable, rival.String())
		}
		d.Rivals = append(d.Rivals, Rival{When: rival.when(), Decider: decider})
	}
	for i, rival := range undecidable {
		if i == 0 {
			d.say("these cells cannot tell that from %s", rival)
		} else {
			d.clauses[len(d.clauses)-1] += ", nor from " + rival
		}
	}
}

// axesOf copies a cell's axes, with all that the rule and the rival ask about.
func (d *draft) axesOf(cell *results.Cell, rival rule) results.Axes {
	values := results.Axes{}
	maps.Copy(values, cell.Axes)
	for _, c := range slices.Concat(d.rule, rival) {
		values[c.axis.name] = axes.ValueIn(cell, c.axis.name)
	}
	return values
}

// place words a decider by the axes of the rule and the rival.
func (d *draft) place(decider results.Axes, rival rule) string {
	var settings []string
	for _, a := range d.table.axes {
		if d.rule.uses(a) || rival.uses(a) {
			settings = append(settings, a.is(decider[a.name]))
		}
	}
	return series(settings, "and")
}

// openCell returns a cell like the failing ones that has no result, and in which
// the rival holds and the rule does not.
func (d *draft) openCell(rival rule) *results.Cell {
	shapes := map[string]bool{}
	for red := range d.group.all() {
		shapes[shapeOf(&d.table.cells[red])] = true
	}
	for open := range rival.within(d.spread.open).without(d.rule.within(d.spread.open)).all() {
		if cell := &d.table.cells[open]; shapes[shapeOf(cell)] {
			return cell
		}
	}
	return nil
}

// newCell moves a failing cell out of the rule but not out of the rival, with
// values from a passing cell of its block. It returns nil if there is no way.
func (d *draft) newCell(rival rule) results.Axes {
	redIn := map[[3]string]int{}
	for red := range d.group.all() {
		block := blockOf(&d.table.cells[red])
		if _, seen := redIn[block]; !seen {
			redIn[block] = red
		}
	}
	for i, c := range d.rule {
		if rival.uses(c.axis) {
			continue
		}
		moved := d.table.tiedTo(c.axis)
		for green := range d.rule.except(i).within(d.spread.green).all() {
			leaves := func(c condition) bool { return slices.Contains(moved, c.axis) && !c.cells.has(green) }
			if red, ok := redIn[blockOf(&d.table.cells[green])]; ok && !slices.ContainsFunc(rival, leaves) {
				if cell := d.mix(red, green, moved, rival); !d.table.excludes(cell) {
					return cell
				}
			}
		}
	}
	return nil
}

// mix gives a red cell the values that a green one has on the moved axes.
func (d *draft) mix(red, green int, moved []*axis, rival rule) results.Axes {
	values := d.axesOf(&d.table.cells[red], rival)
	for _, a := range moved {
		if a.of[green] == a.of[red] {
			continue
		}
		values[a.name] = a.values[a.of[green]]
		for _, name := range a.fillsIn {
			delete(values, name)
		}
	}
	return values
}

// excludes reports whether the matrix leaves such a cell out on purpose.
func (t *table) excludes(cell results.Axes) bool {
	return slices.ContainsFunc(t.excluded, func(exclude map[string][]results.Value) bool {
		for name, values := range exclude {
			if value, ok := cell[name]; !ok || !slices.ContainsFunc(values, value.Equal) {
				return false
			}
		}
		return true
	})
}
