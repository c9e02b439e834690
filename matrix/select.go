package matrix

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file"
	"github.com/gpumatrix/gpumatrix/results"
)

// A Shard is one of Count even parts of a matrix, numbered from 1. The zero
// Shard is the whole.
type Shard struct {
	Index, Count int
}

// ParseShard reads "I/N". The empty text gives the zero Shard.
func ParseShard(text string) (Shard, error) {
	if text == "" {
		return Shard{}, nil
	}
	i, n, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(strings.TrimSpace(i))
	count, countErr := strconv.Atoi(strings.TrimSpace(n))
	if indexErr != nil || countErr != nil || !(Shard{index, count}).valid() {
		return Shard{}, fmt.Errorf("%q is not a shard; write I/N with I from 1 to N, like 1/4", text)
	}
	return Shard{index, count}, nil
}

func (s Shard) valid() bool { return 1 <= s.Index && s.Index <= s.Count }

// String gives "I/N", or "" for the zero Shard.
func (s Shard) String() string {
	if s == (Shard{}) {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

// Select returns the ids of the cells that match only and fall in the shard.
// Each entry of only is AXIS=VALUE or the start of a cell's id. Entries for the
// same axis are alternatives, and so are ids. An entry that matches no cell is
// an error; an empty shard is not.
func (m *Matrix) Select(only []string, shard Shard) (map[string]bool, error) {
	if shard != (Shard{}) && !shard.valid() {
		return nil, fmt.Errorf("there is no shard %v; they count from 1", shard)
	}
	filters := map[string][]func(Cell) bool{}
	for _, entry := range only {
		axis, filter, err := m.filter(entry)
		if err != nil {
			return nil, err
		}
		filters[axis] = append(filters[axis], filter)
	}
	cells := slices.Clone(m.Cells)
	for anyOf := range maps.Values(filters) {
		cells = slices.DeleteFunc(cells, func(cell Cell) bool {
			return !slices.ContainsFunc(anyOf, func(matches func(Cell) bool) bool { return matches(cell) })
		})
	}
	if len(cells) == 0 {
		return nil, fmt.Errorf("no cell has %s together", strings.Join(only, " and "))
	}
	// Dealing out sorted ids makes shards even whatever the order of the file.
	if shard.Count > 1 {
		slices.SortFunc(cells, func(a, b Cell) int { return strings.Compare(a.ID, b.ID) })
	}
	selected := make(map[string]bool, len(cells)/max(shard.Count, 1))
	for i, cell := range cells {
		if shard.Count <= 1 || i%shard.Count == shard.Index-1 {
			selected[cell.ID] = true
		}
	}
	return selected, nil
}

func (m *Matrix) filter(entry string) (axis string, matches func(Cell) bool, err error) {
	axis, want, isPair := strings.Cut(entry, "=")
	if axis = strings.TrimSpace(axis); !isPair {
		found, err := m.Find(entry)
		if err != nil {
			return "", nil, fmt.Errorf("expected AXIS=VALUE or a cell's id: %w", err)
		}
		return "", func(cell Cell) bool { return cell.ID == found.ID }, nil
	}
	name, _ := file.SplitPath(axis)
	if s := m.file.Known.Find(name); s != nil {
		want, _ = s.Check(want)
	} else if !m.file.Has(name) {
		return "", nil, m.file.NoAxis(name)
	}
	value := func(cell Cell) results.Value { return m.scope(cell).InForce(axis) }
	matches = func(cell Cell) bool {
		v := value(cell)
		return v.String() == want || v.Null && want == "null" || v.Equal(results.Value{Text: want})
	}
	if slices.ContainsFunc(m.Cells, matches) {
		return axis, matches, nil
	}
	var values []results.Value
	for _, cell := range m.Cells {
		values = append(values, value(cell))
	}
	return "", nil, fmt.Errorf("no cell has %s%s", entry, listValues(values))
}

// Find returns the one cell whose id starts with prefix.
func (m *Matrix) Find(prefix string) (Cell, error) {
	if prefix == "" {
		return Cell{}, errors.New("a cell's id cannot be empty")
	}
	var found []Cell
	for _, cell := range m.Cells {
		if strings.HasPrefix(cell.ID, strings.ToLower(prefix)) {
			found = append(found, cell)
		}
	}
	switch len(found) {
	case 0:
		return Cell{}, fmt.Errorf("no cell's id starts with %q; 'gpumatrix plan' lists them", prefix)
	case 1:
		return found[0], nil
	default:
		return Cell{}, fmt.Errorf("the ids of %d cells start with %q; give more digits", len(found), prefix)
	}
}
