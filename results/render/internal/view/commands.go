package view

import (
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/gpumatrix/gpumatrix/results"
)

// Command joins words into a line that is safe to paste into a shell.
func Command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = shellescape.Quote(Name(word))
	}
	return strings.Join(quoted, " ")
}

// LogsCommand is the command that prints a check's whole output, from the run
// at a path or else the latest.
func (s *Sheet) LogsCommand(cell *results.Cell, probe, path string) string {
	if strings.HasPrefix(probe, "-") {
		probe = "--probe=" + probe
	}
	if path != "" {
		return Command("gpumatrix", "logs", s.ID(cell), probe, "--run="+path)
	}
	return Command("gpumatrix", "logs", s.ID(cell), probe)
}

// RunCommand is the command that runs a check again.
func (s *Sheet) RunCommand(cell *results.Cell, probe string) string {
	words := append(s.onMatrix("run"), "--only", cell.ID)
	if probe != "" && probe != results.SetupProbe {
		words = append(words, "--probe="+probe)
	}
	return Command(words...)
}

// ShellCommand is the command that opens a shell in a cell.
func (s *Sheet) ShellCommand(cell *results.Cell) string {
	return Command(append(s.onMatrix("shell"), cell.ID)...)
}

// onMatrix starts a command that reads the run's matrix file.
func (s *Sheet) onMatrix(command string) []string {
	if file := s.Run.File; file != "" && file != "matrix.yaml" {
		return []string{"gpumatrix", command, "--file=" + file}
	}
	return []string{"gpumatrix", command}
}
