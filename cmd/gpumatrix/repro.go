package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/repro"
	"github.com/gpumatrix/gpumatrix/matrix/run"
)

type reproFlags struct {
	matrix  *matrixFlags
	out     string
	noRoute bool
	// withSoftware makes the cells install and run what the reporter did.
	withSoftware bool
	format       *string
	// hostsFrom is the matrix file whose hosts were asked, if any were.
	hostsFrom string
}

// A reproAnswer is all that repro has to say.
type reproAnswer struct {
	*repro.Report
	Matrix string `json:"matrix"`
	Cells  int    `json:"cells"`
	// Unmatched is nil if the hosts were not asked.
	Unmatched []routedCell `json:"unmatched,omitzero"`
}

func newRepro() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "repro [REPORT]",
		Short: "Turn a bug report into a matrix",
		Long: `Repro reads a pasted bug report or a capture, and shows each fact with the line
that it came from. It writes a matrix of the reporter's environment and its
neighbours, and says which cells your hosts cannot match. With no REPORT, or "-",
it reads standard input. Without --out, the output is itself a matrix file.`,
		Example: `  gpumatrix repro report.txt --out repro.yaml
  gh issue view 123 --json body --jq .body | gpumatrix repro`,
		Args: cobra.MaximumNArgs(1),
	}
	f := &reproFlags{matrix: addMatrixFlags(cmd), format: formatFlag(cmd)}
	cmd.Flags().Lookup("file").Usage = "take the hosts from the matrix `FILE`"
	cmd.Flags().StringVarP(&f.out, "out", "o", "", "write the matrix to `FILE`, which must not exist")
	cmd.Flags().BoolVar(&f.noRoute, "no-route", false, "do not contact any host")
	cmd.Flags().BoolVar(&f.withSoftware, "with-software", false, "make the matrix install the reporter's packages and run their command")
	cmd.RunE = f.run
	return cmd
}

func (f *reproFlags) run(cmd *cobra.Command, args []string) error {
	const largestReport = 4 << 20
	data, err := readPasted(cmd, args, largestReport)
	if err != nil {
		return err
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return errors.New("the report is empty; name a file that holds its text, or pipe the text in")
	}
	report, err := repro.Load(data)
	if err != nil {
		return err
	}
	answer := reproAnswer{Report: report}
	if answer.Matrix = answer.Report.Matrix(); f.withSoftware {
		answer.Matrix = answer.MatrixWithSoftware()
	}
	m, err := matrix.Parse([]byte(answer.Matrix), "repro.yaml", matrix.Options{})
	if err != nil {
		return printProblems(cmd, err)
	}
	answer.Cells = len(m.Cells)
	if !f.noRoute {
		if answer.Unmatched, err = f.unmatched(cmd, m); err != nil {
			return err
		}
	}
	if f.out != "" {
		if _, err := os.Lstat(f.out); err == nil {
			return fmt.Errorf("%s exists already; remove it, or give --out another name", f.out)
		}
		if err := writeNewFile(f.out, []byte(answer.Matrix)); err != nil {
			return err
		}
	}
	if *f.format == formatJSON {
		return writeJSON(cmd.OutOrStdout(), answer)
	}
	return f.print(cmd.OutOrStdout(), m, answer)
}

func (f *reproFlags) unmatched(cmd *cobra.Command, m *matrix.Matrix) ([]routedCell, error) {
	own, err := f.matrix.read(cmd)
	if err != nil {
		return nil, fmt.Errorf("cannot read your hosts (--no-route goes without): %w", printProblems(cmd, err))
	}
	if len(own.Hosts) > 0 && f.matrix.options.HostsFile == "" {
		f.hostsFrom = own.Path
	}
	plans := plansOf(m, m.Cells)
	for i := range plans {
		// Routing may ask a driver's version inside a cell's image, if the host
		// holds it. An image that a stranger named is not to be started.
		plans[i].Settings.Image, plans[i].Recipe = "localhost/gpumatrix/not-held:0", nil
	}
	unmatched := []routedCell{}
	for i, route := range run.Routes(cmd.Context(), own.Hosts, plans, run.RouteOptions{}) {
		if len(route.Hosts) == 0 {
			unmatched = append(unmatched, routedCell{plans[i].ID, plans[i].Axes, route})
		}
	}
	return unmatched, cmd.Context().Err()
}

func (f *reproFlags) print(w io.Writer, m *matrix.Matrix, answer reproAnswer) error {
	page := reproPage{width: terminalOptions(w).Width}
	if f.out == "" {
		page.margin = "# "
	}
	page.facts(answer.Report)
	page.hosts(m, answer.Unmatched)
	if f.hostsFrom != "" {
		page.say("", "To run on these hosts, copy the hosts section of "+f.hostsFrom+" into the new matrix.")
	}
	if f.out == "" {
		page.WriteString("\n" + answer.Matrix)
	} else {
		fmt.Fprintf(&page, "\nWrote %s. Read it, then: gpumatrix run -f %[1]s", f.out)
		if f.matrix.options.HostsFile != "" {
			page.WriteString(" --hosts " + f.matrix.options.HostsFile)
		}
		page.WriteString("\n")
	}
	_, err := io.WriteString(w, page.String())
	return err
}
