//go:build long

package audit_test

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/matrix/audit"
	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/sample"
)

var largePackages = map[string]realPackage{
	"libfaiss-1.9.0-cuda118hf323835_0_cuda": {wants: wants{"V100": "cannot", "P100": "cannot", "GTX 1080": "cannot", "T4": "clear"}},
	"llama.cpp-7880-cuda129_heccb243_0":     {wants: wants{"T4": "cannot", "A100|570": "cannot 575", "H100|575": "jit", "L4|535": "cannot zstd", "L4|550": "clear"}},
	"cupy-core-14.0.1-py311h1228293_0":      {wants: wants{"V100": "unknown NVRTC", "B300|580": "clear sm_100f", "T4|575": "cannot CUDA 13"}},
	"libnvjpeg-12.4.0.76-hecca717_1":        {wants: wants{"RTX 5090": "clear"}},
	"libcurand-10.3.10.19-h676940d_1":       {wants: wants{"M60": "clear", "K80": "cannot"}},
	"libcurand-10.4.2.51-h676940d_0":        {wants: wants{"T4": "clear", "V100": "cannot"}},
	"libxgboost-3.2.0-cuda129_h54c741a_1":   {wants: wants{"A100": "clear"}},
}

func TestLargeRealPackagesAgreeWithTheVendorsTools(t *testing.T) {
	agreeOnConda(t, largePackages)
	// Debian's next release still changes, so only its lists are compared.
	for name, p := range map[string]realPackage{"trixie librocfft0": {wants{"MI300X": "unknown hipRTC"}}, "forky librocfft0": {}} {
		t.Run(name, func(t *testing.T) {
			suite, name, _ := strings.Cut(name, " ")
			dir := testbed.Unpacked(t, suite, name)
			p.agree(t, dir, dir)
		})
	}
}

// Each library is loaded alone, without its dependencies, in two of Debian's releases.
func TestRealLibrariesLoadAsTheirVerdictsSay(t *testing.T) {
	docker, loader := sharedDocker(t), glibcLoader(t)
	libraries := []string{
		testbed.Unpacked(t, "trixie", "librocrand1") + "/usr/lib/x86_64-linux-gnu/librocrand.so.1.1",
		sample.Files{"m.so": sample.Library{Soname: "m.so", Source: pythonModule, Flags: []string{"-Wl,-z,execstack"}}.Build(t)}.Write(t) + "/m.so",
		sample.Files{"a.so": sample.Needing(t, "libc.so.6", "GLIBC_2.42")}.Write(t) + "/a.so",
	}
	for _, packages := range []map[string]realPackage{smallPackages, largePackages} {
		builds := slices.Sorted(maps.Keys(packages))
		for _, build := range builds {
			files := run(t, audit.Options{}, filepath.Join(condaPackages(t, builds...), build)).Files
			libraries = append(libraries, files[slices.IndexFunc(files, func(f file) bool { return len(f.SASS) > 0 })].Path)
		}
	}
	for suite, system := range map[string]string{"bookworm": "debian 12", "trixie": "debian 13"} {
		image := docker.Import(t, testbed.Rootfs(t, suite, "libstdc++6"))
		for _, library := range libraries {
			alone := filepath.Join(t.TempDir(), filepath.Base(library))
			testbed.Must(t, testbed.Command("cp", library, alone))
			o := run(t, audit.Options{Systems: []string{system}, Images: []string{image}}, alone)
			byTable, byImage := o.Targets[0], o.Targets[1]
			said := reallyLoad(t, docker, image, loader, alone)
			t.Logf("%s on %s: %s by the table, %s in the image; the loader: %s", filepath.Base(library), system, byTable.Verdict, byImage.Verdict, said)
			// CuPy's module loads only inside a real Python.
			if strings.Contains(said, "undefined symbol: Py") || strings.Contains(said, "undefined symbol: _Py") {
				said = ""
			}
			culprit := regexp.MustCompile(`^lib[^:]+|GLIBC\w*_[\d.]+|executable stack`).FindString(said)
			if (byImage.Verdict == "cannot") != (said != "") || !strings.Contains(byImage.Reason, culprit) {
				t.Errorf("%s in %s: %+v, and the loader said %q", library, suite, byImage, said)
			}
			// Unlike dlopen, ldd goes on past missing libraries, and so shows missing versions too.
			listed, _ := docker.Command("run", "--rm", "--network=none", "-v", alone+":/lib.so:ro", image, "ldd", "/lib.so").CombinedOutput()
			if refused := strings.Contains(string(listed), "version `") || culprit == "executable stack"; refused != (byTable.Verdict == "cannot") {
				t.Errorf("%s on %s: %+v, and ldd said\n%s", library, system, byTable, listed)
			}
		}
	}
}
