//go:build linux

package main

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	host "github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

const poclICD = "/etc/OpenCL/vendors/pocl.icd"

func needFile(t *testing.T, path string) {
	t.Helper()
	testbed.Need(t)
	if _, err := os.Stat(path); err != nil {
		testbed.Missing(t, err.Error())
	}
}

// onPoCL returns a cell that sees this machine's PoCL and no other platform.
func onPoCL(t *testing.T, backend, device string, variables ...string) cell {
	t.Helper()
	needFile(t, poclICD)
	return newCell(t, backend, device, append(variables, "OCL_ICD_VENDORS="+poclICD)...)
}

var notInOpenCL = all(unsupported, "toolkit", "copy/peer", "lib/blas")

func (c cell) expectRuntime(t *testing.T, part string) {
	t.Helper()
	if facts := c.Facts(); !strings.Contains(facts.Runtime, part) || facts.GPU == "" || len(facts.Libraries) == 0 {
		t.Errorf("the facts do not describe %s: %+v", part, facts)
	}
	c.ExpectFacts(t, map[string]string{"backend": "opencl", "device": "cpu", "managed_memory": "true", "driver": ""})
}

func TestDefaultSuiteOnThisMachinesPoCL(t *testing.T) {
	t.Parallel()
	c := onPoCL(t, "opencl", "cpu")
	c.expectAll(t, host.Defaults(), notInOpenCL)
	c.expectRuntime(t, "Portable Computing Language")
}

var runs = flag.Int("runs", 1, "how many times to run the default suite in a container")

func TestPoCL6WithinAContainersLimit(t *testing.T) {
	t.Parallel()
	docker := testbed.SharedDocker(t)
	inContainer(t, docker, docker.PoCL(t, "trixie"), "opencl", "320m").expectAll(t, host.Expand("gc"), nil)

	c := inContainer(t, docker, docker.PoCL(t, "trixie"), "opencl", "1g")
	for range *runs {
		start := time.Now()
		c.expectAll(t, host.Defaults(), notInOpenCL)
		t.Logf("the suite took %.1f s", time.Since(start).Seconds())
	}
	c.expectRuntime(t, "Portable Computing Language 6.0")
	usage, err := c.Run(host.Step{Script: `cd /sys/fs/cgroup; grep -sH . memory.peak cpu.stat */memory.max_usage_in_bytes cpuacct/cpuacct.usage`})
	testbed.Must(t, err)
	t.Log(usage.Output)
}

func TestDefaultSuiteOnIntelsCPURuntime(t *testing.T) {
	t.Parallel()
	_, env := testbed.SYCL(t)
	c := newCell(t, "opencl", "cpu", "OCL_ICD_VENDORS="+env["OCL_ICD_VENDORS"], "CONDA_PREFIX="+env["CONDA_PREFIX"])
	c.expectAll(t, host.Defaults(), notInOpenCL)
	c.expectRuntime(t, "Intel(R) OpenCL")
}

func TestPeerCopyBetweenTwoPoCLDevices(t *testing.T) {
	t.Parallel()
	onPoCL(t, "opencl", "cpu", "POCL_DEVICES=pthread pthread").expect(t, "copy/peer", passes)
}

func TestExitBusyFindsPoCLsCrash(t *testing.T) {
	t.Parallel()
	c := onPoCL(t, "opencl", "cpu")
	for range 5 { // It is a race, though one that is rarely lost.
		if c.run(t, "stream/exit-busy", testbed.Patience).Status == results.Crash {
			return
		}
	}
	t.Error("PoCL never crashed")
}

func TestPoCLCannotChooseAGroupSizeUnderATinyLimit(t *testing.T) {
	t.Parallel()
	onPoCL(t, "opencl", "cpu", "POCL_MAX_WORK_GROUP_SIZE=2").expect(t, "kernel/launch", crashes("", "clEnqueueNDRangeKernel"))
}

func TestOclgrindsHangIsATimeoutThatNamesTheCall(t *testing.T) {
	t.Parallel()
	const library = "/usr/lib/oclgrind/liboclgrind-rt-icd.so"
	needFile(t, library)
	vendors := t.TempDir()
	testbed.Must(t, os.WriteFile(filepath.Join(vendors, "oclgrind.icd"), []byte(library), 0o644))
	oclgrind := "OCL_ICD_VENDORS=" + vendors
	newCell(t, "opencl", "gpu", oclgrind).expect(t, "init", fails("", "no-device"))

	// Oclgrind declares no SVM, so the worker asks for some only if told otherwise.
	// The call then hangs where the loader's symbols are global, as in a C program.
	newCell(t, "opencl", "cpu", oclgrind).expect(t, "copy/managed-host", unsupported)
	c := newCell(t, "opencl", "cpu", oclgrind, "LD_PRELOAD=libOpenCL.so.1",
		"OPENCL_LAYERS="+testbed.OpenCLFaults(t), "GPU_DOUBLE_FAULT=claims-svm")
	c.expect(t, "copy/managed-host", hangs("clSVMAlloc"))
}

func TestACPUNeverSatisfiesGPU(t *testing.T) {
	onPoCL(t, "opencl", "gpu").expect(t, "init", fails("clGetDeviceIDs", "no-device").saying("(device: cpu)"))
}

func TestAutoFindsTheCPURuntimeBesideAGPU(t *testing.T) {
	c := onPoCL(t, "auto", "cpu", libraryPath(testbed.CUDADouble(t)))
	c.expect(t, "init", passes)
	c.expectRuntime(t, "Portable Computing Language")
}

func TestNoOpenCLPlatform(t *testing.T) {
	needFile(t, poclICD)
	newCell(t, "opencl", "cpu", "OCL_ICD_VENDORS="+t.TempDir()).expect(t, "init", fails("clGetPlatformIDs", "no-device"))
}
