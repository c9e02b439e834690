package file

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/spelling"
	"github.com/gpumatrix/gpumatrix/matrix/internal/setting"
)

// A Host is one entry of the hosts section. Zero values stand for the defaults.
type Host struct {
	Name, Engine, Address, Context, TLS string

	Namespace, Resource, RuntimeClass, Registry, Arch string
	Tolerations, PullSecrets                          []string
	Jobs                                              int
	Wait                                              time.Duration
}

var (
	engines      = []string{"docker", "podman", "apptainer", "kubernetes", "local"}
	clusterArchs = []string{"amd64", "arm64"}

	// engineKeys lists what each engine takes beside its name.
	engineKeys = map[string][]string{
		"docker":     {"address", "context", "tls"},
		"podman":     {"address", "tls"},
		"kubernetes": {"context", "namespace", "resource", "runtime_class", "tolerations", "pull_secrets", "registry", "arch", "jobs", "wait"},
	}

	parseObjectName = setting.Shaped(`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$`, "a Kubernetes name; use small letters, digits and .-")
	parseResource   = setting.Shaped(`^(nvidia\.com|amd\.com|gpu\.intel\.com)/[\w.-]+$`, "a GPU resource under nvidia.com/, amd.com/ or gpu.intel.com/")
	parseTaint      = setting.Shaped(`^\w[\w./-]*(=[\w.-]*)?(:(NoSchedule|PreferNoSchedule|NoExecute))?$`, "a taint; write KEY, KEY=VALUE or KEY=VALUE:NoSchedule")
	parseRepository = setting.Shaped(`^[\w-]+[.:][\w.:-]+(/[a-z0-9][a-z0-9_.-]*)+$`, "a repository; write it like registry.example.com/team/cells, with no tag")
)

func (h *Host) keys(d *decoder) []key {
	return []key{
		{"engine", "engine", "What starts the cells. By default, docker.", literal(d, &h.Engine, oneOf("engine", engines))},
		{"address", "address", "An ssh://, tcp://, unix:// or npipe:// address.", literal(d, &h.Address, parseAddress)},
		{"context", "text", "The name of a Docker context, or of one in the kubeconfig.", literal(d, &h.Context, notEmpty)},
		{"tls", "text", "A folder with ca.pem, cert.pem and key.pem.", literal(d, &h.TLS, d.parseLocalPath)},
		{"namespace", "text", "The namespace of the Jobs. By default, the context's.", literal(d, &h.Namespace, parseObjectName)},
		{"resource", "text", "The GPU resource to ask for, such as nvidia.com/mig-1g.5gb.", literal(d, &h.Resource, parseResource)},
		{"runtime_class", "text", "The runtime class of pods that get a GPU.", literal(d, &h.RuntimeClass, parseObjectName)},
		{"tolerations", "texts", "Taints to tolerate, as KEY, KEY=VALUE or KEY=VALUE:EFFECT.", literals(d, &h.Tolerations, parseTaint)},
		{"pull_secrets", "texts", "The names of image pull secrets.", literals(d, &h.PullSecrets, parseObjectName)},
		{"registry", "text", "The repository that recipes' images are pushed to.", literal(d, &h.Registry, parseRepository)},
		{"arch", "arch", "The architecture of the nodes to use.", literal(d, &h.Arch, oneOf("arch", clusterArchs))},
		{"jobs", "text", "The most Jobs in flight. By default, 16.", literal(d, &h.Jobs, parseJobs)},
		{"wait", "text", "How long a pod may take to start. By default, 10m.", literal(d, &h.Wait, setting.ParseTimeout)},
	}
}

// DecodeHosts reads the root of a file that has a hosts section, or only its
// entries. It returns nil only if it has reported an error.
func DecodeHosts(root *source.Node, dir string, report *Report) []Host {
	d := &decoder{File: &File{Dir: dir}, Report: report}
	if !d.readVersion(root) {
		return nil
	}
	section := root
	if root.Get("hosts") != nil || root.Get("version") != nil {
		section = d.object(root, "a hosts file", []key{{name: "version"}, {name: "hosts"}})["hosts"]
	}
	hosts := decodeHosts(d, section)
	if hosts == nil && d.Errors.Len() == 0 {
		d.Fail(root, "the file names no host")
	}
	return hosts
}

func decodeHosts(d *decoder, n *source.Node) []Host {
	var hosts []Host
	for _, f := range d.fields(n) {
		name, err := setting.ParseHostName(f.Key.Text)
		d.OK(f.Key, err)
		host := Host{Name: name}
		host.decode(d, f.Value)
		hosts = append(hosts, host)
	}
	return hosts
}

func (h *Host) decode(d *decoder, n *source.Node) {
	known := h.keys(d)
	keys := d.object(n, "a host", known)
	if keys["engine"] == nil {
		h.Engine = engines[0]
	} else if h.Engine == "" {
		return
	}
	for _, k := range known[1:] {
		if keys[k.name] != nil && !slices.Contains(engineKeys[h.Engine], k.name) {
			d.Fail(keys[k.name], "the %s engine takes no %s", h.Engine, k.name)
			return
		}
	}
	if h.Address != "" && h.Context != "" {
		d.Fail(keys["context"], "a context has an address of its own; keep either address or context")
	} else if h.TLS != "" && !strings.HasPrefix(h.Address, "tcp://") {
		d.Fail(keys["tls"], "tls applies only to a tcp:// address")
	}
}

func oneOf(what string, choices []string) func(string) (string, error) {
	return func(text string) (string, error) { return setting.Choose(what, text, choices) }
}

func parseAddress(address string) (string, error) {
	switch scheme, rest, _ := strings.Cut(address, "://"); scheme {
	case "unix", "npipe":
		if strings.HasPrefix(rest, "/") {
			return address, nil
		}
	case "tcp", "ssh":
		// ssh would take a leading dash for an option.
		if u, err := url.Parse(address); err == nil && u.Hostname() != "" && u.Host[0] != '-' && rest[0] != '-' {
			if _, hasPassword := u.User.Password(); !hasPassword {
				return address, nil
			}
		}
	}
	return "", errors.New("an address looks like ssh://USER@HOST, tcp://HOST:2376, unix:///PATH or npipe:////./pipe/NAME, and holds no password")
}

func parseJobs(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return 0, fmt.Errorf("jobs must be a whole number above zero, not %q", text)
	}
	return n, nil
}

func (f *File) checkHostName(r *Report, name string, at *source.Node) {
	var names []string
	for _, h := range f.Hosts {
		names = append(names, h.Name)
	}
	switch {
	// In a matrix without hosts, this machine has the name local.
	case names == nil && name != "local":
		r.Fail(at, "there is no host %q; add it under hosts, or name a file of hosts with --hosts", name)
	case names != nil && !slices.Contains(names, name):
		r.Fail(at, "there is no host %q%s", name, spelling.Hint(name, names))
	}
}
