package docker

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/moby/moby/api/types/container"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/internal/shell"
	"github.com/gpumatrix/gpumatrix/results"
)

// This file writes the container settings in three forms: for Docker's API, for
// Podman's, and for the command line of both.

func applySettings(host *container.HostConfig, s results.ContainerSettings) {
	host.IpcMode = cmp.Or(container.IpcMode(s.IPC), host.IpcMode)
	host.CapAdd = append(host.CapAdd, s.CapAdd...)
	host.SecurityOpt = append(host.SecurityOpt, s.SecurityOpt...)
	for _, limit := range s.Ulimits {
		host.Ulimits = append(host.Ulimits, &container.Ulimit{Name: limit.Name, Soft: limit.Soft, Hard: limit.Hard})
	}
	for _, device := range s.ExtraDevices {
		host.Devices = append(host.Devices, container.DeviceMapping{PathOnHost: device.Source, PathInContainer: device.Target, CgroupPermissions: "rwm"})
	}
}

type (
	libpodSettings struct {
		CapAdd          []string       `json:"cap_add,omitempty"`
		Rlimits         []libpodRlimit `json:"r_limits,omitempty"`
		SELinux         []string       `json:"selinux_opts,omitempty"`
		Seccomp         string         `json:"seccomp_profile_path,omitempty"`
		AppArmor        string         `json:"apparmor_profile,omitempty"`
		NoNewPrivileges bool           `json:"no_new_privileges,omitempty"`
		IPC             struct {
			Mode string `json:"nsmode,omitempty"`
		} `json:"ipcns"`
	}
	libpodRlimit struct {
		Type string `json:"type"`
		Soft uint64 `json:"soft"`
		Hard uint64 `json:"hard"`
	}
)

func (s *libpodSettings) addSettings(host container.HostConfig) {
	s.IPC.Mode, s.CapAdd = string(host.IpcMode), host.CapAdd
	for _, limit := range host.Ulimits {
		// As an unsigned number, -1 is the kernel's own value for no limit.
		s.Rlimits = append(s.Rlimits, libpodRlimit{limit.Name, uint64(limit.Soft), uint64(limit.Hard)})
	}
	for _, option := range host.SecurityOpt {
		switch name, value, _ := strings.Cut(option, "="); name {
		case "label":
			s.SELinux = append(s.SELinux, value)
		case "seccomp":
			s.Seccomp = value
		case "apparmor":
			s.AppArmor = value
		case "no-new-privileges":
			s.NoNewPrivileges = true
		}
	}
}

func settingOptions(c *shell.Command, s results.ContainerSettings) {
	c.Option("--ipc", s.IPC)
	c.Option("--cap-add", s.CapAdd...)
	for _, option := range s.SecurityOpt {
		// Podman 4 takes this one only without a value.
		c.Option("--security-opt", strings.Replace(option, "no-new-privileges=true", "no-new-privileges", 1))
	}
	for _, limit := range s.Ulimits {
		c.Option("--ulimit", fmt.Sprintf("%s=%d:%d", limit.Name, limit.Soft, limit.Hard))
	}
	for _, device := range s.ExtraDevices {
		c.Option("--device", device.Source+":"+device.Target)
	}
}

var _ engine.EntrypointReader = (*Engine)(nil)

// Entrypoint implements engine.EntrypointReader.
func (e *Engine) Entrypoint(ctx context.Context, image string) ([]string, error) {
	found, err := e.client.ImageInspect(ctx, image)
	if err != nil {
		return nil, e.explain(ctx, err)
	}
	// ENTRYPOINT [""] is how a Dockerfile removes that of its base.
	if found.Config == nil || strings.Join(found.Config.Entrypoint, "") == "" {
		return nil, nil
	}
	return found.Config.Entrypoint, nil
}
