package explain

import (
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/internal/axes"
)

// settles reports whether choosing a value of a also fixes the value of b.
func (a *axis) settles(b *axis) bool {
	switch {
	case a.name == "host" && b.choosesHosts(), a.name == "image" && b.name == "toolkit":
		return true
	case a.name == "driver" && b.name == "platform":
		// Windows and Linux share the branches of a driver, but no release.
		return slices.ContainsFunc(a.values, func(v results.Value) bool { return len(numbers(v.Text)) > 1 })
	default:
		return slices.Contains(a.from, b.name)
	}
}

func (a *axis) choosesHosts() bool { return slices.Contains(axes.OfHost, a.name) }

// tiedTo returns a and the axes that cannot stay as they are when it changes.
func (t *table) tiedTo(a *axis) []*axis {
	tied := []*axis{a}
	for i := 0; i < len(tied); i++ {
		for _, b := range t.axes {
			if !slices.Contains(tied, b) && (b.settles(tied[i]) || tied[i].settles(b)) {
				tied = append(tied, b)
			}
		}
	}
	return tied
}

// shapeOf is equal for cells that have the same axes, variables aside. Only such
// cells can exchange a value and still be whole.
func shapeOf(cell *results.Cell) string {
	var names []string
	for name := range cell.Axes {
		if !axes.IsVariable(name) && name != axes.Optional {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return strings.Join(names, "\x00")
}

// blockOf is equal for cells whose values may be mixed. An image or a driver
// for one back end makes no sense with another.
func blockOf(cell *results.Cell) [3]string {
	return [3]string{shapeOf(cell), key(axes.ValueIn(cell, "backend")), key(axes.ValueIn(cell, "device"))}
}
