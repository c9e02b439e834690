//go:build linux

package connect_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/connect"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

// A subject is a real engine under test.
type subject struct {
	host matrix.Host
	// image presets PRESET, and where it can a user, entrypoint and health check.
	image string
	// daemon is nil for engines that have none.
	daemon *testbed.Docker
	// remote says that the engine must not be taken to share this machine's files.
	remote bool
	// rootless says that the engine belongs to another user, who is not root.
	rootless bool
	// gpu is a request that makes the engine add the file gpuFile.
	gpu     engine.Access
	gpuFile string

	engine   engine.Engine
	programs probes.Programs
	// tmp is the engine's temporary folder.
	tmp string
}

var imagePresets = []string{"ENV PRESET=image", "USER 1234", `ENTRYPOINT ["/bin/false"]`, `CMD ["unwanted"]`, "VOLUME /declared"}

// hookScript stands in for NVIDIA's hook, which has no GPU to deliver here.
const hookScript = `#!/bin/sh
bundle=$(sed 's/.*"bundle":"\([^"]*\)".*/\1/')
touch "$(sed 's/.*"root":{"path":"\([^"]*\)".*/\1/' "$bundle/config.json")/driver"
`

const cdiSpec = `{"cdiVersion":"0.5.0","kind":"nvidia.com/gpu","devices":[{"name":"0","containerEdits":{
	"deviceNodes":[{"path":"/dev/fakegpu0","hostPath":"/dev/null"}]}}]}`

// forEachSubject runs a test on each real engine, by each way to reach it.
func forEachSubject(t *testing.T, test func(*testing.T, *subject)) {
	run := func(t *testing.T, name string, prepare func(*testing.T) subject) {
		t.Run(name, func(t *testing.T) {
			s := prepare(t)
			s.open(t)
			test(t, &s)
		})
	}
	testbed.Need(t)
	run(t, "local", func(*testing.T) subject { return subject{host: matrix.Host{Engine: matrix.Local}} })
	run(t, "apptainer", apptainerSubject)
	for _, major := range []int{4, 5} {
		t.Run(fmt.Sprint("podman", major), func(t *testing.T) {
			p := testbed.StartPodman(t, major)
			write(t, filepath.Join(p.CDIDir, "gpu.json"), cdiSpec)
			s := subject{
				host: matrix.Host{Engine: matrix.Podman, Address: p.Host}, daemon: p.Docker, image: p.Busybox(t, imagePresets...),
				gpu: engine.Access{CDI: []string{"nvidia.com/gpu=0"}}, gpuFile: "/dev/fakegpu0",
			}
			run(t, "socket", func(*testing.T) subject { return s })
			run(t, "remote", func(t *testing.T) subject { return s.via(p.Proxy(t, testbed.ProxyOptions{Info: renamed}).Host) })
		})
	}
	run(t, "rootless podman4", func(t *testing.T) subject {
		p := testbed.StartRootlessPodman(t)
		// Without root, a device node can only be bound at the path that it has on the host.
		write(t, filepath.Join(p.CDIDir, "gpu.json"), strings.Replace(cdiSpec, "/dev/fakegpu0", "/dev/kmsg", 1))
		return subject{
			host: matrix.Host{Engine: matrix.Podman, Address: p.Host}, daemon: p.Docker, image: p.Busybox(t, imagePresets...),
			gpu: engine.Access{CDI: []string{"nvidia.com/gpu=0"}}, gpuFile: "/dev/kmsg", rootless: true,
		}
	})
	run(t, "rootless docker20", func(t *testing.T) subject {
		hooks := testbed.OpenTempDir(t)
		write(t, filepath.Join(hooks, "nvidia-container-runtime-hook"), hookScript)
		d := testbed.StartRootlessDocker(t, hooks)
		return subject{
			host: matrix.Host{Engine: matrix.Docker, Address: d.Host}, daemon: d, image: d.Busybox(t, imagePresets...),
			gpu: engine.Access{NVIDIA: []string{"0"}}, gpuFile: "/driver", rootless: true,
		}
	})
	t.Run("docker26", func(t *testing.T) {
		specs := t.TempDir()
		write(t, filepath.Join(specs, "gpu.json"), cdiSpec)
		d := testbed.StartCDIDocker(t, specs)
		s := subject{
			host: matrix.Host{Engine: matrix.Docker}, daemon: d, image: d.Busybox(t, imagePresets...),
			gpu: engine.Access{CDI: []string{"nvidia.com/gpu=0"}}, gpuFile: "/dev/fakegpu0",
		}
		run(t, "remote", func(t *testing.T) subject { return s.via(d.Proxy(t, testbed.ProxyOptions{Info: renamed}).Host) })
	})
	t.Run("docker20", func(t *testing.T) {
		hooks := t.TempDir()
		write(t, filepath.Join(hooks, "nvidia-container-runtime-hook"), hookScript)
		d := testbed.StartTLSDocker(t, testbed.DockerOptions{Path: hooks})
		s := subject{
			host: matrix.Host{Name: "lab", Engine: matrix.Docker, Address: d.Host}, daemon: d.Docker, image: d.Busybox(t, imagePresets...),
			gpu: engine.Access{NVIDIA: []string{"0"}}, gpuFile: "/driver",
		}
		run(t, "socket", func(*testing.T) subject { return s })
		run(t, "read-only root", func(t *testing.T) subject {
			return s.via(d.Proxy(t, testbed.ProxyOptions{Info: renamed, Create: testbed.ReadOnlyRoot}).Host)
		})
		run(t, "tls", func(*testing.T) subject {
			s := s.via(d.Address)
			s.host.TLS = d.Certs
			return s
		})
		run(t, "ssh", func(t *testing.T) subject {
			ssh := d.SSH(t)
			t.Setenv("PATH", ssh.Bin+":"+os.Getenv("PATH"))
			return s.via(ssh.Host)
		})
	})
}

func renamed(info map[string]any) { info["Name"] = "elsewhere" }

// via is the same engine by a way that does not share its files.
func (s subject) via(address string) subject {
	s.host.Address, s.remote = address, true
	return s
}

func apptainerSubject(t *testing.T) subject {
	testbed.Apptainer(t)
	image := testbed.Sandbox(t, testbed.BusyboxRootfs(t))
	write(t, filepath.Join(image, ".singularity.d/env/10-docker2singularity.sh"), `export PRESET="${PRESET:-image}"`)
	return subject{host: matrix.Host{Engine: matrix.Apptainer}, image: image}
}

func (s *subject) open(t *testing.T) {
	s.programs, s.tmp = testbed.Programs(t), testbed.ShortTempDir(t)
	t.Setenv("TMPDIR", s.tmp)
	if s.rootless {
		// Such an engine can read its own user's programs, and so binds them.
		readable := testbed.OpenTempDir(t)
		testbed.Must(t, os.CopyFS(readable, os.DirFS(s.programs.Dir)))
		s.programs.Dir = readable
	}
	for _, name := range []string{"LEAK", "APPTAINERENV_LEAK", "CUDA_VISIBLE_DEVICES"} {
		t.Setenv(name, "from-the-caller")
	}
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	var err error
	s.engine, err = connect.Open(t.Context(), s.host)
	testbed.Must(t, err)
	t.Cleanup(func() { s.engine.Close() })
}

// reopen ends the engine's run and begins another.
func (s *subject) reopen(t *testing.T) {
	t.Helper()
	testbed.Must(t, s.engine.Close())
	var err error
	s.engine, err = connect.Open(t.Context(), s.host)
	testbed.Must(t, err)
}

// A cell is a started container with the real agent in it.
type cell struct {
	engine.Container
	*probes.Session
}

func (s *subject) complete(spec engine.Spec) engine.Spec {
	spec.Image, spec.Programs, spec.Run, spec.Cell = s.image, s.programs, "run", "cell"
	return spec
}

func (s *subject) start(t *testing.T, spec engine.Spec) cell {
	t.Helper()
	container, err := s.engine.Start(t.Context(), s.complete(spec))
	testbed.Must(t, err)
	t.Cleanup(func() { testbed.Must(t, container.Close()) })
	var env probes.Environment
	if s.host.Engine == matrix.Apptainer {
		env.Env = spec.Env // Only there does the agent have to remove what the image presets.
	}
	session, err := probes.Connect(container, env)
	if err != nil {
		t.Fatalf("%v\n%s", err, container.Stderr())
	}
	return cell{container, session}
}

// sh runs a script that must pass, and returns what it printed.
func (c cell) sh(t *testing.T, script string) string {
	t.Helper()
	outcome, err := c.Run(probes.Step{Script: script, Timeout: testbed.Patience})
	testbed.Must(t, err)
	if outcome.Status != results.Pass {
		t.Fatalf("%s: %s, %s\n%s", script, outcome.Status, outcome.Reason, outcome.Output)
	}
	return strings.TrimSpace(outcome.Output)
}

func (c cell) want(t *testing.T, script, want string) {
	t.Helper()
	if got := c.sh(t, script); got != want {
		t.Errorf("%s printed %q, want %q", script, got, want)
	}
}

// leftovers lists all that the engine holds for cells.
func (s *subject) leftovers(t *testing.T) string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(s.tmp, "gpumatrix*"))
	testbed.Must(t, err)
	if s.daemon != nil {
		files = append(files, s.daemon.Run(t, "ps", "--all", "--quiet"), s.daemon.Run(t, "volume", "ls", "--quiet"))
	}
	return strings.TrimSpace(strings.Join(files, " "))
}

func write(t *testing.T, path, text string) {
	t.Helper()
	testbed.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	testbed.Must(t, os.WriteFile(path, []byte(text), 0o755))
}

func read(path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		return "missing"
	}
	return string(data)
}
