package matrix

import (
	"slices"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/space"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/spelling"
	"github.com/gpumatrix/gpumatrix/results"
)

// exclusion turns an exclude into a pattern over its block's values.
func (r *reader) exclusion(b *block, n *source.Node) (space.Pattern, bool) {
	before := r.errors.Len()
	terms := r.terms(n)
	if r.errors.Len() > before || len(terms) == 0 {
		return nil, false
	}
	pattern := make(space.Pattern, len(b.dimensions))
	for _, t := range terms {
		r.checkExcluded(b, t)
		b.narrow(pattern, t)
	}
	if r.errors.Len() > before || r.errors.Full() {
		return nil, false
	}
	if slices.ContainsFunc(pattern, func(values []bool) bool { return values != nil && !slices.Contains(values, true) }) {
		r.fail(n, "this exclude matches nothing: no cell has these values together")
	}
	return pattern, true
}

// checkExcluded makes sure that the block has the axis and values of a term.
func (r *reader) checkExcluded(b *block, t term) {
	name, fields := splitPath(t.key.Text)
	i := b.dimensionOf(name)
	if i < 0 {
		var names []string
		for _, d := range b.dimensions {
			for _, first := range d[0] {
				names = append(names, first.name)
			}
		}
		r.fail(t.key, "this exclude matches nothing: its block has no axis %q%s", name, spelling.Hint(name, names))
		return
	}
	values := b.dimensions[i].values(name, fields)
	complain := r.fail
	if slices.ContainsFunc(values, t.accepts) {
		complain = r.warn
	}
	for _, want := range t.anyOf {
		if slices.ContainsFunc(values, func(v results.Value) bool { return fits(v, want.value) }) {
			continue
		}
		if slices.ContainsFunc(b.dimensions[i], func(bs []*binding) bool { return find(bs, name).templated }) {
			r.fail(want.node, "%s is filled in from other axes after exclude is applied; exclude by those axes", name)
			continue
		}
		complain(want.node, "this exclude matches nothing: %s is never %v%s", t.key.Text, want.value, listValues(values))
	}
}

func listValues(values []results.Value) string {
	var texts []string
	var seen set[string]
	for _, v := range values {
		text := v.String()
		if v.Null {
			text = "null"
		}
		if seen.add(text) {
			texts = append(texts, text)
		}
	}
	return spelling.Choices(texts)
}

// values lists what an axis, or fields below it, can be.
func (d dimension) values(name, fields string) []results.Value {
	values := make([]results.Value, len(d))
	for i, bindings := range d {
		var ok bool
		if values[i], ok = descend(find(bindings, name).value, fields); !ok {
			values[i].Null = true
		}
	}
	return values
}

// narrow adds a term to a pattern, and reports whether the block has its axis.
func (b *block) narrow(pattern space.Pattern, t term) bool {
	name, fields := splitPath(t.key.Text)
	i := b.dimensionOf(name)
	if i < 0 {
		return false
	}
	if pattern[i] == nil {
		pattern[i] = slices.Repeat([]bool{true}, len(b.dimensions[i]))
	}
	for j, v := range b.dimensions[i].values(name, fields) {
		pattern[i][j] = pattern[i][j] && t.accepts(v)
	}
	return true
}
