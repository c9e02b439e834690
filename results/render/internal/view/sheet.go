package view

import (
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/internal/axes"
)

// A Sheet is a run laid out as cells by probe groups.
type Sheet struct {
	Run *results.Run
	// Cells leaves out those in which nothing was selected.
	Cells []*results.Cell
	// Of the run's Axes, Fixed names those that have one value in all of Cells,
	// and Varying the others, all in written order.
	Axes, Fixed, Varying []string
	// Labels names the axes that a cell is labelled with: Varying, without an
	// image that a template fills in from the others.
	Labels []string
	Groups []string
	Total  Tally

	suites   suiteTally
	column   map[string]int
	idLength int
	// explained keeps a costly answer.
	explained []string
}

// NewSheet lays out a run.
func NewSheet(run *results.Run) *Sheet {
	run = withoutSilentAudits(run)
	return newSheet(run, func(cell *results.Cell) bool { return !leftOut(run, cell) })
}

// silent reports whether a check is an audit that found nothing against its cell.
// It is no result, and nothing is owed for it either.
func silent(check results.Check) bool { return check.Predicted && check.Status == results.NotRun }

func withoutSilentAudits(run *results.Run) *results.Run {
	if !slices.ContainsFunc(run.Cells, func(cell results.Cell) bool { return slices.ContainsFunc(cell.Checks, silent) }) {
		return run
	}
	shown := *run
	shown.Cells = slices.Clone(run.Cells)
	for i, cell := range shown.Cells {
		shown.Cells[i].Checks = slices.DeleteFunc(slices.Clone(cell.Checks), silent)
	}
	return &shown
}

// Whole returns a sheet that also has the cells in which nothing was selected.
func (s *Sheet) Whole() *Sheet {
	if len(s.Cells) == len(s.Run.Cells) {
		return s
	}
	return newSheet(s.Run, func(*results.Cell) bool { return true })
}

func leftOut(run *results.Run, cell *results.Cell) bool {
	return len(cell.Checks) > 0 && !slices.ContainsFunc(cell.Checks, run.InScope)
}

func newSheet(run *results.Run, wanted func(*results.Cell) bool) *Sheet {
	s := &Sheet{Run: run, Axes: axes.Names(run), column: map[string]int{}, idLength: idLength(run)}
	for i := range run.Cells {
		if wanted(&run.Cells[i]) {
			s.Cells = append(s.Cells, &run.Cells[i])
		}
	}
	s.sortAxes()
	s.findGroups()
	return s
}

func (s *Sheet) sortAxes() {
	for _, name := range s.Axes {
		if name == axes.Optional {
			continue
		}
		value, has := results.Value{}, 0
		varies := false
		for _, cell := range s.Cells {
			if v, ok := cell.Axes[name]; ok {
				varies = varies || has > 0 && !v.Equal(value)
				value, has = v, has+1
			}
		}
		if has > 0 && (varies || has < len(s.Cells)) {
			s.Varying = append(s.Varying, name)
		} else if has > 0 {
			s.Fixed = append(s.Fixed, name)
		}
	}
	s.Labels = slices.DeleteFunc(slices.Clone(s.Varying), func(axis string) bool {
		if axis != "image" {
			return false
		}
		// A variable is no label: the support table folds it into its entries.
		from := slices.DeleteFunc(slices.Clone(axes.Sources(s.Run, axis)), axes.IsVariable)
		return len(from) > 0 && axes.Decide(s.Run.Cells, from, axis)
	})
}

func (s *Sheet) findGroups() {
	for _, cell := range s.Cells {
		for i := range cell.Checks {
			if check := &cell.Checks[i]; s.Run.InScope(*check) {
				s.Total.Add(check)
				s.suites.add(check)
				if _, seen := s.column[Group(check.Probe)]; !seen {
					s.column[Group(check.Probe)] = 0
					s.Groups = append(s.Groups, Group(check.Probe))
				}
			}
		}
	}
	gates := []string{results.InitProbe, results.SetupProbe}
	slices.SortStableFunc(s.Groups, func(a, b string) int { return slices.Index(gates, b) - slices.Index(gates, a) })
	for i, group := range s.Groups {
		s.column[group] = i
	}
}

// Entries returns a cell's entry for each of Groups.
func (s *Sheet) Entries(cell *results.Cell) []Entry {
	entries := make([]Entry, len(s.Groups))
	for i := range cell.Checks {
		check := &cell.Checks[i]
		if column, ok := s.column[Group(check.Probe)]; ok && s.Run.InScope(*check) {
			entries[column].tally.Add(check)
			entries[column].suites.add(check)
		} else if ok {
			entries[column].narrowed = true
		}
	}
	return entries
}

// Sparse lists the varying axes that most cells lack or leave unset, if there
// are several of them. They are not worth a column each.
func (s *Sheet) Sparse() []string {
	var sparse []string
	for _, axis := range s.Varying {
		set := 0
		for _, cell := range s.Cells {
			if value, ok := cell.Axes[axis]; ok && !value.Null {
				set++
			}
		}
		if 2*set < len(s.Cells) {
			sparse = append(sparse, axis)
		}
	}
	if len(sparse) < 2 {
		return nil
	}
	return sparse
}

// ShortestID is the number of digits that an id is shown with at the least.
const ShortestID = 6

func idLength(run *results.Run) int {
	ids := make([]string, len(run.Cells))
	for i := range run.Cells {
		ids[i] = run.Cells[i].ID
	}
	slices.Sort(ids)
	length := ShortestID
	for i := 1; i < len(ids); i++ {
		for length < len(ids[i]) && strings.HasPrefix(ids[i-1], ids[i][:length]) {
			length++
		}
	}
	return length
}

// ID returns a prefix that names the cell alone in its run.
func (s *Sheet) ID(cell *results.Cell) string {
	return Line(cell.ID[:min(len(cell.ID), s.idLength)])
}
