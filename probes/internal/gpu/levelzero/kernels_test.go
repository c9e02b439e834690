//go:build linux

package levelzero

import (
	"bytes"
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/probes/internal/gpu/spirv"
	"github.com/gpumatrix/gpumatrix/results"
)

func writeModule(t *testing.T, text string) string {
	t.Helper()
	words, err := spirv.Assemble(text)
	testbed.Must(t, err)
	content, err := binary.Append(nil, binary.LittleEndian, words)
	testbed.Must(t, err)
	path := filepath.Join(t.TempDir(), "kernels.spv")
	testbed.Must(t, os.WriteFile(path, content, 0o644))
	return path
}

func TestKhronosToolsAgree(t *testing.T) {
	words, err := spirv.Assemble(assembly)
	testbed.Must(t, err)
	testbed.CheckSPIRV(t, "opencl1.2", assembly, words)
}

// The kernel probes check the SPIR-V's results, through the OpenCL back end.
func TestKernelsRunOnIntelsCPURuntime(t *testing.T) {
	prefix, env := testbed.SYCL(t)
	front, runtime := t.TempDir(), filepath.Join(prefix, "lib/intel-ocl-cpu")
	testbed.Must(t, testbed.Command("gcc", "-shared", "-fPIC", "-I"+filepath.Join(prefix, "include"), "testdata/spirv_opencl.c",
		"-o", filepath.Join(front, "libOpenCL.so.1"), "-L"+runtime, "-Wl,-rpath,"+runtime, "-lintelocl"))
	env["LD_LIBRARY_PATH"] = front
	env["SPIRV"] = writeModule(t, assembly)
	cell := testbed.OnBackend(t, "opencl", "cpu", env)
	for _, probe := range []string{"kernel/launch", "kernel/shapes", "abi/struct"} {
		if got := cell.Expect(t, probe, results.Pass, ""); !strings.Contains(got.Output, "built from SPIR-V") {
			t.Errorf("%s did not use the SPIR-V:\n%s", probe, got.Output)
		}
	}
	wrong := writeModule(t, strings.Replace(assembly, "1664525", "1664526", 1))
	cell.Expect(t, "kernel/launch", results.Fail, "", "SPIRV="+wrong)
}

func TestIntelsGPUCompilerTakesTheKernels(t *testing.T) {
	root := testbed.Unpacked(t, "bookworm", "intel-opencl-icd", "libigc1", "libigdfcl1", "libigdgmm12",
		"libllvm14", "libllvmspirvlib14", "libopencl-clang14", "libclang-cpp14", "libz3-4", "libedit2", "libxml2", "libicu72")
	libraries := filepath.Join(root, "usr/lib/x86_64-linux-gnu")
	path := writeModule(t, assembly)
	for _, target := range []string{"skl", "tgllp", "acm-g10", "pvc"} {
		cmd := exec.Command(filepath.Join(root, "usr/bin/ocloc"), "compile", "-spirv_input", "-file", path, "-device", target)
		cmd.Dir = t.TempDir()
		cmd.Env = []string{"LD_LIBRARY_PATH=" + libraries + ":" + libraries + "/intel-opencl"}
		if out, err := cmd.CombinedOutput(); err != nil || !bytes.Contains(out, []byte("Build succeeded")) {
			t.Errorf("%s: %v\n%s", target, err, out)
		}
	}
}
