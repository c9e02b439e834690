package testbed

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A Docker is a real Docker engine.
type Docker struct {
	// Host is its address, as DOCKER_HOST takes it.
	Host string
	// daemon is nil unless the test started it.
	daemon *exec.Cmd
	exited chan struct{}
	// launchers counts the processes between startServer's shell and the daemon.
	launchers int
}

// DockerOptions stand in for hardware below a private daemon.
type DockerOptions struct {
	// Path is a folder to put first on the daemon's PATH, as for a hook.
	Path string
	// Prepare is a bash command to run in the daemon's own mount and network
	// namespaces before it starts.
	Prepare string
}

// SharedDocker returns the engine that DOCKER_HOST names, which keeps images
// from one test to the next and may hold other tests' containers. Without that
// variable it starts a private one.
func SharedDocker(t testing.TB) *Docker {
	t.Helper()
	Need(t, "docker")
	if sharedHost != "" {
		return &Docker{Host: sharedHost}
	}
	return StartDocker(t, DockerOptions{})
}

var sharedHost = os.Getenv("DOCKER_HOST")

// StartDocker starts an empty engine that ends with the test.
func StartDocker(t testing.TB, options DockerOptions) *Docker {
	t.Helper()
	NeedRoot(t, "docker", "dockerd", "ip", "unshare")
	state := ShortTempDir(t)
	d := &Docker{Host: "unix://" + filepath.Join(state, "sock")}
	answers := func() bool {
		return listening("unix", filepath.Join(state, "sock"))() && d.Command("version").Run() == nil
	}
	d.daemon, d.exited = startServer(t, state, answers,
		"env", "PATH="+strings.TrimPrefix(options.Path+":"+os.Getenv("PATH"), ":"),
		filepath.Join(Root(), ".ci", "dockerd"), state, filepath.Join(state, "data"), options.Prepare)
	return d
}

// Kill ends a private daemon and its containers at once, as a power cut would.
func (d *Docker) Kill() {
	_ = d.daemon.Process.Kill() // It may be gone already.
	<-d.exited
}

// Netns returns the path of a private daemon's network namespace, for nsenter.
func (d *Docker) Netns(t testing.TB) string {
	t.Helper()
	return serverNetns(t, d.daemon.Process.Pid, d.launchers)
}

// Command returns a command of the docker CLI for this engine.
func (d *Docker) Command(args ...string) *exec.Cmd {
	return exec.Command("docker", append([]string{"--host", d.Host}, args...)...)
}

// Run runs the docker CLI and returns what it printed, trimmed.
func (d *Docker) Run(t testing.TB, args ...string) string {
	t.Helper()
	return printedBy(t, d.Command(args...))
}
