package matrix

import (
	"slices"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file"
	"github.com/gpumatrix/gpumatrix/results"
)

// checkApplied finds the steps, probes and known failures that no cell has. It
// reports whether it could finish within the checker's limit.
func checkApplied(c *checker, sampled bool) bool {
	complain, where := c.Fail, "no cell"
	if sampled {
		// The cell may be among those left out.
		complain, where = c.Warn, "no cell of the sample"
	}
	indirect := indirectAxes(c.File)
	isIndirect := func(t file.Term) bool { name, _ := file.SplitPath(t.Key.Text); return indirect[name] }
	met := func(e *file.Entry, fault string) bool {
		switch {
		case e.Broken || e.Node == nil:
		case c.anyCell(e.When.Holds):
			return true
		case slices.ContainsFunc(e.When.Terms, isIndirect):
			complain(e.When.Node, "%s: %s meets its when%s", fault, where, explainUnmet(c, e.When))
		default:
			c.Fail(e.When.Node, "%s: no cell meets its when%s", fault, explainUnmet(c, e.When))
		}
		return false
	}
	for _, p := range c.Setup {
		met(&p.Entry, "this step never runs")
	}
	for _, p := range c.Probes {
		if met(&p.Entry, "this probe never runs") && !p.Own && !c.anyCell(func(s *file.Scope) bool { return runs(s, p) }) {
			complain(p.Node, "this probe never runs: it is built in, and its cells have backend none")
		}
	}
	for _, e := range c.Expect {
		if !met(&e.Entry, "this expect matches nothing") {
			continue
		}
		for _, t := range e.Targets {
			switch {
			case c.anyCell(func(s *file.Scope) bool { return hits(s, e, t) }):
			case t.Node == nil:
				complain(e.Node, "this expect matches nothing: its cells run only init, which it covers only by name")
			default:
				complain(t.Node, "this expect matches nothing: %s that it covers runs %s", where, t.Node.Text)
			}
		}
	}
	return c.Steps <= maxSteps
}

// indirectAxes returns the names whose values can come from a template, an
// include or a default that a null stands for. For a condition on any others,
// a sample has a cell if the whole matrix has.
func indirectAxes(f *file.File) (names file.Set[string]) {
	for _, b := range f.Blocks {
		for _, include := range b.Includes {
			for _, value := range include.Bindings {
				if b.DimensionOf(value.Name) < 0 {
					names.Add(value.Name)
				}
			}
		}
	}
	for _, b := range slices.Concat(f.Settings, f.Written) {
		if s := f.Known.Find(b.Name); b.Templated() || b.Value.Null && s != nil && s.Default != "" {
			names.Add(b.Name)
		}
	}
	return names
}

// explainUnmet names a key of a condition that no cell meets even by itself.
func explainUnmet(c *checker, when file.Condition) string {
	for _, t := range when.Terms {
		var values []results.Value
		if t.AnyOf == nil || c.anyCell(func(s *file.Scope) bool {
			values = append(values, s.InForce(t.Key.Text))
			return t.Accepts(values[len(values)-1])
		}) {
			continue
		}
		if name, _ := file.SplitPath(t.Key.Text); !slices.Contains(c.Axes, name) && slices.Contains(results.FactNames(), name) {
			return "; " + name + " is not an axis, so for what a run observes write facts." + name
		}
		return ", as " + t.Key.Text + " is never " + t.AnyOf[0].Value.String() + listValues(values)
	}
	return ""
}
