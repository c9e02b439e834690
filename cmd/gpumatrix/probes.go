package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

func newProbes() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "probes [PROBE|GROUP]...",
		Short: "List the built-in probes and what each one catches",
		Long: `List the built-in probes in the order that they run, and what each one catches.

These names, and groups such as "copy", go under "probes:" in a matrix and after
"run --probe". A matrix that names no probes gets all but those marked with *.`,
		Example: `  gpumatrix probes
  gpumatrix probes stream gc/leak
  gpumatrix probes --format json`,
		ValidArgs: probeGroupsAndNames(),
	}
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		listed, err := builtinsNamed(names)
		if err != nil {
			return err
		}
		if *format == formatJSON {
			return writeJSON(cmd.OutOrStdout(), map[string]any{"probes": listed})
		}
		return printBuiltins(cmd.OutOrStdout(), listed)
	}
	return cmd
}

// builtinsNamed returns all probes for no names, and for a group also the
// probes that run only by name: this is where a user learns of them.
func builtinsNamed(names []string) ([]probes.Builtin, error) {
	for _, name := range names {
		if !slices.Contains(probeGroupsAndNames(), name) {
			return nil, fmt.Errorf("no built-in probe or group is named %q; 'gpumatrix probes' lists them", name)
		}
	}
	return slices.DeleteFunc(probes.Catalogue(), func(b probes.Builtin) bool {
		return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return results.Covers(name, b.Name) })
	}), nil
}

func probeGroupsAndNames() []string {
	var names []string
	for _, b := range probes.Catalogue() {
		group, _, _ := strings.Cut(b.Name, "/")
		names = append(names, group, b.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func printBuiltins(w io.Writer, listed []probes.Builtin) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "PROBE\tCATCHES")
	footnote := ""
	for _, b := range listed {
		if b.ByNameOnly {
			b.Name += " *"
			footnote = "\n* runs only when named in full\n"
		}
		fmt.Fprintf(table, "%s\t%s\n", b.Name, b.Catches)
	}
	fmt.Fprint(table, footnote)
	return table.Flush()
}
