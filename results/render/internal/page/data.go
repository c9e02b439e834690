package page

import (
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/render/internal/view"
)

// data is what the page's script reads. Whatever repeats is stored once and
// referred to by its place in a list.
type data struct {
	Axes []axis `json:"axes"`
	// FixedAxes names the axes that have one value in all cells.
	FixedAxes []string `json:"fixedAxes"`
	Marks     []mark   `json:"marks"`
	Probes    []probe  `json:"probes"`
	Details   []detail `json:"details"`
	Cells     []row    `json:"cells"`
	// IDLength is how many digits of an id tell the cells apart.
	IDLength int `json:"idLength"`
	// Tests holds the probe and the id of each test case.
	Tests    [][2]any `json:"tests"`
	Messages []string `json:"messages"`
}

type mark struct {
	Symbol string    `json:"symbol"`
	Name   string    `json:"name"`
	Tone   view.Tone `json:"tone"`
	// Kind is passed, failed, unsupported or untested.
	Kind string `json:"kind"`
}

type probe struct {
	Name  string `json:"name"`
	Group string `json:"group"`
	Gate  bool   `json:"gate"`
	// Flag selects the probe on a command line.
	Flag string `json:"flag"`
}

// A detail is what the panel shows of a check.
type detail struct {
	What      string      `json:"what"`
	Lines     [][2]string `json:"lines"`
	Log       string      `json:"log"`
	Artifacts []string    `json:"artifacts,omitempty"`
}

// A row is a cell, or one variant of a merged cell.
type row struct {
	ID      string `json:"id"`
	Variant string `json:"variant,omitempty"`
	// Values has a place in each axis's values, counted from 1; 0 for none.
	Values   []int       `json:"values"`
	Facts    [][2]string `json:"facts"`
	Settings [][2]string `json:"settings"`
	Run      string      `json:"run"`
	Shell    string      `json:"shell"`
	// Checks are a probe, a mark, a detail and milliseconds.
	Checks [][4]int `json:"checks"`
	// Narrowed names the groups in which some check was not selected.
	Narrowed []string `json:"narrowed"`
	// Cases has a letter for each of the tests, and Messages a place in the
	// messages for some of them.
	Cases    string      `json:"cases,omitempty"`
	Messages map[int]int `json:"messages,omitzero"`

	tested bool
}

// A collector builds data.
type collector struct {
	data
	sheet                  *view.Sheet
	logs                   view.Logs
	probes, details, marks map[string]int
}

func collect(sheet *view.Sheet) *collector {
	c := &collector{
		data: data{
			Axes: []axis{}, FixedAxes: append([]string{}, sheet.Fixed...), Marks: []mark{}, Probes: []probe{}, Details: []detail{},
			Cells: []row{}, Tests: [][2]any{},
		},
		sheet: sheet, logs: view.Logs{Run: sheet.Run}, probes: map[string]int{}, details: map[string]int{}, marks: map[string]int{},
	}
	var parts []results.Cell
	for _, whole := range sheet.Cells {
		for _, part := range view.Parts(whole) {
			c.addRow(whole, &part)
			parts = append(parts, part)
		}
	}
	c.addMarks(parts)
	c.addAxes(parts)
	for i := range parts {
		c.Cells[i].Checks = make([][4]int, len(parts[i].Checks))
		for j := range parts[i].Checks {
			check := &parts[i].Checks[j]
			c.Cells[i].Checks[j] = [4]int{c.probe(*check), c.marks[view.MarkOf(check).Name], c.detail(check), int(check.Seconds * 1000)}
		}
	}
	c.addTests(parts)
	return c
}

// addRow also takes the checks that were not selected out of part.
func (c *collector) addRow(whole, part *results.Cell) {
	r := row{
		ID: whole.ID, Facts: facts(part), Settings: settings(part), Values: []int{},
		Run: c.sheet.RunCommand(whole, ""), Shell: c.sheet.ShellCommand(whole), tested: slices.ContainsFunc(part.Checks, view.Tested),
	}
	if len(whole.Variants) > 0 {
		r.Variant = view.Variant(whole, part)
	}
	var narrowed view.Set
	part.Checks = slices.DeleteFunc(slices.Clone(part.Checks), func(check results.Check) bool {
		leftOut := !c.sheet.Run.InScope(check)
		if leftOut {
			narrowed.Add(view.Name(view.Group(check.Probe)))
		}
		return leftOut
	})
	r.Narrowed = append([]string{}, narrowed.Items...)
	c.Cells, c.IDLength = append(c.Cells, r), max(c.IDLength, len(c.sheet.ID(whole)))
}

// addMarks lists the marks that occur, the worst first.
func (c *collector) addMarks(parts []results.Cell) {
	var tally view.Tally
	kinds := map[string]string{}
	for _, part := range parts {
		for i := range part.Checks {
			check, kind := &part.Checks[i], "untested"
			switch {
			case check.Status.Failed():
				kind = "failed"
			case check.Status == results.Pass:
				kind = "passed"
			case check.Status == results.Unsupported:
				kind = "unsupported"
			}
			tally.Add(check)
			kinds[view.MarkOf(check).Name] = kind
		}
	}
	for i, share := range tally {
		c.marks[share.Name], c.Marks = i, append(c.Marks, mark{share.Symbol, share.Name, share.Tone, kinds[share.Name]})
	}
}

// probe returns the place of a check's probe, which it adds if it is new.
func (c *collector) probe(check results.Check) int {
	name := check.Probe
	if _, seen := c.probes[name]; !seen {
		p := probe{Name: view.Name(name), Group: view.Name(view.Group(name)), Gate: check.IsGate()}
		if name != results.SetupProbe {
			p.Flag = " " + view.Command("--probe="+name)
		}
		c.probes[name], c.Probes = len(c.Probes), append(c.Probes, p)
	}
	return c.probes[name]
}

// detail returns the place of a check's detail, which like checks share.
func (c *collector) detail(check *results.Check) int {
	d := detail{What: view.What(check), Lines: [][2]string{}, Log: c.logs.Read(check)}
	// A results file may come from a stranger, and must not link out of its folder.
	d.Artifacts = slices.DeleteFunc(slices.Clone(check.Artifacts), func(path string) bool { return !fs.ValidPath(path) })
	key := append([]string{d.What, d.Log}, d.Artifacts...)
	for _, line := range view.Details(check) {
		d.Lines, key = append(d.Lines, [2]string{line.Name, line.Text}), append(key, line.Name, line.Text)
	}
	k := strings.Join(key, "\x00")
	if _, seen := c.details[k]; !seen {
		c.details[k], c.Details = len(c.Details), append(c.Details, d)
	}
	return c.details[k]
}

func facts(cell *results.Cell) [][2]string {
	pairs := [][2]string{{"host", view.Name(cell.Host)}, {"image digest", view.Name(cell.ImageDigest)}}
	for _, name := range results.FactNames() {
		pairs = append(pairs, [2]string{strings.ReplaceAll(name, "_", " "), view.Name(cell.Facts.Get(name))})
	}
	for _, library := range cell.Facts.Libraries {
		pairs = append(pairs, [2]string{"library", view.Name(library)})
	}
	return slices.DeleteFunc(pairs, func(pair [2]string) bool { return pair[1] == "" })
}

func settings(cell *results.Cell) [][2]string {
	all := results.Axes{}
	maps.Copy(all, cell.Settings)
	maps.Copy(all, cell.Axes)
	pairs := [][2]string{}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		pairs = append(pairs, [2]string{view.Name(name), view.Value(all[name])})
	}
	return pairs
}
