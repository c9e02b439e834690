package docker

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/gpumatrix/gpumatrix/matrix"
)

// isolate keeps a test away from this machine's own engines and configuration,
// and returns the folder that stands in for them.
func isolate(t testing.TB) string {
	dir := t.TempDir()
	for _, name := range []string{"DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_TLS", "DOCKER_TLS_VERIFY", "DOCKER_CERT_PATH", "CONTAINER_HOST"} {
		t.Setenv(name, "")
	}
	t.Setenv("DOCKER_CONFIG", dir)
	t.Setenv("XDG_RUNTIME_DIR", dir)
	address, dockerd := defaultAddress, sbinDockerd
	defaultAddress, sbinDockerd = "unix://"+filepath.Join(dir, "sock"), filepath.Join(dir, "dockerd")
	t.Cleanup(func() { defaultAddress, sbinDockerd = address, dockerd })
	return dir
}

func writeFile(t testing.TB, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
}

func TestFindDockerFollowsTheDockerCommand(t *testing.T) {
	type env = map[string]string
	tests := []struct {
		name    string
		host    matrix.Host
		env     env
		current string
		want    string
	}{
		{"default", matrix.Host{}, nil, "", "default"},
		{"current context", matrix.Host{}, nil, "a", "unix:///a"},
		{"DOCKER_CONTEXT over the current one", matrix.Host{}, env{"DOCKER_CONTEXT": "b"}, "a", "unix:///b"},
		{"the default context by name", matrix.Host{}, env{"DOCKER_CONTEXT": "default"}, "a", "default"},
		{"DOCKER_HOST over both", matrix.Host{}, env{"DOCKER_HOST": "unix:///env", "DOCKER_CONTEXT": "b"}, "a", "unix:///env"},
		{"DOCKER_HOST without a scheme", matrix.Host{}, env{"DOCKER_HOST": "lab:2375"}, "", "tcp://lab:2375"},
		{"written address", matrix.Host{Address: "ssh://lab"}, env{"DOCKER_HOST": "unix:///env"}, "a", "ssh://lab"},
		{"written context", matrix.Host{Context: "b"}, env{"DOCKER_HOST": "unix:///env"}, "a", "unix:///b"},
		{"missing context", matrix.Host{Context: "c"}, nil, "", `there is no Docker context "c"; 'docker context ls' lists them`},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			dir := isolate(t)
			writeFile(t, filepath.Join(dir, "config.json"), fmt.Sprintf(`{"currentContext": %q}`, test.current))
			for _, name := range []string{"a", "b"} {
				meta := fmt.Sprintf("%s/contexts/meta/%x/meta.json", dir, sha256.Sum256([]byte(name)))
				writeFile(t, meta, `{"Endpoints": {"docker": {"Host": "unix:///`+name+`"}}}`)
			}
			for name, value := range test.env {
				t.Setenv(name, value)
			}
			at, err := findDocker(test.host)
			got := at.address
			if err != nil {
				got = err.Error()
			} else if got == defaultAddress {
				got = "default"
			}
			if got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}

func FuzzAddress(f *testing.F) {
	for _, seed := range []string{"", "unix://", "unix:///a b", "tcp://[::1]:1", "tcp://:", "ssh://a@b:22/c", "ssh://-oX", "npipe:////./pipe/x", "http://x", "%"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, address string) {
		// The dialer is never called.
		if dial, err := (endpoint{kind: matrix.Docker, address: address}).dialer(); dial == nil && err == nil {
			t.Error("neither a dialer nor an error")
		}
	})
}
