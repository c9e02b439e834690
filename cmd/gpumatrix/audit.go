package main

import (
	"github.com/spf13/cobra"

	"github.com/gpumatrix/gpumatrix/matrix/audit"
)

func newAudit() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit FILE...",
		Short: "Say where a release cannot work, with no GPU",
		Long: `Audit reads libraries, folders, wheels, conda and Debian packages and archives,
and says which GPUs, drivers and systems they rule out. Flags may be repeated.

It exits 1 if a named target cannot work or one of the baseline's is lost.`,
		Example: `  gpumatrix audit dist/*.whl --gpu T4 --driver 535 --os "ubuntu 22.04"`,
	}
	var options audit.Options
	flags := cmd.Flags()
	flags.StringArrayVar(&options.GPUs, "gpu", nil, "an architecture or a product's `name`")
	flags.StringArrayVar(&options.Drivers, "driver", nil, "a `version` of NVIDIA's driver")
	flags.StringArrayVar(&options.Systems, "os", nil, "a distribution's `name` and release")
	flags.StringArrayVar(&options.Images, "image", nil, "an `image` to load the files in; with no FILE, to audit")
	flags.StringArrayVar(&options.Baseline, "baseline", nil, "a `file` of the previous release")
	format := formatFlag(cmd, "markdown")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		report, err := audit.Files(cmd.Context(), args, options)
		if err != nil {
			return err
		}
		switch out := cmd.OutOrStdout(); *format {
		case formatJSON:
			err = writeJSON(out, report)
		case "markdown":
			err = report.Markdown(out)
		default:
			err = report.Terminal(out, terminalOptions(out).Width)
		}
		if inGitHubActions() {
			warn(cmd, addToSummary(report.Markdown))
		}
		if err == nil && report.Failed() {
			return &exitError{code: exitUnexpected}
		}
		return err
	}
	return cmd
}
