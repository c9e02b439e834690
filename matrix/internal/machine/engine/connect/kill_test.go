//go:build linux

package connect_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/connect"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

// sleeper is a command that can be found among this machine's processes.
func sleeper() string { return fmt.Sprintf("sleep 9%d", os.Getpid()) }

func sleeperRuns() bool { return findSleeper() != "" }

// findSleeper returns the process id of this test's sleeper.
func findSleeper() string {
	paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range paths {
		if strings.ReplaceAll(read(path), "\x00", " ") == sleeper()+" " {
			return filepath.Base(filepath.Dir(path))
		}
	}
	return ""
}

// killAgent kills the agent that started the sleeper. A probe could not: the
// first process of a PID namespace takes no signal from inside.
func killAgent(t *testing.T) {
	pid := findSleeper()
	for read("/proc/"+pid+"/comm") != probes.AgentFile+"\n" {
		parent := regexp.MustCompile(`PPid:\s*(\d+)`).FindStringSubmatch(read("/proc/" + pid + "/status"))
		if parent == nil || parent[1] == strconv.Itoa(os.Getpid()) {
			t.Fatal("the sleeper has no agent above it")
		}
		pid = parent[1]
	}
	number, _ := strconv.Atoi(pid)
	testbed.Must(t, syscall.Kill(number, syscall.SIGKILL))
}

func checkKilledAgent(t *testing.T, s *subject, c cell) {
	failed := make(chan error)
	go func() {
		_, err := c.Run(probes.Step{Script: "setsid " + sleeper() + " & wait", Timeout: testbed.Patience})
		failed <- err
	}()
	testbed.Eventually(t, "the probe runs", sleeperRuns)
	killAgent(t)
	if err := <-failed; err == nil || errors.Is(err, engine.ErrLost) {
		t.Errorf("got %v, want an error of the cell's own", err)
	}
	testbed.Eventually(t, "the probe is gone", func() bool { return !sleeperRuns() })
	if s.daemon != nil {
		testbed.Eventually(t, "the container removes itself", func() bool { return s.daemon.Run(t, "ps", "--all", "--quiet") == "" })
	}
}

func checkCloseDuringProbe(t *testing.T, _ *subject, c cell) {
	failed := make(chan error)
	go func() {
		_, err := c.Run(probes.Step{Script: "trap '' TERM; " + sleeper() + "; true", Timeout: 2 * testbed.Patience})
		failed <- err
	}()
	testbed.Eventually(t, "the probe runs", sleeperRuns)
	testbed.Must(t, c.Container.Close())
	if sleeperRuns() {
		t.Error("the probe outlived Close, and could still be using the GPU")
	}
	if err := <-failed; err == nil || errors.Is(err, engine.ErrLost) {
		t.Errorf("got %v, want an error of the cell's own", err)
	}
}

// A victim is a run in a process of its own, which waits in a probe to be killed.
type victim struct {
	Host   matrix.Host
	Spec   engine.Spec
	Script string
}

const victimEnv = "GPUMATRIX_TEST_VICTIM"

func TestMain(m *testing.M) {
	if text := os.Getenv(victimEnv); text != "" {
		log.Fatal(beVictim(text))
	}
	m.Run()
}

func beVictim(text string) error {
	var v victim
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		return err
	}
	e, err := connect.Open(context.Background(), v.Host)
	if err != nil {
		return err
	}
	container, err := e.Start(context.Background(), v.Spec)
	if err != nil {
		return err
	}
	session, err := probes.Connect(container, probes.Environment{})
	if err != nil {
		return err
	}
	_, err = session.Run(probes.Step{Script: v.Script, Timeout: 3 * testbed.Patience})
	return err
}

// startVictim returns once the victim's probe runs.
func (s *subject) startVictim(t *testing.T) (kill func()) {
	var spec engine.Spec
	if s.host.Engine != matrix.Local {
		spec.Mounts = []results.Mount{{Source: t.TempDir(), Target: "/src", Mode: engine.Copy}}
	}
	text, err := json.Marshal(victim{s.host, s.complete(spec), sleeper() + "; true"})
	testbed.Must(t, err)
	cmd := exec.Command(os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), victimEnv+"="+string(text)), os.Stderr
	testbed.Must(t, cmd.Start())
	kill = func() {
		_ = cmd.Process.Kill() // It may have been killed already.
		_ = cmd.Wait()
	}
	t.Cleanup(kill)
	testbed.Eventually(t, "the victim's probe runs", sleeperRuns)
	return kill
}

func (s *subject) sweep(t *testing.T) []string {
	t.Helper()
	removed, err := s.engine.(engine.Sweeper).Sweep(t.Context())
	testbed.Must(t, err)
	return removed
}

// testKilledRun leaves it to the next test to see that the sweep took everything.
func testKilledRun(t *testing.T, s *subject) {
	kill := s.startVictim(t)
	if removed := s.sweep(t); len(removed) > 0 || !sleeperRuns() {
		t.Fatalf("a sweep took %v from a live run", removed)
	}
	kill()
	testbed.Eventually(t, "the probe ends with its run", func() bool { return !sleeperRuns() })
	if s.daemon != nil {
		testbed.Eventually(t, "the container removes itself", func() bool { return s.daemon.Run(t, "ps", "--all", "--quiet") == "" })
	}
	if removed := s.sweep(t); len(removed) == 0 {
		t.Error("the sweep found nothing of the dead run")
	}
}

func TestPrivatePodmanServiceDiesWithItsRun(t *testing.T) {
	bin := testbed.PodmanProgram(t, 4)
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	t.Setenv("XDG_RUNTIME_DIR", t.TempDir())
	s := subject{host: matrix.Host{Engine: matrix.Podman}, image: "localhost/busybox"}
	testbed.Must(t, testbed.Command("podman", "import", testbed.BusyboxRootfs(t), s.image))
	t.Setenv("CONTAINER_HOST", "")
	s.open(t)
	services := func() int {
		paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
		return len(slices.DeleteFunc(paths, func(path string) bool { return !strings.Contains(read(path), "unix://"+s.tmp) }))
	}

	kill := s.startVictim(t)
	if services() != 2 {
		t.Fatalf("two runs have %d services", services())
	}
	kill()
	testbed.Eventually(t, "the victim's service and probe end", func() bool { return services() == 1 && !sleeperRuns() })
	s.sweep(t)
	s.clearCaches(t)
	testbed.Must(t, s.engine.Close())
	left, err := exec.Command("sh", "-ec", "unset CONTAINER_HOST; podman ps --all --quiet; podman volume ls --quiet").Output()
	if err != nil || len(left) > 0 || services() > 0 || s.leftovers(t) != "" {
		t.Errorf("left behind: %d services, %s %s (%v)", services(), left, s.leftovers(t), err)
	}
}
