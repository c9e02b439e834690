package docker

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/client/pkg/versions"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/internal/owner"
)

const runLabel = "gpumatrix.run"

// scratchOptions let any user run programs from the scratch folder, which
// Docker's default for a tmpfs does not.
const scratchOptions = "rw,exec,nosuid,nodev,mode=1777"

// A request is a container to create, in Docker's terms.
type request struct {
	config container.Config
	host   container.HostConfig
}

func ownerLabels() map[string]string {
	return map[string]string{engine.OwnerLabel: string(owner.Self())}
}

func baseRequest(image string, mounts []mount.Mount) request {
	return request{
		config: container.Config{
			Image:       image,
			Entrypoint:  []string{engine.AgentPath},
			Cmd:         []string{engine.ScratchDir},
			Healthcheck: &container.HealthConfig{Test: []string{"NONE"}},
			Labels:      ownerLabels(),
		},
		host: container.HostConfig{
			LogConfig:   container.LogConfig{Type: "none"},
			NetworkMode: "none",
			Init:        new(false),
			Mounts:      mounts,
		},
	}
}

func cellRequest(spec engine.Spec, mounts []mount.Mount, f facts) request {
	r := baseRequest(spec.Image, mounts)
	configure(&r.config, spec)
	configureHost(&r.host, spec, f)
	// The agent exits when its input closes, so a killed CLI leaves nothing.
	r.config.AttachStdin, r.config.AttachStdout, r.config.AttachStderr = true, true, true
	r.config.OpenStdin, r.config.StdinOnce, r.host.AutoRemove = true, true, true
	return r
}

// configure and configureHost lay a cell over a request, and leave alone what
// the cell does not ask for.
func configure(config *container.Config, spec engine.Spec) {
	config.Labels[runLabel], config.Labels[engine.CellLabel] = spec.Run, spec.Cell
	config.User, config.WorkingDir = cmp.Or(spec.User, config.User), cmp.Or(spec.Workdir, config.WorkingDir)
	// A name without a value removes what the image presets.
	set, unset := spec.Environ()
	own := slices.Concat(set, unset)
	replaced := func(entry string) bool {
		return slices.ContainsFunc(own, func(e string) bool { return variableName(e) == variableName(entry) })
	}
	config.Env = append(slices.DeleteFunc(config.Env, replaced), own...)
}

func variableName(entry string) string {
	name, _, _ := strings.Cut(entry, "=")
	return name
}

func configureHost(host *container.HostConfig, spec engine.Spec, f facts) {
	tmpfs := map[string]string{engine.ScratchDir: scratchOptions}
	maps.Copy(tmpfs, host.Tmpfs)
	host.Tmpfs, host.ShmSize = tmpfs, cmp.Or(spec.Shm, host.ShmSize)
	if spec.Memory > 0 {
		// MemorySwap counts memory and swap together.
		host.Memory, host.MemorySwap = spec.Memory, spec.Memory
	}
	if spec.Network != "" || spec.WantsNetwork {
		host.NetworkMode = container.NetworkMode(cmp.Or(spec.Network, "default"))
	}
	applySettings(host, spec.ContainerSettings)
	if f.selinux && !slices.ContainsFunc(host.SecurityOpt, func(option string) bool { return strings.HasPrefix(option, "label=") }) {
		// The other way to let a cell read its mounts and devices is to relabel the user's files.
		host.SecurityOpt = append(host.SecurityOpt, "label=disable")
	}
	grant(host, spec.Access, f.Version)
}

func grant(host *container.HostConfig, access engine.Access, version string) {
	host.Runtime = cmp.Or(access.Runtime, host.Runtime)
	if len(access.NVIDIA) > 0 {
		host.DeviceRequests = append(host.DeviceRequests, nvidiaRequest(access.NVIDIA, version))
	}
	if len(access.CDI) > 0 {
		host.DeviceRequests = append(host.DeviceRequests, container.DeviceRequest{Driver: "cdi", DeviceIDs: access.CDI})
	}
	for _, path := range access.Devices {
		host.Devices = append(host.Devices, container.DeviceMapping{PathOnHost: path, PathInContainer: path, CgroupPermissions: "rwm"})
	}
	for _, group := range access.Groups {
		host.GroupAdd = append(host.GroupAdd, strconv.Itoa(group))
	}
	for _, bind := range access.Binds {
		host.Mounts = append(host.Mounts, bindMount(bind.Source, bind.Target, true))
	}
}

func nvidiaRequest(gpus []string, version string) container.DeviceRequest {
	// With no driver named, Docker may choose AMD's.
	r := container.DeviceRequest{Driver: "nvidia", DeviceIDs: gpus, Capabilities: [][]string{{"gpu"}}}
	if gpus[0] == "all" {
		r.Count, r.DeviceIDs = -1, nil
	}
	// From 29.2 "nvidia" tries CDI first, and the result would be recorded as the hook's.
	if versions.GreaterThanOrEqualTo(version, "29.2") {
		r.Driver = "nvidia.runtime-hook"
	}
	return r
}

// bindMount, unlike HostConfig.Binds, fails on a missing source instead of creating it.
func bindMount(source, target string, readOnly bool) mount.Mount {
	return mount.Mount{Type: mount.TypeBind, Source: source, Target: target, ReadOnly: readOnly}
}

func volumeMount(name, target string, readOnly bool) mount.Mount {
	return mount.Mount{
		Type: mount.TypeVolume, Source: name, Target: target, ReadOnly: readOnly,
		// The labels are for a volume that was pruned, which the engine makes anew.
		VolumeOptions: &mount.VolumeOptions{NoCopy: true, Labels: ownerLabels()},
	}
}
