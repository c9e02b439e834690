package run

import (
	"io"
	"slices"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/launch"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

// A stepRunner runs the driver's steps, and saves in the run's folder what the
// user's commands print meanwhile and the files that they leave behind.
type stepRunner struct {
	*launch.Agent
	attempt *attempt
	// current is nil between checks. A check may take several steps.
	current *runningCheck
}

type runningCheck struct {
	runner      *runner
	cell, probe string
	log         *results.LiveLog
	// artifacts and notes are for results.Check.
	artifacts, notes []string
	// collected is the severity of the run whose files were last brought out.
	collected int
}

func (s *stepRunner) Run(step probes.Step) (probes.Outcome, error) {
	if step.Script == "" && step.Argv == nil {
		return s.Agent.Run(step)
	}
	r, plan := s.attempt.site.runner, s.attempt.job.plan
	if s.current == nil {
		s.current = &runningCheck{runner: r, cell: plan.ID, probe: step.Name, log: r.journal.LiveLog(plan.ID, step.Name)}
	}
	step.Live = s.current
	outcome, err := s.Agent.Run(step)
	if at := slices.IndexFunc(plan.Probes, func(p matrix.Probe) bool { return p.Name == step.Name }); err == nil && at >= 0 {
		s.collect(plan.Probes[at].Artifacts, outcome.Status)
	}
	return outcome, err
}

// collect brings out the files of a check's first run, and of any repeat that is
// worse, so that they belong to the run whose log is kept.
func (s *stepRunner) collect(patterns []string, status results.Status) {
	c, severity := s.current, results.Check{Status: status, Expected: !status.Failed()}.Severity()
	if len(patterns) == 0 || severity <= c.collected {
		return
	}
	if !s.Killed {
		c.artifacts = nil
	}
	notes, err := s.Artifacts(patterns, func(path string, content io.Reader) error {
		saved, err := c.runner.journal.SaveArtifact(c.cell, c.probe, path, content, c.artifacts...)
		if err == nil {
			c.artifacts = append(c.artifacts, saved)
		}
		return err
	})
	if c.collected, c.notes = severity, notes; err != nil {
		// The verdict stands. The next exchange with the agent will fail too.
		c.notes = append(c.notes, "the artifacts could not be brought out: "+err.Error())
	}
}

func (s *stepRunner) addArtifacts(check *results.Check) {
	if s.current != nil {
		check.Artifacts, check.Notes = s.current.artifacts, append(check.Notes, s.current.notes...)
	}
}

// forget is called when a check has been saved.
func (s *stepRunner) forget() {
	if s.current != nil {
		s.current.log.Remove()
		s.current = nil
	}
}

// close keeps the output of a check that was cut short.
func (s *stepRunner) close() {
	if s.current != nil {
		s.current.log.Close()
	}
}

func (c *runningCheck) Write(output []byte) (int, error) {
	c.log.Add(output)
	c.runner.emit(Event{Kind: Printed, Cell: c.cell, Topic: c.probe, Text: string(output)})
	return len(output), nil
}
