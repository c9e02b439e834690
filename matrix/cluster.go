package matrix

import (
	"fmt"
	"strconv"
	"time"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
)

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

var (
	clusterKeys  = []string{"namespace", "resource", "runtime_class", "tolerations", "pull_secrets", "registry", "arch", "jobs", "wait"}
	clusterArchs = []string{"amd64", "arm64"}

	parseObjectName = shaped(`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$`, "a Kubernetes name; use small letters, digits and .-")
	parseResource   = shaped(`^(nvidia\.com|amd\.com|gpu\.intel\.com)/[\w.-]+$`, "a GPU resource under nvidia.com/, amd.com/ or gpu.intel.com/")
	parseTaint      = shaped(`^\w[\w./-]*(=[\w.-]*)?(:(NoSchedule|PreferNoSchedule|NoExecute))?$`, "a taint; write KEY, KEY=VALUE or KEY=VALUE:NoSchedule")
	parseRepository = shaped(`^[\w-]+[.:][\w.:-]+(/[a-z0-9][a-z0-9_.-]*)+$`, "a repository; write it like registry.example.com/team/cells, with no tag")
)

func (r *reader) cluster(keys keyed) *Cluster {
	c := &Cluster{
		Namespace:    parsedLiteral(r, keys["namespace"], parseObjectName),
		Resource:     parsedLiteral(r, keys["resource"], parseResource),
		RuntimeClass: parsedLiteral(r, keys["runtime_class"], parseObjectName),
		Registry:     parsedLiteral(r, keys["registry"], parseRepository),
		Arch:         parsedLiteral(r, keys["arch"], func(text string) (string, error) { return choose("arch", text, clusterArchs) }),
		Jobs:         parsedLiteral(r, keys["jobs"], parseJobs),
		Wait:         parsedLiteral(r, keys["wait"], parseTimeout),
	}
	for _, entry := range keys["tolerations"].Entries() {
		c.Tolerations = append(c.Tolerations, parsedLiteral(r, entry, parseTaint))
	}
	for _, entry := range keys["pull_secrets"].Entries() {
		c.PullSecrets = append(c.PullSecrets, parsedLiteral(r, entry, parseObjectName))
	}
	return c
}

// parsedLiteral is parsed for a value that may hold no template.
func parsedLiteral[T any](r *reader, n *source.Node, parse func(string) (T, error)) (value T) {
	if text, ok := r.literal(n); ok {
		if v, err := parse(text); r.checked(n, err) {
			return v
		}
	}
	return value
}

func parseJobs(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return 0, fmt.Errorf("jobs must be a whole number above zero, not %q", text)
	}
	return n, nil
}
