package progress

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/gpumatrix/gpumatrix/results/render"
)

// longestLine is how much output waits for the end of its line.
const longestLine = 16 << 10

// An OutputWriter prints a running program's output safely. It waits for whole
// lines, since an escape sequence cannot be recognised by halves.
type OutputWriter struct {
	To io.Writer
	// Prefix starts each line.
	Prefix  string
	partial []byte
}

func (w *OutputWriter) Write(p []byte) (int, error) {
	w.partial = append(w.partial, p...)
	end := bytes.LastIndexByte(w.partial, '\n') + 1
	if len(w.partial)-end > longestLine {
		end = len(w.partial)
	}
	return len(p), w.print(end)
}

// Flush prints a last line that has no end.
func (w *OutputWriter) Flush() error { return w.print(len(w.partial)) }

func (w *OutputWriter) print(end int) error {
	if end == 0 {
		return nil
	}
	var text bytes.Buffer
	for line := range strings.Lines(render.Output(string(w.partial[:end]))) {
		fmt.Fprintf(&text, "%s%s\n", w.Prefix, strings.TrimSuffix(line, "\n"))
	}
	w.partial = w.partial[end:]
	_, err := text.WriteTo(w.To)
	return err
}
