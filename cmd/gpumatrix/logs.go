package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gpumatrix/gpumatrix/cmd/gpumatrix/internal/progress"
	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/render"
)

func newLogs() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "logs CELL [PROBE] [RUN]",
		Short: "Print the output of a cell's checks",
		Long: `Print the output of a cell's checks, each under a line with its verdict.

PROBE is a probe or a group; left out, every check is printed. RUN is the latest
run if left out. Control characters are made harmless, unless --raw is given.`,
		Example: `  gpumatrix logs 3fa9c1
  gpumatrix logs 3fa9c1 unit-tests --follow
  gpumatrix logs 3fa9c1 --probe unit-tests --run out/lab --raw > unit-tests.log`,
		Args: cobra.RangeArgs(1, 3),
	}
	format := formatFlag(cmd)
	var request cellRequest
	request.addFlags(cmd, "print")
	raw := cmd.Flags().Bool("raw", false, "print the output alone, byte for byte")
	follow := cmd.Flags().Bool("follow", false, "go on printing until the checks have ended")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *follow && *format == formatJSON {
			return errors.New("--follow prints text; leave out --format json")
		}
		run, cell, err := request.find(args)
		if err != nil {
			return err
		}
		logs, lost := readLogs(run, cell.ID, request.probe)
		printer := logPrinter{out: cmd.OutOrStdout(), raw: *raw}
		switch {
		case len(logs) == 0:
			return lost
		case *format == formatJSON:
			return errors.Join(lost, render.JSON(printer.out, map[string]any{"cell": cell.ID, "checks": logs}))
		case *follow && slices.ContainsFunc(logs, func(log checkLog) bool { return log.pending }):
			return printer.follow(cmd.Context(), run, cell.ID, request.probe)
		}
		for _, log := range logs {
			if err := printer.print(log); err != nil {
				return err
			}
		}
		return lost
	}
	return cmd
}

// A checkLog is a check with its output.
type checkLog struct {
	results.Check
	Output string `json:"output"`
	Host   string `json:"host"`
	// Running marks the check that its cell is busy with.
	Running bool `json:"running,omitempty"`
	// pending marks a check that is running, or that the run has yet to reach.
	pending       bool
	cell, variant *results.Cell
}

// readLogs returns the checks that a probe or group covers, or all, and beside
// them an error if a log is lost.
func readLogs(run *results.Run, cellID, probe string) ([]checkLog, error) {
	cell, err := run.FindCell(cellID)
	if err != nil {
		return nil, err
	}
	var logs []checkLog
	var lost []error
	var probes []string
	going := run.Running()
	for _, variant := range cell.Environments() {
		// The first check of a started cell that has no result is the one it got to.
		current := slices.IndexFunc(variant.Checks, hasNoResult)
		for i, check := range variant.Checks {
			probes = append(probes, check.Probe)
			if probe != "" && !results.Covers(probe, check.Probe) {
				continue
			}
			reached := i == current && !variant.Started.IsZero()
			output, err := run.ReadLog(check)
			if check.Log == "" && check.Output == "" && (reached || check.Status == results.Error) {
				output, err = readLiveLog(run, cell.ID, check.Probe)
			}
			if err != nil {
				lost = append(lost, fmt.Errorf("cannot read the log of %q: %q", check.Probe, err.Error()))
			}
			log := checkLog{
				Check: check, Output: string(output), Host: variant.Host, cell: cell, variant: &variant,
				pending: going && hasNoResult(check), Running: going && reached,
			}
			if log.Running {
				log.Reason = "still running"
			} else if log.pending {
				log.Reason = "waiting for its turn"
			}
			logs = append(logs, log)
		}
	}
	if len(logs) == 0 {
		return nil, fmt.Errorf("cell %s has no check %q; it has %q", cell.ID, probe, probes)
	}
	return logs, errors.Join(lost...)
}

func hasNoResult(check results.Check) bool { return check.Status == results.NotRun && check.Unfinished }

func readLiveLog(run *results.Run, cellID, probe string) ([]byte, error) {
	live, err := run.OpenLiveLog(cellID, probe)
	if live == nil {
		return nil, err
	}
	defer live.Close()
	return io.ReadAll(live)
}

type logPrinter struct {
	out io.Writer
	raw bool
}

func (p logPrinter) print(log checkLog) error {
	switch {
	case p.raw:
		_, err := io.WriteString(p.out, log.Output)
		return err
	case log.pending:
		safe := progress.OutputWriter{To: p.out}
		_, err := fmt.Fprint(&safe, pendingHeading(log), "\n", log.Output)
		return errors.Join(err, safe.Flush())
	default:
		return render.Log(p.out, log.cell, log.variant, log.Check, []byte(log.Output), terminalOptions(p.out))
	}
}

func pendingHeading(log checkLog) string { return render.Output("== " + log.Probe + ": " + log.Reason) }
