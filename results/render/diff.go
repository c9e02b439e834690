package render

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/render/internal/grid"
	"github.com/gpumatrix/gpumatrix/results/render/internal/md"
	"github.com/gpumatrix/gpumatrix/results/render/internal/view"
)

// A Comparison shows the Diff that results.Compare found between two runs.
type Comparison struct {
	Old, New *results.Run
	Diff     *results.Diff
}

// Terminal writes each kind of change apart, the gravest last.
func (c Comparison) Terminal(w io.Writer, options TerminalOptions) error {
	screen := options.screen()
	screen.Say("", grid.Strong, c.title())
	for _, part := range slices.Backward(c.parts()) {
		screen.Blank()
		screen.Say("", part.tone, part.heading)
		for _, item := range part.items[:min(len(part.items), listedProblems)] {
			screen.Say("  ", "", item.what)
			for _, line := range item.list {
				screen.Say("    ", "", line)
			}
			for _, line := range item.where {
				screen.Say("    ", view.Quiet, line)
			}
		}
		if more := len(part.items) - listedProblems; more > 0 {
			screen.Say("  ", "", fmt.Sprintf("and %d more; --format json has them all", more))
		}
	}
	headline := c.headline()
	screen.Blank()
	screen.Say(screen.Paint(headline.Tone, headline.Word+":")+" ", "", headline.Detail)
	_, err := io.WriteString(w, screen.String())
	return err
}

// Markdown writes the changes, the gravest first, within CommentLimit.
func (c Comparison) Markdown(w io.Writer) error {
	headline, parts := c.headline(), c.parts()
	for most := listedProblems; ; most /= 2 {
		var b strings.Builder
		fmt.Fprintf(&b, "## %s: %s\n\n%s\n", headline.Word, headline.Detail, md.Block(c.title()))
		for _, part := range parts {
			fmt.Fprintf(&b, "\n### %s\n\n", part.heading)
			for _, item := range part.items[:min(len(part.items), most)] {
				b.WriteString("- " + md.Block(item.what) + "\n")
				for _, line := range slices.Concat(item.list, item.where) {
					b.WriteString("  - " + md.Code(line) + "\n")
				}
			}
			if more := len(part.items) - most; more > 0 {
				fmt.Fprintf(&b, "- %d left out; `gpumatrix diff --format json` has them all\n", more)
			}
		}
		if b.Len() <= CommentLimit || most == 0 {
			_, err := io.WriteString(w, b.String())
			return err
		}
	}
}

func (c Comparison) title() string {
	name := func(run *results.Run) string {
		return cmp.Or(view.Subject(run), "run") + run.Started.UTC().Format(" (2006-01-02 15:04)")
	}
	return "From " + name(c.Old) + " to " + name(c.New)
}

func (c Comparison) headline() view.Headline {
	d := c.Diff
	inTests := func(changes []results.Change) string {
		ids := map[string]bool{}
		for _, change := range changes {
			for _, id := range slices.Concat(change.Tests, change.Vanished) {
				ids[id] = true
			}
		}
		if len(ids) == 0 {
			return ""
		}
		return " (" + view.Count(len(ids), "test") + ")"
	}
	counts := []string{view.Count(len(d.Regressions), "regression") + inTests(d.Regressions), view.Count(len(d.Lost), "check") + " lost" + inTests(d.Lost)}
	for _, kind := range []struct {
		n    int
		noun string
	}{{len(d.Failures), "new failure"}, {len(d.Flakes), "new flake"}, {len(d.Fixes), "fixed check"}, {len(d.Gained), "new check"}} {
		if kind.n > 0 {
			counts = append(counts, view.Count(kind.n, kind.noun))
		}
	}
	headline := view.Headline{Word: "No worse", Tone: view.Good, Detail: strings.Join(counts, ", ") + fmt.Sprintf(", %d unchanged", d.Unchanged)}
	if d.Worse() {
		headline.Word, headline.Tone = "Worse", view.Bad
	} else if len(d.Failures)+len(d.Flakes) > 0 {
		headline.Word, headline.Tone = "No regression", view.Known
	}
	return headline
}

type diffPart struct {
	heading string
	tone    view.Tone
	items   []diffItem
}

type diffItem struct {
	what string
	// list names the tests or the packages, and where the cells.
	list, where []string
}

func (c Comparison) parts() []diffPart {
	names := newCellNames(c.New, c.Old)
	part := func(heading string, tone view.Tone, changes []results.Change, ofTests string) diffPart {
		return diffPart{fmt.Sprintf("%s (%d)", heading, len(changes)), tone, names.changes(changes, ofTests)}
	}
	return slices.DeleteFunc([]diffPart{
		part("Regressions", view.Bad, c.Diff.Regressions, "now failing"), part("Lost coverage", view.Bad, c.Diff.Lost, "now skipped"),
		part("New failures", view.Known, c.Diff.Failures, ""), part("New flakes", view.Known, c.Diff.Flakes, ""),
		part("Fixes", view.Good, c.Diff.Fixes, "now passing"), part("New coverage", view.Good, c.Diff.Gained, ""),
		{"Changed images and drivers", grid.Strong, names.drift(c.Diff.Drift)},
		{"Changed packages", grid.Strong, names.packages(c.Diff.Packages)},
	}, func(p diffPart) bool { return len(p.items) == 0 })
}

// cellNames names the cells of two runs, by id.
type cellNames struct {
	sheet *view.Sheet
	cells map[string]*results.Cell
}

func newCellNames(runs ...*results.Run) cellNames {
	both := &results.Run{}
	var ids view.Set
	for _, run := range runs {
		both.Axes = append(both.Axes, run.Axes...)
		for _, cell := range run.Cells {
			if ids.Add(cell.ID) {
				both.Cells = append(both.Cells, results.Cell{ID: cell.ID, Axes: cell.Axes})
			}
		}
	}
	names := cellNames{sheet: view.NewSheet(both), cells: map[string]*results.Cell{}}
	for _, cell := range names.sheet.Cells {
		names.cells[cell.ID] = cell
	}
	return names
}

func (n cellNames) where(ids []string) []string {
	var lines []string
	for _, id := range ids[:min(len(ids), listedCells)] {
		lines = append(lines, strings.TrimSpace(n.sheet.ID(n.cells[id])+" "+n.sheet.Label(n.cells[id])))
	}
	if more := len(ids) - listedCells; more > 0 {
		lines = append(lines, "and "+view.Count(more, "more cell"))
	}
	return lines
}

// listedNames bounds the tests, or the packages, that one item of a diff names.
const listedNames = 20

// changes groups like changes across cells, and then across probes. ofTests
// says what became of the tests that the changes name.
func (n cellNames) changes(changes []results.Change, ofTests string) []diffItem {
	var byProbe, byCells grouping
	for _, change := range changes {
		how := cmp.Or(string(change.Old), "absent") + " → absent"
		if change.Check != nil {
			how = strings.TrimSuffix(how, "absent") + view.Summary(change.Check)
		}
		lines := slices.Concat([]string{how}, testLines(ofTests, change.Tests), testLines("vanished", change.Vanished))
		if check := change.Check; check != nil {
			if check.Tests != nil {
				lines[0] += " (" + view.TestCounts(check.Tests) + ")"
			}
			lines = append(lines, view.Gaps(check)...)
		}
		byProbe.add([2]string{strings.Join(lines, "\n"), change.Probe}, change.Cell)
	}
	for _, key := range byProbe.keys {
		byCells.add([2]string{key[0], strings.Join(byProbe.members[key], " ")}, view.Name(key[1]))
	}
	var items []diffItem
	for _, key := range byCells.keys {
		lines := strings.Split(key[0], "\n")
		items = append(items, diffItem{view.List(byCells.members[key], listedCells) + ": " + lines[0], lines[1:], n.where(strings.Fields(key[1]))})
	}
	return items
}

func testLines(what string, ids []string) []string {
	var lines []string
	for _, id := range ids[:min(len(ids), listedNames)] {
		lines = append(lines, what+": "+view.Name(id))
	}
	if more := len(ids) - listedNames; more > 0 {
		lines = append(lines, what+": "+view.Count(more, "more test")+", which --format json names")
	}
	return lines
}

// packages tells together those that changed alike in the same cells.
func (n cellNames) packages(changes []results.PackageChange) []diffItem {
	var byChange, byCells grouping
	for _, p := range changes {
		byChange.add([2]string{p.Manager, p.Name + " " + cmp.Or(p.Old, "absent") + " → " + cmp.Or(p.New, "absent")}, p.Cell)
	}
	for _, key := range byChange.keys {
		byCells.add([2]string{key[0], strings.Join(byChange.members[key], " ")}, key[1])
	}
	var items []diffItem
	for _, key := range byCells.keys {
		all := byCells.members[key]
		item := diffItem{what: view.Name(key[0]) + ": " + view.Count(len(all), "package"), where: n.where(strings.Fields(key[1]))}
		for _, change := range all[:min(len(all), listedNames)] {
			item.list = append(item.list, view.Name(change))
		}
		if more := len(all) - listedNames; more > 0 {
			item.list = append(item.list, fmt.Sprintf("and %d more, which --format json names", more))
		}
		items = append(items, item)
	}
	return items
}

func (n cellNames) drift(drift []results.Drift) []diffItem {
	var byChange grouping
	for _, d := range drift {
		if d.Fact == "image_digest" && !strings.Contains(d.Old+d.New, ", ") && view.Digest(d.Old) != view.Digest(d.New) {
			d.Fact, d.Old, d.New = "image", view.Digest(d.Old), view.Digest(d.New)
		}
		byChange.add([2]string{d.Fact, view.Name(d.Old) + " → " + view.Name(d.New)}, d.Cell)
	}
	var items []diffItem
	for _, key := range byChange.keys {
		items = append(items, diffItem{what: key[0] + ": " + key[1], where: n.where(byChange.members[key])})
	}
	return items
}

// A grouping keeps its keys in the order that they came.
type grouping struct {
	keys    [][2]string
	members map[[2]string][]string
}

func (g *grouping) add(key [2]string, member string) {
	if g.members == nil {
		g.members = map[[2]string][]string{}
	}
	if g.members[key] == nil {
		g.keys = append(g.keys, key)
	}
	g.members[key] = append(g.members[key], member)
}
