package main

import (
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/gpumatrix/gpumatrix/cmd/gpumatrix/internal/progress"
	"github.com/gpumatrix/gpumatrix/matrix/run"
	"github.com/gpumatrix/gpumatrix/probes"
)

func newShell() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "shell CELL",
		Short: "Open a shell in a cell",
		Long: `Start a cell of the matrix exactly as run would, with its GPU, variables and
mounts, run its setup, and open a shell in it. The cell is removed when the shell
exits, and gpumatrix exits with the shell's code, or 3 if the cell cannot start.

CELL is the start of a cell's id, as plan and the grid show it. With --format
json the shell prints to standard error, and its exit code to standard output.`,
		Example: `  gpumatrix shell 3fa9c1
  echo nvidia-smi | gpumatrix shell 3fa9c1`,
		Args: cobra.ExactArgs(1),
	}
	matrixFlags, startFlags, format := addMatrixFlags(cmd), addStartFlags(cmd), formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		m, err := matrixFlags.load(cmd)
		if err == nil {
			err = printProblems(cmd, m.Runnable())
		}
		if err != nil {
			return err
		}
		cell, err := m.Find(args[0])
		if err != nil {
			return err
		}
		options := run.Options{Observe: progress.Lines(cmd.ErrOrStderr(), m, progress.Detail{}).Observe}
		if err := startFlags.apply(&options); err != nil {
			return err
		}
		console := probes.Console{In: cmd.InOrStdin(), Out: cmd.OutOrStdout()}
		if *format == formatJSON {
			console.Out = cmd.ErrOrStderr()
		}
		restore := func() {}
		code, err := run.Shell(cmd.Context(), m, cell, options, func() (_ probes.Console, err error) {
			restore, err = takeTerminal(&console)
			return console, err
		})
		restore()
		if err != nil {
			return &exitError{code: exitIncomplete, err: err}
		}
		if *format == formatJSON {
			err = writeJSON(cmd.OutOrStdout(), map[string]any{"cell": cell.ID, "exit_code": code})
		}
		if err == nil && code != exitOK {
			return &exitError{code: code}
		}
		return err
	}
	return cmd
}

// takeTerminal hands every key, Ctrl-C too, to the console if it is on a terminal.
func takeTerminal(console *probes.Console) (restore func(), err error) {
	in, inIsFile := console.In.(*os.File)
	out, outIsFile := console.Out.(*os.File)
	if !inIsFile || !outIsFile || !term.IsTerminal(int(in.Fd())) || !term.IsTerminal(int(out.Fd())) {
		return func() {}, nil
	}
	before, err := term.MakeRaw(int(in.Fd()))
	if err != nil {
		return func() {}, err
	}
	console.Term = os.Getenv("TERM")
	console.Size = func() (int, int) {
		columns, rows, _ := term.GetSize(int(out.Fd()))
		return columns, rows
	}
	return func() { _ = term.Restore(int(in.Fd()), before) }, nil
}
