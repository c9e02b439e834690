//go:build linux

package hip

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
	"github.com/gpumatrix/gpumatrix/results"
)

const debianLib = "/usr/lib/x86_64-linux-gnu"

// realHIP5 returns the folder of AMD's libraries 5.2.3.
func realHIP5(t *testing.T) string {
	return testbed.Unpacked(t, "bookworm", "libamdhip64-5", "libamd-comgr2", "libhsa-runtime64-1", "libhsakmt1",
		"libllvm15", "libz3-4", "libedit2", "libxml2", "libicu72", "libnuma1", "libelf1", "libdrm2", "libdrm-amdgpu1") + debianLib
}

func bindings(flags []string, libraries ...string) testbed.Bindings {
	return testbed.Bindings{
		Packages: []string{"hip", "cudalike"},
		// Names that start with hipError are statuses.
		Symbols: regexp.MustCompile(`^(hip(rtc)?[A-DF-Z]\w+|rocblas_\w+)$`),
		Rename: map[string]string{
			"CUDA_ERROR_INVALID_VALUE":                "hipErrorInvalidValue",
			"CUDA_ERROR_NOT_READY":                    "hipErrorNotReady",
			"CU_MEM_ATTACH_GLOBAL":                    "hipMemAttachGlobal",
			"CU_STREAM_NON_BLOCKING":                  "hipStreamNonBlocking",
			"CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK": "HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK",
			"CU_JIT_ERROR_LOG_BUFFER":                 "hipJitOptionErrorLogBuffer",
			"CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES":      "hipJitOptionErrorLogBufferSizeBytes",
			"cudaMemcpyHostToDevice":                  "hipMemcpyHostToDevice",
			"cudaMemcpyDeviceToHost":                  "hipMemcpyDeviceToHost",
		},
		Headers:   []string{"bindings.h"},
		Flags:     append(flags, "-Itestdata"),
		Libraries: libraries,
	}
}

func TestBindingsMatchAMDsHeadersAndLibraries(t *testing.T) {
	blas := testbed.Unpacked(t, "trixie", "librocblas0") + debianLib + "/librocblas.so.0"
	bindings(testbed.HIPHeaders(t, 6), blas, testbed.RealHIP6(t)+"/libamdhip64.so.6", testbed.RealHIP6(t)+"/libhiprtc.so.6").Check(t)

	// The one function that HIP 5 lacks is called only where it exists.
	old := bindings(testbed.HIPHeaders(t, 5), blas, realHIP5(t)+"/libamdhip64.so.5")
	old.Symbols = regexp.MustCompile(`^(hip(rtc)?[A-DF-Z]\D+|rocblas_\w+)$`)
	old.Rename["TARGET_OFFSET_6"] = fmt.Sprint(targetOffset6)
	old.Check(t)
}

func TestTheRealRuntimesFindNoDevice(t *testing.T) {
	// On a machine with an AMD GPU, an override that is no number stops the runtime
	// where the lack of /dev/kfd would.
	const withoutGPU = "HSA_OVERRIDE_GFX_VERSION=none"
	for _, c := range []struct{ folder, runtime, toolkit, reason string }{
		{realHIP5(t), "HIP 5.2.21153", "5.2", "hipInit: hipErrorInvalidDevice (101): no ROCm-capable device"},
		{testbed.RealHIP6(t), "HIP 6.3.42134", "6.3", "hipInit: hipErrorNoDevice (100)"},
	} {
		cell := onLibraries(t, c.folder)
		cell.Expect(t, "init", results.Fail, c.reason, withoutGPU)
		cell.Expect(t, "toolkit", results.Fail, "hipGetDeviceCount: hipErrorNoDevice", withoutGPU)
		cell.ExpectFacts(t, map[string]string{"runtime": c.runtime, "toolkit": c.toolkit})
	}
}

// installedEnv names the root of a release's headers, such as /opt/rocm, to check
// any release from 6 on with no need of a GPU, or is "compiler" to try hiprtc alone.
const installedEnv = "GPUMATRIX_TEST_ROCM"

func TestMain(m *testing.M) {
	code := m.Run()
	if os.Getenv(installedEnv) != "" {
		// Under the race detector os.Exit runs the real libraries' exit handlers,
		// which sometimes crash, and which the probe that compiles never runs.
		syscall.Exit(code)
	}
}

func TestKernelsCompileWithTheRealHiprtc(t *testing.T) {
	if root := os.Getenv(installedEnv); root != "" {
		checkInstalled(t, root)
		return
	}
	// A process can hold one HIP only, so each is tried in a child.
	for _, folder := range []string{realHIP5(t), testbed.RealHIP6(t)} {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v")
		child.Env = append(os.Environ(), "LD_LIBRARY_PATH="+folder, installedEnv+"=compiler")
		if out, err := child.CombinedOutput(); err != nil || !bytes.Contains(out, []byte("--- PASS")) {
			t.Errorf("%s: %v\n%s", folder, err, out)
		}
	}
}

func checkInstalled(t *testing.T, root string) {
	r, err := loadRuntime()
	testbed.Must(t, err)
	const machineMask = 0xff // EF_AMDGPU_MACH
	for target, machine := range map[string]uint32{"gfx1030": 0x36, "gfx90a:sramecc+:xnack-": 0x3f} {
		compiler, err := r.loadCompiler(target)
		testbed.Must(t, err)
		code, err := compiler.Build(gpu.Source)
		testbed.Must(t, err)
		object, err := elf.NewFile(bytes.NewReader(code))
		testbed.Must(t, err)
		if flags := binary.LittleEndian.Uint32(code[48:]); object.Machine != elf.EM_AMDGPU || flags&machineMask != machine {
			t.Errorf("%s: got code for %v with flags %#x", target, object.Machine, flags)
		}
		symbols, err := object.DynamicSymbols()
		testbed.Must(t, err)
		for _, kernel := range []gpu.KernelName{gpu.Scramble, gpu.Multiply, gpu.Unpack} {
			if !slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return s.Name == string(kernel)+".kd" }) {
				t.Errorf("%s: there is no kernel %s", target, kernel)
			}
		}
	}
	if root != "compiler" {
		_, noBLAS := r.loadBLAS()
		ours := regexp.MustCompile(`/lib(amdhip64|hiprtc|rocblas)\.so`)
		libraries := slices.DeleteFunc(gpu.MappedFiles(), func(path string) bool { return !ours.MatchString(path) })
		b := bindings([]string{"-D__HIP_PLATFORM_AMD__", "-I", filepath.Join(root, "include")}, libraries...)
		if noBLAS != nil {
			t.Logf("rocBLAS's symbols are not checked: %v", noBLAS)
			b.Symbols = regexp.MustCompile(`^hip(rtc)?[A-DF-Z]\w+$`)
		}
		b.Check(t)
	}
}
