//go:build linux

package main

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	host "github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/diagnose"
)

// A cell runs the built worker under the real agent.
type cell struct{ testbed.BackendCell }

// newCell takes variables as NAME=VALUE.
func newCell(t *testing.T, backend, device string, variables ...string) cell {
	t.Helper()
	env := map[string]string{}
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	return cell{testbed.OnBackend(t, backend, device, env)}
}

// inContainer returns a cell on an image's CPU device, with a memory limit.
func inContainer(t *testing.T, docker *testbed.Docker, image, backend, limit string, variables ...string) cell {
	t.Helper()
	cmd := docker.Command("run", "--rm", "--interactive", "--network=none", "--memory="+limit, "--memory-swap="+limit,
		"--volume", testbed.Programs(t).Dir+":/programs:ro", image, "/programs/"+host.AgentFile, "/tmp")
	stdin, err := cmd.StdinPipe()
	testbed.Must(t, err)
	stdout, err := cmd.StdoutPipe()
	testbed.Must(t, err)
	testbed.Must(t, cmd.Start())
	t.Cleanup(func() {
		stdin.Close()
		_ = cmd.Wait() // The agent's end is no part of the test.
	})
	env := map[string]*string{}
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = &value
	}
	session, err := host.Connect(struct {
		io.Reader
		io.Writer
	}{stdout, stdin}, host.Environment{Env: env})
	testbed.Must(t, err)
	return cell{testbed.BackendCell{Session: session, Backend: backend, Device: "cpu"}}
}

func libraryPath(folders ...string) string { return "LD_LIBRARY_PATH=" + strings.Join(folders, ":") }

// want is what a test expects of a probe. Reason is a part of the reason, and
// what is left empty is not compared.
type want struct {
	status                      results.Status
	signal, call, cause, reason string
}

var (
	passes      = want{status: results.Pass}
	unsupported = want{status: results.Unsupported}
	wrong       = want{status: results.Fail, cause: "wrong-result"}
)

func fails(call, cause string) want { return want{status: results.Fail, call: call, cause: cause} }
func crashes(signal, call string) want {
	return want{status: results.Crash, signal: signal, call: call}
}
func hangs(call string) want { return want{status: results.Timeout, call: call} }

func (w want) saying(reason string) want {
	w.reason = reason
	return w
}

func (c cell) run(t *testing.T, probe string, timeout time.Duration) host.Outcome {
	t.Helper()
	o, err := c.Run(host.Step{Builtin: probe, Backend: c.Backend, Device: c.Device, Timeout: timeout})
	testbed.Must(t, err)
	o.Cause = diagnose.Check(results.Check{Status: o.Status, Reason: o.Reason, Cause: o.Cause, Signal: o.Signal, Call: o.Call}, o.Output)
	return o
}

// runUntilStuck allows more and more time, since on a busy machine a short
// deadline may come before the call that hangs.
func (c cell) runUntilStuck(t *testing.T, probe, call string) host.Outcome {
	t.Helper()
	for timeout := time.Second; ; timeout *= 2 {
		if o := c.run(t, probe, timeout); o.Status != results.Timeout || o.Call == call || timeout > testbed.Patience {
			return o
		}
	}
}

func (c cell) expect(t *testing.T, probe string, w want) host.Outcome {
	t.Helper()
	var o host.Outcome
	if w.status == results.Timeout {
		o = c.runUntilStuck(t, probe, w.call)
	} else {
		o = c.run(t, probe, testbed.Patience)
	}
	agrees := func(got, want string) bool { return want == "" || got == want }
	if o.Status != w.status || !agrees(o.Signal, w.signal) || !agrees(o.Call, w.call) || !agrees(o.Cause, w.cause) || !strings.Contains(o.Reason, w.reason) {
		t.Errorf("%s:\n got %+v\nwant %+v\n%s", probe, want{o.Status, o.Signal, o.Call, o.Cause, o.Reason}, w, o.Output)
	}
	return o
}

// expectAll runs probes, of which those without an entry must pass.
func (c cell) expectAll(t *testing.T, names []string, exceptions map[string]want) {
	t.Helper()
	for _, name := range names {
		w, ok := exceptions[name]
		if !ok {
			w = passes
		}
		c.expect(t, name, w)
	}
}

func everyProbe() []string {
	var names []string
	for _, b := range host.Catalogue() {
		// The frameworks' probes run in Python, and not in the worker.
		if !results.Covers("framework", b.Name) {
			names = append(names, b.Name)
		}
	}
	return names
}
