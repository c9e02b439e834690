package audit_test

import (
	"debug/elf"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/matrix/audit"
	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/sample"
	"github.com/gpumatrix/gpumatrix/matrix/internal/version"
)

// condaPackages fetches builds such as libfaiss-1.9.0-h1234_0, without their
// dependencies. It returns a folder with each as NAME.conda, and unpacked as NAME.
func condaPackages(t testing.TB, builds ...string) string {
	t.Helper()
	testbed.Need(t, "micromamba")
	dir := testbed.Cached(t, "builds-"+testbed.Key(builds...), func(dir string) error {
		printed, err := exec.Command("micromamba", "info", "--json").Output()
		var info struct{ Channels []string }
		if err != nil || json.Unmarshal(printed, &info) != nil || len(info.Channels) == 0 {
			return fmt.Errorf("micromamba names no channel: %s", printed)
		}
		// A list of files spares the solver, which takes longer than the downloads.
		list, server := "@EXPLICIT\n", info.Channels[0][:strings.LastIndex(info.Channels[0][:strings.LastIndex(info.Channels[0], "/")], "/")]
		for _, build := range builds {
			list += server + "/conda-forge/linux-64/" + build + ".conda\n"
		}
		if err := os.WriteFile(dir+"/list.txt", []byte(list), 0o644); err != nil {
			return err
		}
		return testbed.Command("env", "CONDA_PKGS_DIRS="+dir+"/packages", "micromamba", "create", "--yes", "--quiet", "--download-only", "--prefix", dir+"/env", "--file", dir+"/list.txt")
	})
	// Newer releases of micromamba keep a folder for each channel.
	found, _ := filepath.Glob(dir + "/packages/*/*/*/*/" + builds[0] + ".conda")
	if len(found) == 0 {
		return dir + "/packages"
	}
	return filepath.Dir(found[0])
}

// cuobjdumps are tried in order, since the newest aborts on some old files.
var cuobjdumps = []string{"cuda-cuobjdump-13.2.51-hffce074_0", "cuda-cuobjdump-12.9.82-hffce074_1"}

// askCuobjdump returns the targets, and the newest version of PTX. Its plain
// output shows the suffix f, which its lists do not.
func askCuobjdump(t *testing.T, path string) (sass, ptx []string, isa string) {
	t.Helper()
	var printed []byte
	var err error
	for _, build := range cuobjdumps {
		if printed, err = exec.Command(filepath.Join(condaPackages(t, cuobjdumps...), build, "bin/cuobjdump"), path).CombinedOutput(); err == nil {
			break
		}
	}
	if err != nil && !strings.Contains(string(printed), "does not contain device code") {
		t.Fatalf("cuobjdump %s: %v\n%.500s", path, err, printed)
	}
	for _, match := range regexp.MustCompile(`Fatbin (elf|ptx) code:\n=+\narch = sm_(\w+)\ncode version = \[(\d+),(\d+)\]`).FindAllStringSubmatch(string(printed), -1) {
		if match[1] == "elf" {
			sass = append(sass, "sm_"+match[2])
		} else {
			ptx, isa = append(ptx, "compute_"+match[2]), max(isa, match[3]+"."+match[4])
		}
	}
	return set(sass), set(ptx), isa
}

func set(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func bundler(t *testing.T, args ...string) string {
	t.Helper()
	lib := testbed.Unpacked(t, "bookworm", "clang-tools-19", "libclang-cpp19", "libllvm19") + "/usr/lib"
	cmd := exec.Command(lib+"/llvm-19/bin/clang-offload-bundler", append(args, "--type=o")...)
	// It does not start without llvm-objcopy, which bare bundles never need.
	tools := t.TempDir()
	testbed.Must(t, os.Symlink("/bin/false", tools+"/llvm-objcopy"))
	cmd.Env = []string{"PATH=" + tools, "LD_LIBRARY_PATH=" + lib + "/x86_64-linux-gnu:" + lib + "/llvm-19/lib"}
	printed, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, printed)
	}
	return string(printed)
}

func TestABundleThatTheRealToolCompressed(t *testing.T) {
	dir := sample.Files{"code": []byte(strings.Repeat("code", 100))}.Write(t)
	bundler(t, "--compress", "--output="+dir+"/bundle", "--input=/dev/null", "--input="+dir+"/code", "--input="+dir+"/code",
		"--targets=host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-,hipv4-amdgcn-amd-amdhsa--gfx1100")
	o := run(t, on("gfx1100"), dir+"/bundle")
	if !slices.Equal(o.Files[0].GFX, []string{"gfx90a:xnack-", "gfx1100"}) || o.Targets[0].OldestROCm != "6.2" {
		t.Errorf("got %+v", o)
	}
}

// askBundler lists the targets of every bundle in a library. The tool takes one
// bundle at a time, so the section is cut where bundles start.
func askBundler(t *testing.T, path string) (targets []string) {
	t.Helper()
	f, err := elf.Open(path)
	testbed.Must(t, err)
	defer f.Close()
	section := f.Section(".hip_fatbin")
	if section == nil {
		return nil
	}
	data, err := io.ReadAll(section.Open())
	testbed.Must(t, err)
	piece := filepath.Join(t.TempDir(), "bundle")
	for at, end := (len(data)-1)&^4095, len(data); at >= 0; at -= 4096 {
		if head := string(data[at:min(at+24, end)]); head != "__CLANG_OFFLOAD_BUNDLE__" && !strings.HasPrefix(head, "CCOB") {
			continue
		}
		testbed.Must(t, os.WriteFile(piece, data[at:end], 0o644))
		end = at
		for id := range strings.FieldsSeq(bundler(t, "--list", "--input="+piece)) {
			if _, target, ok := strings.Cut(id, "amdhsa--"); ok {
				targets = append(targets, target)
			}
		}
	}
	return set(targets)
}

// askReadelf returns the needed libraries, and the version names that are needed.
func askReadelf(t *testing.T, path string) (needed []string, versions string) {
	t.Helper()
	testbed.Need(t, "readelf")
	printed, err := exec.Command("readelf", "--dynamic", "--version-info", "--wide", path).Output()
	testbed.Must(t, err)
	for _, match := range regexp.MustCompile(`\(NEEDED\).*\[(.*)\]`).FindAllStringSubmatch(string(printed), -1) {
		needed = append(needed, match[1])
	}
	_, versions, _ = strings.Cut(string(printed), "Version needs section")
	return needed, versions
}

// A realPackage has the verdicts that the vendors' rules give for its lists.
type realPackage struct{ wants }

// agree compares each binary of a package with what the vendors' tools say of its unpacked copy.
func (r realPackage) agree(t *testing.T, name, unpacked string) {
	t.Helper()
	o, withCode := run(t, audit.Options{}, name), 0
	for _, f := range o.Files {
		path := unpacked + strings.TrimPrefix(f.Path, name)
		sass, ptx, isa := askCuobjdump(t, path)
		var gfx []string
		if strings.Contains(path, "/usr/lib/") {
			gfx = askBundler(t, path)
		}
		if !slices.Equal(set(f.SASS), sass) || !slices.Equal(set(f.PTX), ptx) || f.ISA != isa || !slices.Equal(set(f.GFX), gfx) {
			t.Errorf("%s:\n got %v %v %s %v\nwant %v %v %s %v", f.Path, set(f.SASS), set(f.PTX), f.ISA, set(f.GFX), sass, ptx, isa, gfx)
		}
		if len(sass)+len(ptx)+len(gfx) > 0 {
			withCode++
			t.Log(filepath.Base(path), sass, ptx, isa, gfx)
		}
		needed, versions := askReadelf(t, path)
		if !slices.Equal(f.Needed, needed) || f.Glibc != newestIn(versions, "GLIBC") || f.Glibcxx != newestIn(versions, "GLIBCXX") {
			t.Errorf("%s: got %+v, and readelf says %q and%s", f.Path, f, needed, versions)
		}
	}
	if withCode == 0 {
		t.Error("no file has GPU code")
	}
	// The unpacked copy is quicker to read again.
	r.check(t, unpacked)
}

func newestIn(versions, prefix string) (newest string) {
	for _, match := range regexp.MustCompile(`Name: `+prefix+`_([\d.]+)`).FindAllStringSubmatch(versions, -1) {
		if newest == "" || version.Compare(match[1], newest) > 0 {
			newest = match[1]
		}
	}
	return newest
}

func agreeOnConda(t *testing.T, packages map[string]realPackage) {
	t.Helper()
	builds := slices.Sorted(maps.Keys(packages))
	dir := condaPackages(t, builds...)
	for _, build := range builds {
		t.Run(build, func(t *testing.T) {
			packages[build].agree(t, filepath.Join(dir, build+".conda"), filepath.Join(dir, build))
		})
	}
}

var smallPackages = map[string]realPackage{
	"torchvision-0.20.1-cuda118py310habec9e3_0": {wants: wants{"K80|470": "clear", "H100|520": "jit", "H100|515": "cannot"}},
	"libnvjpeg-12.0.0.28-h59595ed_1":            {wants: wants{"V100|525": "clear", "V100|470": "cannot CUDA 12"}},
	"libnvjpeg-13.0.4.44-hecca717_0":            {wants: wants{"T4|580": "clear", "T4|575": "cannot CUDA 13", "V100": "cannot"}},
}

func TestSmallRealPackagesAgreeWithTheVendorsTools(t *testing.T) {
	agreeOnConda(t, smallPackages)
	t.Run("rocrand 5.7", func(t *testing.T) {
		dir := testbed.Unpacked(t, "trixie", "librocrand1")
		realPackage{wants: wants{"MI250": "clear", "MI300X": "cannot", "RX 9070": "cannot", "RX 6700": "cannot 10.3.0"}}.agree(t, dir, dir)
	})
}
