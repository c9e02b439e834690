package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/results"
)

func version2(image, rest string) string {
	return "version: 2\nbackend: none\nimage: " + image + "\n" + rest
}

// settingsInUse holds a value for each setting, and a probe that fails in a
// container that lacks it. The engines of the tests share this process's IPC namespace.
var settingsInUse = map[string][2]string{
	"ipc":           {"host", `test $(readlink /proc/self/ns/ipc) = "$HOST_IPC"`},
	"ulimits":       {"{nofile: {soft: 300, hard: 400}, stack: 67108864, core: -1, nproc: 4096}", `test "$(ulimit -Sn) $(ulimit -Hn) $(ulimit -s) $(ulimit -c)" = "300 400 65536 unlimited"`},
	"cap_add":       {"[SYS_NICE]", "busybox renice -n -5 -p $$"},
	"security_opt":  {`["seccomp:unconfined", no-new-privileges]`, `grep NoNewPrivs:.1 /proc/self/status; grep Seccomp:.0 /proc/self/status`},
	"extra_devices": {"[/dev/kmsg]", "test -c /dev/kmsg"},
}

// using returns the part of a matrix that has the named settings and their
// probes, or else all of them.
func using(t *testing.T, names ...string) string {
	namespace, err := os.Readlink("/proc/self/ns/ipc")
	testbed.Must(t, err)
	if names == nil {
		names = slices.Sorted(maps.Keys(settingsInUse))
	}
	settings, probes := fmt.Sprintf("env.HOST_IPC: %q\n", namespace), "probes:\n"
	for _, name := range names {
		settings += name + ": " + settingsInUse[name][0] + "\n"
		probes += fmt.Sprintf("  - {name: %s, run: %q}\n", name, settingsInUse[name][1])
	}
	return settings + probes
}

func TestSettingsHoldInADockerContainerAndItsScript(t *testing.T) {
	t.Parallel()
	d := testbed.SharedDocker(t)
	p := newProject(t, d, version2(d.Busybox(t), using(t)+`  - {name: renamed, run: "test $(head -c 3 /dev/infiniband/uverbs0 | wc -c) = 3"}
matrix: {extra_devices: [[/dev/kmsg, "/dev/zero:/dev/infiniband/uverbs0"]]}`))
	cell := p.run(0).Cells[0]
	wantText(t, p.runScript(0, cell.ID), "== ulimits: pass", "== ipc: pass", "== extra_devices: pass", "== cap_add: pass", "== security_opt: pass")

	p.write("matrix.yaml", version2(d.Busybox(t), using(t))+
		"matrix: {ulimits: null, ipc: private, extra_devices: null, cap_add: null, security_opt: null}\n")
	for _, check := range p.run(1).Cells[0].Checks {
		if check.Status != results.Fail {
			t.Errorf("without its setting, %s is %s", check.Probe, check.Status)
		}
	}
}

// entered is an ENTRYPOINT for Busybox, and a probe that needs it.
const (
	entered      = `ENTRYPOINT ["/bin/env", "ENTERED=it has"]`
	needsEntered = `  - {name: entrypoint, run: [sh, -c, 'echo "$ENTERED $0"', "$(no) b"], output: '^it has \$\(no\) b$'}` + "\nentrypoint: image\n"
)

func TestSettingsHoldOnPodman(t *testing.T) {
	t.Parallel()
	for _, major := range []int{4, 5} {
		podman := testbed.StartPodman(t, major)
		hosts := "hosts: {box: {engine: podman, address: '" + podman.Host + "'}}\n"
		p := newProject(t, nil, version2(podman.Busybox(t, entered), hosts+using(t)+needsEntered))
		id := p.run(0).Cells[0].ID
		// The service's folder holds a podman program with the same store.
		p.env = append(p.env, "DOCKER_CONFIG=", "PATH="+filepath.Dir(strings.TrimPrefix(podman.Host, "unix://"))+":"+os.Getenv("PATH"))
		wantText(t, p.runScript(0, id), "== ipc: pass", "== entrypoint: pass")
	}
}

func TestSettingsHoldOnApptainer(t *testing.T) {
	d := testbed.SharedDocker(t)
	testbed.Apptainer(t)
	archive, image := filepath.Join(t.TempDir(), "image.tar"), filepath.Join(t.TempDir(), "image.sif")
	d.Run(t, "save", "--output", archive, d.Busybox(t, entered))
	testbed.Must(t, testbed.Command("apptainer", "build", image, "docker-archive:"+archive))
	p := newProject(t, nil, version2(image, "hosts: {cluster: {engine: apptainer}}\nmatrix: {cap_add: [null, SYS_NICE]}\n"+
		using(t, "ipc", "ulimits", "extra_devices")+needsEntered))
	run := p.run(3)
	wantCheck(t, cellWith(t, run, "cap_add=SYS_NICE"), "ipc", results.NotRun, "cannot enforce cap_add")
	cell := cellWith(t, run, "cap_add=unset")
	for _, probe := range []string{"ipc", "ulimits", "extra_devices", "entrypoint"} {
		wantCheck(t, cell, probe, results.Pass)
	}
	wantText(t, p.runScript(0, cell.ID), "== ipc: pass", "== entrypoint: pass")
}

// testVersion2 needs a namespace that, unlike the others' own, admits such pods.
func (f *fleet) testVersion2(t *testing.T) {
	f.Kubectl(t, "create", "namespace", "open")
	f.Kubectl(t, "create", "rolebinding", "all", "--namespace", "open", "--clusterrole", "cluster-admin", "--serviceaccount", "ci:gpumatrix")
	run := f.project(t, "namespace: open", version2(f.busybox, using(t, "ipc", "ulimits", "cap_add", "security_opt")+
		"matrix: [{network: null}, {entrypoint: image}, {extra_devices: /dev/zero}, {gpus: 2}]")).run(3)
	for _, probe := range []string{"ipc", "ulimits", "cap_add", "security_opt"} {
		wantCheck(t, cellWith(t, run, "network=unset"), probe, results.Pass)
	}
	wantCheck(t, cellWith(t, run, "entrypoint=image"), "ipc", results.NotRun, "cannot enforce entrypoint")
	wantCheck(t, cellWith(t, run, "extra_devices=/dev/zero"), "ipc", results.NotRun, "cannot enforce extra_devices")
	wantCheck(t, cellWith(t, run, "gpus=2"), "ipc", results.NotRun, "needs 2 GPUs, has 1")
}

func TestASettingThatTheEngineDropsIsAnError(t *testing.T) {
	t.Parallel()
	d := testbed.SharedDocker(t)
	dropping := d.Proxy(t, testbed.ProxyOptions{Create: func(request map[string]any) {
		host := request["HostConfig"].(map[string]any)
		host["Ulimits"] = []any{map[string]any{"Name": "nofile", "Soft": 200, "Hard": 200}}
		for _, setting := range []string{"CapAdd", "SecurityOpt", "Devices"} {
			delete(host, setting)
		}
	}})
	p := newProject(t, &testbed.Docker{Host: dropping.Host}, version2(d.Busybox(t), using(t)))
	wantCheck(t, p.run(3).Cells[0], "ulimits", results.Error, "ulimit nofile 300:400, but has", "cap_add SYS_NICE",
		"seccomp=unconfined, but has a seccomp filter", "no-new-privileges", "/dev/kmsg, but has no such device")
}

func TestSettingsWithNoContainer(t *testing.T) {
	t.Parallel()
	run := newProject(t, nil, version2("host", using(t, "ulimits", "ipc")+`
matrix:
  - {ipc: [host, private]}
  - {extra_devices: [/dev/zero, /dev/missing, "/dev/zero:/dev/other"]}
  - {cap_add: SYS_NICE}
  - {entrypoint: image}
  - {cpu_arch: [amd64, arm64]}
`)).run(3)
	for _, axis := range []string{"ipc=host", "extra_devices=/dev/zero", "cpu_arch=" + runtime.GOARCH} {
		wantCheck(t, cellWith(t, run, axis), "ulimits", results.Pass)
	}
	for _, axis := range []string{"ipc=private", "extra_devices=/dev/zero:/dev/other", "cap_add=SYS_NICE", "entrypoint=image"} {
		name, _, _ := strings.Cut(axis, "=")
		wantCheck(t, cellWith(t, run, axis), "ulimits", results.NotRun, "cannot enforce "+name)
	}
	other := map[string]string{"amd64": "arm64", "arm64": "amd64"}[runtime.GOARCH]
	wantCheck(t, cellWith(t, run, "cpu_arch="+other), "ulimits", results.NotRun, "needs cpu_arch "+other)
	wantCheck(t, cellWith(t, run, "extra_devices=/dev/missing"), "ulimits", results.Error, "no such device")
}

func TestChecksGoThroughTheEntrypoint(t *testing.T) {
	t.Parallel()
	d := testbed.SharedDocker(t)
	p := newProject(t, d, version2(d.Busybox(t, `ENTRYPOINT ["sh", "/src/enter.sh"]`), `
mounts: [".:/src"]
entrypoint: image
matrix: {how: [exec, swallow, retry, ignore, fail]}
setup: [echo FROM_SETUP=$ENTERED >>$GPUMATRIX_ENV]
probes:
  - {name: sees, run: echo $ENTERED $FROM_SETUP $MATRIX_HOW, output: ^yes yes}
  - {name: banner, run: "true", output: welcome}
  - {name: once, run: "[ -e /tmp/tried ] || { touch /tmp/tried; exit 3; }"}
  - {name: crashes, run: [sh, -c, kill -SEGV $$]}
  - {name: hangs, run: [sleep, 100], timeout: 1s, when: {how: exec}}
  - {name: on-its-path, run: [tool], when: {how: exec}}
`))
	p.write("bin/tool", "#!/bin/sh\n")
	testbed.Must(t, os.Chmod(filepath.Join(p.dir, "bin/tool"), 0o755))
	p.write("enter.sh", `echo welcome; export ENTERED=yes PATH=/src/bin:$PATH
case $MATRIX_HOW in exec) exec "$@" ;; swallow) "$@"; true ;; retry) "$@" || "$@" ;; fail) "$@"; exit 5 ;; esac`)
	run := p.run(1)
	for _, how := range []string{"exec", "swallow", "retry"} {
		cell := cellWith(t, run, "how="+how)
		wantCheck(t, cell, "sees", results.Pass)
		wantCheck(t, cell, "banner", results.Fail, "does not match")
		wantCheck(t, cell, "once", results.Fail, "exit status 3")
		wantCheck(t, cell, "crashes", results.Crash, "SIGSEGV")
	}
	plain := cellWith(t, run, "how=exec")
	wantCheck(t, plain, "hangs", results.Timeout)
	wantCheck(t, plain, "on-its-path", results.Pass)
	wantCheck(t, cellWith(t, run, "how=ignore"), "setup", results.Error, "ENTRYPOINT, sh /src/enter.sh, ended without running the check")
	wantCheck(t, cellWith(t, run, "how=fail"), "setup", results.Fail, "exit status 5")
	wantText(t, p.runScript(0, plain.ID, "sees"), "welcome\nyes yes exec")
}

func TestBuiltInProbesGoThroughTheEntrypoint(t *testing.T) {
	t.Parallel()
	d := testbed.SharedDocker(t)
	// No device has this name, so init passes only if the entrypoint has removed it.
	run := newProject(t, d, `
version: 2
backend: opencl
device: cpu
probes: [toolkit]
matrix: {entrypoint: [image, none]}
env.POCL_DEVICES: missing
image: `+d.PoCL(t, "bookworm", `ENTRYPOINT ["env", "-u", "POCL_DEVICES"]`)).run(1)
	wantCheck(t, cellWith(t, run, "entrypoint=none"), "init", results.Fail)
	wantCheck(t, cellWith(t, run, "entrypoint=image"), "init", results.Pass)
	wantFacts(t, cellWith(t, run, "entrypoint=image"), "backend=opencl", "device=cpu")
}

func TestTheMissingSourceOfAWritableMountIsMade(t *testing.T) {
	t.Parallel()
	d := testbed.SharedDocker(t)
	p := newProject(t, d, version2(d.Busybox(t), `
mounts: ["out/wheels:/out:rw"]
probes: [{name: build, run: echo built >/out/file}]`))
	p.run(0)
	wantText(t, p.read("out/wheels/file"), "built")
}

func TestTheCallersVariablesCountForResumeAndMerge(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil, version2("host", `probes: [{name: a, run: [test, "${{ env.COMMIT }}", "!=", "$(bad)"]}]`))
	p.env = append(p.env, "COMMIT=$(bad)")
	p.run(1, "--out", "first")
	p.env = append(p.env, "COMMIT=good")
	if got := p.run(0, "--out", "second").Cells[0].Settings["caller.COMMIT"].Text; got != "good" {
		t.Errorf("the run records %q", got)
	}
	wantText(t, p.gpumatrix(2, "merge", "first", "second", "--out", "both").stderr, "caller.COMMIT")
	p.env = append(p.env, "COMMIT=$(bad)")
	p.run(1, "--out", "second", "--resume")
}
