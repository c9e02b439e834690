package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gpumatrix/gpumatrix/results"
)

func newMerge() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "merge RUN...",
		Short: "Join runs from several machines or shards",
		Long: `Merge joins runs, with their logs, into a new one. Their order does not matter.

Any result beats not-run. Of two results the newer wins only if the build, GPU,
driver, platform and image digest are known to be the same; otherwise both are
kept, and the worse one counts.

It exits as run does, over the whole matrix: a check that no run selected makes
the result incomplete, so a lost shard cannot pass.`,
		Example: `  gpumatrix merge out/lab out/laptop --out out/all
  gpumatrix merge shards/* --out all
  gpumatrix merge out/lab from-reporter.json --force --out out/all`,
		Args: cobra.MinimumNArgs(1),
	}
	format := formatFlag(cmd)
	out := cmd.Flags().String("out", "", "keep the merged run in `DIR` (default a new folder under "+results.DefaultDir+")")
	force := cmd.Flags().Bool("force", false, "merge runs even if their subjects, settings, commands or files differ")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		runs, err := results.OpenAll(args)
		if err != nil {
			return err
		}
		merged, err := results.Merge(runs, results.MergeOptions{Dir: *out, Force: *force})
		if errors.Is(err, results.ErrSubjects) {
			return fmt.Errorf("%w; give each run the same --subject, or merge them anyway with --force", err)
		}
		if errors.Is(err, results.ErrTests) {
			return fmt.Errorf("%w; repeat one of them, or let them stand for each other with --force", err)
		}
		if err != nil {
			return err
		}
		results.MarkLatest(merged.Dir)
		if err := printRun(cmd, merged, *format); err != nil {
			return err
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "\nSaved in %s.\n", merged.Dir)
		return exitFor(merged)
	}
	return cmd
}
