package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/results"
)

var (
	rtx4090 = testbed.NVIDIACard{Model: "NVIDIA GeForce RTX 4090", Capability: "8.9"}
	teslaT4 = testbed.NVIDIACard{Model: "Tesla T4", Capability: "7.5"}

	oneCard  = testbed.Hardware{Driver: "550.54.14", NVIDIA: []testbed.NVIDIACard{rtx4090}}
	twoCards = testbed.Hardware{Driver: "550.54.14", NVIDIA: []testbed.NVIDIACard{rtx4090, teslaT4}}
)

// gpuMatrix is a matrix whose cells share an image.
func gpuMatrix(image, rest string) string {
	return "version: 1\ntimeout: 2m\nimage: " + image + "\n" + rest
}

// skipsItself passes with or without a GPU, as many test suites do.
const skipsItself = "probes: [{name: suite, run: 'echo 0 tests ran'}]\n"

// beside runs gpumatrix in a mount namespace that has the hardware, for the
// engines that use this machine's own devices.
func (p *project) beside(hardware *testbed.StandIn, prepare []string, wantCode int, args ...string) answer {
	p.t.Helper()
	cmd := p.command(args...)
	hardware.Wrap(cmd, prepare...)
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) || cmd.ProcessState.ExitCode() != wantCode {
		p.t.Fatalf("gpumatrix %v: %v, want exit %d\n%s\n%s", args, err, wantCode, &stdout, &stderr)
	}
	return answer{stdout: stdout.String(), stderr: stderr.String(), code: wantCode}
}

// wantFacts takes NAME=VALUE pairs.
func wantFacts(t *testing.T, cell results.Cell, facts ...string) {
	t.Helper()
	for _, fact := range facts {
		if name, want, _ := strings.Cut(fact, "="); cell.Facts.Get(name) != want {
			t.Errorf("in %v, %s is %q, want %q", cell.Axes, name, cell.Facts.Get(name), want)
		}
	}
}

func TestNVIDIAThroughTheHook(t *testing.T) {
	hardware := twoCards.Install(t)
	d := hardware.StartDocker(t)
	image := d.Busybox(t, "ENV NVIDIA_VISIBLE_DEVICES=all")

	t.Run("each cell gets the card that it names", func(t *testing.T) {
		run := newProject(t, d, gpuMatrix(image, `
driver: 550
platform: linux
matrix: {gpu: [RTX 4090, sm_75]}
probes: [kernel/launch, copy/managed-device, stream/at-exit]
`)).run(0)
		for i, gpu := range []string{"RTX 4090", "sm_75"} {
			cell := cellWith(t, run, "gpu="+gpu)
			wantCheck(t, cell, "kernel/launch", results.Pass)
			wantFacts(t, cell, "backend=cuda", "passthrough=hook", "driver=550.54.14", "gpu_uuid="+hardware.UUID(i), "gpu="+hardware.NVIDIA[i].Model)
		}
		if left := d.Run(t, "ps", "--all", "--quiet"); left != "" {
			t.Errorf("containers are left: %s", left)
		}
	})

	t.Run("peer copies get two", func(t *testing.T) {
		run := newProject(t, d, gpuMatrix(image, "probes: [copy/peer]")).run(0)
		wantCheck(t, run.Cells[0], "copy/peer", results.Pass)
	})

	t.Run("a cell holds all of its GPUs", func(t *testing.T) {
		// Every cell leaves a mark for each of its cards, which no other may find.
		p := newProject(t, d, version2(image, `
matrix: [{gpus: [1, 2, all, 3]}, {gpu: T4}]
mounts: ["marks:/marks:rw"]
probes:
  - name: alone
    run: |
      cards=$(echo $NVIDIA_VISIBLE_DEVICES | tr , ' '); cd /marks
      mkdir $cards; sleep 0.5; rmdir $cards
  - {name: both, run: "echo /dev/nvidia[0-9]", output: ^/dev/nvidia0 /dev/nvidia1$, when: {gpus: [2, all]}}
`))
		run := p.run(3, "--jobs", "4")
		for _, axis := range []string{"gpus=1", "gpus=2", "gpus=all", "gpu=T4"} {
			wantCheck(t, cellWith(t, run, axis), "alone", results.Pass)
		}
		wantCheck(t, cellWith(t, run, "gpus=2"), "both", results.Pass)
		wantCheck(t, cellWith(t, run, "gpus=all"), "both", results.Pass)
		wantCheck(t, cellWith(t, run, "gpus=3"), "alone", results.NotRun, "needs 3 GPUs, has 2 matching")
	})

	t.Run("no cell is green without the GPU that it is labelled with", func(t *testing.T) {
		run := newProject(t, d, gpuMatrix(image, `
matrix:
  - {passthrough: [none, cdi, runtime]}
  - {gpu: T4, env.CUDA_VISIBLE_DEVICES: [0, 1, ""]}
  - {driver: 535}
  - {backend: hip}
`+skipsItself)).run(1)
		wantCheck(t, cellWith(t, run, "passthrough=none"), "init", results.Fail)
		wantCheck(t, cellWith(t, run, "passthrough=cdi"), "init", results.Error, "features.cdi")
		wantCheck(t, cellWith(t, run, "passthrough=runtime"), "init", results.Error, "nvidia-ctk runtime configure")
		wantCheck(t, cellWith(t, run, "env.CUDA_VISIBLE_DEVICES=0"), "init", results.Error, "claims gpu T4", rtx4090.Model)
		wantCheck(t, cellWith(t, run, "env.CUDA_VISIBLE_DEVICES=1"), "suite", results.Pass)
		wantCheck(t, cellWith(t, run, `env.CUDA_VISIBLE_DEVICES=""`), "init", results.Fail)
		wantCheck(t, cellWith(t, run, "driver=535"), "suite", results.NotRun, "needs driver 535, has 550.54.14")
		wantCheck(t, cellWith(t, run, "backend=hip"), "suite", results.NotRun, "needs an AMD GPU")
	})

	t.Run("a cell that wants no GPU gets none, and starts no other container", func(t *testing.T) {
		proxy := d.Proxy(t, testbed.ProxyOptions{})
		p := newProject(t, &testbed.Docker{Host: proxy.Host}, gpuMatrix(image, `
backend: none
probes: [{name: void, run: 'test "$NVIDIA_VISIBLE_DEVICES" = void && test ! -e /dev/nvidia0'}]
`))
		wantFacts(t, p.run(0).Cells[0], "passthrough=none")
		if starts := strings.Count(strings.Join(proxy.Calls(), "\n")+"\n", "/start\n"); starts != 1 {
			t.Errorf("%d containers were started: %q", starts, proxy.Calls())
		}
	})

	t.Run("a refused start is a fail only if it is the image that is refused", func(t *testing.T) {
		const tooOld, notLoaded = "requirement error: unsatisfied condition: cuda>=12.8", "initialization error: nvml error: driver not loaded"
		run := newProject(t, d, gpuMatrix(image, fmt.Sprintf("matrix: {env.HOOK_REFUSES: [%q, %q]}\n", tooOld, notLoaded)+skipsItself)).run(1)
		if check := wantCheck(t, cellWith(t, run, "env.HOOK_REFUSES="+tooOld), "init", results.Fail, tooOld, "Update the driver"); check.Cause != "driver-too-old" {
			t.Errorf("the cause is %q", check.Cause)
		}
		wantCheck(t, cellWith(t, run, "env.HOOK_REFUSES="+notLoaded), "init", results.Error, notLoaded, "Load it on the host")
	})

	t.Run("a dropped request", func(t *testing.T) {
		proxy := d.Proxy(t, testbed.ProxyOptions{Create: func(request map[string]any) {
			delete(request["HostConfig"].(map[string]any), "DeviceRequests")
		}})
		wantDropped(t, newProject(t, &testbed.Docker{Host: proxy.Host}, gpuMatrix(image, droppedCells)).run(3))

		const needsIt = "backend: none\ngpu: T4\nsetup: [test -e /dev/nvidia0]\nexpect: [{probe: setup}]\n" + skipsItself
		run := newProject(t, &testbed.Docker{Host: proxy.Host}, gpuMatrix(image, needsIt)).run(3)
		wantCheck(t, run.Cells[0], "setup", results.Error, "no GPU arrived")
	})

	t.Run("an engine that allows no binds of its host", func(t *testing.T) {
		proxy := d.Proxy(t, testbed.ProxyOptions{Create: func(request map[string]any) {
			if strings.Contains(fmt.Sprint(request["HostConfig"]), "/host/") {
				request["Image"] = ""
			}
		}})
		run := newProject(t, &testbed.Docker{Host: proxy.Host}, gpuMatrix(image, "gpu: T4\ndriver: 550\n"+skipsItself)).run(0)
		wantFacts(t, run.Cells[0], "gpu_uuid="+hardware.UUID(1))
	})

	t.Run("claims that do not hold", func(t *testing.T) {
		hardware.SetDriver(t, "535.54.03")
		defer hardware.SetDriver(t, hardware.Driver)
		toolkit := testbed.CUDAToolkitDouble(t, "TOOLKIT=12.2")
		run := newProject(t, d, gpuMatrix(image, fmt.Sprintf(`
mounts: ["%s:/toolkit"]
matrix:
  - {driver: 550}
  - {toolkit: [12.2, 12.4], env.LD_LIBRARY_PATH: /toolkit}
  - {toolkit: 11.8}
`, toolkit)+skipsItself)).run(3)
		wantCheck(t, cellWith(t, run, "driver=550"), "init", results.Error, "claims driver 550, but has 535.54.03")
		wantCheck(t, cellWith(t, run, "driver=550"), "suite", results.NotRun)
		wantCheck(t, cellWith(t, run, "toolkit=12.2"), "suite", results.Pass)
		wantCheck(t, cellWith(t, run, "toolkit=12.4"), "init", results.Error, "claims toolkit 12.4, but has 12.2")
		wantCheck(t, cellWith(t, run, "toolkit=11.8"), "init", results.Error, "cannot be read")
	})
}

// droppedCells want a GPU with init and without.
const droppedCells = "matrix: [{backend: cuda}, {backend: none, gpu: '*', driver: 550}]\n" + skipsItself

func wantDropped(t *testing.T, run *results.Run) {
	t.Helper()
	wantCheck(t, cellWith(t, run, "backend=cuda"), "init", results.Error, "no GPU arrived")
	wantCheck(t, cellWith(t, run, "backend=cuda"), "suite", results.NotRun)
	wantCheck(t, cellWith(t, run, "backend=none"), "suite", results.Error, "no GPU arrived")
}

func TestAMDAndIntelThroughDeviceNodes(t *testing.T) {
	d := testbed.Hardware{
		AMD:   []testbed.AMDCard{{Model: "AMD Radeon Graphics", Target: 90012}, {Model: "AMD Radeon RX 6700 XT", Target: 100301}},
		Intel: []string{"0000:00:02.0"},
	}.Install(t).StartDocker(t)
	p := newProject(t, d, fmt.Sprintf(`version: 1
backend: none
user: "1234:1234"
matrix:
  - {image: %s, gpu: gfx1031, env.HSA_OVERRIDE_GFX_VERSION: [null, 10.3.0, 11.0.0]}
  - {image: %s, gpu: RX 6700 XT}
probes:
  - name: opens
    run: echo >/dev/kfd && echo >/dev/dri/renderD129 && ls /dev/dri && id -G
    output: '^renderD129\n1234 %d %d\n$'
`, d.Busybox(t), d.Busybox(t, "ENV HSA_OVERRIDE_GFX_VERSION=9.0.0"), testbed.KFDGroup, testbed.RenderGroup))

	run := p.run(3)
	for _, override := range []string{"unset", "10.3.0"} {
		cell := cellWith(t, run, "env.HSA_OVERRIDE_GFX_VERSION="+override)
		wantCheck(t, cell, "opens", results.Pass)
		wantFacts(t, cell, "passthrough=devices", "arch=gfx1031", "gpu=AMD Radeon RX 6700 XT")
	}
	wantCheck(t, cellWith(t, run, "env.HSA_OVERRIDE_GFX_VERSION=11.0.0"), "opens", results.NotRun, "another generation than gfx1031", "--allow-unsafe-override")
	wantCheck(t, cellWith(t, run, "gpu=RX 6700 XT"), "opens", results.NotRun, "the image's HSA_OVERRIDE_GFX_VERSION=9.0.0")
	p.run(0, "--allow-unsafe-override", "--only", "gpu=RX 6700 XT")

	t.Run("auto is hip, and the override is not taken for the hardware", func(t *testing.T) {
		p := newProject(t, d, gpuMatrix(d.Busybox(t), fmt.Sprintf(`
gpu: gfx1031
mounts: ["%s:/rocm"]
env: {LD_LIBRARY_PATH: /rocm, HSA_OVERRIDE_GFX_VERSION: 10.3.0}
probes: [kernel/launch]
`, testbed.HIPDouble(t, "GPUS=AMD Radeon RX 6700 XT|gfx1031", "BUS=0000:04:00.0"))))
		wantFacts(t, p.run(0).Cells[0], "backend=hip", "arch=gfx1031", "override_arch=gfx1030")
	})

	// The image has no Level Zero, but the device did arrive.
	p.write("matrix.yaml", gpuMatrix(d.Busybox(t), "backend: levelzero\nsetup: ['test \"$(ls /dev/dri)\" = renderD130']\n"+skipsItself))
	cell := p.run(1).Cells[0]
	wantCheck(t, cell, "setup", results.Pass)
	wantCheck(t, cell, "init", results.Fail)
}

func TestPodmanThroughCDI(t *testing.T) {
	for _, major := range []int{4, 5} {
		t.Run(fmt.Sprint(major), func(t *testing.T) {
			hardware, podman := twoCards.Install(t), testbed.StartPodman(t, major)
			hardware.WriteCDI(t, podman.CDIDir)
			hosts := fmt.Sprintf("hosts: {box: {engine: podman, address: %q}}\n", podman.Host)
			image := podman.Busybox(t)
			p := newProject(t, nil, gpuMatrix(image, hosts+"gpu: T4\ndriver: 550\nmatrix: {passthrough: [auto, hook]}\nprobes: [kernel/launch]\n"))
			run := p.run(3)
			wantCheck(t, cellWith(t, run, "passthrough=auto"), "kernel/launch", results.Pass)
			wantFacts(t, cellWith(t, run, "passthrough=auto"), "passthrough=cdi", "gpu_uuid="+hardware.UUID(1))
			wantCheck(t, cellWith(t, run, "passthrough=hook"), "init", results.NotRun, "cannot enforce passthrough: hook")

			const hollow = `{"cdiVersion":"0.5.0","kind":"nvidia.com/gpu","devices":[{"name":"all","containerEdits":{"env":["A=1"]}}]}`
			testbed.Must(t, os.WriteFile(filepath.Join(podman.CDIDir, "nvidia.json"), []byte(hollow), 0o644))
			p.write("matrix.yaml", gpuMatrix(image, hosts+"matrix: [{backend: cuda}, {backend: none, passthrough: cdi}]\n"+skipsItself))
			wantDropped(t, p.run(3))
		})
	}
}

func TestApptainerWithNV(t *testing.T) {
	testbed.Apptainer(t)
	hardware := twoCards.Install(t)
	const hosts = "hosts: {cluster: {engine: apptainer}}\n"
	registry := testbed.StartRegistry(t)
	image := registry.Push(t, "busybox:1", testbed.BusyboxRootfs(t))

	// Without the driver's libraries, --nv only warns.
	p := newProject(t, nil, gpuMatrix(image, hosts+droppedCells))
	p.env = append(p.env, "DOCKER_CONFIG="+registry.Login(t, testbed.RegistryPassword))
	wantDropped(t, p.beside(hardware, nil, 3, "run", "--format", "json").results(t))

	// --nv finds the libraries in the loader's cache, and brings them without the double's settings.
	cache := filepath.Join(t.TempDir(), "ld.so.cache")
	installDriver := []string{
		"mount -t tmpfs tmpfs /var/cache",
		fmt.Sprintf("/sbin/ldconfig -X -C %s %s", cache, hardware.Libraries),
		"mount --bind " + cache + " /etc/ld.so.cache",
	}
	p.write("matrix.yaml", gpuMatrix(image, hosts+fmt.Sprintf("gpu: T4\nenv: {GPU_DOUBLE_GPUS: '%s;%s'}\nprobes: [kernel/launch]\n",
		hardware.GPUSetting(0), hardware.GPUSetting(1))))
	cell := p.beside(hardware, installDriver, 0, "run", "--format", "json").results(t).Cells[0]
	wantCheck(t, cell, "kernel/launch", results.Pass)
	wantFacts(t, cell, "passthrough=nv", "gpu_uuid="+hardware.UUID(1))

	p.write("repeat.sh", p.gpumatrix(0, "script", cell.ID).stdout)
	p.program = "/bin/sh"
	wantText(t, p.beside(hardware, installDriver, 0, "repeat.sh").stdout, "== kernel/launch: pass")
}

func TestLocalCellsKeepToTheCallersGPUs(t *testing.T) {
	hardware := twoCards.Install(t)
	p := newProject(t, nil, gpuMatrix("host", "env: {LD_LIBRARY_PATH: "+hardware.Libraries+"}\nmatrix: {gpu: ['*', RTX*]}\nprobes: [kernel/launch]\n"))
	p.env = append(p.env, "CUDA_VISIBLE_DEVICES=1")
	run := p.beside(hardware, nil, 3, "run", "--format", "json").results(t)
	wantFacts(t, cellWith(t, run, "gpu=*"), "passthrough=native", "gpu_uuid="+hardware.UUID(1))
	wantCheck(t, cellWith(t, run, "gpu=RTX*"), "init", results.NotRun, "left out by the caller's CUDA_VISIBLE_DEVICES")
}

func TestNVMLNotesGoToTheirCheck(t *testing.T) {
	hardware, state := oneCard.Install(t), t.TempDir()
	p := newProject(t, nil, gpuMatrix("host", fmt.Sprintf(`
gpu: sm_89
env: {LD_LIBRARY_PATH: %s}
probes:
  - {name: before, run: "true"}
  - {name: faults, run: "echo 31 >%s/events"}
  - {name: leaks, run: "echo 700 >%[2]s/used"}
`, hardware.Libraries, state)))
	p.env = append(p.env, "LD_LIBRARY_PATH="+testbed.NVMLMonitor(t, "GPUS="+hardware.GPUSetting(0), "EVENTS="+state+"/events", "USED="+state+"/used"))
	cell := p.beside(hardware, nil, 0, "run", "--format", "json").results(t).Cells[0]
	for probe, want := range map[string]string{
		"before": "",
		"faults": "Xid 31 (GPU memory page fault) on " + hardware.UUID(0),
		"leaks":  "700 MiB of memory on " + hardware.UUID(0) + " did not come back after the cell ended",
	} {
		if got := strings.Join(wantCheck(t, cell, probe, results.Pass).Notes, "\n"); got != want {
			t.Errorf("the notes of %s are %q, want %q", probe, got, want)
		}
	}
}
