package capture

import (
	"io"
	"strings"
	"unicode/utf8"
)

// An excerpt keeps the start and the end of a program's output.
type excerpt struct {
	// also gets all of it.
	also       io.Writer
	head, tail []byte
	dropped    bool
}

const headSize, tailSize = 16 << 10, 48 << 10

func (e *excerpt) Write(p []byte) (int, error) {
	if e.also != nil {
		_, _ = e.also.Write(p) // A closed terminal must not change how the command ends.
	}
	n := min(len(p), headSize-len(e.head))
	e.head, e.tail = append(e.head, p[:n]...), append(e.tail, p[n:]...)
	if extra := len(e.tail) - tailSize; extra > 0 {
		e.tail, e.dropped = e.tail[extra:], true
	}
	return len(p), nil
}

// String leaves out the lines that the cut goes through, since half a secret
// would not be known for one. Each state of a progress bar becomes a line, so
// that an error which follows the last one is not lost at the end of a long line.
func (e *excerpt) String() string {
	breaks := strings.NewReplacer("\r\n", "\n", "\r", "\n")
	head, tail := breaks.Replace(string(e.head)), breaks.Replace(string(e.tail))
	if e.dropped {
		head = head[:strings.LastIndexByte(head, '\n')+1] + "[...]\n"
		_, tail, _ = strings.Cut(tail, "\n")
	}
	return strings.ToValidUTF8(head+tail, string(utf8.RuneError))
}
