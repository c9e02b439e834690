package secret

import (
	"io"
	"strings"
)

// A Writer masks a stream, however a secret is split over writes. It holds back
// only an end that could be the start of a secret.
type Writer struct {
	values     Values
	to         io.Writer
	sameLength bool

	held string
	// heldHidden marks the bytes of held that end a secret which began earlier.
	heldHidden []bool
	// inSecret means that the last byte that was passed on was hidden.
	inSecret bool
}

// NewWriter returns a Writer that masks as Mask does.
func (s Values) NewWriter(to io.Writer) *Writer { return &Writer{values: s, to: to} }

// NewSameLengthWriter returns a Writer that puts a star for each hidden byte, so
// that the offsets in a file such as a core dump stay right.
func (s Values) NewSameLengthWriter(to io.Writer) *Writer {
	return &Writer{values: s, to: to, sameLength: true}
}

func (w *Writer) Write(p []byte) (int, error) {
	if len(w.values) == 0 {
		return w.to.Write(p)
	}
	text := w.held + string(p)
	hidden := w.values.find(text)
	for i, was := range w.heldHidden {
		hidden[i] = hidden[i] || was
	}
	ready := len(text) - w.values.startAtEnd(text)
	w.held, w.heldHidden = text[ready:], hidden[ready:]
	return len(p), w.pass(text[:ready], hidden)
}

// Close passes on what was held back.
func (w *Writer) Close() error { return w.pass(w.held, w.heldHidden) }

func (w *Writer) pass(text string, hidden []bool) error {
	masked := make([]byte, 0, len(text))
	for i := range len(text) {
		switch {
		case !hidden[i]:
			masked = append(masked, text[i])
		case w.sameLength:
			masked = append(masked, '*')
		case !w.inSecret:
			masked = append(masked, maskText...)
		}
		w.inSecret = hidden[i]
	}
	_, err := w.to.Write(masked)
	return err
}

// startAtEnd returns the length of the longest end of text that a secret starts with.
func (s Values) startAtEnd(text string) (longest int) {
	for _, value := range s {
		for n := min(len(value)-1, len(text)); n > longest; n-- {
			if strings.HasSuffix(text, value[:n]) {
				longest = n
			}
		}
	}
	return longest
}
