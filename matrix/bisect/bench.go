package bisect

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/run"
	"github.com/gpumatrix/gpumatrix/results"
)

// A Bench searches among the cells of a matrix by running them, one at a time
// and each in a fresh container.
type Bench struct {
	Matrix *matrix.Matrix
	// Options apply to every run. Out is the folder that gets one folder for
	// each, and Probes says which failures are looked for.
	Options run.Options
	// Test, if not empty, is the test case to judge by, written as under expect.
	Test string
	// Repeat and Observe are those of Search.
	Repeat  int
	Observe func(Trial)

	runs int
}

// search makes a Search whose cells come from place.
func (b *Bench) search(place func(results.Axes) (matrix.Cell, error)) Search {
	test := func(ctx context.Context, axes results.Axes) (Trial, error) {
		cell, err := place(axes)
		if err != nil {
			return Trial{Verdict: Untestable, Reason: "no valid cell: " + firstProblem(err)}, nil
		}
		return b.run(ctx, cell)
	}
	return Search{Test: test, Repeat: b.Repeat, Observe: b.Observe}
}

func firstProblem(err error) string {
	if problems, ok := errors.AsType[matrix.Problems](err); ok {
		return problems[0].Message
	}
	return err.Error()
}

func (b *Bench) run(ctx context.Context, cell matrix.Cell) (Trial, error) {
	one, options := *b.Matrix, b.Options
	one.Cells, one.Axes = []matrix.Cell{cell}, nil
	for _, axis := range b.Matrix.Axes {
		if v, ok := cell.Value(axis.Name); ok {
			one.Axes = append(one.Axes, results.Axis{Name: axis.Name, Values: []results.Value{v}})
		}
	}
	if b.runs++; options.Out != "" {
		options.Out = filepath.Join(options.Out, fmt.Sprintf("%02d", b.runs))
	}
	finished, err := run.Matrix(ctx, &one, options)
	if err = errors.Join(err, ctx.Err()); err != nil {
		return Trial{}, err
	}
	trial := judge(finished.Cells[0].Checks, options.Probes)
	if b.Test != "" {
		trial = judgeTest(finished.Cells[0].Checks, b.Test)
	}
	trial.Run = finished.Dir
	return trial, nil
}

// judge keeps "fails" apart from "could not be tested". A setup that fails is
// the second, as a commit that does not build is for git; so is a failure of
// init when other probes were named. Known failures count only if named.
func judge(checks []results.Check, probes []string) Trial {
	sought := func(c results.Check) bool {
		if len(probes) == 0 {
			known := c.Expected && (c.Status.Failed() || c.Status == results.NotRun)
			return c.Probe != results.SetupProbe && !known
		}
		return slices.ContainsFunc(probes, func(name string) bool { return results.Covers(name, c.Probe) })
	}
	checks = slices.DeleteFunc(slices.Clone(checks), func(c results.Check) bool { return !c.Selected })
	onlyInit := !slices.ContainsFunc(checks, func(c results.Check) bool { return c.Probe != results.SetupProbe && c.Probe != results.InitProbe })
	for _, rule := range []struct {
		verdict Verdict
		fits    func(results.Check) bool
	}{
		{Bad, func(c results.Check) bool { return sought(c) && c.Status.Failed() && c.Status != results.Flaky }},
		{Flaky, func(c results.Check) bool { return sought(c) && c.Status == results.Flaky }},
		{Untestable, func(c results.Check) bool {
			gate := c.Probe == results.SetupProbe || c.Probe == results.InitProbe
			return gate && c.Status != results.Pass || c.Status == results.Error || sought(c) && c.Status == results.NotRun
		}},
		{Good, func(c results.Check) bool {
			return sought(c) && c.Status == results.Pass && (c.Probe != results.InitProbe || onlyInit)
		}},
	} {
		if i := slices.IndexFunc(checks, rule.fits); i >= 0 {
			known := slices.IndexFunc(checks, func(c results.Check) bool { return c.Expected && c.Status.Failed() })
			if rule.verdict == Good && known >= 0 {
				return Trial{Verdict: Good, Reason: "but for the known failure of " + checks[known].Probe + ", which counts only under --probe"}
			}
			return Trial{Verdict: rule.verdict, Reason: reasonOf(checks[i])}
		}
	}
	return Trial{Verdict: Untestable, Reason: "no probe gave a result"}
}

func reasonOf(check results.Check) string {
	if check.Status == results.Pass {
		return ""
	}
	reason := check.Probe + ": " + string(check.Status)
	if check.Reason != "" {
		reason += ", " + strings.Join(strings.Fields(check.Reason), " ")
	}
	return reason
}
