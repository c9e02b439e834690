//go:build linux

package matrixtest_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/docker"
)

// TestOnDocker has a daemon to itself, since testcontainers may add a network to it.
func TestOnDocker(t *testing.T) {
	d := testbed.Hardware{Driver: "550.54.14", NVIDIA: []testbed.NVIDIACard{
		{Model: "NVIDIA GeForce RTX 4090", Capability: "8.9"}, {Model: "Tesla T4", Capability: "7.5"},
	}}.Install(t).StartDocker(t)
	e := lab{d, d.Busybox(t, "ENV PRESET=1")}
	t.Run("settings", e.settings)
	t.Run("verdicts", e.verdicts)
	t.Run("the same verdicts as run and script", e.sameVerdicts)
	t.Run("dropped request", e.droppedRequest)
	t.Run("all skipped", e.allSkipped)
	t.Run("own containers", e.ownContainers)
	t.Run("killed", e.killed)
	for _, list := range [][]string{{"ps", "--all", "--quiet"}, {"volume", "ls", "--quiet"}} {
		if left := d.Run(t, list...); left != "" {
			t.Errorf("docker %s shows leftovers: %s", list[0], left)
		}
	}
}

type lab struct {
	*testbed.Docker
	image string
}

func (l lab) matrix(rest string) string {
	return "version: 1\ntimeout: 2m\nmounts: ['.:/src']\nworkdir: /src\nimage: " + l.image + "\n" + rest
}

func (l lab) settings(t *testing.T) {
	tr := goTest(t, l.Host, "kernels", "out", "", "test.sh", `set -ex
test "$MATRIX_FLAVOUR $A ${PRESET-removed} $BUILT $TOKEN" = "plain b removed yes hunter2hunter2"
test "$(id -u) $PWD $(cat from-setup) $(ls /sys/class/net)" = "0 /src ready lo"
test "$(cat /sys/fs/cgroup/memory.max || cat /sys/fs/cgroup/memory/memory.limit_in_bytes)" = 268435456
grep '/dev/shm .*size=8192k' /proc/mounts
test ! -e /dev/nvidia0
if touch /ro/file; then exit 1; fi
echo ran >>/out
`, "matrix.yaml", `
version: 1
backend: none
image: built
images: {built: {from: "`+l.image+`", env: {BUILT: "yes"}}}
matrix: {flavour: [plain, fancy]}
vars: [flavour]
env: {A: b, PRESET: null}
secrets: [TOKEN]
mounts: [".:/src:copy", ".:/ro", "out:/out:rw"]
workdir: /src
memory: 256m
shm: 8m
network: none
timeout: 2m
repeat: 2
setup: [{run: echo ready >from-setup}]
probes: [{name: unused, run: "false"}]
`)
	tr.want("flavour=plain", "PASS")
	tr.want("flavour=fancy/1", "FAIL", "exit code 1")
	if out, _ := os.ReadFile(filepath.Join(tr.dir, "out")); string(out) != "ran\nran\n" {
		t.Errorf("the rw mount holds %q", out)
	}
	if _, err := os.Stat(filepath.Join(tr.dir, "from-setup")); err == nil {
		t.Error("setup wrote through a copy mount")
	}
}

func (l lab) verdicts(t *testing.T) {
	tr := goTest(t, l.Host, "kernels", "test.sh", `
case $MATRIX_CASE in
hangs) sleep 1000 ;;
user) test "$(id -u) $(ls /sys/class/net)" = "1234 lo" ;;
*) grep "$MATRIX_GPU" /usr/lib/*/double.conf ;;
esac`, "matrix.yaml", l.matrix(`
matrix:
  - {gpu: [T4, A100]}
  - {gpu: T4, env.CUDA_VISIBLE_DEVICES: 0}
  - {toolkit: 12.4.1}
  - {passthrough: none}
  - {case: hangs, backend: none, timeout: 1s}
  - {case: user, backend: none, user: 1234}
  - {case: [broken, known, mended], backend: none}
vars: [case]
secrets: [TOKEN]
setup: [{run: 'echo "saw $TOKEN"; test $MATRIX_CASE = mended', when: {case: [broken, known, mended]}}]
probes: [{name: unused, run: "false"}]
expect: [{probe: setup, when: {case: [known, mended]}, status: [fail], reason: no wheels yet}]
`))
	tr.want("gpu=T4", "PASS")
	tr.want("gpu=A100", "SKIP", "needs gpu A100")
	tr.want("gpu=T4,env.CUDA_VISIBLE_DEVICES=0", "FAIL", "claims gpu T4", "RTX 4090")
	tr.want("toolkit=12.4.1", "FAIL", "claims toolkit 12.4.1")
	tr.want("passthrough=none", "FAIL", "init: fail")
	tr.want("case=hangs,backend=none,timeout=1s", "FAIL", "timeout of 1s")
	tr.want("case=user,backend=none,user=1234", "PASS")
	tr.want("case=broken,backend=none", "FAIL", "setup: fail", "saw ")
	tr.want("case=known,backend=none", "SKIP", "no wheels yet")
	tr.want("case=mended,backend=none", "FAIL", "setup passed")
	if strings.Contains(tr.text, "hunter2") {
		t.Error("setup's output shows a secret")
	}
}

func (l lab) droppedRequest(t *testing.T) {
	proxy := l.Proxy(t, testbed.ProxyOptions{Create: func(request map[string]any) {
		if _, isTests := request["Labels"].(map[string]any)["org.testcontainers"]; isTests {
			delete(request["HostConfig"].(map[string]any), "DeviceRequests")
		}
	}})
	goTest(t, proxy.Host, "kernels", "test.sh", "true", "matrix.yaml", l.matrix(`
matrix: {backend: cuda}
expect: [{probe: init, status: [fail], reason: must not excuse it}]
`)).want("backend=cuda", "FAIL", "no GPU arrived")
	goTest(t, proxy.Host, "kernels", "test.sh", "true", "matrix.yaml", l.matrix(`
matrix: {backend: cuda}
setup: [test -e /dev/nvidiactl]
expect: [{probe: setup, status: [fail], reason: must not excuse it}]
`)).want("backend=cuda", "FAIL", "no GPU arrived")
}

func (l lab) allSkipped(t *testing.T) {
	const cells = "matrix: [{driver: 535}, {host: lab}]\nhosts: {lab: {engine: docker, address: 'unix:///nowhere'}}\n"
	words := []string{"nothing was tested", "needs driver 535, has 550.54.14", "needs host lab"}
	goTest(t, l.Host, "kernels", "matrix.yaml", l.matrix(cells)).want("", "FAIL", words...)
	goTest(t, l.Host, "kernels", "matrix.yaml", l.matrix(cells+"optional: true")).want("", "SKIP", words...)
	goTest(t, l.Host, "kernels", "matrix.yaml", "version: 1").want("", "FAIL", "names no image")
	noGPU := l.matrix("backend: none\nprobes: [{name: unused, run: 'false'}]")
	goTest(t, l.Host, "skips", "matrix.yaml", noGPU).want("", "FAIL", "skipped by the test")
	goTest(t, l.Host, "parallel", "matrix.yaml", noGPU).want("", "FAIL", "must not call t.Parallel")
}

func (l lab) ownContainers(t *testing.T) {
	file := l.matrix("matrix: {gpu: T4}")
	goTest(t, l.Host, "server", "matrix.yaml", file, "serve.sh", "echo listening; sleep 1000").want("gpu=T4", "PASS")
	goTest(t, l.Host, "own", "matrix.yaml", file).want("gpu=T4", "PASS")
}

func (l lab) killed(t *testing.T) {
	goTest(t, l.Host, "dies", "matrix.yaml", l.matrix("host: here\nhosts: {here: {engine: docker, address: '"+l.Host+"'}}"))
	engine, err := docker.Open(t.Context(), matrix.Host{Engine: matrix.Docker, Address: l.Host})
	testbed.Must(t, err)
	defer engine.Close()
	if removed, err := engine.Sweep(t.Context()); err != nil || len(removed) != 1 {
		t.Errorf("a sweep removed %q: %v", removed, err)
	}
}

func TestTheCLIDoesNotLinkTestcontainers(t *testing.T) {
	packages, err := exec.Command("go", "list", "-deps", "../../cmd/gpumatrix").Output()
	testbed.Must(t, err)
	if list := string(packages); !strings.Contains(list, "moby/client") || strings.Contains(list, "testcontainers") {
		t.Errorf("the CLI links:\n%s", list)
	}
}
