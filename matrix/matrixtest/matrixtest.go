// Package matrixtest runs a Go test in each cell of a matrix.yaml, on the Docker
// engine that testcontainers-go uses.
//
// A cell's container has its image, variables, mounts, settings and GPU. Before
// the test function is called, the cell's setup runs, the probe init opens the
// device, and the cell's claims are read back from inside. The function takes
// the place of the other probes, which do not run.
//
// A cell that this machine cannot run is skipped, with the reason. A cell whose
// GPU did not arrive, or that is not what it claims to be, fails.
package matrixtest

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/host"
	"github.com/gpumatrix/gpumatrix/results"
)

// Run runs test as a subtest of t for each cell of the matrix file at path, one
// cell after another. The function is held to the cell's timeout and repeat, and
// must not call t.Parallel.
//
// If every cell is skipped, Run fails t, or skips it if they are all optional.
func Run(t *testing.T, path string, test func(t *testing.T, cell *Cell)) {
	t.Helper()
	m, err := matrix.Load(path, matrix.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, warning := range m.Warnings {
		t.Log(warning)
	}
	s, err := openSite(t, m)
	if err != nil {
		t.Fatal(err)
	}
	var tested, required bool
	var skipped []string
	for _, cell := range m.Cells {
		plan := m.Plan(cell)
		var o subtest
		t.Run(nameOf(m, cell), func(t *testing.T) { o.runCell(t, s, plan, test) })
		switch {
		case o.t == nil: // The -run flag has left it out.
		case !o.ended:
			t.Fatal("the test function must not call t.Parallel, as cells would then share a GPU")
		case o.tested || o.t.Failed():
			tested = true
		default:
			required = required || !plan.Settings.Optional
			skipped = append(skipped, nameOf(m, cell)+": "+cmp.Or(o.skipReason, "skipped by the test"))
		}
	}
	if tested || skipped == nil {
		return
	}
	summary := fmt.Sprintf("nothing was tested, as every cell of %s was skipped:\n%s", path, strings.Join(skipped, "\n"))
	if !required {
		t.Skip(summary)
	}
	t.Error(summary + "\nRun it on a machine that fits, or mark these cells with optional: true")
}

// nameOf has no slash, which -run would take for another level.
func nameOf(m *matrix.Matrix, cell matrix.Cell) string {
	var parts []string
	for _, axis := range m.Axes {
		if value, ok := cell.Value(axis.Name); ok {
			parts = append(parts, axis.Name+"="+value.String())
		}
	}
	return cmp.Or(strings.ReplaceAll(strings.Join(parts, ","), "/", "_"), cell.ID)
}

// A subtest is how one cell's subtest went.
type subtest struct {
	t     *testing.T
	ended bool
	// tested means that the test function ran and did not skip.
	tested     bool
	skipReason string
}

func (o *subtest) runCell(t *testing.T, s *site, plan matrix.Plan, test func(*testing.T, *Cell)) {
	o.t = t
	defer func() { o.ended = true }()
	cell, err := s.start(t, plan)
	if err != nil {
		o.refuse(plan, err)
	}
	once := func(t *testing.T) {
		defer func() { o.tested = o.tested || !t.Skipped() }()
		defer cell.holdToTimeout(t)()
		test(t, cell)
	}
	if plan.Settings.Repeat <= 1 {
		once(t)
		return
	}
	for i := range plan.Settings.Repeat {
		t.Run(fmt.Sprint(i+1), once)
	}
}

// refuse ends the subtest of a cell that is not fit to be tested.
func (o *subtest) refuse(plan matrix.Plan, err error) {
	gate, ok := errors.AsType[*gateError](err)
	if !ok {
		verdict := host.Judge(err)
		gate = &gateError{reason: verdict.Reason, skip: verdict.Status == results.NotRun}
		if verdict.Status == results.Fail { // The driver has refused the image.
			verdict.Probe = results.InitProbe
			gate, _ = errors.AsType[*gateError](judgeGate(plan, verdict, "", results.Facts{}))
		}
	}
	if !gate.skip {
		o.t.Fatal(gate.reason)
	}
	o.skipReason, _, _ = strings.Cut(gate.reason, "\n")
	o.t.Skip(gate.reason)
}

// holdToTimeout stops the container at the deadline, which ends whatever the
// test is waiting for in it. The function that it returns fails a late test.
func (c *Cell) holdToTimeout(t *testing.T) func() {
	limit := c.plan.Settings.Timeout
	// If that fails the test is still late, and its cleanup tries again.
	deadline := time.AfterFunc(limit, func() { _ = c.Container.Stop(t.Context(), nil) })
	return func() {
		if !deadline.Stop() {
			t.Errorf("the test took longer than the cell's timeout of %s", limit)
		}
	}
}
