package docker

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os/exec"
	"runtime"
	"strings"

	"github.com/moby/moby/client"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
)

// advise turns a failure to reach an engine into what to do about it.
func advise(at endpoint, err, dialErr error) error {
	name := map[matrix.Engine]string{matrix.Docker: "Docker", matrix.Podman: "Podman"}[at.kind]
	where := at.address
	if at.origin != "" {
		where += " (from " + at.origin + ")"
	}
	switch {
	case at.isSocket() && errors.Is(dialErr, fs.ErrPermission):
		return fmt.Errorf("no permission to use %s at %s; %s", name, where, howToGetPermission[at.kind])
	case at.isSocket() && dialErr != nil && at.origin != "":
		return fmt.Errorf("%s is not running at %s; start it, or correct the address", name, where)
	case at.isSocket() && dialErr != nil:
		return fmt.Errorf("%s %w at %s; %s", name, engine.ErrAbsent, where, howToStartDocker())
	case errors.Is(dialErr, exec.ErrNotFound):
		return fmt.Errorf("%s at %s needs the ssh command; install the OpenSSH client", name, where)
	case errors.Is(err, context.DeadlineExceeded):
		err = errors.New("no answer")
	case dialErr != nil:
		err = dialErr
	}
	return fmt.Errorf("cannot use %s at %s: %w%s", name, where, brief(err), whatToCheck(at, err))
}

var howToGetPermission = map[matrix.Engine]string{
	matrix.Docker: "run 'sudo usermod -aG docker $USER' and log in again",
	matrix.Podman: "use your own user's socket, or leave out the address",
}

var sbinDockerd = "/usr/sbin/dockerd"

func howToStartDocker() string {
	// Debian keeps the daemon off an ordinary user's PATH.
	hasDaemon := installed("dockerd") || installed(sbinDockerd)
	switch {
	case !installed("docker") && !hasDaemon:
		return "it is not installed either: install Docker or Podman, or name another machine under 'hosts'"
	case runtime.GOOS != "linux":
		return "start Docker Desktop"
	case !hasDaemon:
		return "only its client is installed: start Docker Desktop, install the engine, or set DOCKER_HOST"
	}
	return "start it with 'sudo systemctl start docker'"
}

func whatToCheck(at endpoint, err error) string {
	switch {
	case errors.Is(err, errNotLinux):
		return ""
	case at.scheme() == "ssh":
		return fmt.Sprintf("; check that ssh logs in there without a prompt and can run '%s info'", at.kind)
	case at.scheme() == "tcp" && at.certs != "":
		return "; check the address and the certificates in " + at.certs
	case at.scheme() == "tcp":
		return "; check the address, and give the host a 'tls' folder if the engine wants TLS"
	}
	return "; check the engine's own log"
}

// brief drops the client's wrappings, which name a placeholder address.
func brief(err error) error {
	if _, stderr, ok := strings.Cut(err.Error(), ": stderr="); ok && strings.TrimSpace(stderr) != "" {
		return errors.New(strings.TrimSuffix(strings.Join(strings.Fields(stderr), " "), "."))
	}
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err
	}
	if inner, ok := errors.AsType[*net.OpError](err); ok {
		return inner.Err
	}
	if strings.Contains(err.Error(), client.DummyHost) && client.IsErrConnectionFailed(err) {
		return errors.New("it does not accept connections")
	}
	return err
}

func installed(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}
