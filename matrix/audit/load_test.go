package audit_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/matrix/audit"
	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/sample"
)

// needs returns a library that links to others by their sonames alone.
func needs(t *testing.T, l sample.Library, sonames ...string) []byte {
	t.Helper()
	for _, soname := range sonames {
		l.Links = append(l.Links, sample.Library{Soname: soname}.Build(t))
	}
	return l.Build(t)
}

const pythonModule = "void PyModule_Create2(void); void PyInit_m(void) { PyModule_Create2(); }"

func TestSystemsOfTheTables(t *testing.T) {
	t.Parallel()
	newGlibc, newCXX := sample.Needing(t, "libc.so.6", "GLIBC_2.34"), sample.Needing(t, "libstdc++.so.6", "GLIBCXX_3.4.32")
	module := sample.Library{Soname: "m.so", Source: pythonModule}.Build(t)
	stack := sample.Library{Soname: "m.so", Source: pythonModule, Flags: []string{"-Wl,-z,execstack"}}.Build(t)
	musl := needs(t, sample.Library{Soname: "a.so"}, "libc.musl-x86_64.so.1")
	headless := slices.Clone(newGlibc)
	clear(headless[40:48])
	clear(headless[58:64])
	for name, c := range map[string]struct {
		files sample.Files
		wants
	}{
		"no section headers": {sample.Files{"a.so": headless}, wants{"||rhel 8": "unknown section headers", "T4": "unknown"}},
		"glibc": {sample.Files{"a.so": newGlibc}, wants{
			"||ubuntu 20.04": "cannot GLIBC_2.34, and ubuntu 20.04 has 2.31", "||Rocky Linux 9.3": "clear", "||alpine": "cannot musl",
			"||plan9": "unknown", "T4||debian 12": "unknown no GPU code", "Orin": "cannot arm64",
		}},
		"relative relocations": {sample.Files{"a.so": sample.Needing(t, "libc.so.6", "GLIBC_ABI_DT_RELR")}, wants{"||ubuntu 22.04": "cannot", "||debian 12": "clear"}},
		"libstdc++":            {sample.Files{"a.so": newCXX}, wants{"||debian 12": "cannot GLIBCXX_3.4.32", "||debian 13": "clear"}},
		"conda's libstdc++":    {sample.Files{"a.so": newCXX, "info/index.json": []byte(`{"depends": ["libstdcxx"]}`)}, wants{"||debian 12": "clear"}},
		"a plug-in":            {sample.Files{"m.so": module, "libextra.so": newGlibc}, wants{"||rhel 8": "unknown optional plug-in"}},
		"a module's library":   {sample.Files{"m.so": needs(t, sample.Library{Soname: "m.so", Source: pythonModule}, "libapp.so"), "libapp.so": newGlibc}, wants{"||rhel 8": "cannot libapp.so"}},
		"an executable stack":  {sample.Files{"m.so": stack}, wants{"||debian 12": "clear", "||debian 13": "cannot noexecstack"}},
		"musl":                 {sample.Files{"a.so": musl}, wants{"||alpine 3.20": "clear", "||debian 12": "cannot musl"}},
		"a build for each":     {sample.Files{"musl/a.so": musl, "gnu/a.so": newGlibc}, wants{"||alpine": "clear", "||debian 12": "clear", "||debian 11": "cannot"}},
		"OpenCL":               {sample.Files{"a.so": needs(t, sample.Library{Soname: "a.so"}, "libOpenCL.so.1")}, wants{"T4": "unknown OpenCL"}},
		"both at once": {
			sample.Files{"a.so": sample.Library{Soname: "a.so", Fatbin: sample.Fatbin("sm_80"), Links: [][]byte{newGlibc}}.Build(t), "libapp.so": newGlibc},
			wants{"T4||rhel 8": "cannot code=sm_75. Also, ", "A100||rhel 9": "clear"},
		},
	} {
		t.Run(name, func(t *testing.T) { c.check(t, c.files.Write(t)) })
	}

	dir := sample.Files{"old.so": sample.Needing(t, "libc.so.6", "GLIBC_2.28"), "new.so": newGlibc}.Write(t)
	o := run(t, audit.Options{Baseline: []string{dir + "/old.so"}}, dir+"/new.so")
	if !slices.Equal(o.OldestSystems, []string{"ubuntu 22.04", "debian 12", "rhel 9"}) || len(o.Lost) != 4 || o.Lost[0].OS != "ubuntu 20.04" {
		t.Errorf("the oldest are %q, and lost are %+v", o.OldestSystems, o.Lost)
	}
}

// loaderSource needs only the oldest glibc, so that it starts in any image.
const loaderSource = `
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>
#ifdef __GLIBC__
__asm__(".symver dlopen,dlopen@GLIBC_2.2.5\n.symver dlerror,dlerror@GLIBC_2.2.5");
#endif
__attribute__((used)) void load(long *stack) {
	if (dlopen((char *)stack[2], RTLD_NOW)) _exit(0);
	dprintf(1, "%s\n", dlerror());
	_exit(1);
}
void PyModule_Create2(void) {}
__asm__(".text\n.globl _start\n_start: mov %rsp, %rdi\ncall load");
`

// reallyLoad opens a library in a container, and returns the loader's complaint.
func reallyLoad(t *testing.T, docker *testbed.Docker, image, loader, library string) string {
	t.Helper()
	dir := filepath.Dir(library)
	output, err := docker.Command("run", "--rm", "--network=none", "-v", loader+":/load:ro", "-v", dir+":"+dir+":ro", image, "/load", library).CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 1 || len(output) == 0) {
		t.Fatalf("the loader did not start: %v\n%s", err, output)
	}
	return strings.TrimSpace(string(output))
}

func buildLoader(t *testing.T, compiler string, flags ...string) string {
	t.Helper()
	testbed.Need(t, compiler)
	dir := sample.Files{"load.c": []byte(loaderSource)}.Write(t)
	testbed.Must(t, testbed.Command(compiler, append([]string{"-nostartfiles", "-rdynamic", "-o", dir + "/load", dir + "/load.c"}, flags...)...))
	return dir + "/load"
}

func glibcLoader(t *testing.T) string {
	t.Helper()
	return buildLoader(t, "gcc", "-Wl,--no-as-needed", "-l:libdl.so.2")
}

func sharedDocker(t *testing.T) *testbed.Docker {
	t.Helper()
	docker := testbed.SharedDocker(t)
	if runtime.GOARCH != "amd64" {
		testbed.Missing(t, "the test's loader is written for amd64")
	}
	t.Setenv("DOCKER_HOST", docker.Host)
	return docker
}

// imageWith adds files to the small image, for the length of the test.
func imageWith(t *testing.T, docker *testbed.Docker, files sample.Files, changes ...string) string {
	t.Helper()
	dir := files.Write(t)
	testbed.Must(t, testbed.Command("tar", "-C", dir, "-xf", testbed.BusyboxRootfs(t)))
	if files["lib/ld-musl-x86_64.so.1"] != nil {
		testbed.Must(t, testbed.Command("find", dir, "(", "-name", "*-linux-gnu", "-o", "-name", "lib64", ")", "-prune", "-exec", "rm", "-r", "{}", "+"))
	}
	args := []string{"import"}
	for _, change := range changes {
		args = append(args, "--change", change)
	}
	image := docker.Run(t, append(args, testbed.Tar(t, dir))...)
	t.Cleanup(func() { docker.Run(t, "rmi", image) })
	return image
}

func TestVerdictsOnAnImageAgreeWithItsLoader(t *testing.T) {
	docker, loader := sharedDocker(t), glibcLoader(t)
	type lib = sample.Library
	plain := func(soname string) []byte { return lib{Soname: soname}.Build(t) }
	app := lib{Soname: "app.so"}
	withPath := func(flags ...string) lib { return lib{Soname: "app.so", Flags: flags} }
	image := imageWith(t, docker, sample.Files{
		"usr/lib/libold.so.1":     lib{Soname: "libold.so.1", Source: "int old(void) { return 0; }"}.Build(t),
		"usr/lib/libver.so.1":     lib{Soname: "libver.so.1", Source: "int old(void) { return 0; }", Version: "VER_1"}.Build(t),
		"usr/lib/libbroken.so.1":  needs(t, lib{Soname: "libbroken.so.1"}, "libgone.so.2"),
		"usr/lib/libcudart.so.12": plain("libcudart.so.12"),
		"opt/env/libenv.so.1":     plain("libenv.so.1"),
		"opt/off/liboff.so.1":     plain("liboff.so.1"),
		"opt/off/libmid.so.1":     needs(t, lib{Soname: "libmid.so.1"}, "liboff.so.1"),
	}, "ENV LD_LIBRARY_PATH=/opt/env")
	for name, c := range map[string]struct {
		files sample.Files
		// The loader's complaint must name the culprit, and so must the reason.
		verdict, culprit string
	}{
		"libc":                 {sample.Files{"app.so": lib{Soname: "app.so", Source: "int puts(const char *); int f(void) { return puts(0); }", Flags: []string{"-lc"}}.Build(t)}, "clear", ""},
		"a newer glibc":        {sample.Files{"app.so": sample.Needing(t, "libc.so.6", "GLIBC_2.99")}, "cannot", "GLIBC_2.99"},
		"a newer library":      {sample.Files{"app.so": sample.Needing(t, "libver.so.1", "VER_2")}, "cannot", "VER_2"},
		"a missing library":    {sample.Files{"app.so": needs(t, app, "libcublas.so.12")}, "cannot", "libcublas.so.12"},
		"an indirect one":      {sample.Files{"app.so": needs(t, app, "libbroken.so.1")}, "cannot", "libgone.so.2"},
		"off the path":         {sample.Files{"app.so": needs(t, app, "liboff.so.1")}, "cannot", "liboff.so.1"},
		"LD_LIBRARY_PATH":      {sample.Files{"app.so": needs(t, app, "libenv.so.1")}, "clear", ""},
		"RPATH is inherited":   {sample.Files{"app.so": needs(t, withPath("-Wl,--disable-new-dtags,-rpath,/opt/off"), "libmid.so.1")}, "clear", ""},
		"RUNPATH is not":       {sample.Files{"app.so": needs(t, withPath("-Wl,--enable-new-dtags,-rpath,/opt/off"), "libmid.so.1")}, "cannot", "liboff.so.1"},
		"a bundled library":    {sample.Files{"app.so": needs(t, withPath("-Wl,-rpath,$ORIGIN/libs"), "libown.so"), "libs/libown.so": plain("libown.so")}, "clear", ""},
		"an unresolved name":   {sample.Files{"app.so": needs(t, lib{Soname: "app.so", Source: "int added(void); int f(void) { return added(); }"}, "libold.so.1")}, "cannot", "added"},
		"Python's own names":   {sample.Files{"app.so": lib{Soname: "app.so", Source: pythonModule}.Build(t)}, "clear", ""},
		"a dependency's":       {sample.Files{"app.so": needs(t, app, "libc10.so"), "a.dist-info/METADATA": []byte("Requires-Dist: torch\n")}, "unknown", "libc10.so"},
		"but not NumPy's":      {sample.Files{"app.so": needs(t, app, "libc10.so"), "a.dist-info/METADATA": []byte("Requires-Dist: numpy\n")}, "cannot", "libc10.so"},
		"bundled, unreachable": {sample.Files{"app.so": needs(t, app, "libown.so"), "libs/libown.so": plain("libown.so")}, "unknown", "libown.so"},
	} {
		dir := c.files.Write(t)
		run(t, audit.Options{Images: []string{image}}, dir).check(t, name, c.verdict+" "+c.culprit)
		if said := reallyLoad(t, docker, image, loader, dir+"/app.so"); (said == "") != (c.culprit == "") || !strings.Contains(said, c.culprit) {
			t.Errorf("%s: the loader said %q", name, said)
		}
	}

	cudart := lib{Soname: "libcudart-1a2b.so.12"}.Build(t)
	for name, c := range map[string]struct {
		files      sample.Files
		want, note string
	}{
		"the driver's": {files: sample.Files{"app.so": needs(t, lib{Soname: "app.so", Source: "int cuInit(int); int f(void) { return cuInit(0); }"}, "libcuda.so.1")}, want: "clear"},
		"a plug-in":    {files: sample.Files{"app.so": plain("app.so"), "plugins/trt.so": needs(t, app, "libnvinfer.so.10")}, want: "unknown plug-in"},
		"two runtimes": {
			files: sample.Files{"app.so": needs(t, withPath("-Wl,-rpath,$ORIGIN"), "libcudart-1a2b.so.12", "libcudart.so.12"), "libcudart-1a2b.so.12": cudart},
			want:  "unknown two copies of libcudart",
		},
		"a spare runtime": {
			files: sample.Files{"app.so": needs(t, withPath("-Wl,-rpath,$ORIGIN"), "libcudart-1a2b.so.12"), "libcudart-1a2b.so.12": cudart},
			want:  "clear", note: "second copy",
		},
	} {
		o := run(t, audit.Options{Images: []string{image}}, c.files.Write(t))
		if o.check(t, name, c.want); !strings.Contains(strings.Join(o.Targets[0].Notes, ""), c.note) {
			t.Errorf("%s: the notes are %q", name, o.Targets[0].Notes)
		}
	}
}

func TestAnImageWithMusl(t *testing.T) {
	docker, loader := sharedDocker(t), buildLoader(t, "musl-gcc")
	musl, err := os.ReadFile("/lib/ld-musl-x86_64.so.1")
	testbed.Must(t, err)
	image := imageWith(t, docker, sample.Files{"lib/ld-musl-x86_64.so.1": musl})
	calling := func(function string) []byte {
		return sample.Library{Soname: "app.so", Source: "long " + function + "(); long f(void) { return " + function + "(); }", Flags: []string{"-w", "-lc"}}.Build(t)
	}
	for function, want := range map[string]string{"getpid": "clear", "gnu_get_libc_version": "cannot gnu_get_libc_version"} {
		library := sample.Files{"app.so": calling(function)}.Write(t) + "/app.so"
		run(t, audit.Options{Images: []string{image}}, library).check(t, function, want)
		if said := reallyLoad(t, docker, image, loader, library); strings.Contains(said, function) != (want != "clear") {
			t.Errorf("%s: the loader said %q", function, said)
		}
	}
	program := sample.Files{"app": sample.Library{Source: "int main(void) { return 0; }"}.Program(t)}.Write(t)
	run(t, audit.Options{Images: []string{image}}, program).check(t, "a program", "cannot its loader")
}

func TestAnImagesOwnCode(t *testing.T) {
	docker := sharedDocker(t)
	image := imageWith(t, docker, sample.Files{"opt/libk.so": sample.Library{Soname: "libk.so", Fatbin: sample.Fatbin("sm_80")}.Build(t)})
	run(t, audit.Options{Images: []string{image}, GPUs: []string{"T4"}}).check(t, "T4", "cannot /opt/libk.so")
	if _, err := audit.Files(t.Context(), nil, audit.Options{Images: []string{"localhost/absent:1"}}); err == nil || !strings.Contains(err.Error(), "no such image") {
		t.Errorf("an absent image: %v", err)
	}
}
