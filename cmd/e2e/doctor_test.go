package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	gpurun "github.com/gpumatrix/gpumatrix/matrix/run"
)

func TestDoctorAndInitOnAMachineWithAGPU(t *testing.T) {
	hardware := oneCard.Install(t)
	d := hardware.StartDocker(t)
	p := newProject(t, d, "")
	p.env = append(p.env, "LD_LIBRARY_PATH="+hardware.Libraries)
	wantText(t, p.beside(hardware, nil, 0, "doctor").stdout,
		"local: docker", "platform  linux", "NVIDIA GeForce RTX 4090 (sm_89)", "driver 550.54.14, passthrough: hook", "No problems.")

	wantText(t, p.beside(hardware, nil, 0, "init").stdout, "Wrote matrix.yaml for NVIDIA GeForce RTX 4090 with driver 550.54.14.")
	wantText(t, p.gpumatrix(0, "plan", "--route").stdout, "toolkit=11.8", "toolkit=12.4", "backend cuda, passthrough hook", "2 of 2")

	t.Run("a matrix that asks for more", func(t *testing.T) {
		p := newProject(t, d, gpuMatrix("localhost/absent:1", "matrix: [{driver: [535, 550]}, {platform: wsl, optional: true}]\n"))
		wantText(t, p.gpumatrix(3, "doctor").stdout, "no host can take 1 of the cells", "needs driver 535, has 550.54.14", "optional: true", "1 problem.")
	})

	t.Run("a driver that does not start", func(t *testing.T) {
		hardware.SetDriver(t, hardware.Driver, "FAULT=cuInit:status=803")
		defer hardware.SetDriver(t, hardware.Driver)
		p := newProject(t, d, gpuMatrix("localhost/absent:1", ""))
		wantText(t, p.gpumatrix(3, "doctor").stdout, "passthrough: none works", "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH")
	})

	t.Run("each back end is tried", func(t *testing.T) {
		p := newProject(t, d, gpuMatrix(d.Busybox(t), "matrix: {backend: [cuda, vulkan]}\n"))
		wantText(t, p.gpumatrix(3, "doctor").stdout, "passthrough: hook", "passes with cuda on the GPU", "with vulkan", "libvulkan.so.1", "1 problem.")

		// The stand-in is a driver for servers.
		p.write("matrix.yaml", gpuMatrix("localhost/absent:1", "matrix: {backend: [cuda, vulkan]}\n"))
		wantText(t, p.gpumatrix(3, "doctor").stdout, "init was not tried with cuda on the GPU", "hook brings no Vulkan driver", "1 problem.")
	})

	t.Run("a dropped request", func(t *testing.T) {
		proxy := d.Proxy(t, testbed.ProxyOptions{Create: func(request map[string]any) {
			delete(request["HostConfig"].(map[string]any), "DeviceRequests")
		}})
		p := newProject(t, &testbed.Docker{Host: proxy.Host}, gpuMatrix("localhost/absent:1", ""))
		wantText(t, p.gpumatrix(3, "doctor").stdout, "passthrough: none works", "no GPU arrived", "reinstall the NVIDIA Container Toolkit")
	})

	for name, c := range map[string]struct{ os, kernel, want string }{
		"Docker Desktop on a Mac": {"Docker Desktop", "6.10.14-linuxkit", "only on Windows"},
		"WSL1":                    {"Ubuntu 22.04", "4.4.0-19041-Microsoft", "wsl --set-version"},
	} {
		t.Run(name, func(t *testing.T) {
			proxy := d.Proxy(t, testbed.ProxyOptions{Info: func(info map[string]any) { info["OperatingSystem"], info["KernelVersion"] = c.os, c.kernel }})
			p := newProject(t, &testbed.Docker{Host: proxy.Host}, gpuMatrix("localhost/absent:1", ""))
			wantText(t, p.gpumatrix(3, "doctor").stdout, "gpu       none", c.want)
		})
	}
}

func TestDoctorFindsAMissingToolkit(t *testing.T) {
	hardware := oneCard.Install(t)
	d := testbed.StartDocker(t, testbed.DockerOptions{Prepare: hardware.Enter()})
	p := newProject(t, d, "")
	p.env = append(p.env, "LD_LIBRARY_PATH="+hardware.Libraries)
	var checkup gpurun.Checkup
	testbed.Must(t, json.Unmarshal([]byte(p.beside(hardware, nil, 3, "doctor", "--format", "json").stdout), &checkup))
	bare, docker := checkup.Hosts[0], checkup.Hosts[1]
	if !slices.Equal(bare.GPUs[0].Passthrough, []string{"native"}) || len(docker.GPUs[0].Passthrough) != 0 || checkup.ProblemCount() != 1 {
		t.Fatalf("%+v", checkup)
	}
	wantText(t, docker.Problems[0].Fix, "Install the NVIDIA Container Toolkit")

	wantText(t, p.beside(hardware, nil, 0, "init").stdout, "without containers", "gpumatrix doctor")
	wantText(t, p.beside(hardware, nil, 0, "plan", "--route").stdout, "passthrough native")
}

func TestDoctorAndInitWithNothing(t *testing.T) {
	nothing := testbed.Hardware{}.Install(t)
	p := newProject(t, nil, "")
	wantText(t, p.beside(nothing, nil, 3, "doctor").stdout, "Docker is not running", "no host has a GPU", "2 problems.")
	wantText(t, p.beside(nothing, nil, 0, "init").stdout, "OpenCL on the CPU")
	p.gpumatrix(0, "plan")

	// An engine that no cell needs is not the matrix's problem.
	testbed.Must(t, os.Remove(filepath.Join(p.dir, "matrix.yaml")))
	p.write("matrix.yaml", "version: 1\nbackend: none\n"+skipsItself)
	wantText(t, p.beside(nothing, nil, 0, "doctor").stdout, "No problems.")
}
