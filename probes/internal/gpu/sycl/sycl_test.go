//go:build linux

package sycl

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
	"github.com/gpumatrix/gpumatrix/probes/internal/wire"
	"github.com/gpumatrix/gpumatrix/results"
)

func TestOnIntelsCPURuntime(t *testing.T) {
	_, env := testbed.SYCL(t)
	cell := testbed.OnBackend(t, "sycl", "cpu", env)
	cell.ExpectHealthy(t, "toolkit", "copy/peer", "lib/blas")
	cell.ExpectFacts(t, map[string]string{"backend": "sycl", "device": "cpu", "toolkit": "2025.3.2", "managed_memory": "true"})
	if libraries := cell.Facts().Libraries; !strings.Contains(strings.Join(libraries, " "), "libsycl.so") {
		t.Errorf("libsycl is not among %v", libraries)
	}

	t.Run("a CPU is no GPU", func(t *testing.T) {
		gpuCell := cell
		gpuCell.Device = "gpu"
		gpuCell.Expect(t, "init", results.Fail, "no SYCL device of type gpu", "ONEAPI_DEVICE_SELECTOR=*:cpu")
	})
	t.Run("an exception is a failure", func(t *testing.T) {
		cell.Expect(t, "init", results.Fail, "sycl_open: sycl::exception: ", "ONEAPI_DEVICE_SELECTOR=nonsense")
	})
	t.Run("flags that do not compile", func(t *testing.T) {
		cell.Expect(t, "init", results.Error, "-fno-such-flag", "SYCLFLAGS=-fno-such-flag")
	})
	t.Run("faults in the OpenCL runtime below it", func(t *testing.T) {
		layer := "OPENCL_LAYERS=" + testbed.OpenCLFaults(t)
		for _, c := range []struct {
			fault, red    string
			status        results.Status
			reason, green string
		}{
			{"kernel-overruns", "kernel/launch", results.Fail, "guard band", "stream/destroy-idle"},
			{"clReleaseCommandQueue:signal=7", "stream/destroy-idle", results.Crash, "SIGBUS in sycl_queue_destroy", "copy/device-device"},
			{"destructor:signal=6", "stream/at-exit", results.Crash, "SIGABRT in exit", "stream/destroy-idle"},
		} {
			cell.Expect(t, c.red, c.status, c.reason, layer, "GPU_DOUBLE_FAULT="+c.fault)
			cell.Expect(t, c.green, results.Pass, "", layer, "GPU_DOUBLE_FAULT="+c.fault)
		}
	})
	t.Run("another cell of the image", func(t *testing.T) {
		kept, err := cell.Kept()
		if err != nil || len(kept) != 1 {
			t.Fatalf("kept %v: %v", slices.Collect(maps.Keys(kept)), err)
		}
		for name := range kept {
			kept[name] = append(kept[name], "a mark that a new build would lack"...)
		}
		variables := map[string]*string{}
		for name, value := range env {
			variables[name] = &value
		}
		next := cell
		next.Session = testbed.Agent(t, probes.Environment{Env: variables, Kept: kept})
		next.Expect(t, "kernel/launch", results.Pass, "")
		if after, err := next.Kept(); err != nil || !maps.EqualFunc(after, kept, slices.Equal) {
			t.Errorf("the shim was built again (%v)", err)
		}
	})
}

// inImage leaves only the given files to be found.
func inImage(t *testing.T, files ...string) (root string) {
	root = t.TempDir()
	for _, name := range []string{compilerEnv, flagsEnv, "CMPLR_ROOT", "CONDA_PREFIX", "VIRTUAL_ENV"} {
		t.Setenv(name, "")
	}
	t.Setenv("PATH", filepath.Join(root, "bin"))
	t.Setenv("ONEAPI_ROOT", filepath.Join(root, "oneapi"))
	t.Setenv(wire.KeepDirEnv, t.TempDir())
	for _, file := range files {
		testbed.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, file)), 0o755))
		testbed.Must(t, os.WriteFile(filepath.Join(root, file), nil, 0o755))
	}
	return root
}

func TestFindCompiler(t *testing.T) {
	cases := []struct {
		name, chosen string
		files        []string
		want         string
		err          error
	}{
		{name: "none", err: gpu.ErrUnsupported},
		{name: "plain clang", files: []string{"bin/clang++"}, err: gpu.ErrUnsupported},
		{name: "open DPC++", files: []string{"bin/clang++", "lib/libsycl.so.8"}, want: "bin/clang++ -fsycl"},
		{name: "AdaptiveCpp", files: []string{"bin/clang++", "bin/acpp"}, want: "bin/acpp -std"},
		{name: "off the PATH", files: []string{"oneapi/compiler/latest/linux/bin/icpx"}, want: "latest/linux/bin/icpx -fsycl"},
		{name: "chosen", chosen: "mine -DX", files: []string{"bin/icpx", "bin/mine"}, want: "bin/mine -fsycl -std=c++17 -O1 -w -fPIC -shared -DX"},
		{name: "chosen and absent", chosen: "mine", files: []string{"bin/icpx"}, err: gpu.ErrUntestable},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			root := inImage(t, c.files...)
			t.Setenv(compilerEnv, c.chosen)
			thisMachines := func(path string) bool { return !strings.HasPrefix(path, root) }
			found, err := findCompiler(slices.DeleteFunc(unlistedCompilers(), thisMachines))
			if got := found.path + " " + strings.Join(found.flags, " "); !errors.Is(err, c.err) || !strings.Contains(got, c.want) {
				t.Errorf("got %q, %v; want %q, %v", got, err, c.want, c.err)
			}
		})
	}
}

func TestAShimBelongsToOneCompilerVersion(t *testing.T) {
	c := compiler{path: filepath.Join(inImage(t, "bin/icpx"), "bin/icpx")}
	script := "#!/bin/sh\n[ $1 = --version ] && echo $VERSION || echo $BUILD >$3\n"
	testbed.Must(t, os.WriteFile(c.path, []byte(script), 0o755))
	for _, step := range []struct{ version, build, want string }{{"1", "a", "a"}, {"1", "b", "a"}, {"2", "c", "c"}} {
		t.Setenv("VERSION", step.version)
		t.Setenv("BUILD", step.build)
		path, err := c.buildShim()
		testbed.Must(t, err)
		if got, _ := os.ReadFile(path); string(got) != step.want+"\n" {
			t.Errorf("%+v: got the shim %q", step, got)
		}
	}
}

func TestTheAddressIsWrittenAsTheKernelWritesIt(t *testing.T) {
	for given, want := range map[string]string{"0000:3A:00.0": "0000:3a:00.0", "0:3:0.0": "0000:03:00.0", "0000:00:00.0": "", "": ""} {
		var d description
		copy(d.bus[:], given)
		if got := d.info().Facts["gpu_bus"]; got != want {
			t.Errorf("%q gives %q, want %q", given, got, want)
		}
	}
}
