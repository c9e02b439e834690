package axes

import (
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/results"
)

// ValueIn returns the value of an axis in a cell. It falls back on the setting,
// which a cell of another block may have from the top of the file, and then on null.
func ValueIn(cell *results.Cell, name string) results.Value {
	if v, ok := cell.Axes[name]; ok {
		return v
	}
	if v, ok := cell.Settings[name]; ok {
		return v
	}
	return results.Value{Null: true}
}

// Decide reports whether cells that agree on some axes agree on another too.
func Decide(cells []results.Cell, by []string, axis string) bool {
	seen := map[string]results.Value{}
	for i := range cells {
		var key strings.Builder
		for _, name := range by {
			key.WriteString(ValueIn(&cells[i], name).String() + "\x00")
		}
		value := ValueIn(&cells[i], axis)
		if earlier, ok := seen[key.String()]; ok && !earlier.Equal(value) {
			return false
		}
		seen[key.String()] = value
	}
	return true
}

// Sources returns the axes that a template fills an axis in from.
func Sources(run *results.Run, axis string) []string {
	if at := slices.IndexFunc(run.Axes, func(a results.Axis) bool { return a.Name == axis }); at >= 0 && run.Axes[at].From != nil {
		return run.Axes[at].From
	}
	// Only for a run of the first release, which stored neither From nor
	// fingerprints, are the sources inferred from the values.
	if slices.ContainsFunc(run.Cells, func(c results.Cell) bool { return c.Fingerprint.Test != "" }) {
		return nil
	}
	return slices.DeleteFunc(Names(run), func(part string) bool { return !contains(run.Cells, axis, part) })
}

// contains reports whether the value of one axis holds that of another in every
// cell, as an image's tag holds the toolkit's version.
func contains(cells []results.Cell, whole, part string) bool {
	values := map[string]bool{}
	for i := range cells {
		long, short := ValueIn(&cells[i], whole).Text, ValueIn(&cells[i], part)
		if short.Null {
			continue
		}
		if short.Text == "" || long == short.Text || !strings.Contains(long, short.Text) {
			return false
		}
		values[short.Text] = true
	}
	// One value may well be in another's text by chance.
	return len(values) > 1 && Decide(cells, []string{whole}, part)
}
