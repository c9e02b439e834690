package docker

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/docker/cli/cli/config"
	contexts "github.com/docker/cli/cli/context/docker"
	"github.com/docker/cli/cli/context/store"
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
	file, _ := config.Load(configDir())
	return file.CurrentContext
}

func fromContext(name string) (endpoint, error) {
	types := store.NewConfig(nil, store.EndpointTypeGetter(contexts.DockerEndpoint, func() any { return new(contexts.EndpointMeta) }))
	all := store.New(filepath.Join(configDir(), "contexts"), types)
	metadata, err := all.GetMetadata(name)
	if errdefs.IsNotFound(err) {
		return endpoint{}, fmt.Errorf("there is no Docker context %q; 'docker context ls' lists them", name)
	}
	var found contexts.EndpointMeta
	if err == nil {
		found, err = contexts.EndpointFromContext(metadata)
	}
	if err != nil {
		return endpoint{}, fmt.Errorf("cannot read the Docker context %q: %w", name, err)
	}
	at := endpoint{kind: matrix.Docker, address: found.Host, skipVerify: found.SkipTLSVerify, origin: "Docker context " + name}
	if certs := filepath.Join(all.GetStorageInfo(name).TLSPath, contexts.DockerEndpoint); exists(certs) || at.skipVerify {
		at.certs = certs
	}
	return at, nil
}

// exists reports whether a file is there. One that this user may not see counts.
func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil || errors.Is(err, fs.ErrPermission)
}

func (at endpoint) scheme() string {
	scheme, _, _ := strings.Cut(at.address, "://")
	return scheme
}

func (at endpoint) isSocket() bool { return at.scheme() == "unix" || at.scheme() == "npipe" }
