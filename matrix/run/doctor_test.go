package run

import (
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/matrix"
)

func TestStarterFitsTheMachine(t *testing.T) {
	works := []string{"any"}
	nvidia := func(driver, arch string) GPUReport {
		return GPUReport{Vendor: "NVIDIA", Driver: driver, Arch: arch, Passthrough: works}
	}
	on := func(engine matrix.Engine, platform string, gpus ...GPUReport) HostReport {
		return HostReport{Engine: engine, Platform: platform, GPUs: gpus}
	}
	integrated := GPUReport{Vendor: "Intel", Integrated: true, Passthrough: works}
	for _, c := range []struct {
		hosts []HostReport
		want  string
	}{
		{[]HostReport{on("docker", "linux", integrated, nvidia("550.54.14", "sm_89"))}, "toolkit: [11.8, 12.4]"},
		{[]HostReport{on("docker", "wsl", nvidia("551.23", "sm_86"))}, "toolkit: [11.8, 12.2]"},
		{[]HostReport{on("docker", "wsl", nvidia("591.59", "sm_120"))}, "toolkit: [12.8, 13.0]"},
		{[]HostReport{on("podman", "linux", nvidia("580.65.06", "sm_61"))}, "toolkit: [11.8, 12.9]"},
		{[]HostReport{on("docker", "wsl", nvidia("", ""))}, "could not be read"},
		{[]HostReport{on("docker", "linux", nvidia("470.42.01", "sm_37"))}, "backend: auto"},
		{[]HostReport{on("local", "linux", nvidia("550.54.14", "")), on("docker", "linux", GPUReport{Vendor: "NVIDIA"}, integrated)}, "backend: auto"},
		{[]HostReport{on("docker", "linux", GPUReport{Vendor: "AMD", Arch: "gfx1031", Passthrough: works})}, "env.HSA_OVERRIDE_GFX_VERSION: [null, 10.3.0]"},
		{[]HostReport{on("docker", "linux", GPUReport{Vendor: "AMD", Arch: "gfx1100", Passthrough: works})}, "matrix.toolkit }}\n\n"},
		{[]HostReport{on("docker", "linux", GPUReport{Vendor: "AMD", Arch: "gfx1031", Passthrough: works})}, "matrix.toolkit }}-complete\n"},
		{[]HostReport{on("docker", "wsl", GPUReport{Vendor: "AMD", Passthrough: works})}, "toolkit: [7.2]"},
		{[]HostReport{{Engine: "docker", Platform: "wsl", rocm: "6.4", GPUs: []GPUReport{{Vendor: "AMD", Passthrough: works}}}}, "toolkit: [6.4]"},
		{[]HostReport{on("docker", "linux", integrated)}, "name: oneapi"},
		{nil, "device: cpu"},
	} {
		text, _ := Checkup{Hosts: c.hosts}.Starter()
		if !strings.Contains(string(text), c.want) {
			t.Errorf("%+v lacks %q:\n%s", c.hosts, c.want, text)
		}
		m, err := matrix.Parse(text, "matrix.yaml", matrix.Options{})
		if err == nil {
			err = m.Runnable()
		}
		if err != nil {
			t.Errorf("%v:\n%s", err, text)
		}
	}
}
