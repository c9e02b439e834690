package testbed

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// rootlessUID is the user of a rootless engine. It exists only in the engine's
// own mount namespace, so no user is added to the machine.
const rootlessUID = 1500

// asUserScript runs its arguments as that user. It starts as root in the
// engine's folder, in new mount and network namespaces.
const asUserScript = `uid=$1 && shift
ip link set lo up
mkdir -p etc work home run/user/$uid
(cat /etc/passwd; echo "tester:x:$uid:$uid::$PWD/home:/bin/sh") >etc/passwd
(cat /etc/group; echo "tester:x:$uid:") >etc/group
echo tester:200000:65536 | tee etc/subuid >etc/subgid
chown -R $uid:$uid . && chown 0:0 etc etc/* && chmod 755 .
mount -t overlay -o "lowerdir=/etc,upperdir=$PWD/etc,workdir=$PWD/work" overlay /etc
mount --bind run /run
mount -t tmpfs tmpfs /dev/shm
exec setpriv --reuid $uid --regid $uid --clear-groups env -i HOME="$PWD/home" XDG_RUNTIME_DIR=/run/user/$uid \
	CONTAINERS_CONF="$PWD/containers.conf" PATH=/usr/sbin:/usr/bin:/sbin:/bin "$@"`

// startRootless starts an engine that listens on dir/sock. The shell commands
// in prepare first run as root in its mount namespace.
func startRootless(t testing.TB, dir, prepare string, command ...string) *Docker {
	t.Helper()
	socket := filepath.Join(dir, "sock")
	d := &Docker{Host: "unix://" + socket}
	answers := func() bool { return listening("unix", socket)() && d.Command("version").Run() == nil }
	asUser := []string{"unshare", "--net", "--mount", "sh", "-ec", prepare + "\n" + asUserScript, "sh", fmt.Sprint(rootlessUID)}
	d.daemon, d.exited = startServer(t, dir, answers, append(asUser, command...)...)
	return d
}

// StartRootlessDocker starts an empty Docker of an ordinary user, which ends
// with the test. It has no cgroups, so it drops a memory limit. It can bind
// only what any user may read: see OpenTempDir. The folders in path come first
// on its PATH, as for a hook.
func StartRootlessDocker(t testing.TB, path ...string) *Docker {
	t.Helper()
	return startRootlessDocker(t, "", path)
}

// StartRootlessDocker starts an ordinary user's engine on a machine with the hardware.
func (s *StandIn) StartRootlessDocker(t testing.TB) *Docker {
	t.Helper()
	return startRootlessDocker(t, s.enterForUser(), nil)
}

// StartRootlessPodman is StartRootlessDocker for Podman, with runc.
func (s *StandIn) StartRootlessPodman(t testing.TB) *Podman {
	t.Helper()
	return startRootlessPodman(t, s.enterForUser())
}

// enterForUser is Enter for a rootless engine. That may mount proc and sysfs only
// while a copy of each is in full view, and the hardware covers parts of the first ones.
func (s *StandIn) enterForUser() string {
	return fmt.Sprintf(`for name in proc sys; do mkdir %[1]q/$name; mount --rbind /$name %[1]q/$name; done; `, s.dir) + s.Enter()
}

func startRootlessDocker(t testing.TB, prepare string, path []string) *Docker {
	t.Helper()
	NeedRoot(t, "docker", "ip", "unshare", "setpriv", "rootlesskit", "newuidmap")
	dir := ShortTempDir(t)
	// "network: host" works only in a network namespace that the user owns.
	d := startRootless(t, dir, prepare, append([]string{"rootlesskit", "--net=host", "--copy-up=/etc", "--copy-up=/run", "--propagation=rslave",
		"unshare", "--net", "sh", "-ec", `for dir; do PATH=$dir:$PATH; done
ip link set lo up
echo '{}' >daemon.json
exec dockerd --config-file daemon.json --host "unix://$PWD/sock" --group 0 \
	--bridge=none --iptables=false --ip-forward=false --ip-masq=false --storage-driver vfs`, "sh"}, path...)...)
	d.launchers = 2 // RootlessKit runs as a parent and a child.
	return d
}

// StartRootlessPodman is StartRootlessDocker for Debian's Podman.
func StartRootlessPodman(t testing.TB) *Podman {
	t.Helper()
	return startRootlessPodman(t, "")
}

func startRootlessPodman(t testing.TB, prepare string) *Podman {
	t.Helper()
	NeedRoot(t, "docker", "ip", "unshare", "setpriv", "podman", "runc", "newuidmap")
	dir := ShortTempDir(t)
	config := "[engine]\nruntime = 'runc'\ncgroup_manager = 'cgroupfs'\nevents_logger = 'file'\n"
	Must(t, os.WriteFile(filepath.Join(dir, "containers.conf"), []byte(config), 0o644))
	Must(t, os.MkdirAll(filepath.Join(dir, "run", "cdi"), 0o755))
	d := startRootless(t, dir, prepare, "podman", "system", "service", "--time=0", "unix://"+filepath.Join(dir, "sock"))
	return &Podman{Docker: d, CDIDir: filepath.Join(dir, "run", "cdi")}
}

// OpenTempDir is t.TempDir for files that a rootless engine must reach.
func OpenTempDir(t testing.TB) string {
	t.Helper()
	dir := ShortTempDir(t)
	Must(t, os.Chmod(dir, 0o755))
	return dir
}
