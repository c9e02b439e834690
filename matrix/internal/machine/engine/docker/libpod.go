package docker

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/client"
)

// Podman's copy of Docker's create call drops CDI devices before 5.4, creates
// missing bind sources, and fills variables from the service's own environment.
// So containers are created through Podman's own API, in these terms.
type (
	libpodSpec struct {
		Image       string            `json:"image"`
		Entrypoint  []string          `json:"entrypoint"`
		Command     []string          `json:"command"`
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations,omitempty"`
		Env         map[string]string `json:"env"`
		UnsetEnv    []string          `json:"unsetenv,omitempty"`
		EnvHost     bool              `json:"env_host"`
		HTTPProxy   bool              `json:"httpproxy"`
		User        string            `json:"user,omitempty"`
		Groups      []string          `json:"groups,omitempty"`
		WorkDir     string            `json:"work_dir,omitempty"`
		MakeWorkDir bool              `json:"create_working_dir,omitempty"`
		Stdin       bool              `json:"stdin"`
		Remove      bool              `json:"remove"`
		Systemd     string            `json:"systemd"`
		ShmSize     int64             `json:"shm_size,omitempty"`
		Mounts      []libpodMount     `json:"mounts,omitempty"`
		Volumes     []libpodVolume    `json:"volumes,omitempty"`
		Overlays    []libpodOverlay   `json:"overlay_volumes,omitempty"`
		Devices     []libpodDevice    `json:"devices,omitempty"`
		Limits      *libpodLimits     `json:"resource_limits,omitempty"`

		libpodSettings

		Health  *container.HealthConfig `json:"healthconfig"`
		Network struct {
			Mode string `json:"nsmode"`
		} `json:"netns"`
		Log struct {
			Driver string `json:"driver"`
		} `json:"log_configuration"`
	}
	libpodMount struct {
		Type        string   `json:"type"`
		Source      string   `json:"source"`
		Destination string   `json:"destination"`
		Options     []string `json:"options"`
	}
	libpodVolume struct {
		Name, Dest string
		Options    []string
		SubPath    string `json:",omitempty"`
	}
	libpodOverlay struct {
		Source      string `json:"source"`
		Destination string `json:"destination"`
	}
	libpodDevice struct {
		Path string `json:"path"`
	}
	libpodLimits struct {
		Memory struct {
			Limit int64 `json:"limit"`
			Swap  int64 `json:"swap"`
		} `json:"memory"`
	}
)

func (r request) libpod(rootless bool) libpodSpec {
	s := libpodSpec{
		Image: r.config.Image, Entrypoint: r.config.Entrypoint, Command: r.config.Cmd,
		Labels: r.config.Labels, Health: r.config.Healthcheck,
		User: r.config.User, WorkDir: r.config.WorkingDir, MakeWorkDir: r.config.WorkingDir != "",
		Stdin: r.config.OpenStdin, Remove: r.host.AutoRemove, Systemd: "false",
		Groups: r.host.GroupAdd, ShmSize: r.host.ShmSize, Env: map[string]string{},
	}
	s.Network.Mode, s.Log.Driver = string(r.host.NetworkMode), r.host.LogConfig.Type
	for _, variable := range r.config.Env {
		if name, value, ok := strings.Cut(variable, "="); ok {
			s.Env[name] = value
		} else {
			s.UnsetEnv = append(s.UnsetEnv, name)
		}
	}
	if r.host.Memory > 0 {
		s.Limits = new(libpodLimits)
		s.Limits.Memory.Limit, s.Limits.Memory.Swap = r.host.Memory, r.host.MemorySwap
	}
	if rootless && len(s.Groups) > 0 {
		// The host's group ids mean nothing in a user namespace; this is "keep-groups".
		s.Groups, s.Annotations = nil, map[string]string{"run.oci.keep_original_groups": "1"}
	}
	s.addSettings(r.host)
	s.addDevices(r.host)
	s.addMounts(r.host)
	return s
}

func (s *libpodSpec) addDevices(host container.HostConfig) {
	for _, d := range host.Devices {
		s.Devices = append(s.Devices, libpodDevice{d.PathOnHost + ":" + d.PathInContainer + ":" + d.CgroupPermissions})
	}
	// Only CDI requests get this far.
	for _, request := range host.DeviceRequests {
		for _, name := range request.DeviceIDs {
			s.Devices = append(s.Devices, libpodDevice{name})
		}
	}
}

func (s *libpodSpec) addMounts(host container.HostConfig) {
	for target, options := range host.Tmpfs {
		s.Mounts = append(s.Mounts, libpodMount{"tmpfs", "tmpfs", target, strings.Split(options, ",")})
	}
	for _, m := range host.Mounts {
		mode := "rw"
		if m.ReadOnly {
			mode = "ro"
		}
		switch m.Type {
		case typeView:
			// Podman 4 wants the source of a bind to exist already, but not that of an overlay.
			s.Overlays = append(s.Overlays, libpodOverlay{m.Source, m.Target})
		case mount.TypeVolume:
			s.Volumes = append(s.Volumes, libpodVolume{m.Source, m.Target, []string{mode, "nocopy"}, m.VolumeOptions.Subpath})
		default:
			s.Mounts = append(s.Mounts, libpodMount{"bind", m.Source, m.Target, []string{mode, "rbind"}})
		}
	}
}

func (e *Engine) createOnPodman(ctx context.Context, r request) (client.ContainerCreateResult, error) {
	var none client.ContainerCreateResult
	body, err := json.Marshal(r.libpod(e.facts.Rootless))
	if err != nil {
		return none, err
	}
	url := "http://" + client.DummyHost + "/v4.0.0/libpod/containers/create"
	call, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return none, err
	}
	call.Header.Set("Content-Type", "application/json")
	response, err := e.link.http.Do(call)
	if err != nil {
		return none, err
	}
	defer response.Body.Close()
	var answer struct {
		client.ContainerCreateResult
		Message string
	}
	err = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&answer)
	if response.StatusCode != http.StatusCreated {
		return none, errors.New(cmp.Or(answer.Message, "Podman answered "+response.Status))
	}
	return answer.ContainerCreateResult, err
}
