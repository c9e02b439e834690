package results

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// A Fingerprint says what was tested in a cell. Its fields are hashes that do
// not depend on where the project was checked out. An empty one is unknown.
type Fingerprint struct {
	// Test covers the cell's settings, commands, known failures and recipe.
	Test string `json:"test,omitempty"`
	// Source covers the files that every checkout of one build has in common.
	Source string `json:"source,omitempty"`
	// Build covers the subject, both of the above, and every other file that
	// the cell was given. Only a result of the same Build replaces another.
	Build string `json:"build,omitempty"`
}

// ErrTests is Merge's error for runs that hold different tests under one cell's id.
var ErrTests = errors.New("the runs did not test the same thing")

// buildOf returns the Build of a cell that ran at the given time. Where that is
// not known, it returns one that no result from another time has.
func buildOf(run *Run, cell *Cell, started time.Time) string {
	switch {
	case cell.Fingerprint.Build != "":
		return cell.Fingerprint.Build
	case cell.Fingerprint == Fingerprint{} && inputsAreWhole(run, cell):
		return fmt.Sprintf("%.16x", sha256.Sum256([]byte(jsonOf([]any{run.Subject, cell.Settings, cell.Inputs}))))
	default:
		return "unknown at " + started.UTC().Format(time.RFC3339Nano)
	}
}

// inputsAreWhole reports whether the subject and Inputs identify a cell from a
// release that stored no Fingerprint. That release left writable mounts out of
// Inputs, and dropped Inputs when it merged or redacted a run.
func inputsAreWhole(run *Run, cell *Cell) bool {
	if run.Subject == "" || strings.HasSuffix(run.Subject, "-dirty") || run.Redacted {
		return false
	}
	return cell.Launch == nil || cell.Inputs != "" && !slices.ContainsFunc(cell.Launch.Mounts, func(m Mount) bool { return m.Mode == "rw" })
}

// checkSameTests returns an error if a cell is known to be another test, or to
// be given other files, in one run than in another.
func checkSameTests(runs []*Run) error {
	type source struct {
		run  *Run
		cell *Cell
	}
	// Records that know the same things are alike once they agree, so only the
	// first of each kind is kept to compare the later ones with.
	kind := func(s source) [4]bool {
		return [4]bool{s.cell.Fingerprint.Test == "", s.cell.Fingerprint.Source == "", s.cell.Launch == nil, s.run.Redacted}
	}
	seen := map[string][]source{}
	for _, run := range runs {
		for i := range run.Cells {
			this := source{run, &run.Cells[i]}
			id := this.cell.ID
			for _, other := range seen[id] {
				what := difference(other.cell, this.cell)
				if what == "" {
					continue
				}
				if other.run.Version != run.Version {
					what += fmt.Sprintf(" (the runs are from gpumatrix %q and %q)", other.run.Version, run.Version)
				}
				return fmt.Errorf("%w: cell %s differs in %s", ErrTests, id, what)
			}
			if !slices.ContainsFunc(seen[id], func(s source) bool { return kind(s) == kind(this) }) {
				seen[id] = append(seen[id], this)
			}
		}
	}
	return nil
}

// difference names what two records of a cell are known to differ in, or is empty.
func difference(a, b *Cell) string {
	differ := func(x, y string) bool { return x != "" && y != "" && x != y }
	x, y := a.Fingerprint, b.Fingerprint
	if x.Test == "" || x.Test != y.Test {
		if what := cmp.Or(differentSettings(a.Settings, b.Settings), differentCommands(a.Launch, b.Launch)); what != "" {
			return what
		}
	}
	switch {
	case differ(x.Test, y.Test):
		return "its commands, variables, mounts, known failures or recipe"
	case differ(x.Source, y.Source):
		return "its mounted files, or the uncommitted changes to the project"
	default:
		return ""
	}
}

func differentSettings(a, b Axes) string {
	all := Axes{}
	maps.Copy(all, a)
	maps.Copy(all, b)
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		x, inA := a[name]
		y, inB := b[name]
		switch {
		case name == "optional", inA == inB && x.Equal(y):
		case inA == inB && (isRedacted(x) || isRedacted(y)):
		case isVariable(name):
			parts = append(parts, fmt.Sprintf("%q", name)) // Its value may be a secret.
		default:
			parts = append(parts, fmt.Sprintf("%q (%q against %q)", name, x.Text, y.Text))
		}
	}
	if parts == nil {
		return ""
	}
	return "the setting " + strings.Join(parts, " and ")
}

func differentCommands(a, b *Launch) string {
	same := func(x, y Command) bool {
		return x.Script == y.Script && slices.Equal(x.Argv, y.Argv) && x.Output == y.Output
	}
	if a == nil || b == nil {
		return ""
	}
	if !slices.EqualFunc(a.Setup, b.Setup, same) {
		return "the commands of its setup"
	}
	for _, probe := range slices.Sorted(maps.Keys(a.Probes)) {
		if other, ok := b.Probes[probe]; ok && !same(a.Probes[probe], other) {
			return fmt.Sprintf("the command of the probe %q", probe)
		}
	}
	return ""
}
