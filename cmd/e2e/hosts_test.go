package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	gpurun "github.com/gpumatrix/gpumatrix/matrix/run"
	"github.com/gpumatrix/gpumatrix/results"
)

func reportsWSL(info map[string]any) { info["KernelVersion"] = "6.6.87.2-microsoft-standard-WSL2" }

func TestCellsFindTheirHosts(t *testing.T) {
	lab := oneCard.Install(t).StartDocker(t)
	// With no nvidia-smi, only a cell's own image can ask this driver.
	wsl := testbed.Hardware{WSL: true, Driver: "516.94", NVIDIA: []testbed.NVIDIACard{teslaT4}}.Install(t)
	testbed.Must(t, os.Remove(filepath.Join(wsl.Libraries, "nvidia-smi")))
	laptop := wsl.StartDocker(t)
	ssh, image := lab.SSH(t), lab.Busybox(t)
	laptop.Busybox(t)

	p := newProject(t, nil, gpuMatrix(image, `
backend: cuda
mounts: ["data:/data"]
matrix: {driver: [550, 516], platform: [linux, wsl]}
probes: [kernel/launch, {name: mounted, run: cat /data/file}]
`))
	p.env = append(p.env, "PATH="+ssh.Bin+":"+os.Getenv("PATH"))
	p.write("data/file", "here")
	p.write("hosts.yaml", fmt.Sprintf("lab: {engine: docker, address: %q}\nlaptop: {engine: docker, address: %q}\n",
		ssh.Host, laptop.Proxy(t, testbed.ProxyOptions{Info: reportsWSL}).Host))

	var planned struct {
		Cells []struct {
			ID    string
			Route gpurun.Route
		}
	}
	testbed.Must(t, json.Unmarshal([]byte(p.gpumatrix(0, "plan", "--route", "--hosts", "hosts.yaml", "--format", "json").stdout), &planned))
	run := p.run(3, "--hosts", "hosts.yaml")

	for _, want := range []struct{ host, driver, platform, full string }{{"lab", "550", "linux", "550.54.14"}, {"laptop", "516", "wsl", "516.94"}} {
		cell := cellWith(t, run, "driver="+want.driver, "platform="+want.platform)
		if cell.Host != want.host {
			t.Errorf("%v ran on %q", cell.Axes, cell.Host)
		}
		wantCheck(t, cell, "kernel/launch", results.Pass)
		wantCheck(t, cell, "mounted", results.Pass)
		wantFacts(t, cell, "driver="+want.full, "platform="+want.platform)
	}
	wantCheck(t, cellWith(t, run, "driver=516", "platform=linux"), "init", results.NotRun, "lab: needs driver 516, has 550.54.14")
	wantCheck(t, cellWith(t, run, "driver=550", "platform=wsl"), "init", results.NotRun, "needs")

	for i, cell := range run.Cells {
		route, to := planned.Cells[i].Route, ""
		if len(route.Hosts) == 1 {
			to = route.Hosts[0].Host
		}
		if planned.Cells[i].ID != cell.ID || to != cell.Host || to == "" && route.Status != results.NotRun {
			t.Errorf("%v ran on %q, but was routed %+v", cell.Axes, cell.Host, route)
		}
	}

	t.Run("an engine that only says that it is WSL", func(t *testing.T) {
		liar := &testbed.Docker{Host: lab.Proxy(t, testbed.ProxyOptions{Info: reportsWSL}).Host}
		run := newProject(t, liar, gpuMatrix(image, "platform: wsl\nbackend: none\n"+skipsItself)).run(3)
		wantCheck(t, run.Cells[0], "suite", results.Error, "claims platform wsl, but has linux")
	})

	t.Run("a route that would take a pull is left open", func(t *testing.T) {
		p := newProject(t, laptop, gpuMatrix("localhost/absent:1", "matrix: {driver: [516], platform: [wsl, linux]}\n"))
		wantText(t, p.gpumatrix(0, "plan", "--route").stdout, "undecided: ", "only a run will fetch", "not-run: local: needs platform linux, has wsl", "0 of 2")
	})
}

// twoEngines starts one with the given hardware, and one with a single card
// and driver 535.
func twoEngines(t *testing.T, hardware testbed.Hardware) (first *testbed.Docker, image, hosts string) {
	t.Helper()
	older := oneCard
	older.Driver = "535.54.03"
	first, second := hardware.Install(t).StartDocker(t), older.Install(t).StartDocker(t)
	second.Busybox(t)
	return first, first.Busybox(t), fmt.Sprintf("hosts: {first: {engine: docker, address: %q}, second: {engine: docker, address: %q}}\n", first.Host, second.Host)
}

func TestAHostIsKilledMidRun(t *testing.T) {
	first, image, hosts := twoEngines(t, twoCards)
	// Cell a ends on the first host. When that dies, b and c are under way there,
	// since d keeps the second busy. Only c fits the second too.
	p := newProject(t, nil, gpuMatrix(image, hosts+`
mounts: ["flags:/flags:rw"]
matrix:
  - {cell: [a, b], driver: 550}
  - {cell: d, driver: 535}
  - {cell: c}
probes:
  - {name: early, run: "true"}
  - name: waits
    run: touch /flags/$MATRIX_CELL; [ $MATRIX_CELL = a ] || until [ -e /flags/go ]; do sleep 0.1; done
`))
	p.write("flags/keep", "")
	running := p.start("run", "--jobs", "4", "--format", "json")
	for _, cell := range []string{"a", "b", "c", "d"} {
		p.awaitFile("flags/" + cell)
	}
	first.Kill()
	p.write("flags/go", "")
	run := running.wait(3).results(t)

	wantCheck(t, cellWith(t, run, "cell=a"), "waits", results.Pass)
	wantCheck(t, cellWith(t, run, "cell=b"), "early", results.Pass)
	wantCheck(t, cellWith(t, run, "cell=b"), "waits", results.Error, "first", "lost the engine")
	for _, name := range []string{"c", "d"} {
		cell := cellWith(t, run, "cell="+name)
		if wantCheck(t, cell, "waits", results.Pass); cell.Host != "second" {
			t.Errorf("cell %s ran on %q", name, cell.Host)
		}
	}
}

func TestAWedgedGPUGetsNoMoreCells(t *testing.T) {
	_, image, hosts := twoEngines(t, oneCard)
	run := newProject(t, nil, gpuMatrix(image, hosts+`
matrix:
  - {cell: [wedges, waits], host: first}
  - {cell: [crashes, follows], host: second}
probes:
  - name: wedge
    when: {cell: wedges}
    run: echo FAULT=cuInit:status=999 >>$(echo /usr/lib/*/double.conf); kill -SEGV $$
  - {name: crash, when: {cell: crashes}, run: kill -SEGV $$}
  - kernel/launch
`)).run(1)
	wantCheck(t, cellWith(t, run, "cell=wedges"), "wedge", results.Crash)
	wantCheck(t, cellWith(t, run, "cell=wedges"), "kernel/launch", results.Error, "stopped working after wedge")
	wantCheck(t, cellWith(t, run, "cell=waits"), "init", results.Error, "stopped working after wedge")
	// A crash that leaves the GPU sound costs nothing else.
	wantCheck(t, cellWith(t, run, "cell=crashes"), "kernel/launch", results.Pass)
	wantCheck(t, cellWith(t, run, "cell=follows"), "kernel/launch", results.Pass)
}

func TestAGPUIsCheckedAfterWhateverCouldWedgeIt(t *testing.T) {
	hardware := oneCard.Install(t)
	d := hardware.StartDocker(t)
	const wedge = `echo FAULT=cuInit:status=999 >>$(echo /usr/lib/*/double.conf)`
	for name, c := range map[string]struct{ rest, after string }{
		"a cell with no back end": {"backend: none\ngpu: '*'\nprobes: [{name: a, run: '[ $MATRIX_N != 2 ] || { " + wedge + "; kill -SEGV $$; }'}]", "a"},
		"a setup that hangs":      {"setup: [{run: '" + wedge + "; sleep 600', timeout: 5s, when: {n: 2}}]\nprobes: [{name: a, run: 'true'}]", "setup"},
		"a hang that is only printed": {
			"probes: [{name: a, run: '[ $MATRIX_N != 2 ] || { " + wedge + "; echo CUDA_ERROR_LAUNCH_TIMEOUT; exit 1; }'}]", "a",
		},
	} {
		t.Run(name, func(t *testing.T) {
			defer hardware.SetDriver(t, hardware.Driver)
			run := newProject(t, d, gpuMatrix(d.Busybox(t), "matrix: {n: [1, 2, 3]}\n"+c.rest)).run(1)
			wantCheck(t, run.Cells[0], "a", results.Pass)
			wantCheck(t, run.Cells[2], "a", results.Error, "stopped working after "+c.after+" in cell "+run.Cells[1].ID)
		})
	}
}

func TestOneGPUBehindTwoHostsRunsOneCellAtATime(t *testing.T) {
	d := oneCard.Install(t).StartDocker(t)
	alias := d.Proxy(t, testbed.ProxyOptions{})
	p := newProject(t, nil, gpuMatrix(d.Busybox(t), fmt.Sprintf(`
hosts: {a: {engine: docker, address: %q}, b: {engine: docker, address: %q}}
mounts: ["flags:/flags:rw"]
matrix: {host: [a, b], env.N: [1, 2]}
probes: [{name: alone, run: echo start >>/flags/log; sleep 0.5; echo end >>/flags/log}]
`, d.Host, alias.Host)))
	p.write("flags/log", "")
	p.run(0, "--jobs", "4") // Or sharing the mount would be reason enough to take turns.
	if log := p.read("flags/log"); log != strings.Repeat("start\nend\n", 4) {
		t.Errorf("cells overlapped:\n%s", log)
	}
}
