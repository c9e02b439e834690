package e2e

import (
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/results"
)

func TestCellsThatShareAWritableMountTakeTurns(t *testing.T) {
	t.Parallel()
	d := testbed.SharedDocker(t)
	p := newProject(t, d, commandMatrix(d.Busybox(t), `
matrix: {build: [bad, good]}
mounts: ["out:/out:rw"]
probes:
  - {name: build, run: "[ $MATRIX_BUILD = bad ] || sleep 0.5; echo $MATRIX_BUILD >/out/built"}
  - {name: test, run: "sleep 1; grep good /out/built"}
`))
	p.write("out/built", "")
	run := p.run(1)
	wantCheck(t, cellWith(t, run, "build=bad"), "test", results.Fail)
	wantCheck(t, cellWith(t, run, "build=good"), "test", results.Pass)
	wantText(t, p.gpumatrix(0, "run", "--jobs", "2", "--probe", "build").stderr, "may test each other's files")
}

func TestACheckThatNeverPassedIsNotFlaky(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil, `
version: 1
backend: none
probes: [{name: a, repeat: 4, run: "[ -e broken ] || exit 0; [ -e once ] || { touch once; exit 1; }; kill -SEGV $$"}]
`)
	p.run(0, "--out", "release")
	p.write("broken", "")
	wantCheck(t, p.run(1, "--baseline", "release").Cells[0], "a", results.Crash, "killed by SIGSEGV")
	wantText(t, p.gpumatrix(0, "report").stdout, "a: crash SIGSEGV (3 crash, 1 fail)")
}

func TestAConditionThatCannotBeDecidedLeavesTheRunIncomplete(t *testing.T) {
	t.Parallel()
	cell := newProject(t, nil, `
version: 1
backend: none
probes:
  - {name: always, run: "true"}
  - {name: new, run: "true", when: {facts.driver: ">=535"}}
  - {name: old, run: "true", when: {facts.driver: "<535"}}
  - {name: unknown, run: "true", when: {facts.driver: null}}
  - {name: elsewhere, run: "false", when: {facts.driver: "<535", facts.os: plan9}}
`).run(3).Cells[0]
	wantCheck(t, cell, "new", results.NotRun, "facts.driver could not be read")
	wantCheck(t, cell, "old", results.NotRun, "facts.driver could not be read")
	wantCheck(t, cell, "unknown", results.Pass)
	if len(cell.Checks) != 4 || len(cell.LeftOut["elsewhere"]) != 2 {
		t.Errorf("the cell has %d checks and left out %v", len(cell.Checks), cell.LeftOut)
	}
}

func TestALimitThatTheEngineDropsIsAnError(t *testing.T) {
	t.Parallel()
	d := testbed.SharedDocker(t)
	dropping := d.Proxy(t, testbed.ProxyOptions{Create: func(request map[string]any) {
		for _, limit := range []string{"Memory", "MemorySwap", "ShmSize"} {
			delete(request["HostConfig"].(map[string]any), limit)
		}
	}})
	p := newProject(t, &testbed.Docker{Host: dropping.Host}, commandMatrix(d.Busybox(t), "memory: 64M\nshm: 8M\nprobes: [{name: a, run: 'true'}]"))
	wantCheck(t, p.run(3).Cells[0], "a", results.Error, "claims memory 64 MiB", "claims shm 8 MiB, but has 64 MiB")
}
