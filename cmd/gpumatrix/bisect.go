package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/gpumatrix/gpumatrix/matrix/bisect"
	"github.com/gpumatrix/gpumatrix/matrix/run"
	"github.com/gpumatrix/gpumatrix/results"
)

type bisectFlags struct {
	matrix   *matrixFlags
	question bisectQuestion
	bench    bisect.Bench
	start    *startFlags
	format   *string
}

func newBisect() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bisect [AXIS]",
		Short: "Find the first bad version, or the smallest change that fails",
		Long: `Bisect AXIS finds where an axis turns from good to bad, or from bad to good, in
about log2(n) cells. Versions are taken in order, and other values as written.
Hold the other axes still with --only.

Bisect --good CELL --bad CELL finds the fewest of the bad cell's values that make
the good one fail. A CELL is the start of an id, or AXIS=VALUE,AXIS=VALUE.

Both check their two ends, run each cell twice, and step over cells that cannot be
tested. The exit code is 0 for an exact answer, 1 if a cell was flaky, and 3 if the
ends do not differ or untestable cells leave the answer open.`,
		Example: `  gpumatrix bisect toolkit --only platform=wsl --probe unit-tests
  gpumatrix bisect bun --values 1.0.0,1.0.9,1.1.0,1.1.8
  gpumatrix bisect --good 3fa9 --bad toolkit=12.4.1,python=3.12`,
		Args: cobra.MaximumNArgs(1),
	}
	f := &bisectFlags{matrix: addMatrixFlags(cmd), start: addStartFlags(cmd), format: formatFlag(cmd)}
	flags, q, options := cmd.Flags(), &f.question, &f.bench.Options
	flags.StringArrayVar(&q.only, "only", nil, "keep the cells with `AXIS=VALUE`; may be repeated")
	flags.StringSliceVar(&q.values, "values", nil, "search this `LIST` of values, in its order, in place of the matrix's own")
	flags.StringVar(&q.good, "good", "", "a `CELL` that passes; with AXIS, the value at the good end")
	flags.StringVar(&q.bad, "bad", "", "a `CELL` that fails; with AXIS, the value at the bad end")
	flags.StringSliceVar(&options.Probes, "probe", nil, "judge by the probe or group `NAME` alone; may be repeated")
	flags.StringVar(&f.bench.Test, "test", "", "judge by the test case `NAME` alone, from a probe's junit report; * matches any text")
	flags.IntVar(&f.bench.Repeat, "repeat", 2, "run each cell `N` times")
	flags.StringVar(&options.Out, "out", "", "keep the runs under `DIR` (default a new folder beside "+results.DefaultDir+")")
	cmd.RunE = f.run
	return cmd
}

func (f *bisectFlags) run(cmd *cobra.Command, args []string) error {
	if f.bench.Repeat < 1 {
		return errors.New("--repeat must be at least 1")
	}
	m, err := f.matrix.load(cmd)
	if err != nil {
		return err
	}
	if m.Path == "" {
		return fmt.Errorf("there is no %s here to bisect; name a matrix with -f", defaultMatrixFile)
	}
	if err := printProblems(cmd, m.Runnable()); err != nil {
		return err
	}
	if err := f.start.apply(&f.bench.Options); err != nil {
		return err
	}
	f.bench.Matrix = m
	f.prepare(cmd)
	result, err := f.question.ask(cmd.Context(), &f.bench, args)
	if err != nil {
		return err
	}
	if *f.format == formatJSON {
		err = writeJSON(cmd.OutOrStdout(), result)
	} else {
		printWrapped(cmd.OutOrStdout(), "", result.Text)
	}
	if len(result.Trials) > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "\nThe runs are under %s.\n", f.bench.Options.Out)
	}
	switch {
	case err != nil || result.Outcome == bisect.Found:
		return err
	case result.Outcome == bisect.Unreliable:
		return &exitError{code: exitUnexpected}
	default:
		return &exitError{code: exitIncomplete}
	}
}

// prepare keeps the trials apart from whole runs, so that none becomes "the latest".
func (f *bisectFlags) prepare(cmd *cobra.Command) {
	options, stderr := &f.bench.Options, cmd.ErrOrStderr()
	name := fmt.Sprintf("%s-%d", time.Now().Format("20060102-150405"), os.Getpid())
	options.Out = cmp.Or(options.Out, filepath.Join(filepath.Dir(results.DefaultDir), "bisect", name))
	topics := map[string]bool{}
	options.Observe = func(event run.Event) {
		switch {
		case event.Kind == run.Notice:
			printWrapped(stderr, "note: ", event.Text)
		case event.Kind == run.Progress && event.Text != "" && !topics[event.Topic]:
			topics[event.Topic] = true
			printWrapped(stderr, "  ", event.Topic+": "+event.Text)
		}
	}
	f.bench.Observe = func(trial bisect.Trial) {
		label := "--  "
		if trial.Run != "" {
			label = filepath.Base(trial.Run) + "  "
		}
		printWrapped(stderr, label, trial.String())
	}
}
