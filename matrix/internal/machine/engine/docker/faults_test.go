//go:build linux

package docker

import (
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

// A rig is a private daemon and a cell to start on it.
type rig struct {
	*testbed.Docker
	spec engine.Spec
}

func newRig(t *testing.T, d *testbed.Docker) rig {
	return rig{d, engine.Spec{Launch: results.Launch{Image: d.Busybox(t)}, Programs: testbed.Programs(t)}}
}

func openAt(t *testing.T, address string, patience time.Duration) *Engine {
	t.Helper()
	e, err := open(t.Context(), endpoint{kind: matrix.Docker, address: address}, patience)
	testbed.Must(t, err)
	t.Cleanup(func() { e.Close() })
	return e
}

func startAgent(t *testing.T, e *Engine, spec engine.Spec) (engine.Container, error) {
	c, err := e.Start(t.Context(), spec)
	if err == nil {
		_, err = probes.Connect(c, probes.Environment{})
	}
	return c, err
}

func (r rig) runCell(t *testing.T, e *Engine) error {
	c, err := startAgent(t, e, r.spec)
	if err != nil {
		return err
	}
	return c.Close()
}

func (r rig) remote(t *testing.T) *testbed.Proxy {
	return r.Proxy(t, testbed.ProxyOptions{Info: func(info map[string]any) { info["Name"] = "elsewhere" }})
}

func (r rig) wantEmpty(t *testing.T) {
	t.Helper()
	_, err := openAt(t, r.Host, defaultPatience).ClearCaches(t.Context())
	testbed.Must(t, err)
	if left := r.Run(t, "ps", "--all", "--quiet") + r.Run(t, "volume", "ls", "--quiet"); left != "" {
		t.Errorf("left behind: %s", left)
	}
}

// callsOf returns the last part of each request's path, without the pings.
func callsOf(p *testbed.Proxy) []string {
	var calls []string
	for _, call := range p.Calls() {
		if !strings.HasSuffix(call, "_ping") {
			calls = append(calls, path.Base(call))
		}
	}
	return calls
}

func TestDelivery(t *testing.T) {
	r := newRig(t, testbed.StartDocker(t, testbed.DockerOptions{}))
	copying := r
	copying.spec.Mounts = []results.Mount{{Source: t.TempDir(), Target: "/src", Mode: engine.Copy}}
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Run("a start takes three calls", func(t *testing.T) {
		proxy := r.Proxy(t, testbed.ProxyOptions{})
		_, err := startAgent(t, openAt(t, proxy.Host, defaultPatience), r.spec)
		testbed.Must(t, err)
		if got := strings.Join(callsOf(proxy), " "); got != "info create attach start" {
			t.Errorf("calls: %s", got)
		}
	})
	t.Run("at most once for each of two runs at once", func(t *testing.T) {
		proxy := r.remote(t)
		var cells errgroup.Group
		for range 2 {
			e := openAt(t, proxy.Host, defaultPatience)
			for range 3 {
				cells.Go(func() error { return r.runCell(t, e) })
			}
		}
		testbed.Must(t, cells.Wait())
		if uploads := strings.Count(strings.Join(callsOf(proxy), " "), "archive"); uploads < 1 || uploads > 2 {
			t.Errorf("%d uploads", uploads)
		}
	})
	t.Run("again after a prune", func(t *testing.T) {
		e := openAt(t, r.remote(t).Host, defaultPatience)
		testbed.Must(t, copying.runCell(t, e))
		r.Run(t, append([]string{"volume", "rm"}, strings.Fields(r.Run(t, "volume", "ls", "--quiet"))...)...)
		testbed.Must(t, copying.runCell(t, e))
	})
	t.Run("by copy to an engine that cannot mount an overlay", func(t *testing.T) {
		proxy := r.Proxy(t, testbed.ProxyOptions{CreateVolume: func(request map[string]any) {
			if options, ok := request["DriverOpts"].(map[string]any); ok {
				options["type"] = "unknown"
			}
		}})
		e := openAt(t, proxy.Host, defaultPatience)
		testbed.Must(t, copying.runCell(t, e))
		if !e.noViews.Load() {
			t.Error("the engine still tries views")
		}
	})
	t.Run("only what changed, and older layers go", func(t *testing.T) {
		r.wantEmpty(t)
		copying.spec.Mounts[0].Source = t.TempDir() // It has no earlier snapshot.
		writeFile(t, filepath.Join(copying.spec.Mounts[0].Source, "large"), strings.Repeat("x", 1<<20))
		for run := range 3 {
			writeFile(t, filepath.Join(copying.spec.Mounts[0].Source, "edited"), strings.Repeat("x", run))
			proxy := r.remote(t)
			e := openAt(t, proxy.Host, defaultPatience)
			testbed.Must(t, errors.Join(copying.runCell(t, e), e.Close()))
			if sent := proxy.Received.Load(); (sent > 1<<20) != (run == 0) {
				t.Errorf("run %d sent %d bytes", run, sent)
			}
		}
		if kept := strings.Fields(r.Run(t, "volume", "ls", "--quiet")); len(kept) != 6 {
			t.Errorf("want the programs and two layers, each with its marker: %q", kept)
		}
	})
	t.Run("by copy to an engine that only seems to see our files", func(t *testing.T) {
		proxy := r.Proxy(t, testbed.ProxyOptions{Create: func(request map[string]any) {
			first := request["HostConfig"].(map[string]any)["Mounts"].([]any)[0].(map[string]any)
			if first["Source"] == r.spec.Programs.Dir {
				first["Source"] = r.spec.Programs.Dir + "/unseen"
			}
		}})
		testbed.Must(t, r.runCell(t, openAt(t, proxy.Host, defaultPatience)))
	})
	t.Run("interrupted while creating", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		proxy := r.Proxy(t, testbed.ProxyOptions{Create: func(map[string]any) { cancel() }})
		if _, err := openAt(t, proxy.Host, defaultPatience).Start(ctx, r.spec); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
	t.Run("a missing source is not a lost engine", func(t *testing.T) {
		spec := r.spec
		spec.Mounts = []results.Mount{{Source: filepath.Join(t.TempDir(), "missing"), Target: "/src", Mode: engine.Copy}}
		if _, err := openAt(t, r.Host, defaultPatience).Start(t.Context(), spec); !errors.Is(err, os.ErrNotExist) || errors.Is(err, engine.ErrLost) {
			t.Errorf("got %v", err)
		}
	})
	r.wantEmpty(t)
}

func TestLosingTheEngine(t *testing.T) {
	r := newRig(t, testbed.StartDocker(t, testbed.DockerOptions{}))
	r.spec.Mounts = []results.Mount{{Source: t.TempDir(), Target: "/out", Mode: engine.ReadWrite}}
	lose := func(t *testing.T, address string, fault func()) {
		e := openAt(t, address, 5*time.Second)
		c, err := startAgent(t, e, r.spec)
		testbed.Must(t, err)
		fault()
		_, readErr := io.ReadAll(c)
		_, startErr := e.Start(t.Context(), r.spec)
		closeErr := c.Close()
		for _, err := range []error{readErr, startErr, closeErr} {
			if !errors.Is(err, engine.ErrLost) {
				t.Errorf("got %v, want ErrLost", err)
			}
		}
		if errors.Is(closeErr, engine.ErrNotCopiedBack) == e.facts.SameMachine {
			t.Errorf("wrong account of the rw mount: %v", closeErr)
		}
	}
	t.Run("ssh goes silent", func(t *testing.T) {
		ssh := r.SSH(t)
		t.Setenv("PATH", ssh.Bin+":"+os.Getenv("PATH"))
		lose(t, ssh.Host, ssh.Silence)
	})
	t.Run("the daemon dies", func(t *testing.T) { lose(t, r.Host, r.Kill) })
}

func TestSweepAmongOtherMachines(t *testing.T) {
	for name, start := range map[string]func(*testing.T) *testbed.Docker{
		"docker": func(t *testing.T) *testbed.Docker { return testbed.StartDocker(t, testbed.DockerOptions{}) },
		"podman": func(t *testing.T) *testbed.Docker { return testbed.StartPodman(t, 4).Docker },
	} {
		t.Run(name, func(t *testing.T) { testSweep(t, newRig(t, start(t))) })
	}
}

func testSweep(t *testing.T, r rig) {
	const stranger = engine.OwnerLabel + "=00000000000a.1.1"
	r.Run(t, "volume", "create", "--label", stranger, "theirs")
	unstarted := r.Run(t, "create", "--network=none", "--label", stranger, "--entrypoint", engine.AgentPath, "--volume=theirs:/v", r.spec.Image, engine.ScratchDir)
	// The user's own, of an image that was committed from a cell.
	r.Run(t, "create", "--network=none", "--label", stranger, r.spec.Image, "sh")
	r.Run(t, "volume", "create", "users")

	e := openAt(t, r.Host, defaultPatience)
	e.lease.hold(e, 100*time.Millisecond)
	leases := func() string { return r.Run(t, "volume", "ls", "--quiet", "--filter", "name=gpumatrix-lease") }
	var first string
	testbed.Eventually(t, "there is a lease", func() bool { first, _, _ = strings.Cut(leases(), "\n"); return first != "" })
	testbed.Eventually(t, "it is renewed", func() bool { return !strings.Contains(leases(), first) })
	e.lease.release()

	for _, want := range [][]string{nil, {"container " + unstarted[:12], "volume theirs"}} {
		removed, err := e.Sweep(t.Context())
		if err != nil || !slices.Equal(removed, want) {
			t.Errorf("removed %q (%v), want %q", removed, err, want)
		}
		e.facts.clock = e.facts.clock.Add(leaseTerm + time.Minute)
	}
	testbed.Must(t, e.Close())
	if left := r.Run(t, "volume", "ls", "--quiet"); left != "users" {
		t.Errorf("volumes afterwards: %s", left)
	}
}
