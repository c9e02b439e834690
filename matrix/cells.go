package matrix

import (
	"crypto/sha256"
	"math/big"
	"slices"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file"
	"github.com/gpumatrix/gpumatrix/results"
)

// These limit what a file expands to.
const (
	maxCells = 250_000
	// maxValues bounds the cells times their axes, and maxValueText the bytes of
	// all those values.
	maxValues    = 2_500_000
	maxValueText = 64 << 20
	// maxComparisons bounds a block's excludes and includes times its values.
	maxComparisons = 5_000_000
)

// makeCells fills in the matrix's cells, axes and sample, and reports whether
// there are any cells.
func (m *Matrix) makeCells(report *file.Report, pairwise bool) bool {
	expansions, total, kept := expandAll(m.file, report, pairwise)
	m.Cells = make([]Cell, 0, kept)
	ids := make(file.Set[string], kept)
	taken := takenValues{values: map[*file.Binding][]results.Value{}, filled: map[filledKey]*file.Binding{}, from: map[string][]string{}}
	s := m.file.Scope(report, file.Row{})
	var encoded []byte
	text := 0
	for _, e := range expansions {
		for row := range e.rows() {
			s.Enter(row)
			row = s.Filled()
			encoded = row.Encode(encoded[:0])
			if text += len(encoded); text > maxValueText {
				report.Fail(e.Node, "the values of all cells together are over the limit of %d MiB", maxValueText>>20)
				return false
			}
			if s.Steps > maxSteps {
				report.Fail(e.Node, tooManySteps, maxSteps)
				return false
			}
			if id := cellID(encoded); ids.Add(id) {
				taken.add(s, row)
				m.Cells = append(m.Cells, Cell{id, row})
			}
		}
	}
	m.Axes = taken.axes(m.file)
	if pairwise && total.Cmp(big.NewInt(int64(kept))) > 0 {
		total.Sub(total, big.NewInt(int64(kept-len(m.Cells))))
		m.Sample = &results.Sample{Method: "pairwise", Of: total.String()}
	}
	return len(m.Cells) > 0
}

// expandAll counts the rows of all blocks, and refuses too many before any is made.
func expandAll(f *file.File, report *file.Report, pairwise bool) (expansions []*expansion, total *big.Int, kept int) {
	total, values := new(big.Int), 0
	advice := "; exclude some, or run a sample with --pairwise"
	if pairwise {
		advice = ", even as a pairwise sample"
	}
	for _, b := range f.Blocks {
		e := expand(report, b)
		if e == nil || pairwise && !report.OK(b.Node, e.keepPairwise(f.Entries())) {
			return nil, total, 0
		}
		total.Add(total, e.count())
		cells := e.kept()
		if cells.Add(cells, big.NewInt(int64(kept))).Cmp(big.NewInt(maxCells)) > 0 {
			report.Fail(b.Node, "the matrix has %v cells by the end of this block, over the limit of %d%s", cells, maxCells, advice)
			return nil, total, 0
		}
		var axes file.Set[string]
		for _, written := range b.Written() {
			axes.Add(written.Name)
		}
		if values += (int(cells.Int64()) - kept) * len(axes); values > maxValues {
			report.Fail(b.Node, "the matrix's cells times their axes are over the limit of %d%s", maxValues, advice)
			return nil, total, 0
		}
		expansions, kept = append(expansions, e), int(cells.Int64())
	}
	return expansions, total, kept
}

// takenValues holds what each written value came to in the cells that have it.
type takenValues struct {
	values map[*file.Binding][]results.Value
	filled map[filledKey]*file.Binding
	// from maps each templated axis to the axes that it is filled in from.
	from map[string][]string
}

// A filledKey has a digest for the text of a map, so as not to keep a copy of it.
type filledKey struct {
	unfilled *file.Binding
	text     string
	null     bool
}

// add records the filled row of the scope's cell. It also makes the row share
// each filled value with the earlier rows that have it.
func (t *takenValues) add(s *file.Scope, row file.Row) {
	for i, b := range row.Bindings {
		if b.Unfilled == nil {
			if t.values[b] == nil {
				t.values[b] = []results.Value{b.Value}
			}
			continue
		}
		if t.values[b.Unfilled] == nil {
			alone := s.Scope(s.Report, s.Row)
			alone.Consulted = t.from[b.Name]
			alone.Resolve(b.Unfilled)
			t.from[b.Name] = alone.Consulted
		}
		key := filledKey{b.Unfilled, b.Value.Text, b.Value.Null}
		if b.Value.Map != nil {
			sum := sha256.Sum256(file.EncodeValue(nil, b.Value))
			key.text = string(sum[:])
		}
		if t.filled[key] == nil {
			t.filled[key], t.values[b.Unfilled] = b, append(t.values[b.Unfilled], b.Value)
		}
		row.Bindings[i] = t.filled[key]
	}
}

func (t *takenValues) axes(f *file.File) []results.Axis {
	axes := make([]results.Axis, len(f.Axes))
	var seen file.Set[string]
	for _, b := range f.Written {
		axis := &axes[slices.Index(f.Axes, b.Name)]
		for _, v := range t.values[b] {
			if seen.Add(string(file.EncodeValue([]byte(b.Name+"\n"), v))) {
				*axis = results.Axis{Name: b.Name, Values: append(axis.Values, v), From: t.from[b.Name]}
			}
		}
	}
	return slices.DeleteFunc(axes, func(axis results.Axis) bool { return axis.Values == nil })
}
