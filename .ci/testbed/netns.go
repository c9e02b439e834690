package testbed

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// serverNetns returns the path of the network namespace of a server that
// startServer started.
func serverNetns(t testing.TB, parent, launchers int) string {
	t.Helper()
	pid := strconv.Itoa(parent)
	for range 2 + launchers { // From unshare to its sh, and on to the server.
		// Any thread of a Go program may have started its child.
		children, err := exec.Command("sh", "-c", `cat /proc/"$1"/task/*/children`, "sh", pid).Output()
		Must(t, err)
		pid, _, _ = strings.Cut(string(children), " ")
	}
	return filepath.Join("/proc", pid, "ns", "net")
}

// inNetns opens a socket in a network namespace, given by its path.
func inNetns[Socket any](netns string, open func(network, address string) (Socket, error), address string) (socket Socket, err error) {
	// The thread must go back and live on: servers that it once started would
	// get their parent's death signal if it ended.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	own, err := os.Open("/proc/thread-self/ns/net")
	if err != nil {
		return socket, err
	}
	defer own.Close()
	other, err := os.Open(netns)
	if err != nil {
		return socket, err
	}
	defer other.Close()
	if err := unix.Setns(int(other.Fd()), unix.CLONE_NEWNET); err != nil {
		return socket, err
	}
	socket, err = open("tcp", address)
	if err := unix.Setns(int(own.Fd()), unix.CLONE_NEWNET); err != nil {
		panic(err)
	}
	return socket, err
}

// relayInto returns a link on this machine's loopback to an address in a
// network namespace.
func relayInto(t testing.TB, netns, address string) *Link {
	t.Helper()
	return relay(t, func() (net.Conn, error) { return inNetns(netns, net.Dial, address) })
}
