package support

import (
	"slices"
	"strings"
)

// dropUnknownColumns drops a column that is there only because some cells never
// ran, and so never told their platform or GPU. Their rows stay.
func (t *Table) dropUnknownColumns() {
	for column, values := range slices.Backward(slices.Clone(t.Columns)) {
		says := func(row Row) bool { return row.Entries[column].Grade != Untested || row.Entries[column].Partly }
		if len(t.Columns) > 1 && strings.Join(values, "") == "" && !slices.ContainsFunc(t.Rows, says) {
			t.Columns = slices.Delete(t.Columns, column, column+1)
			for i := range t.Rows {
				t.Rows[i].Entries = slices.Delete(t.Rows[i].Entries, column, column+1)
			}
		}
	}
}

// joinPatchyAxes gives one column to the axes that only some of a matrix's
// blocks have, if there are several.
func (t *Table) joinPatchyAxes() {
	var patchy []int
	for axis := range t.RowAxes {
		if slices.ContainsFunc(t.Rows, func(row Row) bool { return row.Values[axis] == "" }) {
			patchy = append(patchy, axis)
		}
	}
	if len(patchy) < 2 {
		return
	}
	rest := func(values []string) (kept []string) {
		for axis, value := range values {
			if !slices.Contains(patchy, axis) {
				kept = append(kept, value)
			}
		}
		return kept
	}
	for i, row := range t.Rows {
		var pairs []string
		for _, axis := range patchy {
			if row.Values[axis] != "" {
				pairs = append(pairs, t.RowAxes[axis]+"="+row.Values[axis])
			}
		}
		t.Rows[i].Values = append(rest(row.Values), strings.Join(pairs, " "))
	}
	t.RowAxes = append(rest(t.RowAxes), "with")
}

// joinLikeRows shortens a long table by joining neighbours that differ in one
// value only. It lists the values: a range would claim versions that never ran.
func (t *Table) joinLikeRows() {
	const short, longestLabel = 12, 60
	if len(t.Rows) <= short {
		return
	}
	same := func(a, b Entry) bool {
		return a.Grade == b.Grade && a.Partly == b.Partly && a.CannotWork == b.CannotWork && slices.Equal(a.Notes, b.Notes) && slices.Equal(a.Overrides, b.Overrides)
	}
	for axis := range slices.Backward(t.RowAxes) {
		joined := t.Rows[:1]
		for _, row := range t.Rows[1:] {
			last := &joined[len(joined)-1]
			if slices.Equal(last.Values[:axis], row.Values[:axis]) && slices.Equal(last.Values[axis+1:], row.Values[axis+1:]) &&
				last.Values[axis] != "" && row.Values[axis] != "" && len(last.Values[axis]+row.Values[axis]) < longestLabel &&
				slices.EqualFunc(last.Entries, row.Entries, same) {
				last.Values[axis] += ", " + row.Values[axis]
			} else {
				joined = append(joined, row)
			}
		}
		t.Rows = joined
	}
}
