package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/results"
)

// A fleet is a cluster as a user has it: with the manual's roles and no more.
type fleet struct {
	*testbed.Cluster
	docker        *testbed.Docker
	kubeconfig    string
	busybox, pocl string
	// bare holds one file, /busybox, and so neither sh nor tar.
	bare string
}

func startFleet(t *testing.T) *fleet {
	d := testbed.SharedDocker(t)
	f := &fleet{docker: d, busybox: d.Busybox(t), pocl: d.PoCL(t, "bookworm"), bare: bareImage(t, d)}
	f.Cluster = testbed.StartCluster(t, d, f.busybox, f.pocl, f.bare)

	page, err := os.ReadFile(filepath.Join(testbed.Root(), "docs", "kubernetes.md"))
	testbed.Must(t, err)
	_, roles, _ := strings.Cut(string(page), "```yaml\napiVersion")
	roles, _, _ = strings.Cut(roles, "```")
	file := filepath.Join(t.TempDir(), "roles.yaml")
	testbed.Must(t, os.WriteFile(file, []byte("apiVersion"+roles), 0o644))
	f.Kubectl(t, "create", "namespace", "ci")
	f.Kubectl(t, "label", "namespace", "ci", "pod-security.kubernetes.io/enforce=baseline")
	f.Kubectl(t, "create", "--validate=false", "--filename", file)
	f.kubeconfig = f.Kubeconfig(t, "ci", "gpumatrix")

	f.Kubectl(t, "label", "node", "node1", "nvidia.com/gpu.product=NVIDIA-GeForce-RTX-4090", "nvidia.com/cuda.driver-version.full=550.54.14")
	f.Kubectl(t, "patch", "node", "node1", "--subresource=status", "--type=json",
		"--patch", `[{"op": "add", "path": "/status/capacity/nvidia.com~1gpu", "value": "1"}]`)
	return f
}

func bareImage(t *testing.T, d *testbed.Docker) string {
	dir := t.TempDir()
	testbed.Must(t, testbed.Command("tar", "-C", dir, "--strip-components=2", "-xf", testbed.BusyboxRootfs(t), "./bin/busybox"))
	return d.Import(t, testbed.Tar(t, dir), `ENTRYPOINT ["/nothing"]`)
}

// project has the cluster as its host, with more keys.
func (f *fleet) project(t *testing.T, keys, matrix string) *project {
	p := newProject(t, nil, matrix+"\nhosts: {fleet: {engine: kubernetes, "+keys+"}}\n")
	p.env = append(p.env, "KUBECONFIG="+f.kubeconfig)
	return p
}

// get returns a field of each object of a cell.
func (f *fleet) get(t *testing.T, cell, kinds, field string) string {
	return f.Kubectl(t, "get", kinds, "--namespace", "ci", "--selector", "gpumatrix.cell="+cell, "--output", "jsonpath={.items[*]"+field+"}")
}

func (f *fleet) awaitNothingLeft(t *testing.T, cell string) {
	t.Helper()
	testbed.Eventually(t, "the Job, its pod and its ConfigMap are gone", func() bool { return f.get(t, cell, "jobs,pods,configmaps", ".metadata.name") == "" })
}

func TestKubernetes(t *testing.T) {
	t.Parallel()
	testbed.Need(t)
	f := startFleet(t)
	// This one runs alone, since any other run would sweep its Jobs.
	t.Run("the program is killed", f.testKilled)
	for name, test := range map[string]func(*testing.T){
		"verdicts equal Docker's":     f.testVerdicts,
		"the demo's probes":           f.testDemo,
		"settings":                    f.testSettings,
		"settings of version 2":       f.testVersion2,
		"artifacts":                   f.testArtifacts,
		"a script":                    f.testScript,
		"a GPU":                       f.testGPU,
		"a recipe":                    f.testRecipe,
		"cells that cannot start":     f.testNotStarted,
		"the whole container is lost": f.testContainerOOM,
		"a pod is taken away":         f.testPodTaken,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

// onBoth runs a matrix of one cell on Docker and on the cluster, and returns the latter's.
func (f *fleet) onBoth(t *testing.T, wantCode int, matrix string) results.Cell {
	running := newProject(t, f.docker, matrix).start("run", "--format", "json")
	got, want := f.project(t, "", matrix).run(wantCode).Cells[0], running.wait(wantCode).results(t).Cells[0]
	for _, check := range want.Checks {
		if same := wantCheck(t, got, check.Probe, check.Status); same.Signal != check.Signal || same.Cause != check.Cause {
			t.Errorf("the cluster has %+v, and Docker %+v", same, check)
		}
	}
	if got.ImageDigest == "" || got.Host != "fleet" || !strings.HasPrefix(got.Facts.Engine, "kubernetes 1.34") {
		t.Errorf("the cell ran %q on %s with %s", got.ImageDigest, got.Host, got.Facts.Engine)
	}
	f.awaitNothingLeft(t, got.ID)
	return got
}

func (f *fleet) testVerdicts(t *testing.T) {
	cell := f.onBoth(t, 1, commandMatrix(f.busybox, `
memory: 64m
matrix: {env.CASE: cluster-verdicts}
probes:
  - {name: pass, run: echo fine, output: "^fine"}
  - {name: fail, run: exit 3}
  - {name: crash, run: [sh, -c, "echo all passed; kill -BUS $$"]}
  - {name: timeout, run: sleep 600, timeout: 1s}
  - {name: exit-137, run: exit 137}
  - {name: oom, run: [dd, if=/dev/zero, of=/dev/null, bs=200M, count=1]}
`))
	for _, status := range []results.Status{results.Pass, results.Fail, results.Crash, results.Timeout, results.OOM} {
		wantCheck(t, cell, string(status), status)
	}
}

func (f *fleet) testArtifacts(t *testing.T) {
	wantArtifacts(t, f.project(t, "", ""), commandMatrix(f.busybox, "workdir: /tmp\nmatrix: {env.CASE: cluster-artifacts}\nhosts: {fleet: {engine: kubernetes}}"))
}

func (f *fleet) testScript(t *testing.T) {
	p := f.project(t, "", commandMatrix(f.bare, `
memory: 64m
secrets: [TOKEN]
matrix: {env.CASE: cluster-script}
mounts: ["input:/input"]
probes:
  - {name: sees, run: [/busybox, sh, -c, "echo $TOKEN $CASE; /busybox cat /input"]}
  - {name: fails, run: [/busybox, "false"]}
`))
	p.write("input", "mounted")
	p.env = append(p.env, "TOKEN=hunter2")
	id := p.run(1).Cells[0].ID
	// A person has more rights than the manual's roles give to a run.
	f.Kubectl(t, "create", "serviceaccount", "person", "--namespace", "ci")
	f.Kubectl(t, "create", "rolebinding", "person", "--namespace", "ci", "--clusterrole", "edit", "--serviceaccount", "ci:person")
	p.env = append(p.env, "KUBECONFIG="+f.Kubeconfig(t, "ci", "person"), "PATH="+os.Getenv("PATH")+":"+f.Bin(), "KUBECACHEDIR="+t.TempDir())
	wantText(t, p.runScript(1, id), "*** cluster-script\nmounted\n== sees: pass\n== fails: fail: exit status 1")
	if left := f.Kubectl(t, "get", "pods,configmaps", "--namespace", "ci", "--output", "name"); strings.Contains(left, "script") {
		t.Errorf("the script left %s", left)
	}
}

func (f *fleet) testDemo(t *testing.T) {
	cell := f.onBoth(t, 1, "version: 1\nbackend: opencl\ndevice: cpu\ntimeout: 5m\nimage: "+f.pocl+"\nmatrix: {env.POCL_MAX_WORK_GROUP_SIZE: 2}\n")
	wantCheck(t, cell, "copy/host-device", results.Pass)
	wantCheck(t, cell, "kernel/launch", results.Crash)
}

func (f *fleet) testSettings(t *testing.T) {
	p := f.project(t, "", commandMatrix(f.bare, `
user: "1234:55"
shm: 7m
workdir: /copy
secrets: [TOKEN]
mounts: ["src:/src", "src:/copy:copy", "src/a:/one"]
matrix: {env.CASE: "$(PATH) $$"}
probes:
  - {name: user, run: [/busybox, id], output: "uid=1234 gid=55"}
  - {name: shm, run: [/busybox, df, -k, /dev/shm], output: " 7168 "}
  - {name: env, run: [/busybox, cat, /proc/1/environ], output: 'CASE=\$\(PATH\) \$\$'}
  - {name: secret, run: [/busybox, env], output: TOKEN=sesame}
  - {name: files, run: [/busybox, cat, /src/a, /one, deep/b], output: ^AAB$}
  - {name: writable, run: [/busybox, touch, deep/new]}
  - {name: read-only, run: [/busybox, grep, " /src ", /proc/mounts], output: " ro,"}
  - {name: no-token, run: [/busybox, test, "!", -e, /var/run/secrets]}
`))
	p.env = append(p.env, "TOKEN=sesame")
	p.write("src/a", "A")
	p.write("src/deep/b", "B")
	if cell := p.run(0).Cells[0]; len(cell.Checks) != 8 {
		t.Errorf("the checks are %+v", cell.Checks)
	}
}

// The node has one GPU, which no device plugin backs: the driver comes as a mount.
func (f *fleet) testGPU(t *testing.T) {
	p := f.project(t, "tolerations: [team=ml:NoSchedule]", "version: 1\nimage: "+f.busybox+`
mounts: ["`+testbed.CUDADouble(t)+`:/driver"]
probes: [copy/host-device, {name: plugin-decides, run: "! grep NVIDIA_VISIBLE_DEVICES /proc/1/environ"}]
matrix:
  - {gpu: "RTX 40*", driver: ">=550", platform: linux, env.LD_LIBRARY_PATH: /driver, env.GPU_DOUBLE_DRIVER: [550.54.14, 535.104.05]}
  - {env.CASE: no-driver}
  - {driver: "<550"}
  - {backend: hip}
`)
	run := p.run(3)
	good := cellWith(t, run, "env.GPU_DOUBLE_DRIVER=550.54.14")
	wantCheck(t, good, "copy/host-device", results.Pass)
	wantCheck(t, good, "plugin-decides", results.Pass)
	wantFacts(t, good, "driver=550.54.14", "passthrough=device-plugin", "backend=cuda")
	wantCheck(t, cellWith(t, run, "env.GPU_DOUBLE_DRIVER=535.104.05"), "init", results.Error, "claims driver >=550, but has 535.104.05")
	wantCheck(t, cellWith(t, run, "env.CASE=no-driver"), "init", results.Error, "no GPU arrived", "runtime_class")
	wantCheck(t, cellWith(t, run, "driver=<550"), "init", results.NotRun, "needs driver <550, has 550.54.14")
	wantCheck(t, cellWith(t, run, "backend=hip"), "init", results.NotRun, "needs an AMD GPU")
	wantText(t, p.gpumatrix(0, "plan", "--route").stdout, "device-plugin")
	wantText(t, p.gpumatrix(3, "doctor").stdout, "NVIDIA GeForce RTX 4090", "550.54.14")
}

func (f *fleet) testRecipe(t *testing.T) {
	builder, registry := testbed.StartDocker(t, testbed.DockerOptions{}), testbed.StartRegistry(t)
	registry.Serve(t, builder.Netns(t))
	registry.Serve(t, f.Netns)
	login := registry.Login(t, testbed.RegistryPassword)
	f.Kubectl(t, "create", "secret", "docker-registry", "login", "--namespace", "ci", "--from-file=.dockerconfigjson="+filepath.Join(login, "config.json"))
	p := f.project(t, "pull_secrets: login, registry: '"+registry.Host+"/cells'", "version: 1\nbackend: none\n"+`
matrix: {image: [mine, "`+registry.Host+`/cells:missing"]}
images: {mine: {from: "`+builder.Busybox(t)+`", env: {BUILT: here}}}
probes: [{name: built, run: test $BUILT = here}]
`)
	p.env = append(p.env, "DOCKER_HOST="+builder.Host, "DOCKER_CONFIG="+login)
	run := p.run(3)
	wantCheck(t, run.Cells[0], "built", results.Pass)
	wantText(t, run.Cells[0].ImageDigest, registry.Host+"/cells@sha256:")
	wantCheck(t, run.Cells[1], "built", results.Error, "cells:missing", "not found")
	wantText(t, p.gpumatrix(3, "run", "--resume").stderr, "1 of 2 cells had finished")
}
