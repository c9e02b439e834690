package results

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
)

// A LiveLog saves the output of a check while it runs, so that it can be
// followed, and so that a run which is killed still has it. It is only a
// convenience, and so a failure to write it is not reported.
type LiveLog struct {
	folder *folder
	name   string
	file   *os.File
	room   int
}

func liveLogName(cellID, probe string) string { return path.Join(cellID, fileName(probe)+".live") }

// LiveLog starts the live log of a check that is about to run.
func (j *Journal) LiveLog(cellID, probe string) *LiveLog {
	const noteBytes = 100
	l := &LiveLog{folder: j.folder, name: path.Join(logsDir, liveLogName(cellID, probe)), room: maxLogBytes - noteBytes}
	l.Remove() // The run that this one resumes may have left one.
	return l
}

// Add appends to the log.
func (l *LiveLog) Add(output []byte) {
	if l.room < 0 {
		return
	}
	if l.file == nil {
		// Without its folder the file cannot be made, and writes to nil fail harmlessly.
		_ = l.folder.root.MkdirAll(path.Dir(l.name), 0o777)
		l.file, _ = l.folder.root.OpenFile(l.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	}
	if l.room -= len(output); l.room < 0 {
		output = fmt.Appendf(nil, "\n[gpumatrix keeps only the first %d MiB while a check runs]\n", maxLogBytes>>20)
	}
	_, _ = l.file.Write(output)
}

// Close leaves the log in the run, for a check that got no result.
func (l *LiveLog) Close() { _ = l.file.Close() }

// Remove deletes the log, once the check has been saved with its own.
func (l *LiveLog) Remove() {
	l.Close()
	_ = l.folder.root.Remove(l.name)
}

// OpenLiveLog returns the output so far of a check that has no result, or nil if
// there is none. While the check runs, more can be read after the end.
func (r *Run) OpenLiveLog(cellID, probe string) (io.ReadCloser, error) {
	logs := logReader{dir: r.Dir}
	if logs.open() != nil {
		return nil, nil // The folder is made with the first log.
	}
	defer logs.close()
	name := liveLogName(cellID, probe)
	info, err := logs.root.Stat(name)
	if err == nil && (!info.Mode().IsRegular() || info.Size() > maxLogBytes) {
		return nil, fmt.Errorf("%q is not a live log", name)
	}
	file, err := logs.root.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return file, nil
}

// Running reports whether the run had not ended when it was read, and a process
// is still writing to its folder. A run that was killed has none.
func (r *Run) Running() bool {
	if r.Dir == "" || !r.Finished.IsZero() || !exists(r.Dir, lockFile) {
		return false
	}
	root, err := os.OpenRoot(r.Dir)
	if err != nil {
		return false
	}
	defer root.Close()
	return isLocked(root, lockFile)
}
