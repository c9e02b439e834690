package results

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
)

const (
	tailLines     = 6
	tailLineBytes = 400
	// maxLogBytes is far above what the agent keeps of a probe's output.
	maxLogBytes = 64 << 20
)

// ReadLog returns the output of one of the run's checks, or nil if it had
// none. Whatever the check says, only files in the run's logs folder are read.
func (r *Run) ReadLog(check Check) ([]byte, error) {
	logs := logReader{dir: r.Dir}
	defer logs.close()
	return logs.read(check)
}

// A logReader keeps a run's logs folder open for many reads.
type logReader struct {
	dir  string
	root *os.Root
}

func (l *logReader) read(check Check) ([]byte, error) {
	if check.Output != "" {
		return []byte(check.Output), nil
	}
	if check.Log == "" {
		return nil, nil
	}
	file, err := l.openFile(check.Log)
	if err != nil {
		return nil, err
	}
	return readAtMost(file, maxLogBytes)
}

// openFile opens a log or an artifact by its path in the run's folder.
func (l *logReader) openFile(path string) (*os.File, error) {
	name, ok := logName(path)
	if !ok {
		return nil, fmt.Errorf("%q is outside the run's %s folder", path, logsDir)
	}
	if err := l.open(); err != nil {
		return nil, err
	}
	return openRegular(l.root, name)
}

func (l *logReader) open() error {
	if l.root != nil {
		return nil
	}
	if l.dir == "" {
		return errors.New("the results file came without its folder of logs")
	}
	run, err := os.OpenRoot(l.dir)
	if err != nil {
		return err
	}
	defer run.Close()
	// A link could lead to the files beside the run, which --out allows.
	if info, err := run.Lstat(logsDir); err != nil || !info.IsDir() {
		return fmt.Errorf("%s has no %s folder", l.dir, logsDir)
	}
	l.root, err = run.OpenRoot(logsDir)
	return err
}

func (l *logReader) close() {
	if l.root != nil {
		l.root.Close()
	}
}

// logName returns the part of a log's path below the logs folder.
func logName(log string) (name string, ok bool) {
	name, ok = strings.CutPrefix(log, logsDir+"/")
	return name, ok && fs.ValidPath(name)
}

// writeLog saves a check's output in a subfolder of the logs folder, and
// returns the path for Check.Log.
func (f *folder) writeLog(subfolder, probe string, output []byte) (string, error) {
	return f.writeFile(path.Join(logsDir, subfolder, fileName(probe)+".log"), bytes.NewReader(output))
}

// fileName gives each probe a name of its own that any file system takes,
// even one that ignores case.
func fileName(probe string) string {
	const longest = 80
	name := strings.Map(func(r rune) rune {
		switch {
		case r == '/':
			return '.'
		case 'a' <= r && r <= 'z', '0' <= r && r <= '9', r == '-':
			return r
		default:
			return '_'
		}
	}, strings.ToLower(probe))
	if len(name) <= longest && name == strings.ReplaceAll(probe, "/", ".") {
		return name
	}
	sum := sha256.Sum256([]byte(probe))
	return fmt.Sprintf("%.*s+%x", longest, name, sum[:4])
}

// removeUnused deletes those of the logs and artifacts that no check of the run refers to.
// One that stays behind does no harm.
func (f *folder) removeUnused(logs []string, run *Run) {
	reader := logReader{dir: f.dir}
	if len(logs) == 0 || reader.open() != nil {
		return
	}
	defer reader.close()
	used := map[string]bool{}
	for _, check := range run.allChecks() {
		for _, file := range check.files() {
			used[file] = true
		}
	}
	for _, log := range logs {
		if name, ok := logName(log); ok && !used[log] {
			_ = reader.root.Remove(name)
		}
	}
}

// tail returns the last lines of output that are not blank.
func tail(output []byte) []string {
	var lines []string
	for len(output) > 0 && len(lines) < tailLines {
		start := bytes.LastIndexAny(output, "\r\n") + 1
		if line := bytes.TrimRight(output[start:], " \t"); len(line) > 0 {
			text := strings.ToValidUTF8(string(line[:min(len(line), tailLineBytes)]), "\uFFFD")
			lines = append([]string{text}, lines...)
		}
		output = output[:max(start-1, 0)]
	}
	return lines
}
