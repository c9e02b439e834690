package matrix

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

var samePattern = cmp.Comparer(func(a, b *regexp.Regexp) bool { return fmt.Sprint(a) == fmt.Sprint(b) })

func mustLoad(t *testing.T, name string) *Matrix {
	t.Helper()
	m, err := Load(filepath.Join("testdata", "ok", name), Options{})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func probeNames(p Plan) []string {
	var names []string
	for _, probe := range p.Probes {
		names = append(names, probe.Name)
	}
	return names
}

func TestEveryKeyReachesThePlan(t *testing.T) {
	m := mustLoad(t, "everything.yaml")
	in := func(path string) string { return filepath.Join(m.Dir, path) }
	base := &Recipe{Name: "base", Bootstrap: "trixie", Apt: []string{"gcc"}}
	checkEqual(t, Plan{
		ID: m.Cells[0].ID, Axes: m.Cells[0].Axes(),
		Settings: Settings{
			Image: "app", Backend: BackendOpenCL, Device: CPU, Toolkit: "2025.1",
			Driver: ">=1 <9", Platform: Linux, GPU: "*", Host: "remote", Passthrough: PassthroughCDI, GPUs: AllGPUs, CPUArch: "amd64",
			Env:    Env{"A": new("top"), "B": new("axis"), "C": new("plain"), "D": nil},
			Memory: 512 << 20, Shm: 1 << 30, User: "1000:1000", Workdir: "/work dir", Network: "bridge",
			Timeout: 2 * time.Minute, Repeat: 2,
			ContainerSettings: results.ContainerSettings{
				IPC: "private", Ulimits: []results.Ulimit{{Name: "memlock", Soft: -1, Hard: -1}, {Name: "nofile", Soft: 1024, Hard: 4096}},
				CapAdd: []string{"IPC_LOCK", "SYS_PTRACE"}, SecurityOpt: []string{"no-new-privileges=true", "seccomp=unconfined"},
				ExtraDevices: []results.Mount{
					{Source: "/dev/infiniband", Target: "/dev/infiniband", Mode: "rw"}, {Source: "/dev/null", Target: "/dev/plain", Mode: "rw"},
				},
				UseEntrypoint: true,
			},
		},
		Recipe: &Recipe{
			Name: "app", Parent: base, Pip: []string{"/dist/*.whl"},
			Conda: []string{"pip"}, Copy: []FileCopy{{Source: in("lib"), Target: "/opt/lib/"}, {"/a", "/b", base}},
			Run: []string{"ldconfig /opt/plain"}, Env: map[string]string{"PATH": "/opt/bin:${PATH}"},
		},
		Mounts: []Mount{{in("données de test"), "/data", ReadOnly}, {"/var/tmp/out", "/out", ReadWrite}},
		Cache:  []string{"/ccache"},
		Audit:  []string{"dist/*-plain.whl"},
		Setup: []Probe{
			{Name: "setup", Script: "make", Timeout: 30 * time.Minute, Repeat: 1},
			{Name: "setup", Argv: []string{"gcc", "--version"}, Env: Env{"A": new("step")}, Timeout: time.Hour, Repeat: 1},
		},
		Probes: []Probe{
			{Name: "init", Timeout: 7 * time.Second, Repeat: 2},
			{Name: "kernel/launch", Timeout: 2 * time.Minute, Repeat: 5},
			{
				Name: "bench", Argv: []string{"./bench", "/work dir"}, Output: regexp.MustCompile(`(?m)^ok 2025\.1$`),
				Env: Env{"A": nil, "E": new("own")}, Timeout: 5 * time.Second, Repeat: 2, When: Observed{"arch": {"gfx10*", "sm_89"}},
				JUnit: []string{"out/*.xml"}, MaxSkipped: "10%", UsesDevice: true, Artifacts: []string{"/tmp/plain.png", "core*"},
			},
			{Name: "abi/params", ABI: &ABI{"ns::Params<int>", [2]string{"a.so", "b.so"}}, Timeout: 2 * time.Minute, Repeat: 2},
		},
		Expect: []Expectation{{
			Probes: []string{"kernel/launch", "bench"}, Statuses: []results.Status{results.Fail, results.Pass},
			Reason: "slow on debian", When: Observed{"driver": {"<550"}},
		}, {Probes: []string{"bench"}, Statuses: []results.Status{results.Fail}, Tests: []string{"*fp64*"}}},
	}, m.Plan(m.Cells[0]), samePattern)
	checkEqual(t, []Host{
		{Name: "remote", Engine: Docker, Address: "tcp://gpu:2376", TLS: in("certs")},
		{Name: "desktop", Engine: Docker, Context: "desktop-linux"},
		{Name: "rootless", Engine: Podman}, {Name: "cluster", Engine: Apptainer}, {Name: "here", Engine: Local},
		{Name: "fleet", Engine: Kubernetes, Context: "gpu", Cluster: &Cluster{
			Namespace: "ci", Resource: "nvidia.com/gpu.shared", RuntimeClass: "nvidia", Tolerations: []string{"team=ml:NoSchedule", "spot"},
			PullSecrets: []string{"cells"}, Registry: "registry.example.com/ml/cells", Arch: "arm64", Jobs: 64, Wait: 30 * time.Minute,
		}},
	}, m.Hosts)
	checkEqual(t, "café [HF_TOKEN]", fmt.Sprint(m.Name, " ", m.Secrets))

	built, err := m.Vary(m.Cells[0], results.Axes{"image": {Text: "built"}})
	if err != nil {
		t.Fatal(err)
	}
	checkEqual(t, &Dockerfile{in("ci/Dockerfile"), m.Dir, map[string]string{"CC": "gcc"}, "wheel", []string{"ci/app:main"}}, m.Plan(built).Recipe.Dockerfile)
}

func TestWhenDecidesWhatACellGets(t *testing.T) {
	m := mustLoad(t, "release.yaml")
	checkEqual(t, 10, len(m.Cells))
	cuda, plain, overridden := m.Plan(m.Cells[0]), m.Plan(m.Cells[7]), m.Plan(m.Cells[9])
	builtin := append(append([]string{"init"}, probes.Expand("copy")...), probes.Expand("stream")...)
	checkEqual(t, builtin, probeNames(cuda))
	checkEqual(t, append(builtin, "unit-tests"), probeNames(plain))
	checkEqual(t, "python3.10 -m pip install .", plain.Setup[0].Script)
	checkEqual(t, []string{"python=3.10", "pip"}, plain.Recipe.Conda)
	checkEqual(t, []int{0, 1, 0}, []int{len(cuda.Expect), len(plain.Expect), len(overridden.Expect)})
	checkEqual(t, []string{"none", ""}, []string{cuda.NetworkMode(), plain.NetworkMode()})
	checkEqual(t, "{backend: hip, device: gpu, env.HSA_OVERRIDE_GFX_VERSION: unset, gpu: gfx1031, image: my-rocm, "+
		"optional: true, passthrough: auto, repeat: 1, timeout: 1m30s, workdir: /src}", results.Value{Map: plain.SettingValues()}.String())
}

func TestDefault(t *testing.T) {
	dir := t.TempDir()
	m, err := Default(dir, Options{})
	if err != nil {
		t.Fatal(err)
	}
	checkEqual(t, []string{filepath.Base(dir), "", dir}, []string{m.Name, m.Path, m.Dir})
	checkEqual(t, []string{"{}"}, labels(m.Cells))
	p := m.Plan(m.Cells[0])
	checkEqual(t, probes.Defaults(), probeNames(p))
	checkEqual(t, Settings{Image: HostImage, Backend: BackendAuto, Device: GPU, Passthrough: PassthroughAuto, Env: Env{}, Timeout: time.Minute, Repeat: 1}, p.Settings)
}

func TestAnAxisWinsOverTheTopLevel(t *testing.T) {
	m := mustParse(t, "timeout: 5s\nenv: {A: top}\nmatrix: [{timeout: [9s, null], env.A: [null]}, {backend: hip}]", Options{})
	var got []string
	for _, cell := range m.Cells {
		values := m.Plan(cell).SettingValues()
		got = append(got, fmt.Sprint(values["timeout"], values["env.A"]))
	}
	checkEqual(t, []string{"9s unset", "60s unset", "5s top"}, got)
}

func TestBackendNoneRunsOnlyOwnProbes(t *testing.T) {
	m := mustParse(t, "matrix: {backend: [none, opencl]}\nprobes: [{name: own, run: make}, toolkit]", Options{})
	checkEqual(t, []string{"own"}, probeNames(m.Plan(m.Cells[0])))
	checkEqual(t, []string{"init", "own", "toolkit"}, probeNames(m.Plan(m.Cells[1])))
}

func TestOneNameMayServeCellsApart(t *testing.T) {
	m := mustParse(t, `
matrix: {backend: [cuda, hip]}
probes: [{name: test, run: a, when: {backend: cuda}}, {name: test, run: b, when: {backend: hip}}]`, Options{})
	checkEqual(t, "b", m.Plan(m.Cells[1]).Probes[1].Script)
}

func TestVariables(t *testing.T) {
	m := mustParse(t, `matrix: {py-version: 3.10, os: {name: debian}, env.A: "", env.B: [null], gpu: a100}`, Options{})
	checkEqual(t, map[string]string{
		"MATRIX_PY_VERSION": "3.10", "MATRIX_OS": `{"name":"debian"}`, "MATRIX_OS_NAME": "debian", "MATRIX_ENV_A": "", "MATRIX_GPU": "a100",
	}, m.Plan(m.Cells[0]).Variables())
}

func TestRunnableNeedsEveryOwnAxisUsed(t *testing.T) {
	for use, want := range map[string]bool{
		"":                                       false,
		`probes: [{name: a, run: $MATRIX_PYX}]`:  false,
		`probes: [{name: a, run: $MATRIX_PY_X}]`: false,
		`images: {unused: {from: "p:${{ matrix.py }}"}}`:              false,
		`probes: [{name: a, run: "echo ${MATRIX_PY}"}]`:               true,
		`setup: [{run: [sh, -c, echo $MATRIX_PY]}]`:                   true,
		`probes: [copy, {name: gc, when: {py: 1}}]`:                   true,
		`env.V: ${{ matrix.py }}`:                                     true,
		`mounts: ["${{ matrix.py }}:/py"]`:                            true,
		"image: used\nimages: {used: {from: \"p:${{ matrix.py }}\"}}": true,
		`vars: [py]`: true,
	} {
		m := mustParse(t, "matrix: {py: [1, 2]}\n"+use, Options{})
		if got := m.Runnable() == nil; got != want || got != (m.Warnings == nil) {
			t.Errorf("%q: runnable is %v, with warnings %v", use, got, m.Warnings)
		}
	}
}

func TestExpectation(t *testing.T) {
	m := mustParse(t, `
expect:
  - {probe: stream, status: crash, reason: teardown}
  - {probe: stream/churn, status: [timeout, crash], reason: slow, when: {facts.platform: WSL2}}
  - {when: {facts.arch: gfx803}}`, Options{})
	p := m.Plan(m.Cells[0])
	for _, tc := range []struct {
		probe string
		facts results.Facts
		want  string
	}{
		{"stream/churn", results.Facts{}, "true [crash] teardown"},
		{"stream/churn", results.Facts{Platform: "wsl"}, "true [crash timeout] teardown; slow"},
		{"gc/leak", results.Facts{Platform: "wsl"}, "false [] "},
		{"gc/leak", results.Facts{Arch: "gfx803"}, "true [fail crash timeout oom flaky] "},
		{"init", results.Facts{Arch: "gfx803"}, "false [] "},
	} {
		e, ok := p.Expectation(tc.probe, tc.facts)
		checkEqual(t, tc.want, fmt.Sprint(ok, " ", e.Statuses, " ", e.Reason))
	}
}

func TestObservedHolds(t *testing.T) {
	facts := results.Facts{Arch: "gfx1031", Driver: "535.104.05", OS: "Debian GNU/Linux 13", GPU: "RX [6700]"}
	for _, tc := range []struct {
		when Observed
		want bool
	}{
		{nil, true},
		{Observed{"arch": {"sm_89", "GFX103?"}, "os": {"debian*"}}, true},
		{Observed{"arch": {"gfx103"}}, false},
		{Observed{"arch": {"gfx1031"}, "driver": {">=550"}}, false},
		{Observed{"driver": {"535"}}, true},
		{Observed{"driver": {"53"}}, false},
		{Observed{"gpu": {"RX [6700]"}}, true},
		{Observed{"toolkit": {"*", "<13"}}, false},
		{Observed{"override_arch": {""}}, true},
	} {
		if got := tc.when.Holds(facts); got != tc.want {
			t.Errorf("%v: got %v", tc.when, got)
		}
	}
}

func TestHostsFileReplacesTheMatrixsHosts(t *testing.T) {
	dir := t.TempDir()
	options := Options{HostsFile: filepath.Join(dir, "hosts.yaml")}
	const entry = `mine: {address: "tcp://gpu:2376", tls: certs}`
	for text, complaint := range map[string]string{
		entry:                           "",
		"hosts:\n  " + entry:            "",
		utf16LE("hosts:\r\n  " + entry): "",
		"hosts:\n":                      "hosts.yaml:1:1: the file names no host",
		"mine: {url: x}":                `hosts.yaml:1:8: unknown key "url"`,
		"matrix: {}\nhosts: {mine: {}}": `hosts.yaml:1:1: unknown key "matrix"`,
		"other: {}":                     `matrix.yaml:1:7: there is no host "mine"`,
	} {
		if err := os.WriteFile(options.HostsFile, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		m, err := Parse([]byte("host: mine\nhosts: {theirs: {}}"), "matrix.yaml", options)
		switch {
		case complaint != "":
			checkError(t, err, complaint)
		case err != nil:
			t.Error(err)
		default:
			checkEqual(t, []Host{{Name: "mine", Engine: Docker, Address: "tcp://gpu:2376", TLS: filepath.Join(dir, "certs")}}, m.Hosts)
		}
	}
}

func TestPredictionsAreWarnings(t *testing.T) {
	m := mustParse(t, "matrix: {backend: cuda, toolkit: [11.8, 12.4], driver: 520, shm: [1G, 2G]}", Options{})
	if len(m.Warnings) != 1 || m.Runnable() != nil {
		t.Fatalf("warnings %v, refusal %v", m.Warnings, m.Runnable())
	}
	checkError(t, Problems(m.Warnings), "matrix.yaml:1:41: driver 520 is too old for CUDA 12.4")

	m = mustParse(t, "env.HSA_OVERRIDE_GFX_VERSION: 11.0.0\ntoolkit: 12.4\ndriver: 520\ngpu: gfx1031", Options{})
	checkError(t, Problems(m.Warnings), "matrix.yaml:1:31: HSA_OVERRIDE_GFX_VERSION=11.0.0 is of another generation")
	checkError(t, Problems(m.Warnings), "matrix.yaml:2:10: driver 520 is too old")
}
