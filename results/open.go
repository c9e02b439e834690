package results

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxRunBytes holds millions of checks or test cases.
const maxRunBytes = 1 << 30

// Open reads a run from its folder or from a results file. A run that was
// killed or is still going on is read from its journal, and is Interrupted.
func Open(path string) (*Run, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) && filepath.Base(path) != resultsFile {
		return nil, fmt.Errorf("no run at %s: %w; name a run's folder or its %s", path, fs.ErrNotExist, resultsFile)
	}
	switch name := filepath.Base(path); {
	case err == nil && info.IsDir():
		return openFolder(path)
	case name == resultsFile || name == journalFile:
		return openFolder(filepath.Dir(path))
	}
	// The folder around a file of any other name is not the run's to read.
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	run, err := decodeFile(file, decodeResults)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return run, nil
}

// OpenAll opens several runs side by side.
func OpenAll(paths []string) ([]*Run, error) {
	runs, errs := make([]*Run, len(paths)), make([]error, len(paths))
	var group sync.WaitGroup
	slots := make(chan struct{}, runtime.GOMAXPROCS(0))
	for i, path := range paths {
		slots <- struct{}{}
		group.Go(func() {
			runs[i], errs[i] = Open(path)
			<-slots
		})
	}
	group.Wait()
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return runs, nil
}

func openFolder(dir string) (*Run, error) {
	name, decode := resultsFile, decodeResults
	file, err := openInside(dir, name)
	if errors.Is(err, fs.ErrNotExist) {
		name, decode = journalFile, decodeJournal
		file, err = openInside(dir, name)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("no run in %s: %s: %w", dir, resultsFile, fs.ErrNotExist)
	}
	var run *Run
	if err == nil {
		run, err = decodeFile(file, decode)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Join(dir, name), err)
	}
	run.Dir = dir
	return run, nil
}

// decodeFile closes the file. It is read as a stream, so that a large run is
// never in memory twice and what is no run at all is refused at its first byte.
func decodeFile(file *os.File, decode func(*bufio.Reader) (*Run, error)) (*Run, error) {
	defer file.Close()
	tooLarge := fmt.Errorf("it is larger than the limit of %d GiB for a results file", maxRunBytes>>30)
	if info, err := file.Stat(); err == nil && info.Size() > maxRunBytes {
		return nil, tooLarge
	}
	limited := &io.LimitedReader{R: file, N: maxRunBytes + 1} // A pipe has no size.
	run, err := decode(bufio.NewReaderSize(limited, 64<<10))
	if limited.N == 0 {
		return nil, tooLarge
	}
	if err != nil {
		return nil, err
	}
	return run, run.validate()
}

func decodeResults(in *bufio.Reader) (*Run, error) {
	var run Run
	// PowerShell's ">" adds a byte order mark, or writes UTF-16.
	err := decodeRun(json.NewDecoder(transform.NewReader(in, unicode.BOMOverride(transform.Nop))), &run)
	// A newer schema may have retyped the field that failed.
	if err != nil && run.Schema <= Schema {
		return nil, fmt.Errorf("not a results file, or a damaged one: %w", err)
	}
	return &run, checkSchema(run.Schema)
}

// decodeRun does what Decode would, but holds the text of one cell at a time.
func decodeRun(decoder *json.Decoder, run *Run) error {
	if first, err := decoder.Token(); err != nil || first != json.Delim('{') {
		return errors.New("it does not start with {")
	}
	for decoder.More() {
		name, err := decoder.Token()
		var value json.RawMessage
		switch {
		case err != nil:
		case name == "cells":
			err = decodeCells(decoder, run)
		default:
			if err = decoder.Decode(&value); err == nil {
				err = json.Unmarshal(fmt.Appendf(nil, "{%s:%s}", jsonOf(name), value), run)
			}
		}
		if err != nil {
			return err
		}
	}
	if _, err := decoder.Token(); err != nil {
		return io.ErrUnexpectedEOF
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("there is more after the end of the run")
	}
	return nil
}

func decodeCells(decoder *json.Decoder, run *Run) error {
	if first, err := decoder.Token(); err != nil || first == nil {
		return err
	} else if first != json.Delim('[') {
		return errors.New(`"cells" is not a list`)
	}
	texts := textPool{}
	for decoder.More() {
		var cell Cell
		if err := decoder.Decode(&cell); err != nil {
			return err
		}
		texts.shareCell(&cell)
		run.Cells = append(run.Cells, cell)
	}
	_, err := decoder.Token()
	return err
}

// openInside opens a file without following links out of dir.
func openInside(dir, name string) (*os.File, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return openRegular(root, name)
}

// openRegular refuses pipes and devices, which could block or never end.
func openRegular(root *os.Root, name string) (*os.File, error) {
	info, err := root.Stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%q is not a regular file", name)
	}
	return root.Open(name)
}

// readAtMost closes the file.
func readAtMost(file *os.File, limit int64) ([]byte, error) {
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%q is larger than the limit of %d MiB", file.Name(), limit>>20)
	}
	return data, err
}
