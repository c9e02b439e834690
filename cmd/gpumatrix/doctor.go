package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/run"
)

func newDoctor() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Show each host's engine, GPUs, driver and passthrough, and how to fix problems",
		Long: `Show what each host really is: its engine, platform, GPUs and driver, and the
kinds of passthrough that work. Each is tried, with init wherever that can run
without pulling an image.

With a matrix, this covers its hosts and back ends, and tells if a required cell
fits no host. Without one, it covers this machine. It exits 3 on a problem.`,
		Example: `  gpumatrix doctor
  gpumatrix doctor --hosts lab.yaml
  gpumatrix doctor --format json`,
		Args: cobra.NoArgs,
	}
	flags := addMatrixFlags(cmd)
	format := formatFlag(cmd)
	cmd.RunE = flags.withMatrix(func(m *matrix.Matrix) (err error) {
		var plans []matrix.Plan
		if m.Path != "" {
			plans = plansOf(m, m.Cells)
		}
		checkup := run.Doctor(cmd.Context(), m.Hosts, plans)
		if err := cmd.Context().Err(); err != nil {
			return err
		}
		if *format == formatJSON {
			err = writeJSON(cmd.OutOrStdout(), checkup)
		} else {
			printCheckup(cmd.OutOrStdout(), checkup)
		}
		if err == nil && checkup.ProblemCount() > 0 {
			err = &exitError{code: exitIncomplete}
		}
		return err
	})
	return cmd
}

func printCheckup(w io.Writer, checkup run.Checkup) {
	for _, h := range checkup.Hosts {
		printHostReport(w, h)
		printFixes(w, "  ", "note", h.Notes)
		printFixes(w, "  ", "PROBLEM", h.Problems)
		fmt.Fprintln(w)
	}
	if len(checkup.Problems) > 0 {
		printFixes(w, "", "PROBLEM", checkup.Problems)
		fmt.Fprintln(w)
	}
	switch count := checkup.ProblemCount(); count {
	case 0:
		fmt.Fprintln(w, "No problems.")
	case 1:
		fmt.Fprintln(w, "1 problem.")
	default:
		fmt.Fprintln(w, count, "problems.")
	}
}

func printHostReport(w io.Writer, h run.HostReport) {
	engine := strings.TrimSpace(string(h.Engine) + " " + h.Version)
	if !h.RunsImages() {
		engine = "no container"
	}
	if h.Address != "" {
		engine += " at " + h.Address
	}
	fmt.Fprintf(w, "%s: %s\n", h.Name, engine)
	if !h.Reached {
		return
	}
	platform := map[string]string{"linux": "linux", "wsl": "wsl (WSL2)", "wsl1": "WSL1"}[h.Platform]
	printWrapped(w, "  platform  ", fmt.Sprintf("%s, %s, %s, kernel %s", platform, h.OS, h.Arch, h.Kernel))
	if len(h.GPUs) == 0 {
		printWrapped(w, "  gpu       ", "none")
	}
	for _, gpu := range h.GPUs {
		name := cmp.Or(gpu.Model, gpu.Vendor+", model unknown")
		if gpu.Arch != "" {
			name += " (" + gpu.Arch + ")"
		}
		if gpu.Integrated {
			name += ", integrated"
		}
		printWrapped(w, "  gpu       ", name)
		printWrapped(w, "            ", fmt.Sprintf("driver %s, passthrough: %s",
			cmp.Or(gpu.Driver, "unknown"), cmp.Or(strings.Join(gpu.Passthrough, ", "), "none works")))
	}
	if len(h.InitPassed) > 0 {
		printWrapped(w, "  init      ", "passes with "+strings.Join(h.InitPassed, ", "))
	}
}

func printFixes(w io.Writer, indent, label string, problems []run.Problem) {
	for _, problem := range problems {
		printWrapped(w, fmt.Sprintf("%s%-10s", indent, label), problem.Text)
		printWrapped(w, indent+"  fix     ", problem.Fix)
	}
}
