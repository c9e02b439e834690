package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/gpumatrix/gpumatrix/matrix/run"
)

func newScript() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "script CELL [PROBE] [RUN]",
		Short: "Print a stand-alone script that repeats a cell",
		Long: `Print a shell script that repeats a cell of a run without gpumatrix: the exact
docker run, with the image pinned by digest, then setup and the checks.

CELL is the start of a cell's id. PROBE is a probe or a group; left out, every
check is repeated. RUN is a run's folder or results file; left out, the latest.
The script carries gpumatrix's agent, which makes it a few megabytes.`,
		Example: `  gpumatrix script 3fa9c1 unit-tests > repeat.sh
  sh repeat.sh`,
		Args: cobra.RangeArgs(1, 3),
	}
	format := formatFlag(cmd)
	var request cellRequest
	request.addFlags(cmd, "repeat")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		_, cell, err := request.find(args)
		if err != nil {
			return err
		}
		text, err := run.Script(cmd.Context(), *cell, request.probe)
		if err != nil {
			return err
		}
		if *format == formatTerminal {
			_, err := io.WriteString(cmd.OutOrStdout(), text)
			return err
		}
		return writeJSON(cmd.OutOrStdout(), map[string]string{"cell": cell.ID, "script": text})
	}
	return cmd
}
