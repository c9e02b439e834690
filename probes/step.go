package probes

import (
	"cmp"
	"io"
	"math"
	"regexp"
	"time"

	"github.com/gpumatrix/gpumatrix/probes/internal/wire"
	"github.com/gpumatrix/gpumatrix/results"
)

// ToolkitVersion is the Builtin of a Step that reads the fact "toolkit" without
// opening a device.
const ToolkitVersion = wire.ToolkitVersionProbe

// A Step is one process to run in a cell. Exactly one of Builtin, Script, Argv
// and ABIStruct is set.
type Step struct {
	// Name is the check that the step belongs to, if any.
	Name string
	// Builtin is run on Backend, which defaults to "auto", with a Device of
	// "gpu", the default, or "cpu".
	Builtin, Backend, Device string
	// Script goes to a shell.
	Script string
	Argv   []string
	// ABIStruct names a type whose layout must agree between ABIFiles.
	ABIStruct string
	ABIFiles  [2]string

	// Output must match what a command prints, if it is not nil.
	Output *regexp.Regexp
	// Env is laid over the cell's variables; a nil value removes one.
	Env map[string]*string
	// Timeout defaults to a minute.
	Timeout time.Duration

	// JUnit holds globs for the reports that a command writes. MaxSkipped limits
	// the skips in them, as a count such as "12" or a share such as "10%".
	JUnit      []string
	MaxSkipped string
	// Watch asks which devices and GPU libraries the step uses. A command's are
	// compared with those of the session's init, if that was watched too.
	Watch bool
	// UsesDevice makes it an error if a command is not seen to use its Device.
	UsesDevice bool
	// Live, if not nil, is given the output while the step runs, with secrets masked.
	Live io.Writer
}

// An Outcome is the verdict on one step, before known failures are applied.
type Outcome struct {
	Status results.Status
	Reason string
	// Cause is set only if a built-in probe named one.
	Cause    string
	ExitCode *int
	Signal   string
	Call     string
	Elapsed  time.Duration
	// Output is standard output and standard error together, with its middle
	// left out beyond 1 MiB.
	Output string
	// Limit says why a crash is a declared limit of the platform, if it is.
	Limit string
	// Unkillable means that the step's processes are still there, stuck in
	// the kernel, so that the cell can run nothing more.
	Unkillable bool
	// Cases is set if a command's reports were read, and Used if it was watched.
	Cases *results.Cases
	Used  *results.Used
	// Incomplete is as in results.Check.
	Incomplete string
}

// stepOf returns the process that one of a launch's commands stands for.
func stepOf(launch *results.Launch, name string, c results.Command) Step {
	step := Step{Name: name, Script: c.Script, Argv: c.Argv, Env: c.Env, Timeout: time.Duration(math.Round(c.Seconds * float64(time.Second)))}
	if c.Output != "" {
		var err error
		if step.Output, err = regexp.Compile(c.Output); err != nil {
			// Only a stored run that was edited can hold one. With nothing to
			// run, the step is an error.
			return Step{Name: name}
		}
	}
	switch {
	case len(c.ABI) == 3:
		step.ABIStruct, step.ABIFiles = c.ABI[0], [2]string(c.ABI[1:])
	case c.IsBuiltin():
		step.Builtin, step.Backend, step.Device = name, launch.Backend, launch.Device
		step.Watch = name == results.InitProbe
	case name != results.SetupProbe:
		step.JUnit, step.MaxSkipped, step.UsesDevice = c.JUnit, c.MaxSkipped, c.UsesDevice
		step.Watch, step.Device = true, launch.Device
	}
	return step
}

// check returns the outcome as a probe's check.
func (o Outcome) check(probe string) results.Check {
	check := results.Check{
		Probe: probe, Status: o.Status, Reason: o.Reason, Cause: o.Cause,
		ExitCode: o.ExitCode, Signal: o.Signal, Call: o.Call, Seconds: float64(o.Elapsed.Milliseconds()) / 1000,
		Expected: o.Limit != "", Known: o.Limit, Incomplete: o.Incomplete,
	}
	if o.Cases != nil {
		check.SetCases(*o.Cases)
	}
	if o.Used != nil {
		check.Used = *o.Used
	}
	return check
}

func (s Step) timeout() time.Duration { return cmp.Or(s.Timeout, time.Minute) }

func (s Step) isCommand() bool { return s.Builtin == "" && s.ABIStruct == "" }

func (s Step) request() *wire.Step {
	request := &wire.Step{Script: s.Script, Argv: s.Argv, Env: s.Env, Timeout: s.timeout()}
	request.JUnit, request.Watch, request.Live = s.JUnit, s.Watch || s.UsesDevice, s.Live != nil
	if s.Builtin != "" {
		request.Worker = []string{cmp.Or(s.Backend, "auto"), cmp.Or(s.Device, "gpu"), s.Builtin}
	}
	if s.ABIStruct != "" {
		request.ABI = []string{s.ABIStruct, s.ABIFiles[0], s.ABIFiles[1]}
	}
	if s.Output != nil {
		// The group keeps an empty expression from reading as none.
		request.Match = "(?:" + s.Output.String() + ")"
	}
	return request
}
