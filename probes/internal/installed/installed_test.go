package installed

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/gpumatrix/gpumatrix/probes/internal/wire"
)

func describe(packages []wire.Package, namePrefix string) (lines []string) {
	for _, p := range packages {
		if strings.HasPrefix(p.Name, namePrefix) {
			lines = append(lines, p.Manager+" "+p.Name+" "+p.Version)
		}
	}
	return lines
}

// Package testbed cannot be used here, because it imports this one.
func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestDebianPackagesAreThoseThatDpkgLists(t *testing.T) {
	if _, err := exec.LookPath("dpkg-query"); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	listing, err := exec.Command("dpkg-query", "--show", "--showformat", "${db:Status-Status} dpkg ${Package} ${Version}\n").Output()
	must(t, err)
	var want []string
	for line := range strings.Lines(string(listing)) {
		if entry, ok := strings.CutPrefix(strings.TrimSpace(line), "installed "); ok {
			want = append(want, entry)
		}
	}
	got := describe(dpkg("/var/lib/dpkg"), "")
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" {
		t.Error(diff)
	}
}

func TestPackagesAreReadFromTheManagersFiles(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, fstest.MapFS{
		"conda/conda-meta/my-lib-2.1-cuda126_h1.json":                             {},
		"conda/conda-meta/history":                                                {},
		"conda/lib/python3.13/site-packages/My_Lib-2.1+cu126.dist-info/METADATA":  {},
		"conda/lib/python3.13/site-packages/my_old-0.9-py3.13.egg-info":           {},
		"venv/lib/python3.13/site-packages/my_lib-3.0.dist-info/METADATA":         {},
		"home/.local/lib/python3.13/site-packages/my.tool-1.0.dist-info/METADATA": {},
		"apk":                  {Data: []byte("C:Q1\nP:musl\nV:1.2.5-r0\n\nP:zlib\nV:1.3.1-r1\n\n")},
		"dpkg/status":          {Data: []byte("Package: gone\nStatus: deinstall ok config-files\nVersion: 1\n")},
		"dpkg/status.d/tzdata": {Data: []byte("Package: tzdata\nVersion: 2025b\n")},
	}))
	env := map[string]string{"PATH": dir + "/venv/bin:" + dir + "/conda/bin/", "CONDA_PREFIX": dir + "/conda", "HOME": dir + "/home"}
	got := slices.Concat(describe(List(func(name string) string { return env[name] }), "my-"), describe(apk(dir+"/apk"), ""), describe(dpkg(dir+"/dpkg"), ""))
	want := []string{
		"conda my-lib 2.1=cuda126_h1", "pip my-lib 3.0, 2.1+cu126", "pip my-old 0.9", "pip my-tool 1.0",
		"apk musl 1.2.5-r0", "apk zlib 1.3.1-r1", "dpkg tzdata 2025b",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func BenchmarkList(b *testing.B) {
	for b.Loop() {
		List(os.Getenv)
	}
}
