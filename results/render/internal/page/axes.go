package page

import (
	"cmp"
	"slices"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/render/internal/view"
)

// An axis is one of the matrix's, or else a fact that varies.
type axis struct {
	// Key names the axis in links, and Name shows it.
	Key      string   `json:"key"`
	Name     string   `json:"name"`
	Values   []string `json:"values"`
	Observed bool     `json:"observed"`
	// Sparse axes share one column.
	Sparse bool `json:"sparse"`
}

// machineFacts are both settings and facts, under the same names.
var machineFacts = []string{"gpu", "driver", "platform"}

func (c *collector) addAxes(cells []results.Cell) {
	sparse := c.sheet.Sparse()
	for _, name := range c.sheet.Labels {
		declared := func(cell *results.Cell) string { return view.Values(cell.Axes, []string{name})[0] }
		value := declared
		if slices.Contains(machineFacts, name) {
			value = func(cell *results.Cell) string {
				if written, ok := cell.Axes[name]; ok && !written.Null {
					return declared(cell)
				}
				return cmp.Or(view.Name(cmp.Or(cell.Settings[name].Text, cell.Facts.Get(name))), declared(cell))
			}
		}
		// Links of the first release count the declared values, in this order.
		var values view.Set
		for i := range cells {
			values.Add(declared(&cells[i]))
		}
		c.addAxis(axis{Key: view.Name(name), Name: view.AxisName(name), Sparse: slices.Contains(sparse, name)}, cells, values, value)
	}
	for _, fact := range machineFacts {
		if !slices.Contains(c.sheet.Varying, fact) {
			c.addAxis(axis{Key: "facts." + fact, Name: "observed " + fact, Observed: true}, cells, view.Set{},
				func(cell *results.Cell) string { return view.Name(cell.Facts.Get(fact)) })
		}
	}
}

func (c *collector) addAxis(a axis, cells []results.Cell, values view.Set, valueOf func(*results.Cell) string) {
	places := make([]int, len(cells))
	for i := range cells {
		places[i] = values.Number(valueOf(&cells[i]))
	}
	if a.Values = values.Items; a.Observed && len(a.Values) < 2 {
		return
	}
	c.Axes = append(c.Axes, a)
	for i, place := range places {
		c.Cells[i].Values = append(c.Cells[i].Values, place)
	}
}

// neverTested names the values of axes with which nothing was tested, such as
// "backend cuda, hip". It leaves out those that only repeat an earlier one.
func (c *collector) neverTested() []string {
	const mostAxes, mostValues = 4, 5
	var phrases []string
	told := make([]bool, len(c.Cells))
	for _, at := range c.axesByImportance() {
		tested := map[int]bool{0: true}
		for _, cell := range c.Cells {
			tested[cell.Values[at]] = tested[cell.Values[at]] || cell.tested
		}
		var values view.Set
		for i, cell := range c.Cells {
			// That a platform was never tested is news even if its back end has been named.
			if place := cell.Values[at]; !tested[place] && (!told[i] || c.Axes[at].Key == "platform") {
				values.Add(c.Axes[at].Values[place-1])
				told[i] = true
			}
		}
		if len(values.Items) > 0 && len(phrases) < mostAxes {
			phrases = append(phrases, c.Axes[at].Name+" "+values.List(mostValues))
		}
	}
	return phrases
}

// axesByImportance returns the places of the axes, with the back end first.
func (c *collector) axesByImportance() []int {
	var places []int
	for at, a := range c.Axes {
		if a.Key == "backend" {
			places = slices.Insert(places, 0, at)
		} else if !a.Observed {
			places = append(places, at)
		}
	}
	return places
}
