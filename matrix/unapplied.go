package matrix

import (
	"slices"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
	"github.com/gpumatrix/gpumatrix/results"
)

// checkApplied finds the steps, probes and known failures that no cell has.
func (l *loader) checkApplied(m *Matrix, blocks []*block) {
	complain, where := l.fail, "no cell"
	if m.Sample != nil {
		// The cell may be among those left out.
		complain, where = l.warn, "no cell of the sample"
	}
	indirect := l.indirectAxes(blocks)
	isIndirect := func(t term) bool { name, _ := splitPath(t.key.Text); return indirect[name] }
	for _, section := range []struct{ key, fault string }{
		{"setup", "this step never runs"}, {"probes", "this probe never runs"}, {"expect", "this expect matches nothing"},
	} {
		for _, entry := range l.doc.sections[section.key].Entries() {
			when, names := entry.Get("when"), entry.Get("probe")
			unmet := when != nil && !l.applied[when]
			switch {
			case l.broken[entry]:
			case unmet && !slices.ContainsFunc(l.terms(when), isIndirect):
				l.fail(when, "%s: no cell meets its when%s", section.fault, l.explainUnmet(when, m))
			case unmet:
				complain(when, "%s: %s meets its when%s", section.fault, where, l.explainUnmet(when, m))
			case section.key == "probes" && !l.applied[entry]:
				complain(entry, "%s: it is built in, and its cells have backend none", section.fault)
			case section.key == "expect" && names == nil && !l.applied[entry]:
				complain(entry, "%s: its cells run only init, which it covers only by name", section.fault)
			case section.key == "expect":
				for _, name := range names.Entries() {
					if !l.applied[name] {
						complain(name, "%s: %s that it covers runs %s", section.fault, where, name.Text)
					}
				}
			}
		}
	}
}

// indirectAxes returns the names whose values can come from a template, an
// include or a default that a null stands for. For a condition on any others,
// a sample has a cell if the whole matrix has.
func (l *loader) indirectAxes(blocks []*block) (names set[string]) {
	written := slices.Clone(l.doc.settings)
	for _, b := range blocks {
		written = append(written, b.bindings()...)
		for _, include := range b.includes {
			for _, value := range include.bindings {
				if b.dimensionOf(value.name) < 0 {
					names.add(value.name)
				}
			}
		}
	}
	for _, value := range written {
		if s := findSetting(value.name); value.templated || value.value.Null && s != nil && s.fallback != "" {
			names.add(value.name)
		}
	}
	return names
}

// explainUnmet names a key of a condition that no cell meets even by itself.
func (l *loader) explainUnmet(when *source.Node, m *Matrix) string {
	for _, t := range l.terms(when) {
		name, _ := splitPath(t.key.Text)
		if name == factsKey || t.anyOf == nil {
			continue
		}
		var values []results.Value
		for _, cell := range m.Cells {
			values = append(values, l.doc.cellReader(l.findings, cell.row).inForce(t.key.Text))
		}
		switch {
		case slices.ContainsFunc(values, t.accepts):
		case !slices.Contains(l.doc.axes, name) && slices.Contains(results.FactNames(), name):
			return "; " + name + " is not an axis, so for what a run observes write " + factsPrefix + name
		default:
			return ", as " + t.key.Text + " is never " + t.anyOf[0].value.String() + listValues(values)
		}
	}
	return ""
}
