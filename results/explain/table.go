package explain

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/internal/axes"
)

// A table is a run's cells, indexed by the axes that vary.
type table struct {
	cells    []results.Cell
	axes     []*axis
	excluded []map[string][]results.Value
	packages installed
}

type axis struct {
	name string
	// values is in rising order if the axis is ordered, with null first.
	values  []results.Value
	ordered bool
	// of holds each cell's index into values.
	of []int
	// from names the axes that a template fills this one in from, and fillsIn
	// those that are left out of the table as they only follow from this one.
	from, fillsIn []string
}

func newTable(run *results.Run) *table {
	var varying []*axis
	for _, name := range axes.Names(run) {
		if a := newAxis(name, run.Cells); len(a.values) > 1 && name != axes.Optional {
			varying = append(varying, a)
		}
	}
	t := &table{cells: run.Cells, excluded: run.Excluded, packages: indexPackages(run.Cells)}
	for _, a := range varying {
		// No cell could tell an axis from those that it is filled in from.
		if a.from = axes.Sources(run, a.name); len(a.from) == 0 || !axes.Decide(run.Cells, a.from, a.name) {
			t.axes = append(t.axes, a)
			continue
		}
		for _, source := range varying {
			if slices.Contains(a.from, source.name) {
				source.fillsIn = append(source.fillsIn, a.name)
			}
		}
	}
	return t
}

func key(v results.Value) string {
	if !v.Null && v.Map == nil {
		return "=" + v.Text
	}
	data, _ := v.MarshalJSON() // Strings and maps of them always marshal.
	return string(data)
}

func newAxis(name string, cells []results.Cell) *axis {
	a := &axis{name: name, of: make([]int, len(cells)), ordered: true}
	index := map[string]int{}
	keys := make([]string, len(cells))
	for i := range cells {
		v := axes.ValueIn(&cells[i], name)
		keys[i] = key(v)
		if _, seen := index[keys[i]]; !seen {
			index[keys[i]] = 0
			a.values = append(a.values, v)
			a.ordered = a.ordered && (v.Null || numbers(v.Text) != nil)
		}
	}
	if a.ordered {
		slices.SortStableFunc(a.values, func(v, w results.Value) int {
			return cmp.Or(slices.Compare(numbers(v.Text), numbers(w.Text)), cmp.Compare(v.Text, w.Text))
		})
	}
	for i, v := range a.values {
		index[key(v)] = i
	}
	for i, k := range keys {
		a.of[i] = index[k]
	}
	return a
}

// numbers returns the components of a version, or nil for any other text.
func numbers(version string) []uint64 {
	var parts []uint64
	for part := range strings.SplitSeq(strings.TrimPrefix(version, "v"), ".") {
		n, err := strconv.ParseUint(part, 10, 64)
		if err != nil {
			return nil
		}
		parts = append(parts, n)
	}
	return parts
}

// A condition holds where an axis has one of some values.
type condition struct {
	axis *axis
	// values holds indexes into the axis's values, in order.
	values []int
	cells  cellSet
}

// spanning returns the narrowest condition on a that holds in all of cells.
func (a *axis) spanning(cells cellSet) condition {
	return a.where(a.valuesIn(cells))
}

func (a *axis) valuesIn(cells cellSet) []bool {
	present := make([]bool, len(a.values))
	for cell := range cells.all() {
		present[a.of[cell]] = true
	}
	return present
}

func (a *axis) where(wanted []bool) condition {
	c := condition{axis: a, cells: newCellSet(len(a.of))}
	for i, ok := range wanted {
		if ok {
			c.values = append(c.values, i)
		}
	}
	for cell, i := range a.of {
		if wanted[i] {
			c.cells.add(cell)
		}
	}
	return c
}

func (c condition) list() []results.Value {
	values := make([]results.Value, len(c.values))
	for i, index := range c.values {
		values[i] = c.axis.values[index]
	}
	return values
}

// A rule holds where all of its conditions do.
type rule []condition

func (r rule) within(cells cellSet) cellSet {
	for _, c := range r {
		cells = cells.and(c.cells)
	}
	return cells
}

func (r rule) uses(a *axis) bool {
	return slices.ContainsFunc(r, func(c condition) bool { return c.axis == a })
}

func (r rule) except(i int) rule { return slices.Concat(r[:i], r[i+1:]) }

func (r rule) when() map[string][]results.Value {
	when := map[string][]results.Value{}
	for _, c := range r {
		when[c.axis.name] = c.list()
	}
	return when
}
