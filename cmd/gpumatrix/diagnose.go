package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/gpumatrix/gpumatrix/matrix/repro"
)

func newDiagnose() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diagnose [LOG]",
		Short: "Name the cause of a failure from its log",
		Long: `Diagnose looks for known messages of GPU drivers, runtimes and container engines
in a log, and gives the cause, the line that shows it and what to try. With no
LOG, or "-", it reads standard input.

A text that decides nothing gets no cause; the exit code is 0 either way.`,
		Example: `  gpumatrix diagnose train.log
  docker logs web 2>&1 | gpumatrix diagnose`,
		Args: cobra.MaximumNArgs(1),
	}
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		const largestLog = 256 << 20
		data, err := readPasted(cmd, args, largestLog)
		if err != nil {
			return err
		}
		found, out := repro.Diagnose(data), cmd.OutOrStdout()
		switch {
		case *format == formatJSON:
			return writeJSON(out, found)
		case found.Cause == "":
			fmt.Fprintln(out, "No known message is in this text, so it decides nothing.")
		default:
			fmt.Fprintln(out, "cause     "+found.Cause)
			printWrapped(out, "evidence  ", fmt.Sprintf("line %d: %s", found.Line, found.Evidence))
			printWrapped(out, "advice    ", found.Advice)
		}
		return nil
	}
	return cmd
}

// readPasted reads the file that the argument names, or else standard input.
func readPasted(cmd *cobra.Command, args []string, limit int64) ([]byte, error) {
	in := cmd.InOrStdin()
	if len(args) > 0 && args[0] != "-" {
		file, err := os.Open(args[0])
		if err != nil {
			return nil, fmt.Errorf("%w; name a text file, or pipe the text in", err)
		}
		defer file.Close()
		in = file
	} else if file, ok := in.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		fmt.Fprintln(cmd.ErrOrStderr(), "Paste the text, then press Ctrl-D (on Windows, Ctrl-Z and Enter).")
	}
	var data []byte
	err := untilSignal(cmd.Context(), func() (err error) {
		if data, err = io.ReadAll(io.LimitReader(in, limit+1)); int64(len(data)) > limit {
			return fmt.Errorf("the text is over %d MB; keep the part about the failure", limit>>20)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return data, nil
}
