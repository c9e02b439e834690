package docker

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/moby/moby/api/types/system"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/internal/owner"
	"github.com/gpumatrix/gpumatrix/results"
)

// These are the requests whose effect takes hardware, SELinux, swap, a network
// or a newer engine to show.
func TestRequests(t *testing.T) {
	access := func(a engine.Access) engine.Spec { return engine.Spec{Access: a} }
	old, recent := facts{Info: engine.Info{Version: "20.10.24+dfsg1"}}, facts{Info: engine.Info{Version: "29.2.0"}}
	tests := []struct {
		spec           engine.Spec
		facts          facts
		docker, podman string
	}{
		{access(engine.Access{NVIDIA: []string{"all"}}), old, `"Driver":"nvidia","Count":-1,"DeviceIDs":null,"Capabilities":[["gpu"]]`, ""},
		{access(engine.Access{NVIDIA: []string{"GPU-1"}}), recent, `"Driver":"nvidia.runtime-hook","Count":0,"DeviceIDs":["GPU-1"]`, ""},
		{access(engine.Access{CDI: []string{"a.com/gpu=0"}}), recent, `"Driver":"cdi","Count":0,"DeviceIDs":["a.com/gpu=0"]`, `"devices":[{"path":"a.com/gpu=0"}]`},
		{access(engine.Access{Devices: []string{"/dev/kfd"}}), old, `"CgroupPermissions":"rwm"`, `"path":"/dev/kfd:/dev/kfd:rwm"`},
		{access(engine.Access{Groups: []int{44}}), facts{Info: engine.Info{Rootless: true}}, `"GroupAdd":["44"]`, `"run.oci.keep_original_groups":"1"`},
		{engine.Spec{Launch: results.Launch{Memory: 7 << 20}}, old, `"MemorySwap":7340032`, `"limit":7340032,"swap":7340032`},
		{engine.Spec{WantsNetwork: true}, old, `"NetworkMode":"default"`, `"nsmode":"default"`},
		{engine.Spec{Launch: results.Launch{Network: "none"}, WantsNetwork: true}, old, `"NetworkMode":"none"`, `"nsmode":"none"`},
		{engine.Spec{Launch: results.Launch{Network: "host"}}, old, `"NetworkMode":"host"`, `"nsmode":"host"`},
		{engine.Spec{}, facts{selinux: true}, `"SecurityOpt":["label=disable"]`, `"selinux_opts":["disable"]`},
		{engine.Spec{}, old, `"SecurityOpt":null`, `"env_host":false,"httpproxy":false`},
	}
	for _, test := range tests {
		r := cellRequest(test.spec, nil, test.facts)
		for want, body := range map[string]any{test.docker: r.host, test.podman: r.libpod(test.facts.Rootless)} {
			if got, _ := json.Marshal(body); !strings.Contains(string(got), want) {
				t.Errorf("%s\nlacks %s", got, want)
			}
		}
	}
}

func TestLocate(t *testing.T) {
	here := engine.Info{Machine: "desk", Kernel: "6.1"}
	own := system.Info{Name: "desk", KernelVersion: "6.1", DockerRootDir: t.TempDir()}
	unseen := system.Info{Name: "desk", KernelVersion: "6.1", DockerRootDir: t.TempDir() + "/missing"}
	tests := []struct {
		name, address string
		info          system.Info
		machine       string
		same          bool
	}{
		{"own socket", "unix:///s", own, "desk", true},
		{"ssh to this machine", "ssh://desk", own, "desk", false},
		{"from a container on the host's network", "unix:///s", unseen, "desk", false},
		{"forwarded socket", "unix:///s", system.Info{Name: "lab"}, "lab", false},
		{"own Docker Desktop", "npipe:////./pipe/d", system.Info{Name: "docker-desktop", OperatingSystem: "Docker Desktop"}, "desk", false},
		{"another's Docker Desktop", "ssh://me@laptop:22", system.Info{Name: "docker-desktop", OperatingSystem: "Docker Desktop"}, "docker-desktop@laptop", false},
		{"a namesake", "tcp://lab:2376", system.Info{Name: "desk", KernelVersion: "5.15"}, "desk@lab", false},
	}
	for _, test := range tests {
		if machine, same := locate(endpoint{address: test.address}, test.info, here); machine != test.machine || same != test.same {
			t.Errorf("%s: got %s, %v; want %s, %v", test.name, machine, same, test.machine, test.same)
		}
	}
}

func TestAbandoned(t *testing.T) {
	now := time.Now()
	old := now.Add(-2 * leaseTerm)
	var got []string
	for _, item := range abandoned([]leftover{
		{id: "old but ours", owner: owner.Self(), made: old},
		{id: "old but leased", owner: "00000000000a.1.1", made: old},
		{id: "its lease", owner: "00000000000a.1.1", made: now.Add(-leaseRenewal)},
		{id: "expired", owner: "00000000000b.1.1", made: old},
		{id: "undated", owner: "00000000000c.1.1"},
		{id: "of a later release", owner: "another form", made: old},
	}, now) {
		got = append(got, item.id)
	}
	if strings.Join(got, ", ") != "expired" {
		t.Errorf("abandoned: %q", got)
	}
}
