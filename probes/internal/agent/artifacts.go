//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gpumatrix/gpumatrix/probes/internal/glob"
	"github.com/gpumatrix/gpumatrix/probes/internal/secret"
	"github.com/gpumatrix/gpumatrix/probes/internal/wire"
)

const (
	pieceSize = 1 << 20
	// mostLeftOut is how many files are named before the rest are only counted.
	mostLeftOut = 5
)

// An artifactSender sends files over the agent's own stream, which every engine has.
type artifactSender struct {
	out     io.Writer
	secrets secret.Values
	buffer  []byte
	// seen holds absolute paths, since several patterns may match one file.
	seen    map[string]bool
	files   int
	bytes   int64
	leftOut []string
}

// sendArtifacts sends the files that match, and all files in the folders that
// do. It says what it left out. A pattern with no match is not worth a word,
// since one such as core* is there for the rare case.
func sendArtifacts(patterns []string, secrets secret.Values, out io.Writer) (leftOut []string, err error) {
	s := &artifactSender{out: out, secrets: secrets, buffer: make([]byte, pieceSize), seen: map[string]bool{}}
	for _, pattern := range patterns {
		matches, err := glob.Files(pattern)
		if err != nil {
			s.leaveOut(pattern, err)
		}
		for _, match := range matches {
			if err := filepath.WalkDir(match, s.visit); err != nil {
				return nil, err
			}
		}
	}
	if more := len(s.leftOut) - mostLeftOut; more > 0 {
		return append(s.leftOut[:mostLeftOut], fmt.Sprintf("%d more artifacts were left out", more)), nil
	}
	return s.leftOut, nil
}

func (s *artifactSender) leaveOut(path string, why error) {
	s.leftOut = append(s.leftOut, s.secrets.Mask(fmt.Sprintf("the artifact %s was left out: %v", path, why)))
}

// visit fails only if the host cannot be reached.
func (s *artifactSender) visit(path string, entry fs.DirEntry, err error) error {
	absolute, _ := filepath.Abs(path)
	if err == nil && (entry.IsDir() || s.seen[absolute]) {
		return nil
	}
	s.seen[absolute] = true
	var file *os.File
	var size int64
	if err == nil {
		file, size, err = s.open(path, entry)
	}
	if err != nil {
		s.leaveOut(path, err)
		return nil
	}
	defer file.Close()
	s.files, s.bytes = s.files+1, s.bytes+size
	if !filepath.IsLocal(path) {
		path = absolute
	}
	return s.send(path, io.LimitReader(file, size))
}

func (s *artifactSender) open(path string, entry fs.DirEntry) (file *os.File, size int64, err error) {
	info, err := entry.Info()
	switch {
	case err != nil:
		return nil, 0, err
	case !info.Mode().IsRegular():
		return nil, 0, errors.New("it is a link or a special file")
	case s.files == wire.MaxArtifacts || s.bytes+info.Size() > wire.MaxArtifactBytes:
		return nil, 0, fmt.Errorf("a check may bring out %d files and %d MiB", wire.MaxArtifacts, wire.MaxArtifactBytes>>20)
	}
	file, err = os.Open(path)
	return file, info.Size(), err
}

func (s *artifactSender) send(path string, content io.Reader) error {
	pieces := &pieceWriter{out: s.out, path: s.secrets.Mask(path)}
	masked := s.secrets.NewSameLengthWriter(pieces)
	_, err := io.CopyBuffer(masked, content, s.buffer)
	if err = errors.Join(err, masked.Close()); pieces.err != nil {
		return pieces.err
	} else if err != nil {
		s.leftOut = append(s.leftOut, s.secrets.Mask(fmt.Sprintf("the artifact %s is cut short: %v", path, err)))
	}
	return wire.Write(s.out, wire.Reply{Piece: &wire.Piece{Path: pieces.path}})
}

type pieceWriter struct {
	out  io.Writer
	path string
	err  error
}

func (w *pieceWriter) Write(data []byte) (int, error) {
	if len(data) > 0 && w.err == nil {
		w.err = wire.Write(w.out, wire.Reply{Piece: &wire.Piece{Path: w.path, Data: data}})
	}
	return len(data), w.err
}
