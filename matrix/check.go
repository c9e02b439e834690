package matrix

import (
	"cmp"
	"slices"

	"github.com/gpumatrix/gpumatrix/matrix/internal/compat"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file"
)

// check reports all that is wrong with the file in any of the matrix's cells.
func (m *Matrix) check(report *file.Report) {
	c := newChecker(m.file, report, m.Cells)
	if c.run(append(cellChecks(m.file), claimChecks(m.file)...)...) && checkApplied(c, m.Sample != nil) {
		checkImagesNamed(c.Scope, m.Cells)
		m.unused = problems(m.file.CheckUse(report))
	}
}

// cellChecks returns the checks that each cell must pass by itself. They are many
// and small, so that each looks at few axes.
func cellChecks(f *file.File) []file.Check {
	checks := []file.Check{predict, checkConflicts, func(s *file.Scope) { imageRecipe(s) }, func(s *file.Scope) { folders(s) }}
	for _, glob := range f.Audit {
		checks = append(checks, func(s *file.Scope) { file.List(s, []file.Value[string]{glob}) })
	}
	for _, b := range f.Settings {
		if b.Templated() {
			checks = append(checks, func(s *file.Scope) { s.Lookup(b.Name) })
		}
	}
	where := func(applies func(*file.Scope) bool, own []file.Check) {
		for _, check := range own {
			checks = append(checks, func(s *file.Scope) {
				if applies(s) {
					check(s)
				}
			})
		}
	}
	for _, p := range slices.Concat(f.Setup, f.Probes) {
		where(func(s *file.Scope) bool { return runs(s, p) }, p.Checks)
	}
	for _, e := range f.Expect {
		where(func(s *file.Scope) bool {
			return slices.ContainsFunc(e.Targets, func(t file.Target) bool { return hits(s, e, t) })
		}, e.Checks)
	}
	if f.Probes != nil && !slices.ContainsFunc(f.Entries(), func(e *file.Entry) bool { return e.Broken }) {
		checks = append(checks, checkIdle)
	}
	return append(checks, nameChecks(f)...)
}

// nameChecks returns a check for each name that several probes have, since no
// cell may run two of them.
func nameChecks(f *file.File) (checks []file.Check) {
	named := map[string][]*file.Probe{}
	for _, p := range f.Probes {
		for _, name := range p.Names {
			if named[name] = append(named[name], p); len(named[name]) != 2 {
				continue
			}
			checks = append(checks, func(s *file.Scope) {
				taken := false
				for _, p := range named[name] {
					if runs(s, p) && taken {
						s.Fail(p.Node, "the probe %q would run twice in %v; remove or rename one, or keep them apart with when", name, s.Row)
					}
					taken = taken || runs(s, p)
				}
			})
		}
	}
	return checks
}

// checkConflicts refuses settings that cannot both hold.
func checkConflicts(s *file.Scope) {
	// With the host's IPC namespace, a cell also has the host's /dev/shm.
	for _, c := range []struct{ name, other, value string }{{"gpus", "passthrough", "none"}, {"shm", "ipc", "host"}} {
		if s.Known.Find(c.name) != nil && s.Known.Find(c.other) != nil && !s.InForce(c.name).Null && s.InForce(c.other).Text == c.value {
			s.Fail(s.Origin(c.name).Node, "%s cannot hold with %s: %s, which %v has; set one of them to null there", c.name, c.other, c.value, s.Row)
		}
	}
}

// checkIdle reports a cell that has none of the probes.
func checkIdle(s *file.Scope) {
	switch {
	case slices.ContainsFunc(s.Probes, func(p *file.Probe) bool { return runs(s, p) }):
	case needsDevice(s):
		s.Warn(cmp.Or(s.Root.Get("probes"), s.Root), "only init runs in %v, since when leaves out every probe", s.Row)
	default:
		s.Fail(s.Origin("backend").Node, "nothing would be tested in %v: with backend none only probes of your own run, and it has none", s.Row)
	}
}

// checkImagesNamed keeps a forgotten image from running a cell on the machine itself.
func checkImagesNamed(s *file.Scope, cells []Cell) {
	named := func(cell Cell) bool {
		s.Enter(cell.row)
		v, ok := s.Lookup("image")
		return ok && !v.Null
	}
	if !slices.ContainsFunc(cells, named) {
		return
	}
	for _, cell := range cells {
		if !named(cell) {
			s.Fail(cell.row.Node, "%v names no image while others do; give it one, or image: host for the machine itself", cell.row)
		}
	}
}

// predict warns of a cell that the vendors' compatibility tables speak against.
// That is advice: the cell still runs.
func predict(s *file.Scope) {
	const override = "env.HSA_OVERRIDE_GFX_VERSION"
	text := func(name string) string { return s.InForce(name).Text }
	if warning := compat.OverrideWarning(text("gpu"), text(override)); warning != "" {
		s.Warnings.Say(s.Origin(override).Node.Position, warning)
	}
	for _, warning := range compat.ToolkitWarnings(compat.Claims{
		Backend: text("backend"), Toolkit: text("toolkit"), Driver: text("driver"), Platform: text("platform"), GPU: text("gpu"),
	}) {
		s.Warnings.Say(s.Origin("toolkit").Node.Position, warning)
	}
}
