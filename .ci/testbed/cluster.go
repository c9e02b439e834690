package testbed

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
)

// A Cluster is a real Kubernetes cluster with one node, node1.
type Cluster struct {
	// Netns is the path of its network namespace.
	Netns string

	state, kubectl string
	// server is the address of a relay to the API server.
	server string
}

// StartCluster starts a cluster that holds some of an engine's images, and ends
// with the test.
func StartCluster(t testing.TB, d *Docker, images ...string) *Cluster {
	t.Helper()
	NeedRoot(t, "containerd", "ctr", "ip", "openssl", "unshare", "/usr/lib/cni/ptp")
	bin := filepath.Join(Conda(t, "kubernetes-server=1.34.3", "kubernetes-node=1.34.3", "kubernetes-client=1.34.3", "etcd"), "bin")
	state := ShortTempDir(t)
	cgroup := "gpumatrix-" + filepath.Base(state)
	t.Cleanup(func() {
		Eventually(t, "the cluster's cgroups are removed", func() bool { return removeCgroup(cgroup) })
	})
	pause := d.Busybox(t, `ENTRYPOINT ["/bin/sleep", "2147483647"]`)
	d.Run(t, append([]string{"save", "--output", filepath.Join(state, "images.tar"), pause}, images...)...)

	started := func() bool {
		_, err := os.Stat(filepath.Join(state, "started"))
		return err == nil
	}
	server, _ := startServer(t, state, started, "unshare", "--net", "--mount", "--uts",
		"env", "PATH="+bin+":"+os.Getenv("PATH"), filepath.Join(Root(), ".ci", "testbed", "cluster"), state, cgroup, pause)
	c := &Cluster{Netns: serverNetns(t, server.Process.Pid, 0), state: state, kubectl: filepath.Join(bin, "kubectl")}
	c.server = "https://" + relayInto(t, c.Netns, "127.0.0.1:6443").Addr().String()
	Eventually(t, "the node is ready", func() bool {
		taints, err := c.command("get", "node", "node1", "--output", "jsonpath={.spec.taints}").Output()
		return err == nil && len(taints) == 0
	})
	return c
}

// removeCgroup reports whether the cgroup is gone from every hierarchy.
func removeCgroup(name string) bool {
	tops, _ := filepath.Glob("/sys/fs/cgroup/*/" + name)
	var dirs []string
	for _, top := range append(tops, "/sys/fs/cgroup/"+name) {
		_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error { // What is not there needs no removal.
			if err == nil && entry.IsDir() {
				dirs = append(dirs, path)
			}
			return nil
		})
	}
	for _, dir := range slices.Backward(dirs) {
		_ = unix.Rmdir(dir) // The next call finds what stayed.
	}
	return len(dirs) == 0
}

func (c *Cluster) command(args ...string) *exec.Cmd {
	admin := []string{"--kubeconfig", filepath.Join(c.state, "admin"), "--server", c.server, "--cache-dir", filepath.Join(c.state, "cache")}
	return exec.Command(c.kubectl, append(admin, args...)...)
}

// Bin returns the folder that holds kubectl.
func (c *Cluster) Bin() string { return filepath.Dir(c.kubectl) }

// Kubectl runs kubectl as the administrator and returns what it printed, trimmed.
func (c *Cluster) Kubectl(t testing.TB, args ...string) string {
	t.Helper()
	return printedBy(t, c.command(args...))
}

// Kubeconfig returns a file for KUBECONFIG that acts as a service account.
func (c *Cluster) Kubeconfig(t testing.TB, namespace, account string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "kubeconfig")
	Must(t, os.WriteFile(file, fmt.Appendf(nil, `apiVersion: v1
kind: Config
current-context: test
clusters: [{name: test, cluster: {server: %q, certificate-authority: %s/tls.crt}}]
users: [{name: test, user: {token: %q}}]
contexts: [{name: test, context: {cluster: test, user: test, namespace: %s}}]
`, c.server, c.state, c.Kubectl(t, "create", "token", account, "--namespace", namespace), namespace), 0o600))
	return file
}
