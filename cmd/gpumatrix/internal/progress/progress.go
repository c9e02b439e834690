// Package progress shows a run while it goes on: as a grid that fills in on a
// terminal, and as plain lines anywhere else.
package progress

import (
	"io"
	"os"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/run"
	"github.com/gpumatrix/gpumatrix/results/render"
)

// A View is told of a run's events, one at a time, and closed after the last.
type View interface {
	Observe(run.Event)
	Close()
}

// New returns the view that suits w. The grid has no room for details.
func New(w io.Writer, m *matrix.Matrix, options render.TerminalOptions, detail Detail) View {
	if file, ok := w.(*os.File); ok && detail == (Detail{}) && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		return newLive(file, options)
	}
	return Lines(w, m, detail)
}

// printable keeps what a tool or an engine printed from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, ansi.Strip(text))
}
