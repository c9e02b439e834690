package docker

import (
	"cmp"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/moby/moby/api/types/system"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
)

var errNotLinux = errors.New("it does not run Linux containers; switch it to them")

// Abilities are those that every Docker and Podman has. An engine that has been
// opened may declare more.
var Abilities = engine.Abilities{
	Enforces:    []string{"shm", "user", "workdir", "network", "ipc", "ulimits", "cap_add", "security_opt", "extra_devices", "entrypoint"},
	Passthrough: []string{engine.ByCDI, engine.ByDevices},
	RunsImages:  true, StoresImages: true, StartsByDigest: true, CutsNetwork: true, KeepsCaches: true,
}

// facts are what an engine said of itself.
type facts struct {
	engine.Info
	selinux bool
	// clock is the engine's time when it was opened; zero if it did not say.
	clock time.Time
}

var goarch = map[string]string{"x86_64": "amd64", "aarch64": "arm64"}

func describe(at endpoint, info system.Info, podman bool, here engine.Info) (facts, error) {
	if info.OSType != "linux" {
		return facts{}, errNotLinux
	}
	secured := func(option string) bool {
		return slices.ContainsFunc(info.SecurityOptions, func(s string) bool { return strings.HasPrefix(s, "name="+option) })
	}
	f := facts{selinux: secured("selinux"), Info: engine.Info{
		Kind:     matrix.Docker,
		Version:  info.ServerVersion,
		OS:       info.OperatingSystem,
		Kernel:   info.KernelVersion,
		Arch:     cmp.Or(goarch[info.Architecture], info.Architecture),
		CPUs:     info.NCPU,
		Rootless: secured("rootless"),
		Runtimes: slices.Sorted(maps.Keys(info.Runtimes)),
		CDI:      len(info.CDISpecDirs) > 0,
		Address:  at.address,
	}}
	f.DefaultRuntime = info.DefaultRuntime
	f.Abilities = Abilities
	// Podman ignores parts of the requests that other clients of Docker's API make.
	f.TakesGuests = !podman
	// Without a memory cgroup of its own, as when it is rootless on cgroup v1,
	// an engine accepts a limit and drops it. Podman tells of that in a warning
	// when the container is created.
	if info.MemoryLimit || podman && (!f.Rootless || info.CgroupVersion != "1") {
		f.Enforces = append(slices.Clip(f.Enforces), "memory")
	}
	if podman {
		// Podman lists every runtime that it has heard of, and its API cannot choose one.
		f.Kind, f.CDI, f.Runtimes, f.DefaultRuntime = matrix.Podman, true, nil, ""
	} else {
		f.Passthrough = append(slices.Clip(f.Passthrough), engine.ByHook, engine.ByRuntime)
	}
	f.clock, _ = time.Parse(time.RFC3339Nano, info.SystemTime)
	f.Machine, f.SameMachine = locate(at, info, here)
	return f, nil
}

// locate tells which machine an engine runs on, and whether it sees our files.
// A socket proves nothing: it may be forwarded, or mounted into our container.
func locate(at endpoint, info system.Info, here engine.Info) (machine string, same bool) {
	switch {
	case at.isSocket() && strings.Contains(info.OperatingSystem, "Docker Desktop"):
		return here.Machine, false // Its virtual machine uses this machine's GPUs.
	case info.Name == here.Machine && info.KernelVersion == here.Kernel:
		// A container on the host's network has the host's name, but not its files.
		return here.Machine, at.isSocket() && exists(info.DockerRootDir)
	case at.isSocket():
		return info.Name, false
	}
	// Names such as "ubuntu" or "docker-desktop" are not one machine's alone.
	address, err := url.Parse(at.address)
	if err != nil {
		return info.Name, false
	}
	return info.Name + "@" + address.Hostname(), false
}
