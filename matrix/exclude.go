package matrix

import (
	"slices"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/space"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/spelling"
	"github.com/gpumatrix/gpumatrix/results"
)

// Excluded returns the matrix's excludes. Each maps the axes that it names to
// those of their values that it matches.
func (m *Matrix) Excluded() (all []map[string][]results.Value) {
	for _, b := range m.file.Blocks {
		for _, exclude := range b.Excludes {
			pattern, _ := exclusion(new(file.Report), b, exclude)
			matched := map[string][]results.Value{}
			for _, t := range exclude.Terms {
				name, _ := file.SplitPath(t.Key.Text)
				i := b.DimensionOf(name)
				matched[name] = nil
				for j, v := range valuesOf(b.Dimensions[i], name, "") {
					if pattern[i][j] {
						matched[name] = append(matched[name], v)
					}
				}
			}
			all = append(all, matched)
		}
	}
	return all
}

// exclusion turns an exclude into a pattern over its block's values.
func exclusion(r *file.Report, b *file.Block, exclude file.Condition) (space.Pattern, bool) {
	before := r.Errors.Len()
	pattern := make(space.Pattern, len(b.Dimensions))
	for _, t := range exclude.Terms {
		checkExcluded(r, b, t)
		narrow(b, pattern, t)
	}
	if r.Errors.Len() > before || r.Errors.Full() {
		return nil, false
	}
	if slices.ContainsFunc(pattern, func(values []bool) bool { return values != nil && !slices.Contains(values, true) }) {
		r.Fail(exclude.Node, "this exclude matches nothing: no cell has these values together")
	}
	return pattern, true
}

// checkExcluded makes sure that the block has the axis and values of a term.
func checkExcluded(r *file.Report, b *file.Block, t file.Term) {
	name, fields := file.SplitPath(t.Key.Text)
	i := b.DimensionOf(name)
	if i < 0 {
		var names []string
		for _, d := range b.Dimensions {
			for _, first := range d[0] {
				names = append(names, first.Name)
			}
		}
		r.Fail(t.Key, "this exclude matches nothing: its block has no axis %q%s", name, spelling.Hint(name, names))
		return
	}
	values := valuesOf(b.Dimensions[i], name, fields)
	complain := r.Fail
	if slices.ContainsFunc(values, t.Accepts) {
		complain = r.Warn
	}
	for _, want := range t.AnyOf {
		if slices.ContainsFunc(values, func(v results.Value) bool { return file.Fits(v, want.Value) }) {
			continue
		}
		if slices.ContainsFunc(b.Dimensions[i], func(bs file.Bindings) bool { return bs.Find(name).Templated() }) {
			r.Fail(want.Node, "%s is filled in from other axes after exclude is applied; exclude by those axes", name)
			continue
		}
		complain(want.Node, "this exclude matches nothing: %s is never %v%s", t.Key.Text, want.Value, listValues(values))
	}
}

func listValues(values []results.Value) string {
	var texts []string
	var seen file.Set[string]
	for _, v := range values {
		text := v.String()
		if v.Null {
			text = "null"
		}
		if seen.Add(text) {
			texts = append(texts, text)
		}
	}
	return spelling.Choices(texts)
}

// valuesOf lists what an axis, or fields below it, can be.
func valuesOf(d file.Dimension, name, fields string) []results.Value {
	values := make([]results.Value, len(d))
	for i, bindings := range d {
		var ok bool
		if values[i], ok = file.Descend(bindings.Find(name).Value, fields); !ok {
			values[i].Null = true
		}
	}
	return values
}

// narrow adds a term to a pattern, and reports whether the block has its axis.
func narrow(b *file.Block, pattern space.Pattern, t file.Term) bool {
	name, fields := file.SplitPath(t.Key.Text)
	i := b.DimensionOf(name)
	if i < 0 {
		return false
	}
	if pattern[i] == nil {
		pattern[i] = slices.Repeat([]bool{true}, len(b.Dimensions[i]))
	}
	for j, v := range valuesOf(b.Dimensions[i], name, fields) {
		pattern[i][j] = pattern[i][j] && t.Accepts(v)
	}
	return true
}
