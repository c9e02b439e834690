package page

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/render/internal/view"
)

// The letters that say how a test case ended in a cell.
const (
	caseAbsent, casePassed, caseFailed, caseKnown, caseSkipped = ' ', 'p', 'f', 'k', 's'
)

// mostMessageBytes bounds what the messages of test cases add to a page.
const mostMessageBytes = 4 << 20

// A testRow is one test case in all cells.
type testRow struct {
	probe int
	id    string
	// letters has one letter for each cell.
	letters []byte
	// messages holds places in data.Messages, by cell.
	messages map[int]int
	rank     int
}

// addTests lists the test cases of the cells. Those that differ between cells
// come first, and then those that fail wherever they run.
func (c *collector) addTests(cells []results.Cell) {
	rows, reporting := c.testRows(cells)
	for _, row := range rows {
		first := row.letters[reporting[row.probe][0]]
		switch {
		case slices.ContainsFunc(reporting[row.probe], func(cell int) bool { return row.letters[cell] != first }):
			row.rank = 0
		case first == caseFailed || first == caseKnown:
			row.rank = 2
		default:
			row.rank = 3
		}
		// A difference that involves no failure is the lesser one.
		if row.rank == 0 && !bytes.ContainsAny(row.letters, string([]byte{caseFailed, caseKnown})) {
			row.rank = 1
		}
	}
	slices.SortFunc(rows, func(a, b *testRow) int { return cmp.Or(a.rank-b.rank, a.probe-b.probe, cmp.Compare(a.id, b.id)) })
	for _, row := range rows {
		c.Tests = append(c.Tests, [2]any{row.probe, view.Name(row.id)})
	}
	for i := range cells {
		if !slices.ContainsFunc(cells[i].Checks, func(check results.Check) bool { return check.Tests != nil }) {
			continue
		}
		letters, messages := make([]byte, len(rows)), map[int]int{}
		for at, row := range rows {
			letters[at] = row.letters[i]
			if message, ok := row.messages[i]; ok {
				messages[at] = message
			}
		}
		c.Cells[i].Cases, c.Cells[i].Messages = string(letters), messages
	}
}

// testRows also returns, for each probe, the cells in which it gave a report.
func (c *collector) testRows(cells []results.Cell) (rows []*testRow, reporting map[int][]int) {
	type key struct {
		probe int
		id    string
	}
	byKey, reporting := map[key]*testRow{}, map[int][]int{}
	var messages view.Set
	room := mostMessageBytes
	add := func(k key, cell int, letter byte, message string) {
		row := byKey[k]
		if row == nil {
			row = &testRow{probe: k.probe, id: k.id, letters: bytes.Repeat([]byte{caseAbsent}, len(cells)), messages: map[int]int{}}
			byKey[k], rows = row, append(rows, row)
		}
		if row.letters[cell] = letter; message != "" && room > 0 {
			// Even a message that is there already costs the page a reference.
			if message = view.Text(message); messages.Add(message) {
				room -= len(message)
			}
			row.messages[cell], room = messages.Number(message)-1, room-10
		}
	}
	for i := range cells {
		for _, check := range cells[i].Checks {
			if check.Tests == nil {
				continue
			}
			probe := c.probe(check)
			reporting[probe] = append(reporting[probe], i)
			for _, id := range check.Cases.Passed {
				add(key{probe, id}, i, casePassed, "")
			}
			for _, failed := range check.Cases.Failed {
				if failed.Known != "" {
					add(key{probe, failed.ID}, i, caseKnown, failed.Known)
				} else {
					add(key{probe, failed.ID}, i, caseFailed, failed.Message)
				}
			}
			for _, skipped := range check.Cases.Skipped {
				add(key{probe, skipped.ID}, i, caseSkipped, skipped.Message)
			}
		}
	}
	c.Messages = messages.Items
	return rows, reporting
}
