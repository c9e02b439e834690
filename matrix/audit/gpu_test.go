package audit_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/matrix/audit"
	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/sample"
)

func TestCodeAgainstGPUsAndDrivers(t *testing.T) {
	fatbin, bundle := sample.Fatbin, sample.Bundle
	for name, c := range map[string]struct {
		code []byte
		wants
	}{
		"SASS runs on later GPUs of its major version": {fatbin("cuda12 sm_80"), wants{
			"A100": "clear", "sm_89": "clear sm_80", "8.6": "clear", "NVIDIA GeForce RTX 3090": "clear",
			"T4": "cannot -gencode arch=compute_75,code=sm_75", "H100": "cannot", "sm_87": "cannot", "gfx1100": "cannot AMD",
			"RTX 5090": "cannot CUDA 12", "sm_130": "unknown", "Voodoo 2": "unknown Voodoo",
			"A100|525.60.13": "clear", "A100|520": "cannot use driver 525", "A100|<525": "cannot", "A100|<530": "clear",
			"|470": "cannot use driver 525", "|535": "clear",
		}},
		"PTX needs a driver that knows its version": {fatbin("cuda12 sm_80 compute_80/8.4"), wants{
			"H100": "jit 550", "H100|550.54": "jit", "H100|535": "cannot PTX 8.4 needs driver 550", "A100|535": "clear", "T4": "cannot",
		}},
		"suffixes": {fatbin("sm_90a compute_90a/8.0 sm_100f compute_120a/8.7"), wants{
			"H100": "clear sm_90a", "B200": "clear", "B300": "clear sm_100f", "sm_120": "jit", "sm_121": "cannot",
		}},
		"a family's PTX":         {fatbin("compute_100f/8.8"), wants{"sm_103": "jit", "sm_120": "cannot"}},
		"Jetson code":            {fatbin("sm_53 sm_62 sm_72"), wants{"V100": "cannot", "T4": "cannot", "Xavier": "clear"}},
		"zstd":                   {fatbin("cuda12 zstd sm_80"), wants{"A100|535": "cannot zstd", "A100|550": "clear"}},
		"LZ4":                    {fatbin("cuda11 lz4 sm_70"), wants{"V100|450": "clear", "V100|440": "cannot CUDA 11", "V100|590": "cannot dropped", "B200": "cannot CUDA 12.8 or newer"}},
		"CUDA 13":                {fatbin("cuda13 zstd sm_75"), wants{"T4|575": "cannot CUDA 13", "V100": "cannot CUDA 12.9 or older"}},
		"PTX past a GPU's end":   {fatbin("compute_35/8.0"), wants{"K80": "cannot the last one for sm_37 is 470"}},
		"a stub counts for none": {fatbin("stub sm_52", "sm_80"), wants{"A100": "clear", "M60": "cannot"}},
		"kernels for one GPU":    {fatbin("sm_80 sm_90", "sm_80 sm_90", "sm_90a"), wants{"A100": "partial 1 of 3", "H100": "clear", "T4": "cannot"}},
		"LTO":                    {fatbin("sm_80 lto"), wants{"A100": "clear", "T4": "unknown"}},
		"a future PTX":           {fatbin("compute_80/12.0"), wants{"H100|535": "unknown PTX 12.0"}},
		"a future toolkit":       {fatbin("cuda15 sm_80"), wants{"A100|535": "unknown CUDA 15"}},
		"AMD processors": {bundle(4, "gfx906", "gfx1030", "gfx1100"), wants{
			"MI50": "clear", "RX 6800 XT|535": "clear", "MI300X": "cannot --offload-arch=gfx942", "T4": "cannot NVIDIA",
			"gfx1031": "cannot set HSA_OVERRIDE_GFX_VERSION=10.3.0", "gfx1103": "cannot 11.0.0 (untested)",
		}},
		"AMD features": {bundle(5, "gfx90a:xnack-", "gfx908", "gfx942:sramecc+:xnack+"), wants{
			"gfx90a": "clear", "gfx90a:sramecc+:xnack-": "clear", "gfx90a:xnack+": "cannot xnack-", "gfx908:xnack+": "clear",
			"gfx942": "unknown HSA_XNACK", "gfx942:xnack+": "clear", "gfx942:sramecc-": "cannot",
		}},
		"generic targets":  {bundle(6, "gfx11-generic", "gfx10-3-generic"), wants{"gfx1151": "clear", "gfx1036": "clear", "gfx1200": "cannot"}},
		"a future generic": {bundle(6, "gfx13-generic"), wants{"gfx1200": "unknown"}},
		"AMD's SPIR-V":     {bundle(5, "amdgcnspirv"), wants{"gfx1200": "jit"}},
		"compressed bundles": {
			slices.Concat(sample.Compressed(1, bundle(5, "gfx90a")), sample.Compressed(2, bundle(5, "gfx90a", "gfx942")), sample.Compressed(3, bundle(5, "gfx90a"))),
			wants{"gfx90a": "clear", "gfx942": "partial 2 of 3", "gfx906": "cannot"},
		},
		"a future compression": {sample.Compressed(9, bundle(5, "gfx90a")), wants{"gfx906": "unknown"}},
		"SPIR-V":               {[]byte("\x03\x02\x23\x070123456789abcdef"), wants{"Arc A770": "jit", "T4": "jit"}},
	} {
		t.Run(name, func(t *testing.T) { c.check(t, filepath.Join(sample.Files{"code": c.code}.Write(t), "code")) })
	}
}

func TestFilesOfOnePackage(t *testing.T) {
	fatbin := sample.Fatbin
	metadata := func(dependency string) []byte { return []byte("Requires-Dist: " + dependency + "\n") }
	for name, c := range map[string]struct {
		files sample.Files
		wants
	}{
		"a build for each CUDA": {
			sample.Files{"cuda_v11/k": fatbin("cuda11 sm_70 sm_80"), "cuda_v13/k": fatbin("cuda13 sm_80 sm_120")},
			wants{"V100": "clear", "A100|470": "clear", "sm_120": "clear", "H100": "cannot"},
		},
		"a file for one GPU":     {sample.Files{"core": fatbin("sm_80 sm_90"), "hopper": fatbin("sm_90a")}, wants{"A100": "partial hopper", "T4": "cannot"}},
		"numbered parts":         {sample.Files{"part1": fatbin("sm_75 sm_80"), "part2": fatbin("sm_80")}, wants{"T4": "partial part2"}},
		"a name like a vendor's": {sample.Files{"core": fatbin("sm_80"), "libcuda_ops.so": fatbin("sm_75")}, wants{"T4": "partial"}},
		"a bundled library":      {sample.Files{"core": fatbin("sm_80"), "libs/libcublas.so.12": fatbin("sm_75 sm_80")}, wants{"T4": "cannot core"}},
		"two vendors":            {sample.Files{"cuda": fatbin("sm_80"), "hip": sample.Bundle(5, "gfx90a")}, wants{"A100": "clear", "MI250": "clear"}},
		"a run-time compiler": {
			sample.Files{"k": fatbin("cuda12 sm_80"), "a.dist-info/METADATA": metadata("nvidia-cuda-nvrtc-cu12")},
			wants{"T4": "unknown NVRTC", "A100": "clear", "A100|470": "cannot", "MI250": "cannot"},
		},
		"Triton": {sample.Files{"k": fatbin("sm_80"), "a.dist-info/METADATA": metadata("triton")}, wants{"MI250": "unknown Triton"}},
		"rocBLAS": {
			sample.Files{"lib/librocblas.so.4": sample.Bundle(5, "gfx1030", "gfx1031"), "lib/rocblas/library/TensileLibrary_Type_SS_gfx1030.co": nil},
			wants{"gfx1030": "clear", "gfx1031": "cannot no kernel files for gfx1031; build with -DGPU_TARGETS=gfx1031, or set HSA_OVERRIDE_GFX_VERSION=10.3.0"},
		},
	} {
		t.Run(name, func(t *testing.T) { c.check(t, c.files.Write(t)) })
	}
}

func TestEachNamedPackageMustSuitUnlessItIsAnotherVendors(t *testing.T) {
	dir := sample.Files{"a": sample.Fatbin("sm_75 sm_80"), "b": sample.Fatbin("sm_80"), "c": sample.Bundle(5, "gfx90a")}.Write(t)
	wants{"A100": "clear", "T4": "cannot /b: ", "MI250": "clear"}.check(t, dir+"/a", dir+"/b", dir+"/c")
}

func TestBaseline(t *testing.T) {
	fatbin := sample.Fatbin
	for name, c := range map[string]struct {
		old, now    []byte
		where, lost string
	}{
		"the same":           {old: fatbin("cuda12 sm_70 compute_70/8.0"), now: fatbin("cuda12 sm_70 compute_70/8.0")},
		"more":               {old: fatbin("sm_80"), now: fatbin("sm_75 sm_80")},
		"a kernel for one":   {old: fatbin("sm_80 sm_90"), now: fatbin("sm_80 sm_90", "sm_90a")},
		"a dropped GPU":      {old: fatbin("sm_60 sm_75"), now: fatbin("sm_75"), lost: "sm_60 sm_61"},
		"dropped in a part":  {old: fatbin("sm_75 sm_90", "sm_75 sm_90"), now: fatbin("sm_75 sm_90", "sm_90"), lost: "sm_75"},
		"not the named one":  {old: fatbin("sm_60 sm_75"), now: fatbin("sm_75"), where: "T4"},
		"a newer driver":     {old: fatbin("cuda12 sm_90"), now: fatbin("cuda12 zstd sm_90"), lost: "sm_90@525"},
		"but not than named": {old: fatbin("cuda12 sm_90"), now: fatbin("cuda12 zstd sm_90"), where: "|550"},
		"a newer ROCm":       {old: sample.Bundle(5, "gfx90a"), now: sample.Bundle(6, "gfx90a"), lost: "gfx90a@6.1"},
	} {
		dir, options := sample.Files{"old": c.old, "now": c.now}.Write(t), on(c.where)
		options.Baseline = []string{dir + "/old"}
		o := run(t, options, dir+"/now")
		var lost []string
		for _, l := range o.Lost {
			lost = append(lost, strings.TrimSuffix(l.GPU+"@"+l.Driver+l.ROCm, "@"))
		}
		if got := strings.Join(lost, " "); got != c.lost || o.report.Failed() != (c.lost != "") {
			t.Errorf("%s: lost %q, want %q", name, got, c.lost)
		}
	}
}

func TestTargetsAreTheProductOfTheFlags(t *testing.T) {
	dir := sample.Files{"k": sample.Fatbin("sm_80")}.Write(t)
	o := run(t, audit.Options{GPUs: []string{"T4", "A100"}, Drivers: []string{"535", "550"}, Systems: []string{"rhel 9"}}, dir)
	var got []string
	for _, target := range o.Targets {
		got = append(got, target.GPU+" "+target.Driver+" "+target.OS+" "+target.Verdict)
	}
	if want := []string{"T4 535 rhel 9 cannot", "T4 550 rhel 9 cannot", "A100 535 rhel 9 clear", "A100 550 rhel 9 clear"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if o = run(t, audit.Options{}, dir); len(o.Targets) < 30 || o.report.Failed() {
		t.Errorf("with no flags: %d targets, failed %v", len(o.Targets), o.report.Failed())
	}
}
