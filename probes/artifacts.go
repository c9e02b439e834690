package probes

import (
	"errors"
	"fmt"
	"io"

	"github.com/gpumatrix/gpumatrix/probes/internal/wire"
)

// Artifacts passes each file in the cell that matches a pattern to save, with its
// path there. The notes say which files were left out or could not be saved.
func (s *Session) Artifacts(patterns []string, save func(path string, content io.Reader) error) (notes []string, err error) {
	file := &artifactReader{session: s, room: wire.MaxArtifactBytes}
	reply, err := s.ask(wire.Request{Artifacts: patterns})
	for files := 1; err == nil && reply.Piece != nil; files++ {
		// The agent keeps to the limits, but this machine's disk must not depend on that.
		if file.take(reply); files > wire.MaxArtifacts {
			return notes, errTooManyArtifacts
		}
		saveErr := save(reply.Piece.Path, file)
		if _, err = io.Copy(io.Discard, file); err != nil {
			return notes, err
		}
		if saveErr != nil {
			notes = append(notes, fmt.Sprintf("the artifact %s was left out: %v", reply.Piece.Path, saveErr))
		}
		reply, err = s.receive()
	}
	return append(notes, reply.LeftOut...), err
}

var errTooManyArtifacts = errors.New("the agent sent more artifacts than a check may have")

// An artifactReader reads one file after another from the agent's replies.
type artifactReader struct {
	session *Session
	room    int
	data    []byte
	// err is io.EOF at the end of a file.
	err error
}

func (r *artifactReader) Read(p []byte) (int, error) {
	for len(r.data) == 0 && r.err == nil {
		var reply wire.Reply
		if reply, r.err = r.session.receive(); r.err == nil {
			r.take(reply)
		}
	}
	if len(r.data) == 0 {
		return 0, r.err
	}
	n := copy(p, r.data)
	r.data = r.data[n:]
	return n, nil
}

func (r *artifactReader) take(reply wire.Reply) {
	switch {
	case reply.Piece == nil:
		r.err = errors.New("the agent stopped in the middle of an artifact")
	case len(reply.Piece.Data) > r.room:
		r.err = errTooManyArtifacts
	case len(reply.Piece.Data) == 0:
		r.err = io.EOF
	default:
		r.data, r.room, r.err = reply.Piece.Data, r.room-len(reply.Piece.Data), nil
	}
}
