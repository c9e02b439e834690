package matrix

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
	"github.com/gpumatrix/gpumatrix/results"
)

// Vary returns a cell of the matrix with other values on some axes, which need not
// be values that the file lists. Axes that are filled in from the changed ones
// follow them. The new cell is checked like any other, but excludes and
// includes are not applied again.
func (m *Matrix) Vary(cell Cell, changes results.Axes) (Cell, error) {
	if cell.row.Node == nil || cell.row.Node.File != m.file.Root.File {
		return Cell{}, fmt.Errorf("the matrix has no cell %s", cell.ID)
	}
	row := file.Row{Node: cell.row.Node}
	for _, b := range cell.row.Bindings {
		row.Bindings = append(row.Bindings, cmp.Or(b.Unfilled, b))
	}
	s := m.scope(cell)
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		if !s.Has(name) && !file.IsEnv(name) {
			return Cell{}, s.NoAxis(name)
		}
		// Errors point at the axis, the nearest that the file has to this value.
		key := &source.Node{Position: row.Node.Position, Kind: source.Text, Text: name}
		if b := s.Origin(name); b != nil {
			key.Position = b.Key.Position
		}
		if file.IsEnv(name) {
			s.CheckVariableName(s.Report, key)
		}
		row = row.With(file.Bindings{{Name: name, Key: key, Node: key, Value: s.CheckValue(s.Report, name, key, changes[name])}})
	}
	s.Enter(row)
	row = s.Filled()
	s.Enter(row)
	for _, check := range cellChecks(m.file) {
		check(s)
	}
	if s.Errors.Len() > 0 {
		return Cell{}, problems(&s.Errors)
	}
	return Cell{cellID(row.Encode(nil)), row}, nil
}
