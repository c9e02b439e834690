//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/ebitengine/purego"
)

// compareCommand is the argument with which this program is a probe of its own matrix.
const compareCommand = "compare-with-audit"

// unsupported is the exit code of a probe that has nothing to test.
const unsupported = 77

// compare asks audit whether a sample will load on a GPU, and then tries. For CUDA
// the sample is a file, and for HIP an architecture to compile one for.
func compare(args []string) int {
	backend, library, sample, arch, driver := args[0], args[1], args[2], args[3], args[4]
	runtime.LockOSThread() // A CUDA context belongs to a thread.
	lib := open(library)
	target := []string{"--gpu", arch}
	if backend == "cuda" && driver != "" {
		target = append(target, "--driver", driver)
	}
	if backend == "hip" {
		code := compileForAMD(lib, library, sample)
		if code == nil {
			fmt.Println("this machine's hiprtc cannot compile for", sample)
			return unsupported
		}
		dir, err := os.MkdirTemp("", "gpumatrix-sample")
		must(err)
		defer os.RemoveAll(dir)
		sample = filepath.Join(dir, sample+".hsaco")
		must(os.WriteFile(sample, code, 0o644))
	}
	verdict, reason := audit(sample, target)
	code, err := os.ReadFile(sample)
	must(err)
	status := load(lib, backend, append(code, 0))
	fmt.Printf("audit says %s (%s), and loading gives status %d\n", verdict, reason, status)
	switch {
	case verdict == "unknown" || verdict == "partial":
		return unsupported
	case (verdict == "cannot") == (status == 0):
		return 1
	}
	return 0
}

func audit(file string, target []string) (verdict, reason string) {
	cmd := exec.Command(filepath.Join(folder, "gpumatrix"), append([]string{"audit", file, "--format", "json"}, target...)...)
	cmd.Stderr = os.Stderr
	printed, _ := cmd.Output() // It exits 1 for "cannot".
	var report struct {
		Targets []struct{ Verdict, Reason string }
	}
	if json.Unmarshal(printed, &report) != nil || len(report.Targets) != 1 {
		must(fmt.Errorf("audit gave no verdict on %s", filepath.Base(file)))
	}
	return report.Targets[0].Verdict, report.Targets[0].Reason
}

// load returns the driver's status for loading some code and finding its kernel.
func load(lib uintptr, backend string, code []byte) int32 {
	var context, module, kernel uintptr
	prefix := "hip"
	if backend == "cuda" {
		prefix = "cu"
	}
	mustCall(prefix+"Init", bind[func(int32) int32](lib, prefix+"Init")(0))
	if backend == "cuda" {
		mustCall("cuDevicePrimaryCtxRetain", bind[func(*uintptr, int32) int32](lib, "cuDevicePrimaryCtxRetain")(&context, 0))
		mustCall("cuCtxSetCurrent", bind[func(uintptr) int32](lib, "cuCtxSetCurrent")(context))
	}
	defer runtime.KeepAlive(code)
	if status := bind[func(*uintptr, []byte, int32, uintptr, uintptr) int32](lib, prefix+"ModuleLoadDataEx")(&module, code, 0, 0, 0); status != 0 {
		return status
	}
	return bind[func(*uintptr, uintptr, string) int32](lib, prefix+"ModuleGetFunction")(&kernel, module, "scramble")
}

// compileForAMD returns a code object, or nil if the compiler does not know the architecture.
func compileForAMD(lib uintptr, library, arch string) []byte {
	// From HIP 6 on, hiprtc is a library of its own beside the runtime.
	if found, _ := filepath.Glob(filepath.Join(filepath.Dir(library), "libhiprtc.so*")); len(found) > 0 {
		lib = open(found[0])
	}
	const source = `extern "C" __global__ void scramble(unsigned *out) { *out = 1; }`
	var program, size uintptr
	create := bind[func(*uintptr, string, string, int32, uintptr, uintptr) int32](lib, "hiprtcCreateProgram")
	mustCall("hiprtcCreateProgram", create(&program, source, "sample.hip", 0, 0, 0))
	option := &[]byte("--offload-arch=" + arch + "\x00")[0]
	if bind[func(uintptr, int32, **byte) int32](lib, "hiprtcCompileProgram")(program, 1, &option) != 0 {
		return nil
	}
	mustCall("hiprtcGetCodeSize", bind[func(uintptr, *uintptr) int32](lib, "hiprtcGetCodeSize")(program, &size))
	code := make([]byte, size)
	mustCall("hiprtcGetCode", bind[func(uintptr, []byte) int32](lib, "hiprtcGetCode")(program, code))
	return code
}

func open(library string) uintptr {
	lib, err := purego.Dlopen(library, purego.RTLD_LAZY|purego.RTLD_LOCAL)
	must(err)
	return lib
}

func bind[F any](lib uintptr, name string) (function F) {
	purego.RegisterLibFunc(&function, lib, name)
	return function
}

func mustCall(name string, status int32) {
	if status != 0 {
		must(fmt.Errorf("%s gave status %d", name, status))
	}
}

// must ends the probe. Its exit code is not that of a disagreement with audit.
func must(err error) {
	if err != nil {
		fmt.Println(err)
		os.Exit(2)
	}
}
