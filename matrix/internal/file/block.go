package file

import (
	"cmp"
	"slices"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
	"github.com/gpumatrix/gpumatrix/results"
)

const (
	excludeKey = "exclude"
	includeKey = "include"
)

// A Block is one entry of the matrix section.
type Block struct {
	Node       *source.Node
	Dimensions []Dimension
	Excludes   []Condition
	Includes   []Row
}

// A Dimension lists the values of an axis. Each binds one name, or for an env
// axis the same several names.
type Dimension []Bindings

// DimensionOf returns the index of the dimension that binds a name, or -1.
func (b *Block) DimensionOf(name string) int {
	return slices.IndexFunc(b.Dimensions, func(d Dimension) bool { return d[0].Find(name) != nil })
}

// Written lists every value of the block, in written order.
func (b *Block) Written() Bindings {
	var all Bindings
	for _, d := range b.Dimensions {
		all = append(all, slices.Concat(d...)...)
	}
	for _, include := range b.Includes {
		all = append(all, include.Bindings...)
	}
	return all
}

func decodeBlocks(d *decoder, n *source.Node) []*Block {
	if n == nil {
		return []*Block{{Node: d.Root}}
	}
	if len(n.Entries()) == 0 {
		d.Fail(n, "the matrix is empty; give it an axis, or remove it for a single cell")
	}
	var blocks []*Block
	for _, entry := range n.Entries() {
		if d.is(entry, source.Map) {
			blocks = append(blocks, decodeBlock(d, entry))
		}
	}
	return blocks
}

func decodeBlock(d *decoder, n *source.Node) *Block {
	b := &Block{Node: n}
	for _, f := range n.Fields {
		if f.Key.Text != excludeKey && f.Key.Text != includeKey {
			b.addDimension(d, f)
		}
	}
	for _, entry := range n.Get(excludeKey).Entries() {
		before := d.Errors.Len()
		if terms := decodeTerms(d, entry); d.Errors.Len() == before && terms != nil {
			b.Excludes = append(b.Excludes, Condition{Node: entry, Terms: terms})
		}
	}
	includes := n.Get(includeKey).Entries()
	for _, entry := range includes {
		if !d.is(entry, source.Map) {
			continue
		}
		if bindings := bindAll(d, entry.Fields); bindings == nil {
			d.Fail(entry, "this include is empty; name an axis and a value")
		} else {
			b.Includes = append(b.Includes, Row{entry, bindings})
		}
	}
	if b.Dimensions == nil && len(includes) == 0 {
		d.Fail(n, "this block is empty; give it an axis")
	}
	return b
}

func (b *Block) addDimension(d *decoder, f source.Field) {
	choices := f.Value.Choices()
	if len(choices) == 0 || f.Value.Kind == source.Null && f.Value.Text == "" {
		d.Fail(f.Key, "the axis %q has no values", f.Key.Text)
		// Going on with a null spares the user errors that only follow from this.
		choices = []*source.Node{{Position: f.Key.Position, Text: "null"}}
	}
	var values Dimension
	for _, choice := range choices {
		values = append(values, bindAll(d, []source.Field{{Key: f.Key, Value: choice}}))
	}
	if f.Key.Text == envKey {
		values.padWithNulls()
	}
	if len(b.Dimensions) > maxAxes {
		return
	}
	for _, first := range values[0] {
		if b.DimensionOf(first.Name) >= 0 {
			d.Fail(first.Key, "%s is written twice in this block; keep one", first.Name)
			return
		}
	}
	var distinct Dimension
	var seen Set[string]
	for i, bindings := range values {
		if seen.Add(string(bindings.Encode(nil))) {
			distinct = append(distinct, bindings)
		} else {
			d.Warn(choices[i], "this value is listed twice, and counts once")
		}
	}
	b.Dimensions = append(b.Dimensions, distinct)
}

// padWithNulls gives each map of an env axis a null for the variables that only
// the others have.
func (d Dimension) padWithNulls() {
	var nulls Bindings
	for _, b := range slices.Concat(d...) {
		if len(nulls) <= maxAxes && nulls.Find(b.Name) == nil {
			nulls = append(nulls, &Binding{Name: b.Name, Key: b.Key, Node: b.Key, Value: results.Value{Null: true}})
		}
	}
	for i, written := range d {
		d[i] = make(Bindings, len(nulls))
		for j, null := range nulls {
			d[i][j] = cmp.Or(written.Find(null.Name), null)
		}
	}
}
