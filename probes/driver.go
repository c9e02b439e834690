package probes

import (
	"slices"
	"strings"
	"time"

	"github.com/gpumatrix/gpumatrix/results"
)

// An Agent runs steps in one cell, as a *Session does. An error of its methods
// means that the cell is gone.
type Agent interface {
	Run(step Step) (Outcome, error)
	Survey(patterns []string) ([]File, error)
	Mask(text string) string
}

// A Driver takes a started cell through its checks: its limits, setup, init,
// its claims, and then each probe with its repeats. Everything that runs a cell
// uses it, so that a cell gets the same verdicts however it was started.
type Driver struct {
	Agent  Agent
	Launch *results.Launch
	// Probes names the probes to run, in order. If init is one, it is the first.
	Probes []string
	// Record is given each result, with the probes that cannot run because of
	// it. A check that names no probe is a verdict on the whole cell. An error
	// stops the driver.
	Record func(check results.Check, output string, blocked []string) error

	// The fields below may be left empty.

	// ReadToolkit asks for the fact "toolkit" to be read before Verify is called.
	ReadToolkit bool
	// Verify holds the cell to its claims, after init or after a setup that did
	// not pass. It returns the verdict on the cell if one of them is false.
	Verify func(setupPassed bool) (*results.Check, error)
	// Ready is called once setup and init have passed and the claims hold.
	Ready func() error
	// Skips is asked just before each probe, and may leave it out.
	Skips func(probe string) bool
}

// toolkitProbe needs no device, and so still runs where init did not pass.
const toolkitProbe = "toolkit"

// Run returns when the cell has no more checks to run. An error is Record's or
// Ready's, or means that the cell is gone.
func (d Driver) Run() error {
	switch dropped, err := droppedLimits(d.Agent, d.Launch); {
	case err != nil:
		return err
	case dropped != "":
		return d.Record(results.Check{Status: results.Error, Reason: dropped}, "", nil)
	}
	if passed, err := d.runSetup(); !passed || err != nil {
		return err
	}
	probes, err := d.runInit()
	for _, probe := range probes {
		if err == nil && (d.Skips == nil || !d.Skips(probe)) {
			err = d.runProbe(probe)
		}
	}
	return err
}

// SetUp runs the steps of setup until one does not pass, and returns them as
// one check with the output of all.
func (d Driver) SetUp() (results.Check, string, error) {
	const outputLimit = 2 << 20
	last, output, elapsed := Outcome{Status: results.Pass}, "", time.Duration(0)
	for _, command := range d.Launch.Setup {
		var err error
		if last, err = d.Agent.Run(stepOf(d.Launch, results.SetupProbe, command)); err != nil {
			return results.Check{}, "", err
		}
		typed := strings.TrimSpace(command.Script + strings.Join(command.Argv, " "))
		output = output[max(0, len(output)-outputLimit):] + "$ " + d.Agent.Mask(typed) + "\n" + last.Output
		if elapsed += last.Elapsed; last.Status != results.Pass {
			break
		}
	}
	last.Elapsed = elapsed
	return last.check(results.SetupProbe), output, nil
}

func (d Driver) runSetup() (passed bool, err error) {
	if len(d.Launch.Setup) == 0 {
		return true, nil
	}
	check, output, err := d.SetUp()
	if err != nil {
		return false, err
	}
	if check.Status == results.Pass {
		return true, d.Record(check, output, nil)
	}
	// It may have failed only because the GPU never arrived.
	if held, err := d.holdToClaims(false, check, output, d.Probes); !held {
		return false, err
	}
	return false, d.Record(check, output, d.Probes)
}

// runInit runs init, if the cell has one, and returns the probes that may follow.
func (d Driver) runInit() (next []string, err error) {
	output, err := d.readToolkit()
	if err != nil {
		return nil, err
	}
	var check results.Check
	if next = d.Probes; len(next) > 0 && next[0] == results.InitProbe {
		var printed string
		if check, printed, err = d.repeat(results.InitProbe); err != nil {
			return nil, err
		}
		next, output = next[1:], output+printed
	}
	if held, err := d.holdToClaims(true, check, output, next); !held {
		return nil, err
	}
	if check.Probe != "" && check.Status != results.Pass {
		// A test suite that skips itself without a device must not come out green.
		blocked := slices.DeleteFunc(slices.Clone(next), func(probe string) bool { return probe == toolkitProbe })
		if len(blocked) == len(next) {
			return nil, d.Record(check, output, blocked)
		}
		return []string{toolkitProbe}, d.Record(check, output, blocked)
	}
	if check.Probe != "" {
		err = d.Record(check, output, nil)
	}
	if err == nil && d.Ready != nil {
		err = d.Ready()
	}
	return next, err
}

// readToolkit returns what went wrong, for the log. It gives no verdict of its
// own, since a toolkit that cannot be read fails the cell's claim.
func (d Driver) readToolkit() (string, error) {
	if !d.ReadToolkit {
		return "", nil
	}
	// The cell's deadline is meant for its checks, and may be too short for this.
	command := results.Command{Seconds: max(d.Launch.Seconds, time.Minute.Seconds())}
	outcome, err := d.Agent.Run(stepOf(d.Launch, ToolkitVersion, command))
	if err != nil || outcome.Status == results.Pass {
		return "", err
	}
	return outcome.Output + outcome.Reason + "\n", nil
}

// holdToClaims records a false claim in place of the gate's own result, so that
// nothing is recorded under labels that are not true of the cell.
func (d Driver) holdToClaims(setupPassed bool, gate results.Check, output string, rest []string) (held bool, err error) {
	if d.Verify == nil {
		return true, nil
	}
	verdict, err := d.Verify(setupPassed)
	if verdict == nil || err != nil {
		return err == nil, err
	}
	verdict.Probe, verdict.Seconds = gate.Probe, gate.Seconds
	return false, d.Record(*verdict, output+gate.Reason, rest)
}

func (d Driver) runProbe(probe string) error {
	check, output, lost := d.repeat(probe)
	if check.Status == "" {
		return lost
	}
	// The repeats that are missing could have changed the verdict.
	check.Unfinished = lost != nil
	if err := d.Record(check, output, nil); lost == nil {
		return err
	}
	return lost
}
