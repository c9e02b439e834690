package matrix

import (
	"time"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file"
)

// Engine is the kind of program that starts a host's cells.
type Engine string

// The engines.
const (
	Docker    Engine = "docker"
	Podman    Engine = "podman"
	Apptainer Engine = "apptainer"
	Local     Engine = "local"
	// Kubernetes is a cluster, which itself chooses a machine for each cell.
	Kubernetes Engine = "kubernetes"
)

// A Host is a place where cells can run.
type Host struct {
	Name   string
	Engine Engine
	// Address is a unix://, tcp://, npipe:// or ssh:// URL.
	Address string
	// Context is the name of a Docker context, or of one in the kubeconfig.
	Context string
	// TLS is the absolute path of a folder with ca.pem, cert.pem and key.pem.
	TLS string
	// Cluster is nil unless the engine is Kubernetes.
	Cluster *Cluster
}

// A Cluster is what a host says of a Kubernetes cluster. Zero values stand for
// the defaults.
type Cluster struct {
	Namespace string
	// Resource replaces the usual name of its vendor's GPU resource.
	Resource     string
	RuntimeClass string
	// Tolerations holds taints, as KEY[=VALUE][:EFFECT].
	Tolerations []string
	PullSecrets []string
	// Registry is the repository that recipes' images are pushed to.
	Registry string
	// Arch is the GOARCH of the nodes to use.
	Arch string
	// Jobs caps the Jobs in flight.
	Jobs int
	// Wait is how long a pod may take to start.
	Wait time.Duration
}

func newHost(h file.Host) Host {
	host := Host{Name: h.Name, Engine: Engine(h.Engine), Address: h.Address, Context: h.Context, TLS: h.TLS}
	if host.Engine == Kubernetes {
		host.Cluster = &Cluster{
			Namespace: h.Namespace, Resource: h.Resource, RuntimeClass: h.RuntimeClass, Tolerations: h.Tolerations,
			PullSecrets: h.PullSecrets, Registry: h.Registry, Arch: h.Arch, Jobs: h.Jobs, Wait: h.Wait,
		}
	}
	return host
}
