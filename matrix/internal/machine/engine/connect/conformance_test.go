//go:build linux

package connect_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

// conformance is what every engine must do. An engine that cannot must say so:
// refusedBy names those whose Start gives CannotEnforce for the spec.
var conformance = []struct {
	name      string
	spec      engine.Spec
	refusedBy []matrix.Engine
	check     func(*testing.T, *subject, cell)
}{
	{name: "defaults and environment", check: checkDefaults, spec: engine.Spec{
		Launch: results.Launch{Env: matrix.Env{"SET": new("a b,c=$(id) `id` \"'\nline"), "EMPTY": new(""), "PRESET": nil, "BOTH": new("user")}, Workdir: "/etc"},
		Access: engine.Access{Env: map[string]string{"GRANTED": "yes", "BOTH": "passthrough"}},
	}},
	{name: "memory", spec: engine.Spec{Launch: results.Launch{Memory: 64 << 20}}, refusedBy: daemonless, check: checkMemory},
	{name: "user, groups and shm", refusedBy: daemonless, check: checkUser, spec: engine.Spec{
		Launch: results.Launch{User: "4321:4322", Shm: 5 << 20, Workdir: "/not/in/the/image"},
		Access: engine.Access{Groups: []int{777}},
	}},
	{name: "the host's network", spec: engine.Spec{Launch: results.Launch{Network: "host"}}, check: checkHostNetwork},
	{name: "a suite's output and files", check: checkSuite},
	{name: "killed agent", check: checkKilledAgent},
	{name: "close during a probe", check: checkCloseDuringProbe},
}

var daemonless = []matrix.Engine{matrix.Local, matrix.Apptainer}

func TestConformance(t *testing.T) {
	forEachSubject(t, func(t *testing.T, s *subject) {
		t.Run("info", func(t *testing.T) { testInfo(t, s) })
		for _, test := range conformance {
			t.Run(test.name, func(t *testing.T) {
				if slices.Contains(test.refusedBy, s.host.Engine) || s.rootless && test.spec.Memory > 0 {
					s.wantRefused(t, test.spec)
				} else {
					test.check(t, s, s.start(t, test.spec))
				}
			})
		}
		t.Run("gpu", func(t *testing.T) { testGPU(t, s) })
		t.Run("devices", func(t *testing.T) { testDevices(t, s) })
		t.Run("mounts", func(t *testing.T) { testMounts(t, s) })
		t.Run("snapshots", func(t *testing.T) { testSnapshots(t, s) })
		t.Run("cache", func(t *testing.T) { testCache(t, s) })
		t.Run("killed run", func(t *testing.T) { testKilledRun(t, s) })
		t.Run("nothing is left", func(t *testing.T) {
			if s.daemon != nil {
				s.start(t, engine.Spec{}) // Closing the engine must take it.
			}
			s.reopen(t)
			s.clearCaches(t)
			if left := s.leftovers(t); left != "" {
				t.Errorf("left behind: %s", left)
			}
		})
	})
}

func (s *subject) wantRefused(t *testing.T, spec engine.Spec) {
	t.Helper()
	_, err := s.engine.Start(t.Context(), s.complete(spec))
	if refusal, ok := errors.AsType[*engine.CannotEnforce](err); !ok || refusal.Engine != s.host.Engine {
		t.Errorf("got %v, want CannotEnforce", err)
	}
}

func testInfo(t *testing.T, s *subject) {
	info, err := s.engine.Info(t.Context())
	testbed.Must(t, err)
	here := engine.ThisMachine()
	if info.Kind != s.host.Engine || info.Arch != runtime.GOARCH || info.Kernel != here.Kernel || info.SameMachine == s.remote ||
		(s.daemon != nil && info.Rootless != s.rootless) || info.CPUs == 0 || info.OS == "" || (info.Version == "") != (info.Kind == matrix.Local) ||
		info.CDI != (len(s.gpu.CDI) > 0) || (info.Machine != here.Machine && info.Machine != "elsewhere") {
		t.Errorf("wrong info: %+v", info)
	}
}

func checkDefaults(t *testing.T, s *subject, c cell) {
	c.want(t, `printf '%s|' "$SET" "${EMPTY-unset}" "${PRESET-unset}" "$GRANTED" "$BOTH" "$PWD"`,
		"a b,c=$(id) `id` \"'\nline||unset|yes|user|/etc|")
	if env := c.sh(t, "env"); strings.Contains(env, "from-the-caller") {
		t.Errorf("the caller's environment leaked in:\n%s", env)
	}
	c.want(t, `mkdir -p "$XDG_CACHE_HOME"; cd "$XDG_CACHE_HOME"; printf '#!/bin/sh\necho ran' >program; chmod +x program; ./program`, "ran")
	if s.host.Engine == matrix.Local {
		// The fifth field is the process group, which Ctrl-C goes to.
		c.want(t, fmt.Sprintf(`[ "$(cut -d' ' -f5 /proc/$PPID/stat)" != "$(cut -d' ' -f5 /proc/%d/stat)" ] && echo apart`, os.Getpid()), "apart")
	} else {
		c.want(t, `awk -F: '/:/ {print $1}' /proc/net/dev | grep -v -e tunl0 -e sit0`, "lo")
		c.want(t, "touch /.gpumatrix/bin/agent 2>/dev/null || echo refused", "refused")
	}
	if s.host.Engine == matrix.Apptainer {
		c.sh(t, "touch /etc/installed")
	}
	if s.daemon != nil {
		c.want(t, "id -u", "1234")
		got := s.daemon.Run(t, "inspect", s.daemon.Run(t, "ps", "--quiet"), "--format",
			`{{.HostConfig.Privileged}} {{.HostConfig.AutoRemove}} {{.HostConfig.LogConfig.Type}} {{index .Config.Labels "gpumatrix.cell"}}`)
		if got != "false true none cell" {
			t.Errorf("privileged, auto-remove, log driver and label are %q", got)
		}
	}
	testbed.Must(t, c.Session.Close())
	if _, err := io.ReadAll(c); err != nil {
		t.Errorf("the stream did not end cleanly: %v", err)
	}
}

func checkMemory(t *testing.T, _ *subject, c cell) {
	outcome, err := c.Run(probes.Step{Argv: []string{"dd", "if=/dev/zero", "of=/dev/null", "bs=100M", "count=1"}})
	testbed.Must(t, err)
	if outcome.Status != results.OOM {
		t.Errorf("100 MB in a limit of 64: %s, %s", outcome.Status, outcome.Reason)
	}
}

func checkHostNetwork(t *testing.T, s *subject, c cell) {
	netns := "/proc/self/ns/net"
	if s.daemon != nil {
		netns = s.daemon.Netns(t)
	}
	want, err := os.Readlink(netns)
	testbed.Must(t, err)
	c.want(t, "readlink /proc/self/ns/net", want)
}

func checkUser(t *testing.T, s *subject, c cell) {
	groups := "4322 777"
	if s.rootless && s.host.Engine == matrix.Podman {
		groups = "4322" // It keeps its own user's groups, since the host's ids mean nothing in the cell.
	}
	c.want(t, `echo $(id -u) $(id -G) $PWD $(df -k /dev/shm | awk 'END {print $2}') $PRESET`, "4321 "+groups+" /not/in/the/image 5120 image")
}

func testDevices(t *testing.T, s *subject) {
	dir := testbed.OpenTempDir(t)
	device, driver := filepath.Join(dir, "kfd"), filepath.Join(dir, "driver")
	write(t, filepath.Join(driver, "lib"), "driver")
	spec := engine.Spec{Launch: results.Launch{Network: "none"}, Access: engine.Access{Devices: []string{device}, Binds: []engine.Bind{{Source: driver, Target: "/opt/driver"}}}}
	if s.host.Engine == matrix.Local {
		s.wantRefused(t, spec)
		return
	}
	testbed.NeedRoot(t)
	// The numbers are those of /dev/null.
	testbed.Must(t, testbed.Command("mknod", "-m", "666", device, "c", "1", "3"))
	s.start(t, spec).want(t, `test -c `+device+`; cat /opt/driver/lib; awk '$2 == "/opt/driver" {print " " substr($4, 1, 2)}' /proc/mounts`, "driver ro")
}

// testGPU checks that a request for a GPU works or fails, and is never dropped.
func testGPU(t *testing.T, s *subject) {
	if s.gpuFile != "" {
		s.start(t, engine.Spec{Access: s.gpu}).sh(t, "test -e "+s.gpuFile)
	} else {
		s.start(t, engine.Spec{Access: engine.Access{NVIDIA: []string{"1", "GPU-2"}}}).want(t, "echo $CUDA_VISIBLE_DEVICES", "1,GPU-2")
	}
	missing := filepath.Join(testbed.OpenTempDir(t), "missing")
	impossible := map[string]engine.Access{
		"cdi|CDI":             {CDI: []string{"nvidia.com/gpu=7"}},
		"runtime":             {Runtime: "nvidia"},
		"missing|passthrough": {Binds: []engine.Bind{{Source: missing, Target: "/opt/driver"}}},
	}
	if s.host.Engine == matrix.Podman {
		impossible["hook"] = engine.Access{NVIDIA: []string{"all"}}
	}
	for words, access := range impossible {
		_, err := s.engine.Start(t.Context(), s.complete(engine.Spec{Access: access}))
		if err == nil || errors.Is(err, engine.ErrLost) || !regexp.MustCompile(words).MatchString(err.Error()) {
			t.Errorf("%+v: got %v, want an error with %q", access, err, words)
		}
	}
	if _, err := os.Stat(missing); err == nil {
		t.Error("the missing source of a bind was created")
	}
}
