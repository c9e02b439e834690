package results

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"
)

// A record is one line of the journal. The first has Run, without its cells,
// and Planned; that many records with Cell follow. Later ones change them.
type record struct {
	Run     *Run `json:"run,omitempty"`
	Planned int  `json:"planned,omitempty"`

	Cell *Cell `json:"cell,omitempty"`

	// In is the id of the cell that Check belongs to.
	In    string `json:"in,omitempty"`
	Check *Check `json:"check,omitempty"`

	Finished    time.Time `json:"finished,omitzero"`
	Interrupted bool      `json:"interrupted,omitempty"`
}

// A ledger is a run that records are applied to, by the writer as they happen
// and by the reader afterwards.
type ledger struct {
	run   Run
	index map[string]int
}

func newLedger(run *Run) *ledger {
	l := &ledger{run: *run.clone(), index: make(map[string]int, len(run.Cells))}
	for i := range run.Cells {
		l.index[run.Cells[i].ID] = i
	}
	return l
}

func (l *ledger) apply(r record) error {
	switch {
	case r.Cell != nil:
		i, ok := l.index[r.Cell.ID]
		if !ok {
			return fmt.Errorf("cell %q is not in the plan", r.Cell.ID)
		}
		cell := r.Cell.clone()
		if cell.Checks == nil {
			cell.Checks = l.run.Cells[i].Checks
		}
		l.run.Cells[i] = cell
	case r.Check != nil:
		i, ok := l.index[r.In]
		if !ok {
			return fmt.Errorf("cell %q is not in the plan", r.In)
		}
		cell := &l.run.Cells[i]
		if at := slices.IndexFunc(cell.Checks, func(c Check) bool { return c.Probe == r.Check.Probe }); at >= 0 {
			cell.Checks[at] = *r.Check
		} else {
			cell.Checks = append(cell.Checks, *r.Check)
		}
	case !r.Finished.IsZero():
		l.run.Finished, l.run.Interrupted = r.Finished, r.Interrupted
	default:
		return errors.New("unknown kind of record")
	}
	return nil
}

func writePlan(w io.Writer, run *Run) error {
	head := *run
	head.Cells = nil
	encoder := json.NewEncoder(w)
	err := encoder.Encode(record{Run: &head, Planned: len(run.Cells)})
	for i := 0; err == nil && i < len(run.Cells); i++ {
		err = encoder.Encode(record{Cell: &run.Cells[i]})
	}
	return err
}

// decodeJournal replays a journal. Only its last line may be damaged, as a
// kill or a full disk leaves it.
func decodeJournal(in *bufio.Reader) (*Run, error) {
	lines := journalLines{in: in, texts: textPool{}}
	l, err := lines.plan()
	if err != nil {
		return nil, err
	}
	for lines.more() {
		r, err := lines.next()
		if _, torn := errors.AsType[*json.SyntaxError](err); torn && !lines.more() {
			break
		}
		if err == nil {
			err = l.apply(r)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d is damaged: %w", lines.number, err)
		}
	}
	l.run.Interrupted = l.run.Interrupted || l.run.Finished.IsZero()
	return &l.run, nil
}

// journalLines reads a journal one record at a time.
type journalLines struct {
	in *bufio.Reader
	// number is that of the line that was read last.
	number int
	texts  textPool
}

func (j *journalLines) more() bool {
	_, err := j.in.Peek(1)
	return err == nil
}

func (j *journalLines) next() (r record, err error) {
	line, err := j.in.ReadBytes('\n')
	if j.number++; err != nil && !errors.Is(err, io.EOF) {
		return r, err
	}
	err = json.Unmarshal(line, &r)
	if r.Cell != nil {
		j.texts.shareCell(r.Cell)
	}
	if r.Check != nil {
		j.texts.shareCheck(r.Check)
	}
	return r, err
}

func (j *journalLines) plan() (*ledger, error) {
	if !j.more() {
		return nil, errors.New("the journal is empty")
	}
	head, err := j.next()
	if head.Run == nil {
		return nil, errors.New("line 1 is not the start of a run")
	}
	if err = cmp.Or(checkSchema(head.Run.Schema), err); err != nil {
		return nil, err
	}
	head.Run.Cells = nil
	for len(head.Run.Cells) != head.Planned {
		if !j.more() {
			return nil, errors.New("the journal is cut short within its list of cells")
		}
		r, err := j.next()
		if err != nil || r.Cell == nil {
			return nil, fmt.Errorf("line %d is damaged: it should hold a planned cell", j.number)
		}
		head.Run.Cells = append(head.Run.Cells, *r.Cell)
	}
	return newLedger(head.Run), nil
}
