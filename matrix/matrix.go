// Package matrix turns a matrix.yaml into cells, and each cell into a plan of
// what to run in it. It reads only that file, a hosts file, and the variables
// that the file names with ${{ env.NAME }}.
//
// Load checks the whole file against every cell and reports all that is wrong
// at once, so a Matrix that loads gives a valid Plan for each of its cells.
package matrix

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/textfile"
	"github.com/gpumatrix/gpumatrix/results"
)

// A Matrix is a checked matrix.yaml. Its methods are safe for concurrent use.
type Matrix struct {
	// Name is as written, or else the name of Dir.
	Name string
	// Path is the file as the caller named it; empty for Default.
	Path string
	// Dir is the absolute path of the folder that relative paths start from.
	Dir string
	// Axes lists the axes and the values that cells have, in written order.
	Axes []results.Axis
	// Cells is in written order. A copy of the Matrix may be given fewer, or
	// cells from Vary, to run only those.
	Cells []Cell
	// Hosts is empty if none is written: cells then run on this machine.
	Hosts []Host
	// Secrets names the variables to pass in from the caller and to mask.
	Secrets []string
	// Sample is nil unless Cells is a sample of the matrix.
	Sample   *results.Sample
	Warnings []Problem

	file   *file.File
	unused Problems
}

// Options change how a matrix is read.
type Options struct {
	// Pairwise keeps only enough cells to cover every pair of axis values.
	Pairwise bool
	// HostsFile names a file whose hosts replace those of the matrix.
	HostsFile string
}

// Load reads a matrix file. Faults in its content come back as Problems.
func Load(path string, options Options) (*Matrix, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(data, path, options)
}

// Parse reads the content of a matrix file. The path names it in messages, and
// relative paths in it start from that path's folder.
func Parse(data []byte, path string, options Options) (*Matrix, error) {
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	report := new(file.Report)
	hosts, err := loadHosts(options.HostsFile, report)
	if err != nil {
		return nil, err
	}
	m := &Matrix{Path: path, Dir: dir, file: file.Decode(source.Parse(data, path, &report.Errors), dir, hosts, report)}
	if m.file != nil && !report.Errors.Full() && m.makeCells(report, options.Pairwise) {
		m.check(report)
	}
	if report.Errors.Len() > 0 {
		return nil, problems(&report.Errors)
	}
	m.Name, m.Secrets, m.Warnings = cmp.Or(m.file.Name, filepath.Base(dir)), m.file.Secrets, problems(&report.Warnings)
	for _, h := range m.file.Hosts {
		m.Hosts = append(m.Hosts, newHost(h))
	}
	return m, nil
}

// loadHosts reads a file of hosts, if the path is not empty.
func loadHosts(path string, report *file.Report) ([]file.Host, error) {
	if path == "" {
		return nil, nil
	}
	data, err := readFile(path)
	if err != nil {
		return nil, fmt.Errorf("reading the hosts file: %w", err)
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	hosts := file.DecodeHosts(source.Parse(data, path, &report.Errors), dir, report)
	if hosts == nil {
		return nil, problems(&report.Errors)
	}
	return hosts, nil
}

// Default returns the matrix of a folder that has no file: one cell, with the
// built-in probes on the machine itself.
func Default(dir string, options Options) (*Matrix, error) {
	m, err := Parse([]byte("version: 1"), filepath.Join(dir, "matrix.yaml"), options)
	if err != nil {
		return nil, err
	}
	m.Path = ""
	return m, nil
}

func readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := textfile.Read(f, source.MaxSize)
	if errors.Is(err, textfile.ErrTooLarge) {
		return nil, fmt.Errorf("%s is larger than the limit of %d KiB", path, source.MaxSize>>10)
	}
	return data, err
}

// Runnable returns Problems if the matrix has an axis that nothing uses. Such a
// matrix can be listed, but a run would label identical cells differently.
func (m *Matrix) Runnable() error {
	if len(m.unused) > 0 {
		return m.unused
	}
	return nil
}

// Plan returns all that a cell asks for. The cell must be one of Cells, or come
// from Vary. Like Cell.Axes, the result shares only map values with the matrix.
func (m *Matrix) Plan(cell Cell) Plan {
	s := m.scope(cell)
	p := Plan{ID: cell.ID, Axes: cell.Axes(), Settings: settings(s), Recipe: imageRecipe(s), Expect: expectations(s), Caller: maps.Clone(s.Caller)}
	p.Mounts, p.Cache = folders(s)
	p.Audit = file.List(s, s.Audit)
	p.Setup, p.Probes = setupSteps(s), cellProbes(s, p.Settings)
	return p
}

// scope returns the file as a cell that has been checked sees it.
func (m *Matrix) scope(cell Cell) *file.Scope { return m.file.Scope(new(file.Report), cell.row) }

// Schema returns a JSON Schema (draft 7, which editors know best) for
// matrix.yaml. It accepts every file that Load does, and refuses unknown keys
// and wrong shapes.
func Schema() json.RawMessage {
	// Maps, lists and text always encode.
	encoded, _ := json.Marshal(file.Schema())
	return encoded
}
