package results

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"sync"
	"time"
)

// A Journal saves a run as it happens, so that a killed run loses nothing that
// had finished. Its methods may be called from several goroutines.
type Journal struct {
	folder *folder
	// inherited holds the logs and artifacts of the run that this one resumes.
	inherited []string

	mu     sync.Mutex
	ledger *ledger
	file   *os.File
	// err is the first failed write. Nothing is appended after it, because it
	// may have left half a line.
	err error
}

// Create starts a run in dir, or in a new folder under DefaultDir if dir is
// empty. The plan holds every cell with its checks as NotRun, which is how
// they stay if the process dies.
func Create(dir string, plan *Run) (*Journal, error) {
	l, err := planLedger(plan)
	if err == nil && dir == "" {
		dir, err = newDefaultDir(l.run.Started)
	}
	if err != nil {
		return nil, err
	}
	folder, err := newFolder(dir)
	if err != nil {
		return nil, err
	}
	return (&Journal{folder: folder, ledger: l}).start()
}

// Resume starts a run in the folder of an earlier one, which it replaces. The
// plan holds the cells that are carried over, whose logs stay where they are.
func Resume(dir string, plan *Run) (*Journal, error) {
	l, err := planLedger(plan)
	if err != nil {
		return nil, err
	}
	earlier, err := Open(dir)
	if err != nil {
		return nil, err
	}
	if earlier.Merged || earlier.Dir == "" {
		return nil, fmt.Errorf("%s is a merged or exported run; resume the run that it was made from", dir)
	}
	folder, err := lockFolder(earlier.Dir)
	if err != nil {
		return nil, err
	}
	j := &Journal{folder: folder, ledger: l}
	for _, check := range earlier.allChecks() {
		j.inherited = append(j.inherited, check.files()...)
	}
	return j.start()
}

func planLedger(plan *Run) (*ledger, error) {
	l := newLedger(plan)
	l.run.Schema, l.run.Finished, l.run.Interrupted = Schema, time.Time{}, false
	if l.run.Started.IsZero() {
		l.run.Started = time.Now().UTC()
	}
	return l, l.run.validate()
}

// start writes the plan before it removes an earlier results.json, so that the
// folder holds one whole run at every moment.
func (j *Journal) start() (*Journal, error) {
	j.ledger.run.Dir = j.folder.dir
	err := j.folder.replace(journalFile, func(w io.Writer) error { return writePlan(w, &j.ledger.run) })
	if err == nil {
		if err = j.folder.root.Remove(resultsFile); errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
	}
	if err == nil {
		j.file, err = j.folder.root.OpenFile(journalFile, os.O_WRONLY|os.O_APPEND, 0)
	}
	if err != nil {
		return nil, errors.Join(err, j.folder.close())
	}
	return j, nil
}

// Dir returns the run's folder.
func (j *Journal) Dir() string { return j.folder.dir }

// SetCell records the state of a planned cell. If its Checks is nil, the
// checks stay as they are.
func (j *Journal) SetCell(cell Cell) error {
	if err := cell.validate(); err != nil {
		return err
	}
	// Checks can hold thousands of cases, so they are not written again unchanged.
	j.mu.Lock()
	if at, ok := j.ledger.index[cell.ID]; ok && j.err == nil && reflect.DeepEqual(cell.Checks, j.ledger.run.Cells[at].Checks) {
		cell.Checks = nil
	}
	j.mu.Unlock()
	return j.append(record{Cell: &cell})
}

// SetCheck records a check in place of the one with the same probe, and saves
// its output as its log. It returns the check with its Log and Tail. If it
// cannot be written, Snapshot and Finish still have the check.
func (j *Journal) SetCheck(cellID string, check Check, output []byte) (Check, error) {
	if err := cmp.Or(validateID(cellID), check.validate()); err != nil {
		return check, err
	}
	var logErr error
	if len(output) > 0 {
		check.Log, logErr = j.folder.writeLog(cellID, check.Probe, output)
		if check.Status != Pass && check.Tail == nil {
			check.Tail = tail(output)
		}
	}
	return check, cmp.Or(j.append(record{In: cellID, Check: &check}), logErr)
}

func (j *Journal) append(r record) error {
	line, err := json.Marshal(r)
	if err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := j.ledger.apply(r); err != nil {
		return err
	}
	if j.err == nil {
		_, err := j.file.Write(append(line, '\n'))
		j.err = j.folder.failed(err)
	}
	return j.err
}

// Snapshot returns the run as it stands.
func (j *Journal) Snapshot() *Run {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.ledger.run.clone()
}

// Finish writes results.json and closes the journal. It returns the run even
// if that could not be saved.
func (j *Journal) Finish(interrupted bool) (*Run, error) {
	// The journal's own end does not matter once results.json is written.
	_ = j.append(record{Finished: time.Now().UTC(), Interrupted: interrupted})
	run := j.Snapshot()
	err := j.folder.replace(resultsFile, run.WriteJSON)
	if err == nil {
		j.folder.removeUnused(j.inherited, run)
	}
	return run, errors.Join(err, j.Close())
}

// Close releases the folder and leaves the run unfinished. After Finish it
// does nothing.
func (j *Journal) Close() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.file == nil {
		return nil
	}
	err := errors.Join(j.file.Close(), j.folder.close())
	j.file, j.err = nil, j.folder.failed(os.ErrClosed)
	return err
}
