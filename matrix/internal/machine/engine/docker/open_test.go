//go:build linux

package docker

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
)

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "\n") {
		t.Errorf("got %v, want one line with %q", err, words)
	}
}

func TestOpenSaysWhatToDo(t *testing.T) {
	lab := func(address string) matrix.Host {
		return matrix.Host{Name: "lab", Engine: matrix.Docker, Address: address}
	}
	const refusal = "#!/bin/sh\necho 'not today' >&2; exit 1"
	tests := []struct {
		host      matrix.Host
		installed string
		want      string
		absent    bool
	}{
		{matrix.Host{}, "", "install Docker or Podman", true},
		{matrix.Host{}, "docker", "only its client is installed", true},
		{matrix.Host{}, "docker dockerd", "sudo systemctl start docker", true},
		{matrix.Host{Engine: matrix.Docker}, "podman", "not installed", true},
		{matrix.Host{}, "podman", "Podman did not work either: 'podman system service' did not start: not today", false},
		{matrix.Host{Engine: matrix.Podman}, "", "podman program is not installed", false},
		{lab("unix://DIR/other"), "", "(from host lab); start it, or correct the address", false},
		{lab("lab:2375"), "", "write it as unix:///PATH", false},
		{lab("ssh://lab.invalid"), "", "install the OpenSSH client", false},
		{lab("ssh://lab.invalid"), "ssh", "not today; check that ssh logs in", false},
	}
	for _, test := range tests {
		t.Run("", func(t *testing.T) {
			dir := isolate(t)
			t.Setenv("PATH", dir)
			for name := range strings.FieldsSeq(test.installed) {
				writeFile(t, filepath.Join(dir, name), refusal)
			}
			test.host.Address = strings.Replace(test.host.Address, "DIR", dir, 1)
			_, err := Open(t.Context(), test.host)
			wantError(t, err, test.want)
			if errors.Is(err, engine.ErrAbsent) != test.absent {
				t.Errorf("%v: ErrAbsent should be %v", err, test.absent)
			}
		})
	}
	// Root may open any socket.
	wantError(t, advise(endpoint{kind: matrix.Docker, address: "unix:///s"}, errors.New("reworded"), fs.ErrPermission), "usermod -aG docker")
}

func TestOpenFallsBackToPodman(t *testing.T) {
	t.Setenv("PATH", testbed.PodmanProgram(t, 5)+":"+os.Getenv("PATH"))
	isolate(t)
	e, err := Open(t.Context(), matrix.Host{})
	testbed.Must(t, err)
	testbed.Must(t, e.Close())
	if e.facts.Kind != matrix.Podman || !strings.Contains(e.facts.Notice, "Podman 5.") {
		t.Errorf("wrong info: %+v", e.facts.Info)
	}
}

func TestOpenOverTLS(t *testing.T) {
	d := testbed.StartTLSDocker(t, testbed.DockerOptions{})
	opens := func(t *testing.T, host matrix.Host) {
		e, err := Open(t.Context(), host)
		testbed.Must(t, err)
		testbed.Must(t, e.Close())
		if e.facts.Address != d.Address {
			t.Errorf("opened %s", e.facts.Address)
		}
	}
	t.Run("a context that the docker command wrote", func(t *testing.T) {
		isolate(t)
		settings := strings.ReplaceAll("host="+d.Address+",ca=@/ca.pem,cert=@/cert.pem,key=@/key.pem", "@", d.Certs)
		testbed.Must(t, testbed.Command("docker", "context", "create", "lab", "--docker", settings))
		opens(t, matrix.Host{Context: "lab"})
		testbed.Must(t, testbed.Command("docker", "context", "use", "lab"))
		opens(t, matrix.Host{})
	})
	t.Run("variables", func(t *testing.T) {
		isolate(t)
		t.Setenv("DOCKER_HOST", d.Address)
		t.Setenv("DOCKER_TLS_VERIFY", "1")
		t.Setenv("DOCKER_CERT_PATH", d.Certs)
		opens(t, matrix.Host{})
	})
	for certs, want := range map[string]string{
		"":               "give the host a 'tls' folder",
		t.TempDir():      "TLS needs ca.pem",
		testbed.Certs(t): "unknown authority",
	} {
		_, err := Open(t.Context(), matrix.Host{Name: "lab", Engine: matrix.Docker, Address: d.Address, TLS: certs})
		wantError(t, err, want)
	}
}

func TestOpenPodmanOverSSH(t *testing.T) {
	p := testbed.StartPodman(t, 4)
	ssh := p.SSH(t)
	t.Setenv("PATH", ssh.Bin+":"+os.Getenv("PATH"))
	e, err := Open(t.Context(), matrix.Host{Name: "lab", Engine: matrix.Podman, Address: ssh.Host + strings.TrimPrefix(p.Host, "unix://")})
	testbed.Must(t, err)
	testbed.Must(t, e.Close())
	if e.facts.Kind != matrix.Podman || e.facts.SameMachine {
		t.Errorf("wrong info: %+v", e.facts.Info)
	}
}
