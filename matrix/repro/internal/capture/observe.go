package capture

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

// observe runs the command and then init, and returns what the kernel says of the machine.
func (f *File) observe(ctx context.Context, o Options) *passthrough.Machine {
	machine := thisMachine()
	f.Ended = results.Check{Probe: "command"}
	f.Init = results.Check{Probe: results.InitProbe, Status: results.NotRun}
	output := &excerpt{also: o.Output}
	agent, err := findAgent(ctx)
	if err == nil {
		defer agent.remove()
		err = agent.serve(ctx, func(session *probes.Session) error { return f.runCommand(session, o, output) })
	}
	switch {
	case f.Ended.Status == "":
		f.Notes = append(f.Notes, "init was not run, and the loaded libraries are unknown: "+err.Error())
		f.runUnwatched(ctx, o, output)
		f.Ended.Output = output.String()
		return machine
	case ctx.Err() != nil:
		f.Ended = results.Check{Probe: f.Ended.Probe, Status: results.Timeout, Reason: "interrupted", Output: output.String()}
	case err != nil:
		f.Ended.Reason, f.Ended.Output = err.Error(), output.String()
	}
	// This is another agent, since an interrupt has ended the first.
	if err := agent.serve(context.WithoutCancel(ctx), func(session *probes.Session) error { return f.runInit(session, machine) }); err != nil {
		f.Init.Reason = err.Error()
	}
	return machine
}

func (f *File) runCommand(session *probes.Session, o Options, live io.Writer) error {
	// The agent would give the command empty caches, which is not how it failed.
	env := map[string]*string{"XDG_CACHE_HOME": lookup("XDG_CACHE_HOME"), "CUDA_CACHE_PATH": lookup("CUDA_CACHE_PATH")}
	f.Facts, f.Ended.Status = session.Facts(), results.Error
	outcome, err := session.Run(probes.Step{Argv: o.Argv, Env: env, Timeout: o.Timeout, Watch: true, Live: live})
	if err != nil {
		return err
	}
	record(&f.Ended, outcome)
	if outcome.Used != nil {
		f.Libraries, f.OpenedDevice = append(f.Libraries, outcome.Used.Libraries...), len(outcome.Used.Devices) > 0
	}
	return nil
}

func lookup(name string) *string {
	if value, ok := os.LookupEnv(name); ok {
		return &value
	}
	return nil
}

// record takes the outcome's output, and not what was shown live, which loses
// its end when it comes in a flood.
func record(check *results.Check, o probes.Outcome) {
	var output excerpt
	fmt.Fprint(&output, o.Output)
	check.Output = output.String()
	check.Status, check.Reason, check.Cause, check.ExitCode, check.Signal, check.Call = o.Status, o.Reason, o.Cause, o.ExitCode, o.Signal, o.Call
}

// signalNames holds the signals that mean a fault, and that every system has.
var signalNames = map[syscall.Signal]string{
	syscall.SIGILL: "SIGILL", syscall.SIGABRT: "SIGABRT", syscall.SIGBUS: "SIGBUS", syscall.SIGFPE: "SIGFPE",
	syscall.SIGKILL: "SIGKILL", syscall.SIGSEGV: "SIGSEGV",
}

// runUnwatched is for where there is no agent, as on Windows.
func (f *File) runUnwatched(ctx context.Context, o Options, output io.Writer) {
	ctx, cancel := context.WithTimeout(ctx, o.Timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, o.Argv[0], o.Argv[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = output, output, time.Second
	err := cmd.Run()
	if cmd.ProcessState == nil {
		f.Ended.Status, f.Ended.Reason = results.Error, err.Error()
		return
	}
	switch status, _ := cmd.ProcessState.Sys().(syscall.WaitStatus); {
	case ctx.Err() != nil:
		f.Ended.Status, f.Ended.Reason = results.Timeout, "stopped while still running"
	case status.Signaled():
		f.Ended.Status, f.Ended.Signal = results.Crash, cmp.Or(signalNames[status.Signal()], status.Signal().String())
		f.Ended.Reason = "killed by " + f.Ended.Signal
	case status.ExitStatus() != 0:
		f.Ended.Status, f.Ended.ExitCode, f.Ended.Reason = results.Fail, new(status.ExitStatus()), fmt.Sprintf("exit status %d", status.ExitStatus())
	default:
		f.Ended.Status, f.Ended.ExitCode = results.Pass, new(0)
	}
}

// loaders pairs back ends with their libraries. One API may load another's
// below it, so those that are built on others come first.
var loaders = [][2]string{{"vulkan", "libvulkan"}, {"levelzero", "libze_loader"}, {"opencl", "libOpenCL"}, {"hip", "libamdhip"}, {"cuda", "libcuda"}}

// runInit opens the device through the API that the command used.
func (f *File) runInit(session *probes.Session, machine *passthrough.Machine) error {
	step := probes.Step{Builtin: probes.ToolkitVersion, Backend: "auto", Device: "gpu", Env: map[string]*string{}}
	for name, value := range f.Env {
		step.Env[name] = &value
	}
	for _, loader := range loaders {
		if slices.ContainsFunc(f.Libraries, func(path string) bool { return strings.HasPrefix(filepath.Base(path), loader[1]) }) {
			step.Backend = loader[0]
			break
		}
	}
	if _, err := session.Run(step); err != nil {
		return err
	}
	step.Builtin = results.InitProbe
	outcome, err := session.Run(step)
	if err == nil && outcome.Status != results.Pass && len(machine.GPUs) == 0 && machine.Platform != "wsl" {
		// On a machine with no GPU, a runtime for the CPU may be all that was meant.
		step.Device = "cpu"
		if onCPU, cpuErr := session.Run(step); cpuErr == nil && onCPU.Status == results.Pass {
			outcome = onCPU
		}
	}
	if err != nil {
		return err
	}
	record(&f.Init, outcome)
	f.Facts = session.Facts()
	if step.Backend != "auto" {
		f.Facts.Backend = step.Backend
	}
	return nil
}
