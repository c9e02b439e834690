package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/internal/process"
)

// openPodman tries the host's address, CONTAINER_HOST, the user's Podman
// socket, and last a service of its own.
func openPodman(ctx context.Context, host matrix.Host) (*Engine, error) {
	if host.Address != "" {
		return open(ctx, written(matrix.Podman, host), defaultPatience)
	}
	if address := os.Getenv("CONTAINER_HOST"); address != "" {
		return open(ctx, endpoint{kind: matrix.Podman, address: address, origin: "CONTAINER_HOST"}, defaultPatience)
	}
	if socket := podmanSocket(); exists(socket) {
		if e, err := open(ctx, endpoint{kind: matrix.Podman, address: "unix://" + socket}, defaultPatience); err == nil {
			return e, nil
		}
	}
	if runtime.GOOS != "linux" {
		return nil, errors.New("give the Podman host the address of its machine's socket, which 'podman machine inspect' shows")
	}
	if !installed("podman") {
		return nil, errors.New("the podman program is not installed; install it, or give the host an address")
	}
	return openPrivatePodman(ctx)
}

func podmanSocket() string {
	fallback := "/run"
	if uid := os.Geteuid(); uid != 0 {
		fallback = fmt.Sprintf("/run/user/%d", uid)
	}
	return filepath.Join(cmp.Or(os.Getenv("XDG_RUNTIME_DIR"), fallback), "podman", "podman.sock")
}

func openPrivatePodman(ctx context.Context) (*Engine, error) {
	scratch, err := process.NewScratch()
	if err != nil {
		return nil, err
	}
	socket := filepath.Join(scratch.Dir, "sock")
	cmd := exec.Command("podman", "system", "service", "--time=0", "unix://"+socket)
	// Podman's monitor leaves a file named "oom" in its working folder.
	cmd.Dir = scratch.Dir
	// Even an empty CONTAINER_HOST makes the program a mere client.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return variable == "CONTAINER_HOST=" })
	service, err := process.StartService(cmd)
	if err != nil {
		return nil, errors.Join(err, scratch.Remove())
	}
	stop := func() error {
		service.Stop()
		return scratch.Remove()
	}
	if err := awaitSocket(ctx, socket, service); err != nil {
		return nil, errors.Join(err, stop())
	}
	e, err := open(ctx, endpoint{kind: matrix.Podman, address: "unix://" + socket, origin: "a private service"}, defaultPatience)
	if err != nil {
		return nil, errors.Join(err, stop())
	}
	e.stopService = stop
	return e, nil
}

func awaitSocket(ctx context.Context, socket string, service *process.Service) error {
	deadline := time.After(4 * defaultPatience)
	for {
		if conn, err := net.Dial("unix", socket); err == nil {
			return conn.Close()
		}
		select {
		case <-time.After(10 * time.Millisecond):
			continue
		case <-ctx.Done():
			return ctx.Err()
		case <-service.Exited:
		case <-deadline:
		}
		return fmt.Errorf("'podman system service' did not start: %s; see whether 'podman info' works",
			cmp.Or(service.Stderr.String(), "it gave no reason"))
	}
}
