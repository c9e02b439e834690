package matrix

import (
	"fmt"
	"testing"

	"github.com/gpumatrix/gpumatrix/matrix/internal/setting"
	"github.com/gpumatrix/gpumatrix/results"
)

func refusal(text string) error {
	_, err := Parse([]byte(text), "matrix.yaml", Options{})
	return err
}

func TestVersion1KeepsTheNamesOfLaterProbes(t *testing.T) {
	const text = "backend: none\nprobes: [{name: audit, run: a}, {name: framework/torch, run: b}]"
	m := mustParse(t, text, Options{})
	p := m.Plan(m.Cells[0])
	checkEqual(t, []string{"audit", "a", "framework/torch", "b"}, []string{p.Probes[0].Name, p.Probes[0].Script, p.Probes[1].Name, p.Probes[1].Script})
	checkError(t, refusal("version: 2\n"+text), `the name "audit" is taken`)
}

func TestVersion1KeepsTheNamesOfLaterSettings(t *testing.T) {
	for _, s := range setting.All {
		if s.Since < 2 {
			continue
		}
		nearMiss := s.Name + "x"
		m := mustParse(t, fmt.Sprintf("matrix: {%s: [My-Own], %s: 1}\nsetup: echo ${{ matrix.%[1]s }} ${{ matrix.%[2]s }}", s.Name, nearMiss), Options{})
		plain := mustParse(t, "setup: x", Options{})
		checkEqual(t, plain.Plan(plain.Cells[0]).Settings, m.Plan(m.Cells[0]).Settings)
		checkEqual(t, "echo My-Own 1", m.Plan(m.Cells[0]).Setup[0].Script)
		checkError(t, refusal(s.Name+": x"), "the setting "+s.Name+" needs version: 2")
	}
}

func TestVersion2AloneChangesNoCell(t *testing.T) {
	old, recent := mustParse(t, "matrix: {shm: 1G}", Options{}), mustParse(t, "version: 2\nmatrix: {shm: 1G}", Options{})
	checkEqual(t, plans(old), plans(recent))
	checkEqual(t, plans(old)[0].SettingValues(), plans(recent)[0].SettingValues())
}

func TestTheCallersVariables(t *testing.T) {
	t.Setenv("COMMIT", "abc123")
	t.Setenv("EMPTY", "")
	t.Setenv("ODD", "$(reboot) ${{ matrix.n }} [")
	m := mustParse(t, `
image: ci/app:${{ env.COMMIT }}
env.NOTE: ${{ env.ODD }}
matrix: {n: ["${{ env.EMPTY || '1' }}", "${{ env.NOT_SET_ANYWHERE || '2' }}", 3], exclude: {n: 1}}
probes:
  - {name: script, run: "test ${{ env.COMMIT }}-${{ matrix.n }}", output: "${{ env.ODD }}"}
  - {name: list, run: [test, "${{ env.ODD }}"]}`, Options{})
	checkEqual(t, []string{"{n: 2}", "{n: 3}"}, labels(m.Cells))
	p, odd := m.Plan(m.Cells[0]), "$(reboot) ${{ matrix.n }} ["
	checkEqual(t, []string{"ci/app:abc123", "test abc123-2", odd, odd}, []string{p.Settings.Image, p.Probes[1].Script, p.Probes[2].Argv[1], *p.Settings.Env["NOTE"]})
	checkEqual(t, true, p.Probes[1].Output.MatchString(odd))
	checkEqual(t, map[string]string{"COMMIT": "abc123", "ODD": odd}, p.Caller)
	checkEqual(t, results.Value{Text: "abc123"}, p.SettingValues()["caller.COMMIT"])

	for text, want := range map[string]string{
		"image: a:${{ env.NOT_SET_ANYWHERE }}":              "1:10: the variable NOT_SET_ANYWHERE is not set",
		"setup: echo ${{ env.ODD }}":                        "'$' is not safe in a shell command",
		"images: {a: {from: b, run: '${{ env.ODD }}'}}":     "'$' is not safe in a shell command",
		"setup: ${{ env.EMPTY }}":                           "the command is empty",
		"timeout: ${{ env.COMMIT }}":                        `"abc123" is not a time`,
		"env.A: ${{ env.COMMIT }}\nsecrets: [COMMIT]":       "COMMIT is a secret",
		"probes: {name: gc, when: {gpu: '${{ env.ODD }}'}}": "cannot hold a template",
	} {
		checkError(t, refusal(text), want)
	}
}

func TestAnExpectedTestDoesNotCoverItsCheck(t *testing.T) {
	m := mustParse(t, "probes: {name: suite, run: x, junit: a.xml}\nexpect: {probe: suite, test: '*fp64*'}", Options{})
	p := m.Plan(m.Cells[0])
	_, covered := p.Expectation("suite", results.Facts{})
	checkEqual(t, false, covered)
	checkEqual(t, []string{"*fp64*"}, p.Expect[0].Tests)
}

// Each fault is in a single cell, which no axis alone picks out.
func TestChecksReachEveryCombination(t *testing.T) {
	for body, want := range map[string]string{
		`probes: [{name: a, run: "x ${{ matrix.none }}", when: {a0: 3, a1: 2, a2: 1}}, gc]`:          `there is no axis "none"`,
		`probes: [{name: a, run: x, when: {a0: 3, a1: 2}}, {name: a, run: y, when: {a2: 1}}, gc]`:    "twice in the cell {a0: 3, a1: 2, a2: 1}",
		`mounts: ["a:/${{ matrix.a0 }}${{ matrix.a1 }}${{ matrix.a2 }}", "b:/321"]`:                  "/321 is mounted twice",
		`probes: {name: a, abi: {struct: S, between: ["${{ matrix.a0 }}${{ matrix.a2 }}", "32"]}}`:   "compared with itself",
		"env.N: ${{ matrix.a1 }}${{ matrix.a2 }}\nprobes: {name: gc, repeat: '${{ matrix.env.N }}'}": `not "00"`,
	} {
		checkError(t, refusal(product(3, 4)+body), want)
	}
}

func TestAudit(t *testing.T) {
	m := mustParse(t, "matrix: {extra: [null, b.so]}\naudit: [dist/*.whl, '${{ matrix.extra }}']\nexpect: {probe: audit, when: {extra: b.so}}", Options{})
	checkEqual(t, []string{"dist/*.whl"}, m.Plan(m.Cells[0]).Audit)
	checkEqual(t, []string{"dist/*.whl", "b.so"}, m.Plan(m.Cells[1]).Audit)
	checkEqual(t, []string{"audit"}, m.Plan(m.Cells[1]).Expect[0].Probes)
	for text, want := range map[string]string{
		"audit: []":                                   "audit is empty",
		"audit: 'dist/[a'":                            "not a valid glob",
		"audit: ${{ matrix.wheel }}":                  `there is no axis "wheel"`,
		"expect: {probe: audit}":                      `the matrix runs no probe "audit"`,
		"audit: a.whl\nprobes: {name: audit, run: x}": `the name "audit" is taken`,
	} {
		checkError(t, refusal(text), want)
	}
}

func TestAListIsOneValueOfAnAxis(t *testing.T) {
	m := mustParse(t, `
version: 2
matrix:
  cap_add: [[], SYS_PTRACE, [sys_ptrace, IPC_LOCK]]
  ulimits: [{memlock: unlimited, stack: 67108864}, nofile=64:128]
  exclude: {cap_add: cap_sys_ptrace, ulimits: {nofile: {hard: 128, soft: 64}}}
  include: {cap_add: [IPC_LOCK, SYS_PTRACE], security_opt: [seccomp: unconfined]}
probes: [gc, {name: traced, run: x, when: {cap_add: [[SYS_PTRACE, IPC_LOCK]], entrypoint: none}}]`, Options{})
	var got []string
	for _, cell := range m.Cells {
		p := m.Plan(cell)
		got = append(got, fmt.Sprint(p.Settings.CapAdd, p.Settings.Ulimits, p.Settings.SecurityOpt, " ", p.Probes[len(p.Probes)-1].Name == "traced"))
	}
	checkEqual(t, []string{
		"[] [{memlock -1 -1} {stack 67108864 67108864}] [] false",
		"[] [{nofile 64 128}] [] false",
		"[SYS_PTRACE] [{memlock -1 -1} {stack 67108864 67108864}] [] false",
		"[IPC_LOCK SYS_PTRACE] [{memlock -1 -1} {stack 67108864 67108864}] [seccomp=unconfined] true",
		"[IPC_LOCK SYS_PTRACE] [{nofile 64 128}] [seccomp=unconfined] true",
	}, got)
	checkEqual(t, results.Value{Text: "IPC_LOCK SYS_PTRACE"}, m.Plan(m.Cells[4]).SettingValues()["cap_add"])
}

func TestWrongSettingsOfVersion2(t *testing.T) {
	for text, want := range map[string]string{
		"cap_add: [ALL]":                          "never privileged",
		"cap_add: [SYS_TRACE]":                    `did you mean "SYS_PTRACE"?`,
		"cap_add: [[IPC_LOCK]]":                   "expected a single value here",
		"privileged: true":                        "never privileged",
		"extra_devices: [/dev/]":                  "is not a device",
		"extra_devices: [/dev/../etc]":            "is not a device",
		"extra_devices: ['/dev/a:/dev/b:r']":      "is not a device",
		"security_opt: [systempaths=unconfined]":  "security_opt cannot be",
		"security_opt: [seccomp=profile.json]":    "seccomp can only be unconfined",
		"security_opt: [apparmor=a, apparmor=b]":  "cannot both hold",
		"ulimits: {memlok: 1}":                    `there is no ulimit "memlok"`,
		"ulimits: {stack: 64M}":                   "is not a ulimit",
		"ulimits: {stack: -2}":                    "is not a ulimit",
		"ulimits: {nofile: {soft: 9, hard: 8}}":   "is not a ulimit",
		"ulimits: {nofile: {soft: 9}}":            "a limit is one number",
		"ulimits: [nofile=1, nofile=2]":           "cannot both hold",
		"ipc: none":                               "choose from host, private, shareable",
		"shm: 1G\nmatrix: {ipc: [private, host]}": "shm cannot hold with ipc: host",
		"entrypoint: /start.sh":                   "choose from image, none",
		"gpus: 2\npassthrough: none":              "gpus cannot hold with passthrough: none",
	} {
		checkError(t, refusal("version: 2\n"+text), want)
	}
}
