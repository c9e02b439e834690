//go:build linux

package framework_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/probes/internal/framework"
	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/diagnose"
)

// A trial is one run of a probe. Python runs fault, if there is one, at its start.
type trial struct {
	probe, device, fault string
	status               results.Status
	// reason is a regular expression.
	cause, reason string
}

// try runs probes under the real agent, with the Python of a conda prefix.
func try(t *testing.T, prefix string, trials ...trial) {
	t.Helper()
	session := testbed.Agent(t, probes.Environment{})
	for _, c := range trials {
		dir := t.TempDir()
		testbed.Must(t, os.WriteFile(filepath.Join(dir, "sitecustomize.py"), []byte(c.fault), 0o644))
		o, err := session.Run(probes.Step{
			Builtin: "framework/" + c.probe, Backend: "cuda", Device: c.device, Timeout: 5 * testbed.Patience,
			Env: map[string]*string{"PATH": new(filepath.Join(prefix, "bin")), "PYTHONPATH": &dir},
		})
		testbed.Must(t, err)
		cause := diagnose.Check(results.Check{Status: o.Status, Reason: o.Reason, Cause: o.Cause, Signal: o.Signal}, o.Output)
		if o.Status != c.status || cause != c.cause || !regexp.MustCompile(c.reason).MatchString(o.Reason) {
			t.Errorf("%+v\ngave %s, %q: %s\n%s", c, o.Status, cause, o.Reason, o.Output)
		}
	}
}

// cpuBuild is what every framework's build for the CPU must give.
func cpuBuild(probe string) []trial {
	reason := "^" + probe + ` \d+\.\d+\S*, built for the CPU only`
	return []trial{{probe, "cpu", "", results.Pass, "", reason + "$"}, {probe, "gpu", "", results.Fail, "cpu-only-build", reason}}
}

func TestONNXRuntime(t *testing.T) {
	const name, ort = "onnxruntime", "import onnxruntime as ort, os\n"
	try(t, testbed.Conda(t, "python=3.12", "onnxruntime=*=*cpu"), append(cpuBuild(name),
		// Told that it has CUDA, the real runtime quietly makes a session on the CPU.
		trial{name, "gpu", ort + "ort.get_available_providers = lambda: ['CUDAExecutionProvider']", results.Fail, "no-device", "does not run on the cell's GPU"},
		trial{name, "gpu", ort + "ort.get_available_providers = lambda: ['ROCMExecutionProvider']", results.Fail, "cpu-only-build", "built for rocm .*cannot use the back end cuda"},
		trial{name, "cpu", ort + "run = ort.InferenceSession.run\nort.InferenceSession.run = lambda *a: [run(*a)[0] * float('nan')]", results.Fail, "wrong-result", "reduce gave nan"},
		trial{name, "cpu", ort + "ort.InferenceSession.run = lambda *a: os.abort()", results.Crash, "crash", "SIGABRT in onnxruntime's reduce"},
		trial{name, "cpu", ort + "ort.InferenceSession.run = lambda *a: os._exit(0)", results.Fail, "", "ended the process"},
		trial{name, "cpu", "import sys\nsys.modules['numpy'] = None", results.Fail, "", "Error"},
		trial{"torch", "cpu", "", results.Error, "", "torch: it is not installed for /"},
	)...)
}

func TestACellWithNoPython(t *testing.T) {
	try(t, t.TempDir(), trial{"jax", "cpu", "", results.Error, "", "no python"})
}

func TestEveryFrameworkProbeHasAScript(t *testing.T) {
	for _, b := range probes.Catalogue() {
		if _, ok := framework.Script(b.Name); ok != strings.HasPrefix(b.Name, "framework/") || ok && !b.ByNameOnly {
			t.Errorf("%s: has a script: %v, runs only when named: %v", b.Name, ok, b.ByNameOnly)
		}
	}
}
