package matrix

import (
	"slices"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
	"github.com/gpumatrix/gpumatrix/results"
)

const (
	excludeKey = "exclude"
	includeKey = "include"
)

// A block is one entry of the matrix section.
type block struct {
	node       *source.Node
	dimensions []dimension
	excludes   []*source.Node
	includes   []row
}

// A dimension lists the values of an axis. Each binds one name, or for an env
// axis the same several names.
type dimension [][]*binding

func (d dimension) has(name string) bool { return find(d[0], name) != nil }

func (b *block) dimensionOf(name string) int {
	return slices.IndexFunc(b.dimensions, func(d dimension) bool { return d.has(name) })
}

// bindings lists every written value, in written order.
func (b *block) bindings() []*binding {
	var all []*binding
	for _, d := range b.dimensions {
		all = append(all, slices.Concat(d...)...)
	}
	for _, include := range b.includes {
		all = append(all, include.bindings...)
	}
	return all
}

func (r *reader) blocks(n *source.Node) []*block {
	if n == nil {
		return []*block{{node: r.doc.root}}
	}
	if len(n.Entries()) == 0 {
		r.fail(n, "the matrix is empty; give it an axis, or remove it for a single cell")
	}
	var blocks []*block
	for _, entry := range n.Entries() {
		if r.is(entry, source.Map) {
			blocks = append(blocks, r.block(entry))
		}
	}
	return blocks
}

func (r *reader) block(n *source.Node) *block {
	b := &block{node: n}
	for _, f := range n.Fields {
		switch f.Key.Text {
		case excludeKey:
			b.excludes = f.Value.Entries()
		case includeKey:
			b.includes = r.includes(f.Value)
		default:
			r.addDimension(b, f)
		}
	}
	if b.dimensions == nil && len(n.Get(includeKey).Entries()) == 0 {
		r.fail(n, "this block is empty; give it an axis")
	}
	return b
}

func (r *reader) includes(n *source.Node) []row {
	var rows []row
	for _, entry := range n.Entries() {
		if !r.is(entry, source.Map) {
			continue
		}
		if bindings := r.bindAll(entry.Fields); bindings == nil {
			r.fail(entry, "this include is empty; name an axis and a value")
		} else {
			rows = append(rows, row{entry, bindings})
		}
	}
	return rows
}

func (r *reader) addDimension(b *block, f source.Field) {
	choices := f.Value.Choices()
	if len(choices) == 0 || f.Value.Kind == source.Null && f.Value.Text == "" {
		r.fail(f.Key, "the axis %q has no values", f.Key.Text)
		// Going on with a null spares the user errors that only follow from this.
		choices = []*source.Node{{Position: f.Key.Position, Text: "null"}}
	}
	var d dimension
	if f.Key.Text == envKey {
		d = r.envDimension(f.Key, choices)
	} else {
		for _, choice := range choices {
			d = append(d, []*binding{r.bind(f.Key, choice)})
		}
	}
	if len(b.dimensions) > maxAxes {
		return
	}
	for _, first := range d[0] {
		if b.dimensionOf(first.name) >= 0 {
			r.fail(first.key, "%s is written twice in this block; keep one", first.name)
			return
		}
	}
	b.dimensions = append(b.dimensions, r.distinct(d, choices))
}

// envDimension reads maps of variables that vary together. Each gets a null for
// the variables that only others have.
func (r *reader) envDimension(key *source.Node, choices []*source.Node) dimension {
	var d dimension
	var all []*binding
	for _, choice := range choices {
		bindings := r.bindAll([]source.Field{{Key: key, Value: choice}})
		for _, b := range bindings {
			if len(all) <= maxAxes && find(all, b.name) == nil {
				all = append(all, b)
			}
		}
		d = append(d, bindings)
	}
	absent := make([]*binding, len(all))
	for i, b := range all {
		absent[i] = &binding{name: b.name, key: b.key, node: b.key, value: results.Value{Null: true}}
	}
	for i, written := range d {
		d[i] = slices.Clone(absent)
		for j, b := range absent {
			if own := find(written, b.name); own != nil {
				d[i][j] = own
			}
		}
	}
	return d
}

// distinct drops the values that are listed twice.
func (r *reader) distinct(d dimension, choices []*source.Node) dimension {
	var kept dimension
	var seen set[string]
	for i, bindings := range d {
		var key []byte
		for _, b := range bindings {
			key = encodeValue(key, b.value)
		}
		if seen.add(string(key)) {
			kept = append(kept, bindings)
		} else {
			r.warn(choices[i], "this value is listed twice, and counts once")
		}
	}
	return kept
}
