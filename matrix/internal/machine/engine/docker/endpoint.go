package docker

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/moby/moby/client"

	"github.com/gpumatrix/gpumatrix/matrix"
)

// An endpoint says where an engine listens.
type endpoint struct {
	kind    matrix.Engine
	address string
	// certs is a folder with ca.pem, cert.pem and key.pem; empty without TLS.
	certs      string
	skipVerify bool
	// origin names the setting that chose the address; empty for the default.
	origin string
}

// defaultAddress is a variable so that tests keep off the machine's own engine.
var defaultAddress = client.DefaultDockerHost

// findDocker follows the docker command: what the host says, then DOCKER_HOST,
// DOCKER_CONTEXT, the current context and the default socket.
func findDocker(host matrix.Host) (endpoint, error) {
	if host.Context == "" && host.Address != "" {
		return written(matrix.Docker, host), nil
	}
	name := host.Context
	if name == "" && os.Getenv("DOCKER_HOST") == "" {
		name = cmp.Or(os.Getenv("DOCKER_CONTEXT"), currentContext())
	}
	if name == "" || name == "default" {
		return fromEnvironment(), nil
	}
	return fromContext(name)
}

func written(kind matrix.Engine, host matrix.Host) endpoint {
	return endpoint{kind: kind, address: host.Address, certs: host.TLS, origin: "host " + host.Name}
}

func fromEnvironment() endpoint {
	at := endpoint{kind: matrix.Docker, address: defaultAddress}
	if address := strings.TrimSpace(os.Getenv("DOCKER_HOST")); address != "" {
		at.address, at.origin = address, "DOCKER_HOST"
		if !strings.Contains(address, "://") {
			at.address = "tcp://" + address
		}
	}
	if verify := os.Getenv("DOCKER_TLS_VERIFY") != ""; verify || os.Getenv("DOCKER_TLS") != "" {
		at.certs, at.skipVerify = cmp.Or(os.Getenv("DOCKER_CERT_PATH"), configDir()), !verify
	}
	return at
}

func configDir() string {
	home, _ := os.UserHomeDir() // Without one there is no configuration to find.
	return cmp.Or(os.Getenv("DOCKER_CONFIG"), filepath.Join(home, ".docker"))
}

// currentContext, like the docker command, goes on without a configuration
// that it cannot read.
func currentContext() string {
	var config struct{ CurrentContext string }
	_ = readJSON(filepath.Join(configDir(), "config.json"), &config)
	return config.CurrentContext
}

func fromContext(name string) (endpoint, error) {
	var meta struct {
		Endpoints struct {
			Docker struct {
				Host          string
				SkipTLSVerify bool
			}
		}
	}
	contexts, id := filepath.Join(configDir(), "contexts"), fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
	err := readJSON(filepath.Join(contexts, "meta", id, "meta.json"), &meta)
	if errors.Is(err, fs.ErrNotExist) {
		return endpoint{}, fmt.Errorf("there is no Docker context %q; 'docker context ls' lists them", name)
	}
	if err != nil {
		return endpoint{}, fmt.Errorf("cannot read the Docker context %q: %w", name, err)
	}
	found := meta.Endpoints.Docker
	at := endpoint{kind: matrix.Docker, address: found.Host, skipVerify: found.SkipTLSVerify, origin: "Docker context " + name}
	if certs := filepath.Join(contexts, "tls", id, "docker"); exists(certs) || at.skipVerify {
		at.certs = certs
	}
	return at, nil
}

func readJSON(path string, v any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, v)
}

// exists takes a file that this user may not see to be there.
func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil || errors.Is(err, fs.ErrPermission)
}

func (at endpoint) scheme() string {
	scheme, _, _ := strings.Cut(at.address, "://")
	return scheme
}

func (at endpoint) isSocket() bool { return at.scheme() == "unix" || at.scheme() == "npipe" }
