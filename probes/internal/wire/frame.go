// Package wire defines what passes between the host and the agent in a cell,
// and between the agent and the worker.
//
// The host speaks first, with a Hello. The agent answers every Request with
// one Reply, the last being the answer to Bye. A stream that stops before that
// has lost its agent, however cleanly it seems to end. Replies with Printed or
// Piece set may come ahead of an answer.
package wire

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// A frame is the magic, the version, a 32-bit length and that much JSON.
const (
	magic      = "GMX"
	version    = 1
	headerSize = len(magic) + 1 + 4
	// The largest message is the outcome of a check with all the cases that it may have.
	maxFrame = 128 << 20
)

// Write sends one message.
func Write(w io.Writer, message any) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	if len(body) > maxFrame {
		return fmt.Errorf("a message of %d bytes exceeds the protocol's limit of %d", len(body), maxFrame)
	}
	frame := make([]byte, 0, headerSize+len(body))
	frame = append(append(frame, magic...), version)
	frame = binary.BigEndian.AppendUint32(frame, uint32(len(body)))
	_, err = w.Write(append(frame, body...))
	return err
}

// Read receives one message. It returns io.EOF only between frames.
func Read(r io.Reader, message any) error {
	var header [headerSize]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return err
	}
	if !bytes.HasPrefix(header[:], []byte(magic)) {
		return fmt.Errorf("expected a frame, got %q", header)
	}
	if theirs := header[len(magic)]; theirs != version {
		return fmt.Errorf("the other side speaks protocol %d, not %d", theirs, version)
	}
	size := binary.BigEndian.Uint32(header[len(magic)+1:])
	if size > maxFrame {
		return fmt.Errorf("a frame of %d bytes exceeds the protocol's limit of %d", size, maxFrame)
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(r, body); err != nil {
		if errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		}
		return err
	}
	return json.Unmarshal(body, message)
}
