package matrix

import (
	"cmp"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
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

var (
	hostKeys = append([]string{"engine", "address", "context", "tls"}, clusterKeys...)
	engines  = texts([]Engine{Docker, Podman, Apptainer, Kubernetes, Local})

	// engineKeys lists what each engine takes beside its name.
	engineKeys = map[Engine][]string{
		Docker: {"address", "context", "tls"}, Podman: {"address", "tls"}, Kubernetes: append([]string{"context"}, clusterKeys...),
	}
)

// loadHostsFile reads a file with a hosts section, or with only its entries.
func (l *loader) loadHostsFile(path string) error {
	data, err := readFile(path)
	if err != nil {
		return fmt.Errorf("reading the hosts file: %w", err)
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return err
	}
	root := source.Parse(data, path, &l.errors)
	if root != nil && l.checkRoot(root) {
		section := root
		if root.Get("hosts") != nil || root.Get("version") != nil {
			section = l.object(root, "a hosts file", []string{"version", "hosts"})["hosts"]
		}
		if l.doc.hosts = l.hosts(section, dir); l.doc.hosts == nil && l.errors.Len() == 0 {
			l.fail(root, "the file names no host")
		}
	}
	if l.doc.hosts == nil {
		return problems(&l.errors)
	}
	return nil
}

func (r *reader) hosts(n *source.Node, dir string) []Host {
	var hosts []Host
	for _, f := range r.fields(n) {
		name, err := parseHostName(f.Key.Text)
		r.checked(f.Key, err)
		host := r.host(f.Value, dir)
		host.Name = name
		hosts = append(hosts, host)
	}
	return hosts
}

func (r *reader) host(n *source.Node, dir string) Host {
	keys := r.object(n, "a host", hostKeys)
	text := func(key string) string {
		value, ok := r.literal(keys[key])
		if ok && value == "" {
			r.fail(keys[key], "%s is empty; give it a value or remove it", key)
		}
		return value
	}
	engine, err := choose("engine", cmp.Or(text("engine"), string(Docker)), engines)
	if !r.checked(keys["engine"], err) {
		return Host{}
	}
	host := Host{Engine: Engine(engine), Address: text("address"), Context: text("context")}
	if folder := text("tls"); folder != "" {
		host.TLS = localPath(dir, folder)
	}
	if host.Engine == Kubernetes {
		host.Cluster = r.cluster(keys)
	}
	r.checkConnection(host, keys)
	return host
}

func (r *reader) checkConnection(host Host, keys keyed) {
	for _, key := range hostKeys[1:] {
		if keys[key] != nil && !slices.Contains(engineKeys[host.Engine], key) {
			r.fail(keys[key], "the %s engine takes no %s", host.Engine, key)
			return
		}
	}
	switch {
	case host.Address != "" && host.Context != "":
		r.fail(keys["context"], "a context has an address of its own; keep either address or context")
	case host.Address != "" && !validAddress(host.Address):
		r.fail(keys["address"], "an address looks like ssh://USER@HOST, tcp://HOST:2376, unix:///PATH or npipe:////./pipe/NAME, and holds no password")
	case host.TLS != "" && !strings.HasPrefix(host.Address, "tcp://"):
		r.fail(keys["tls"], "tls applies only to a tcp:// address")
	}
}

func validAddress(address string) bool {
	switch scheme, rest, _ := strings.Cut(address, "://"); scheme {
	case "unix", "npipe":
		return strings.HasPrefix(rest, "/")
	case "tcp", "ssh":
		u, err := url.Parse(address)
		if err != nil {
			return false
		}
		_, hasPassword := u.User.Password()
		// ssh would take a leading dash for an option.
		return u.Hostname() != "" && !hasPassword && !strings.HasPrefix(u.Host, "-") && !strings.HasPrefix(rest, "-")
	default:
		return false
	}
}
