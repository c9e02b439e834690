package matrix

import (
	"fmt"
	"maps"
	"slices"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/spelling"
	"github.com/gpumatrix/gpumatrix/results"
)

// Vary returns a cell of the matrix with other values on some axes, which need not
// be values that the file lists. Axes that are filled in from the changed ones
// follow them. The new cell is checked like any other, but excludes and
// includes are not applied again.
func (m *Matrix) Vary(cell Cell, changes results.Axes) (Cell, error) {
	if cell.row.node == nil || cell.row.node.File != m.doc.root.File {
		return Cell{}, fmt.Errorf("the matrix has no cell %s", cell.ID)
	}
	f, from := new(findings), cell.row.unfilled()
	r := m.doc.cellReader(f, from)
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		if !slices.Contains(m.doc.axes, name) && findSetting(name) == nil && !isEnvName(name) {
			return Cell{}, fmt.Errorf("there is no axis %q%s", name, spelling.Hint(name, m.doc.axes))
		}
		// Complaints point at the axis, the nearest that the file has to this value.
		key := &source.Node{Position: from.node.Position, Kind: source.Text, Text: name}
		if b := r.origin(name); b != nil {
			key.Position = b.key.Position
		}
		if isEnvName(name) {
			r.checkVariableName(key)
		}
		from = from.with([]*binding{{name: name, key: key, node: key, value: r.checkValue(name, key, changes[name])}})
	}
	from = m.doc.fill(f, from)
	for _, p := range m.doc.parts() {
		p.check(m.doc, f, from)
	}
	if f.errors.Len() > 0 {
		return Cell{}, problems(&f.errors)
	}
	return Cell{cellID(from.encode(nil)), from}, nil
}
