package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/results"
)

func newPlan() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Check a matrix and list its cells",
		Long: `Check a matrix and list its cells, without running any.

Every problem in the file is reported at once, as FILE:LINE:COLUMN. The flags that
choose cells mean the same as for "run", so this shows what a run would do. No host
is contacted without --route.

--format github prints one line for a workflow's strategy.matrix, with a job for
each cell; the job runs it with "gpumatrix run --only ${{ matrix.id }}".`,
		Example: `  gpumatrix plan
  gpumatrix plan -f nightly.yaml --pairwise --shard 1/4
  gpumatrix plan --only backend=cuda --format json
  gpumatrix plan --route --hosts lab.yaml`,
		Args: cobra.NoArgs,
	}
	flags := addMatrixFlags(cmd)
	selection := flags.addSelection(cmd)
	route := addRouteFlags(cmd)
	format := formatFlag(cmd, formatGitHub)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if route.wanted && *format == formatGitHub {
			return errors.New("--route has no github format; use terminal or json")
		}
		m, err := flags.load(cmd)
		if err != nil {
			return err
		}
		selected, shard, err := selection.cells(m)
		if err != nil {
			return err
		}
		cells := slices.DeleteFunc(slices.Clone(m.Cells), func(cell matrix.Cell) bool { return !selected[cell.ID] })
		summary := summarizePlan(m, len(cells), shard)
		if m.Path == "" {
			fmt.Fprintln(cmd.ErrOrStderr(), "There is no matrix.yaml here, so the plan is the built-in probes on this machine.")
		}
		if route.wanted {
			return route.print(cmd, m, cells, *format)
		}
		return untilSignal(cmd.Context(), func() error {
			switch *format {
			case formatJSON:
				return writePlanJSON(cmd.OutOrStdout(), m, cells, shard)
			case formatGitHub:
				fmt.Fprintln(cmd.ErrOrStderr(), summary)
				return writeGitHubMatrix(cmd.OutOrStdout(), cells)
			default:
				return printPlan(cmd.OutOrStdout(), m.Axes, cells, summary)
			}
		})
	}
	return cmd
}

// untilSignal abandons work when ctx ends. It is for work that cannot be
// interrupted and leaves nothing to clean up, such as writing to a full pipe.
func untilSignal(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func summarizePlan(m *matrix.Matrix, listed int, shard matrix.Shard) string {
	summary := strconv.Itoa(len(m.Cells)) + " cells"
	if len(m.Cells) == 1 {
		summary = "1 cell"
	}
	if listed < len(m.Cells) {
		summary = fmt.Sprintf("%d of %s", listed, summary)
	}
	if shard != (matrix.Shard{}) {
		summary += " in shard " + shard.String()
	}
	if m.Sample != nil {
		left, _ := new(big.Int).SetString(m.Sample.Of, 10)
		summary += fmt.Sprintf("; the %s sample leaves out %v of the matrix's %s",
			m.Sample.Method, left.Sub(left, big.NewInt(int64(len(m.Cells)))), m.Sample.Of)
	}
	return summary
}

// printPlan prints a table with a column for each axis. It measures the axes'
// values beforehand, so that it need not hold the rows.
func printPlan(w io.Writer, axes []results.Axis, cells []matrix.Cell, summary string) error {
	const idWidth, lacking = 16, "-"
	out := bufio.NewWriter(w)
	columns := make([]planColumn, len(axes))
	row := []byte(padded("CELL", idWidth))
	for i, axis := range axes {
		width := len(axis.Name)
		for _, v := range axis.Values {
			width = max(width, ansi.StringWidth(showPlanValue(v)))
		}
		columns[i] = newPlanColumn(axis, padded(lacking, width), func(v results.Value) string { return padded(showPlanValue(v), width) })
		row = append(row, padded(axis.Name, width)...)
	}
	fmt.Fprintf(out, "%s\n", bytes.TrimRight(row, " "))
	for _, cell := range cells {
		row = appendColumns(append(row[:0], padded(cell.ID, idWidth)...), columns, cell)
		fmt.Fprintf(out, "%s\n", bytes.TrimRight(row, " "))
	}
	fmt.Fprintf(out, "\n%s\n", summary)
	return out.Flush()
}

// padded fills a column of the given width, and the gap after it.
func padded(text string, width int) string {
	return text + strings.Repeat(" ", width-ansi.StringWidth(text)+2)
}

// A planColumn formats one axis. It formats each text once, however many cells
// have it.
type planColumn struct {
	axis string
	// lacking stands for the value in a cell without the axis.
	lacking string
	format  func(results.Value) string
	texts   map[string]string
}

func newPlanColumn(axis results.Axis, lacking string, format func(results.Value) string) planColumn {
	texts := make(map[string]string, len(axis.Values))
	for _, v := range axis.Values {
		if !v.Null && v.Map == nil {
			texts[v.Text] = format(v)
		}
	}
	return planColumn{axis.Name, lacking, format, texts}
}

func appendColumns(b []byte, columns []planColumn, cell matrix.Cell) []byte {
	for _, column := range columns {
		switch v, ok := cell.Value(column.axis); {
		case !ok:
			b = append(b, column.lacking...)
		case v.Null || v.Map != nil:
			b = append(b, column.format(v)...)
		default:
			b = append(b, column.texts[v.Text]...)
		}
	}
	return b
}

// showPlanValue quotes a value that would break the table or drive the terminal.
func showPlanValue(v results.Value) string {
	text := v.String()
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}
