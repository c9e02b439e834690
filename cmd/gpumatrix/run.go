package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gpumatrix/gpumatrix/cmd/gpumatrix/internal/progress"
	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/run"
	"github.com/gpumatrix/gpumatrix/results"
)

type runFlags struct {
	matrix    *matrixFlags
	selection *selectionFlags
	options   run.Options
	start     *startFlags
	baseline  string
	failed    bool
	detail    progress.Detail
	redact    bool
	format    *string
}

func newRun() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run the matrix and show the grid",
		Long: `Run starts each cell on a host that fits it, runs its probes and shows the grid.
With no matrix file it runs the built-in probes on this machine.

It exits 0 if everything was as expected, 1 on an unexpected result, 2 on bad
input, 3 if something could not be tested, and 130 if interrupted.`,
		Example: `  gpumatrix run
  gpumatrix run --only toolkit=12.4.1 --probe copy
  gpumatrix run --resume
  gpumatrix run --redact --format json > for-the-maintainer.json`,
	}
	f := &runFlags{matrix: addMatrixFlags(cmd), format: formatFlag(cmd)}
	f.selection = f.matrix.addSelection(cmd)
	f.start = addStartFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.options.Out, "out", "", "keep the run in `DIR` (default a new folder under "+results.DefaultDir+")")
	flags.StringSliceVar(&f.options.Probes, "probe", nil, "run only the probe or group `NAME`, after setup and init; may be repeated")
	flags.IntVarP(&f.options.Jobs, "jobs", "j", 0, "run at most `N` cells at once (default one per GPU, plus one per core up to 8, on each host)")
	flags.BoolVar(&f.options.Resume, "resume", false, "continue the latest run, or the one in --out, repeating only unfinished or changed cells")
	flags.StringVar(&f.options.Subject, "subject", "", "`NAME` of the build under test (default the git commit of the matrix's folder)")
	flags.StringVar(&f.baseline, "baseline", "", "compare with an earlier `RUN`, and exit 1 only on a regression or lost coverage")
	flags.BoolVar(&f.redact, "redact", false, "print the results as 'report --redact' does; the saved run and the progress stay whole")
	flags.BoolVar(&f.options.FailFast, "fail-fast", false, "stop at the first unexpected result")
	flags.BoolVar(&f.failed, "failed", false, "run only the cells that failed or had an error in the latest run, or in the RUN named after it")
	flags.BoolVar(&f.detail.Output, "follow", false, "print the output of your commands as it comes")
	flags.BoolVarP(&f.detail.Checks, "verbose", "v", false, "print a line for each check")
	// A resumed run keeps its failures, and one that stops early has lost coverage.
	cmd.MarkFlagsMutuallyExclusive("failed", "resume")
	cmd.MarkFlagsMutuallyExclusive("fail-fast", "baseline")
	// A comparison names the baseline's hosts too.
	cmd.MarkFlagsMutuallyExclusive("redact", "baseline")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if f.failed {
			return cobra.MaximumNArgs(1)(cmd, args)
		}
		return cobra.NoArgs(cmd, args)
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return f.run(cmd) }
	return cmd
}

func (f *runFlags) run(cmd *cobra.Command) error {
	m, err := f.matrix.load(cmd)
	if err != nil {
		return err
	}
	if err := printProblems(cmd, m.Runnable()); err != nil {
		return err
	}
	options, err := f.complete(cmd, m)
	if err != nil {
		return err
	}
	// It is read first, because resuming may replace it.
	var baseline *results.Run
	if f.baseline != "" {
		if baseline, err = results.Open(f.baseline); err != nil {
			return fmt.Errorf("--baseline: %w", err)
		}
	}
	stderr := cmd.ErrOrStderr()
	if m.Path == "" {
		fmt.Fprintf(stderr, "There is no %s here, so this runs the built-in probes on this machine.\n", defaultMatrixFile)
	}

	view := progress.New(stderr, m, terminalOptions(stderr), f.detail)
	options.Observe = func(event run.Event) {
		if event.Kind == run.Started {
			results.MarkLatest(event.Dir)
		}
		view.Observe(event)
	}
	finished, runErr := run.Matrix(cmd.Context(), m, options)
	view.Close()
	if finished == nil {
		return runErr
	}
	if options.Resume && len(f.selection.only) > 0 {
		finished = narrowToCells(stderr, finished, options.Cells)
	}
	shown := finished
	if f.redact {
		shown = finished.Redact(ownNames())
	}
	if err := errors.Join(runErr, printRun(cmd, shown, *f.format)); err != nil {
		// What was found still counts, but the run cannot be a success.
		if finished.Verdict().Code == exitUnexpected {
			return &exitError{code: exitUnexpected, err: err}
		}
		return &exitError{code: exitIncomplete, err: err}
	}
	fmt.Fprintf(stderr, "\nSaved in %s.\n", finished.Dir)
	if !finished.Interrupted && slices.ContainsFunc(finished.Cells, foundNoHost) {
		fmt.Fprintln(stderr, noHostAdvice)
	}
	if baseline != nil {
		return compareWithBaseline(cmd, baseline, finished, *f.format)
	}
	return exitFor(finished)
}

const noHostAdvice = `No host fits a required cell. 'gpumatrix doctor' shows what your hosts have.
Name another machine under hosts, or mark the cell optional: true. With no GPU,
'gpumatrix init --template opencl-cpu' writes a matrix that runs on the CPU.`

func foundNoHost(cell results.Cell) bool {
	return !cell.Optional && cell.Host == "" &&
		slices.ContainsFunc(cell.Checks, func(c results.Check) bool { return c.Selected && c.Status == results.NotRun })
}

// complete fills in the options that the flags only point to.
func (f *runFlags) complete(cmd *cobra.Command, m *matrix.Matrix) (run.Options, error) {
	options := f.options
	if cmd.Flags().Changed("jobs") && options.Jobs < 1 {
		return options, errors.New("--jobs must be at least 1")
	}
	cells, shard, err := f.selection.cells(m)
	if err != nil {
		return options, err
	}
	if f.failed {
		if cells, err = failedCells(m, cmd.Flags().Args(), cells); err != nil {
			return options, fmt.Errorf("--failed: %w", err)
		}
	}
	options.Cells, options.Shard = cells, shard.String()
	if err := f.start.apply(&options); err != nil {
		return options, err
	}
	if options.Resume && options.Out == "" {
		options.Out, err = latestRunOf(m)
	}
	return options, err
}

// latestRunOf returns the run to resume, if there is one. Two matrices may have
// cells with the same axes, and resuming one must not replace the other's run.
func latestRunOf(m *matrix.Matrix) (string, error) {
	dir, err := results.Latest()
	if errors.Is(err, results.ErrNoRuns) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	latest, err := results.Open(dir)
	if err != nil {
		return "", fmt.Errorf("cannot resume: %w", err)
	}
	theirs, theirsErr := os.Stat(latest.File)
	ours, oursErr := os.Stat(m.Path)
	if theirsErr == nil && oursErr == nil && !os.SameFile(theirs, ours) {
		return "", fmt.Errorf("%s is a run of another matrix, %s; name the run to resume with --out", dir, latest.File)
	}
	return dir, nil
}
