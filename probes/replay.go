package probes

import (
	"fmt"
	"io"
	"strings"

	"github.com/gpumatrix/gpumatrix/results"
)

// In "agent replay SCRATCH", the agent runs the Replay that it finds beside
// itself in ReplayFile, and exits 1 unless that passes. It reads the values of
// the launch's secrets from its input, each followed by a NUL.
const (
	ReplayCommand = "replay"
	ReplayFile    = "replay.json"
)

// A Replay repeats the checks of a stored launch with no gpumatrix on the host.
type Replay struct {
	Launch *results.Launch `json:"launch"`
	// Probes and SharedCgroup are as in Driver and Environment.
	Probes       []string `json:"probes"`
	SharedCgroup bool     `json:"shared_cgroup,omitempty"`
}

// Run drives the agent at the other end of a stream, prints each step's output
// and verdict, and reports whether every check passed or was unsupported.
func (r Replay) Run(stream io.ReadWriter, secrets map[string]string, out io.Writer) (passed bool, err error) {
	session, err := Connect(stream, Environment{
		Env: r.Launch.Env, Secrets: secrets, SharedCgroup: r.SharedCgroup, Entrypoint: r.Launch.Entrypoint, Ulimits: r.Launch.Ulimits,
	})
	if err != nil {
		return false, err
	}
	agent := &printingAgent{Session: session, out: out}
	passed = true
	err = Driver{Agent: agent, Launch: r.Launch, Probes: r.Probes, Record: func(check results.Check, _ string, _ []string) error {
		passed = passed && (check.Status == results.Pass || check.Status == results.Unsupported)
		// A check of several runs may have a verdict that its last run did not show.
		if line := verdictLine(check); line != agent.lastLine {
			fmt.Fprintln(out, line)
		}
		return nil
	}}.Run()
	if err != nil {
		return false, err
	}
	return passed, session.Close()
}

// A printingAgent prints each step as soon as it has ended.
type printingAgent struct {
	*Session
	out      io.Writer
	lastLine string
}

func (a *printingAgent) Run(step Step) (Outcome, error) {
	outcome, err := a.Session.Run(step)
	if err == nil {
		if outcome.Output != "" {
			fmt.Fprintln(a.out, strings.TrimSuffix(outcome.Output, "\n"))
		}
		a.lastLine = verdictLine(outcome.check(step.Name))
		fmt.Fprintln(a.out, a.lastLine)
	}
	return outcome, err
}

func verdictLine(check results.Check) string {
	line := "== "
	if check.Probe != "" {
		line += check.Probe + ": "
	}
	switch {
	case check.Status == results.Crash: // Its reason starts with "killed by".
		return line + check.Reason
	case check.Status == results.Pass || check.Reason == "":
		return line + string(check.Status)
	default:
		return line + string(check.Status) + ": " + check.Reason
	}
}
