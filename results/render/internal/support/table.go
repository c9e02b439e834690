// Package support turns a run into a table of supported platforms.
package support

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/results/render/internal/view"
)

// A Grade is what the table says of a platform.
type Grade string

// The grades.
const (
	Supported   Grade = "supported"
	Workaround  Grade = "workaround"
	Partial     Grade = "partial"
	Unsupported Grade = "unsupported"
	Untested    Grade = "untested"
)

// A Table holds only text that is safe to show on one line.
type Table struct {
	RowAxes    []string `json:"row_axes"`
	ColumnAxes []string `json:"column_axes"`
	// Columns holds each column's value for each of ColumnAxes; "" for none.
	Columns [][]string `json:"columns"`
	Rows    []Row      `json:"rows"`
	Notes   []string   `json:"notes"`
	// Tested says when, what and where, in sentences.
	Tested []string `json:"tested"`
}

// A Row has a value for each of the row axes, and an entry for each column.
type Row struct {
	Values  []string `json:"values"`
	Entries []Entry  `json:"entries"`
}

// An Entry is the grade of one row in one column.
type Entry struct {
	Grade Grade `json:"grade"`
	// Overrides are the variables that a Workaround needs.
	Overrides []string `json:"overrides,omitempty"`
	// Partly marks an Untested entry of which some part ran, and passed.
	Partly bool `json:"partly_tested,omitempty"`
	// CannotWork marks an Unsupported entry that an audit of the files condemned.
	CannotWork bool `json:"cannot_work,omitempty"`
	// Notes are places in the table's Notes, counted from 1.
	Notes []int `json:"notes,omitempty"`
}

// Mark gives the entry's symbol, words and tone.
func (e Entry) Mark() view.Mark {
	switch {
	case e.Grade == Supported:
		return view.Mark{Symbol: "✓", Name: "supported", Tone: view.Good}
	case e.Grade == Workaround:
		return view.Mark{Symbol: "◆", Name: "workaround", Tone: view.Aided}
	case e.Grade == Partial:
		return view.Mark{Symbol: "◐", Name: "partial", Tone: view.Known}
	case e.CannotWork:
		return view.Mark{Symbol: "✗", Name: "cannot work", Tone: view.Bad}
	case e.Grade == Unsupported:
		return view.Mark{Symbol: "✗", Name: "unsupported", Tone: view.Bad}
	case e.Partly:
		return view.Mark{Symbol: "?", Name: "partly untested", Tone: view.Quiet}
	default:
		return view.Mark{Symbol: "?", Name: "untested", Tone: view.Quiet}
	}
}

// Headings names the row axes, and after them each column.
func (t *Table) Headings() []string {
	headings := slices.Clone(t.RowAxes)
	for column := range t.Columns {
		headings = append(headings, t.heading(column))
	}
	return headings
}

// heading names a column: "wsl, driver 550".
func (t *Table) heading(column int) string {
	var parts []string
	for i, value := range t.Columns[column] {
		switch axis := t.ColumnAxes[i]; {
		case value == "":
		case slices.Contains([]string{"platform", "gpu", "backend", "image", probeAxis}, strings.TrimPrefix(axis, factsPrefix)):
			parts = append(parts, value)
		default:
			parts = append(parts, strings.TrimPrefix(axis, factsPrefix)+" "+value)
		}
	}
	if len(t.Columns) == 1 {
		return cmp.Or(strings.Join(parts, ", "), "support")
	}
	return cmp.Or(strings.Join(parts, ", "), "unspecified")
}

// New makes the table. With neither rows nor columns, it chooses them,
// and cannot fail.
func New(sheet *view.Sheet, rows, columns []string) (*Table, error) {
	// What was not selected is untested, and says so in a row of its own.
	sheet = sheet.Whole()
	roles, err := chooseRoles(sheet, rows, columns)
	if err != nil {
		return nil, err
	}
	rowKeys, columnKeys := newKeys(sheet, roles.rows), newKeys(sheet, roles.columns)
	groups := map[[2]string][]*unit{}
	for _, u := range units(sheet, roles) {
		at := [2]string{rowKeys.add(u), columnKeys.add(u)}
		groups[at] = append(groups[at], u)
	}
	if err := checkSize(len(rowKeys.values), len(columnKeys.values)); err != nil && len(rows)+len(columns) > 0 {
		return nil, err
	}
	t := &Table{RowAxes: labels(roles.rows), ColumnAxes: labels(roles.columns), Columns: [][]string{}, Rows: []Row{}, Tested: tested(sheet, roles)}
	columnOrder := columnKeys.sorted()
	for _, column := range columnOrder {
		t.Columns = append(t.Columns, columnKeys.values[column])
	}
	var notes view.Set
	for _, key := range rowKeys.sorted() {
		row := Row{Values: rowKeys.values[key]}
		for _, column := range columnOrder {
			row.Entries = append(row.Entries, roles.fold(groups[[2]string{key, column}], &notes))
		}
		t.Rows = append(t.Rows, row)
	}
	t.Notes = append([]string{}, notes.Items...)
	t.dropUnknownColumns()
	if len(rows)+len(columns) == 0 {
		t.joinPatchyAxes()
	}
	t.joinLikeRows()
	return t, nil
}

func checkSize(rows, columns int) error {
	const most = 2_000_000
	if rows*columns > most {
		return fmt.Errorf("a table of %d rows by %d columns is too large; fold some axes in by leaving them out", rows, columns)
	}
	return nil
}

func labels(axes []string) []string {
	names := make([]string, len(axes))
	for i, axis := range axes {
		names[i] = view.AxisName(axis)
	}
	return names
}

// keys collects the rows, or the columns, of a table.
type keys struct {
	axes   []string
	values map[string][]string
	// order holds each axis's values as written, and then as they come.
	order []view.Set
}

func newKeys(sheet *view.Sheet, axes []string) *keys {
	k := &keys{axes: axes, values: map[string][]string{}, order: make([]view.Set, len(axes))}
	for _, written := range sheet.Run.Axes {
		if i := slices.Index(axes, written.Name); i >= 0 {
			for _, value := range written.Values {
				k.order[i].Add(view.Value(value))
			}
		}
	}
	return k
}

func (k *keys) add(u *unit) string {
	values := make([]string, len(k.axes))
	for i, axis := range k.axes {
		values[i] = u.value(axis)
		k.order[i].Add(values[i])
	}
	key := strings.Join(values, "\n")
	k.values[key] = values
	return key
}

func (k *keys) sorted() []string {
	return slices.SortedFunc(maps.Keys(k.values), func(a, b string) int {
		for i := range k.axes {
			if order := k.order[i].Number(k.values[a][i]) - k.order[i].Number(k.values[b][i]); order != 0 {
				return order
			}
		}
		return 0
	})
}
