package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/run"
)

func newClean() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "clean",
		Short: "Remove the containers, volumes and scratch folders of dead runs",
		Long: `Remove what killed runs left on this machine and on the matrix's hosts:
containers, volumes and scratch folders. It is safe while other runs are going.

A run started on another machine counts as dead an hour after its last sign of
life. Results stay, and so do images; see "gpumatrix images prune".

The exit code is 3 if a host could not be cleaned.`,
		Example: `  gpumatrix clean
  gpumatrix clean --hosts lab.yaml --format json`,
		Args: cobra.NoArgs,
	}
	flags, format := addMatrixFlags(cmd), formatFlag(cmd)
	caches := cmd.Flags().Bool("cache", false, "also remove cache folders, and the kept copies of mounts")
	cmd.RunE = flags.withMatrix(func(m *matrix.Matrix) (err error) {
		clean := run.Clean
		if *caches {
			clean = run.CleanCaches
		}
		cleaned := clean(cmd.Context(), m)
		if *format == formatJSON {
			err = writeJSON(cmd.OutOrStdout(), map[string]any{"hosts": cleaned})
		} else {
			printCleaned(cmd.OutOrStdout(), cleaned)
		}
		if err == nil && slices.ContainsFunc(cleaned, func(c run.Cleaned) bool { return c.Error != "" }) {
			return &exitError{code: exitIncomplete}
		}
		return err
	})
	return cmd
}

func printCleaned(w io.Writer, cleaned []run.Cleaned) {
	for _, c := range cleaned {
		name := fmt.Sprintf("%s (%s)", c.Host, c.Engine)
		if c.Host == string(c.Engine) {
			name = c.Host
		}
		for _, removed := range c.Removed {
			fmt.Fprintf(w, "%s: removed %s\n", name, removed)
		}
		switch {
		case c.Error != "":
			fmt.Fprintf(w, "%s: not cleaned: %s\n", name, c.Error)
		case c.Skipped != "":
			fmt.Fprintf(w, "%s: skipped: %s\n", name, c.Skipped)
		case len(c.Removed) == 0:
			fmt.Fprintf(w, "%s: nothing to remove\n", name)
		}
	}
}
