package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/results"
)

// reportScript writes a report with a case for each argument, such as "fail:a".
const reportScript = `
echo '<testsuite>'
for c; do
  case $c in fail:*) end='<failure message="no '$TOKEN'"/>' ;; skip:*) end='<skipped/>' ;; *) end= ;; esac
  echo "<testcase classname='t' name='${c#*:}'>$end</testcase>"
done
echo '</testsuite>'
`

func TestTheVerdictOnASuite(t *testing.T) {
	t.Parallel()
	d := testbed.SharedDocker(t)
	p := newProject(t, d, commandMatrix(d.Busybox(t), `
mounts: ["report:/report"]
workdir: /tmp
secrets: [TOKEN]
probes:
  - {name: passes, run: sh /report pass:a skip:b >r.xml, junit: r.xml, max_skipped: 50%, repeat: 3}
  - {name: stale, run: "true", junit: r.xml}
  - {name: fails, run: sh /report pass:a fail:b >r.xml, junit: r.xml}
  - {name: missing, run: "true", junit: none.xml}
  - {name: missing-and-fails, run: exit 2, junit: none.xml}
  - {name: torn, run: sh /report pass:a >r; head -n 2 r >r.xml, junit: r.xml}
  - {name: huge, run: truncate -s 65M r.xml, junit: r.xml}
  - {name: pipe, run: mkfifo p.xml, junit: p.xml}
  - {name: all-skipped, run: sh /report skip:a >r.xml, junit: r.xml}
  - {name: many-skipped, run: sh /report pass:a skip:b skip:c >r.xml, junit: r.xml, max_skipped: 1}
  - {name: several, run: "mkdir -p d/e; sh /report pass:a >d/1.xml; sh /report pass:b >d/e/2.xml", junit: "d/**/*.xml"}
  - {name: closing-line, run: echo '=== 47 skipped in 0.12s ==='}
  - {name: no-device, run: "true", uses_device: true}
  - {name: bad-export, run: echo export A=1 >$GPUMATRIX_ENV}
  - {name: id, run: echo $GPUMATRIX_CELL}
  - {name: late, run: "trap 'sh /report pass:a >r.xml; exit' INT; sleep 600", timeout: 2s, junit: r.xml, artifacts: r.xml}
  - {name: known/only, run: "sh /report pass:a 'fail:fp64[1/2]' >r.xml; exit 1", junit: r.xml}
  - {name: known/and-more, run: sh /report fail:a fail:fp64 >r.xml, junit: r.xml}
  - {name: known/and-crash, run: sh /report fail:fp64 >r.xml; kill -SEGV $$, junit: r.xml}
  - {name: known/and-killed, run: sh /report fail:fp64 >r.xml; exit 137, junit: r.xml}
  - {name: known/and-skips, run: sh /report fail:fp64 skip:a >r.xml, junit: r.xml, max_skipped: 0}
  - {name: known/and-no-device, run: sh /report fail:fp64 >r.xml, junit: r.xml, uses_device: true}
  - {name: known/and-hangs, run: sh /report fail:fp64 >r.xml; exit 124, junit: r.xml}
  - {name: known/and-wrapped-crash, run: [sh, -c, "sh /report fail:fp64 >r.xml; exit 139"], junit: r.xml}
  - {name: known/and-stops, run: "sh /report fail:fp64 >r.xml; echo '!!! stopping after 1 failures !!!'; exit 1", junit: r.xml}
  - {name: known/then-no-report, run: "mkdir once && sh /report fail:fp64 >r.xml; exit 1", junit: r.xml, repeat: 2}
  - {name: known/then-another, run: "mkdir twice && c=fp64 || c=a; sh /report fail:$c >r.xml", junit: r.xml, repeat: 2}
  - {name: known/fixed, run: sh /report pass:fp64 >r.xml, junit: r.xml}
expect:
  - {probe: known, test: "fp64*", reason: no fp64}
`))
	p.write("report", reportScript)
	p.env = append(p.env, "TOKEN=hunter2")
	ran := p.gpumatrix(1, "run", "--format", "json")
	cell := ran.results(t).Cells[0]
	for probe, want := range map[string]struct {
		status   results.Status
		reason   string
		expected bool
	}{
		"passes":                  {results.Pass, "", true},
		"stale":                   {results.Error, "was there before", false},
		"fails":                   {results.Fail, "t::b failed", false},
		"missing":                 {results.Error, "wrote no report none.xml", false},
		"missing-and-fails":       {results.Fail, "exit status 2, and the command wrote no report", false},
		"torn":                    {results.Error, "cut short", false},
		"huge":                    {results.Error, "64 MiB", false},
		"pipe":                    {results.Error, "not a regular file", false},
		"all-skipped":             {results.Error, "no test passed and none failed", false},
		"many-skipped":            {results.Error, "2 of 3 tests were skipped", false},
		"several":                 {results.Pass, "", true},
		"closing-line":            {results.Error, "(47 skipped in 0.12s); name the suite's report under junit:", false},
		"no-device":               {results.Error, "none of its processes opened the device", false},
		"bad-export":              {results.Error, "line 1 of $GPUMATRIX_ENV", false},
		"late":                    {results.Timeout, "", false},
		"known/only":              {results.Fail, "", true},
		"known/and-more":          {results.Fail, "t::a failed, beside 1 known", false},
		"known/and-crash":         {results.Crash, "", false},
		"known/and-killed":        {results.Error, "exit status 137", false},
		"known/and-skips":         {results.Error, "max_skipped", false},
		"known/and-no-device":     {results.Error, "uses_device", false},
		"known/and-hangs":         {results.Error, "exit status 124", false},
		"known/and-wrapped-crash": {results.Error, "exit status 139", false},
		"known/and-stops":         {results.Error, "the suite stopped early (stopping after 1 failures)", false},
		"known/then-no-report":    {results.Error, "was there before", false},
		"known/then-another":      {results.Fail, "t::a failed", false},
		"known/fixed":             {results.Pass, "", false},
	} {
		if check := wantCheck(t, cell, probe, want.status, want.reason); check.Expected != want.expected {
			t.Errorf("%s: expected is %v", probe, check.Expected)
		}
	}
	for probe, want := range map[string]results.Cases{
		"passes":     {Passed: []string{"t::a"}, Skipped: []results.Case{{ID: "t::b"}}},
		"several":    {Passed: []string{"t::a", "t::b"}},
		"late":       {Passed: []string{"t::a"}},
		"known/only": {Passed: []string{"t::a"}, Failed: []results.Case{{ID: "t::fp64[1/2]", Message: "no ***", Known: "no fp64"}}},
	} {
		at := slices.IndexFunc(cell.Checks, func(c results.Check) bool { return c.Probe == probe })
		if diff := cmp.Diff(want, cell.Checks[at].Cases); diff != "" {
			t.Errorf("%s: %s", probe, diff)
		}
	}
	if late := wantCheck(t, cell, "late", results.Timeout); len(late.Artifacts) != 1 {
		t.Errorf("after a timeout the artifacts are %q", late.Artifacts)
	}
	wantText(t, p.gpumatrix(0, "logs", cell.ID, "id").stdout, cell.ID)
	wantText(t, ran.stderr, "fails: fail", "3 pass, ", "1 known fail", "1 unexpected pass", "; tests: ")
	if strings.Contains(ran.stderr, "passes: pass") {
		t.Errorf("a plain pass has a line of its own:\n%s", ran.stderr)
	}
	// A script knows nothing of expect.
	script := p.runScript(1, cell.ID)
	for _, check := range cell.Checks {
		if !results.Covers("known", check.Probe) {
			wantText(t, script, fmt.Sprintf("== %s: %s", check.Probe, check.Status))
		}
	}
}

// wantArtifacts runs a cell that leaves files of every kind behind and crashes.
func wantArtifacts(t *testing.T, p *project, head string) {
	t.Helper()
	p.write("matrix.yaml", head+`
secrets: [TOKEN]
probes:
  - name: crashes
    run: |
      mkdir -p out/plots; echo "a $TOKEN b" >out/plots/a.txt; : >out/empty; seq 400000 >core.1
      echo 1 >out/a:b; echo 2 >out/a_b; echo 3 >../$GPUMATRIX_CELL.up
      ln -s ../core.1 out/link; mkfifo out/pipe; truncate -s 513M core.2
      kill -SEGV $$
    artifacts: [out, core.*, "out/**/a.txt", nothing*, ../*.up]
`)
	p.env = append(p.env, "TOKEN=hunter2")
	check := wantCheck(t, p.run(1, "--out", "run").Cells[0], "crashes", results.Crash)
	got := map[string]string{}
	for _, path := range check.Artifacts {
		_, name, _ := strings.Cut(path, ".artifacts/")
		if strings.HasSuffix(name, ".up") {
			name = "above" // It is stored under its absolute path in the cell.
		}
		content := p.read("run/" + path)
		got[name] = content[max(0, len(content)-14):]
	}
	want := map[string]string{
		"out/plots/a.txt": "a ******* b\n", "out/empty": "", "core.1": "399999\n400000\n", "out/a_b": "1\n", "out/a_b~2": "2\n", "above": "3\n",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	wantText(t, strings.Join(check.Notes, "\n"), "out/link was left out", "out/pipe was left out", "core.2 was left out", "512 MiB")
}

func TestArtifactsComeOutOfACell(t *testing.T) {
	t.Parallel()
	t.Run("docker", func(t *testing.T) {
		d := testbed.SharedDocker(t)
		wantArtifacts(t, newProject(t, d, ""), commandMatrix(d.Busybox(t), "workdir: /tmp"))
	})
	t.Run("local", func(t *testing.T) { wantArtifacts(t, newProject(t, nil, ""), "backend: none") })
}

func TestOutputCanBeFollowed(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil, `
backend: none
secrets: [TOKEN]
probes:
  - {name: first, run: echo one}
  - name: slow
    run: printf 'token hun'; sleep 0.3; printf 'ter2 \033[2J\n'; until test -e go; do sleep 0.05; done; printf end
    timeout: 5m
  - {name: last, run: echo three}
`)
	p.env = append(p.env, "TOKEN=hunter2")
	start := func(out string) (running *process, id string) {
		running = p.start("run", "--out", out, "--follow")
		testbed.Eventually(t, "the slow check has printed", func() bool {
			run, err := results.Open(filepath.Join(p.dir, out))
			if err != nil {
				return false
			}
			id = run.Cells[0].ID
			return strings.Contains(p.gpumatrix(0, "logs", id, out).stdout, "token ***")
		})
		return running, id
	}

	killed, id := start("killed")
	testbed.Must(t, killed.cmd.Process.Signal(syscall.SIGKILL))
	killed.wait(-1)
	wantText(t, p.gpumatrix(0, "logs", id, "slow", "killed", "--follow").stdout, "interrupted", "token ***")

	running, _ := start("run")
	wantText(t, p.gpumatrix(0, "logs", id, "run").stdout, "== slow: still running\ntoken *** \n== last: waiting")
	follower := p.command("logs", id, "run", "--follow")
	printed, err := os.Create(filepath.Join(p.dir, "followed"))
	testbed.Must(t, err)
	defer printed.Close()
	follower.Stdout = printed
	testbed.Must(t, follower.Start())
	testbed.Eventually(t, "the follower has caught up", func() bool { return strings.Contains(p.read("followed"), "token") })
	p.write("go", "")
	testbed.Must(t, follower.Wait())
	wantText(t, p.read("followed"), "== first: pass\none\n== slow: still running\ntoken *** \nend\n== slow: pass\n== last: ", "three\n")
	wantText(t, running.wait(0).stderr, " first | one\n", " slow | token *** \n", " slow | end\n")
	if left, _ := filepath.Glob(filepath.Join(p.dir, "run/logs/*/*.live")); left != nil {
		t.Errorf("a finished run still has %q", left)
	}
}

func TestStoppingAtAFailureAndRepeatingIt(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil, `
backend: none
matrix: {n: [1, 2, 3]}
probes:
  - {name: known, run: "false"}
  - {name: unit, run: test -e fixed -o $MATRIX_N != 2}
  - {name: after, run: "true"}
expect: [{probe: known}]
`)
	stopped := p.run(1, "--fail-fast", "--jobs", "1", "--out", "stopped")
	wantCheck(t, stopped.Cells[0], "after", results.Pass)
	wantCheck(t, stopped.Cells[1], "unit", results.Fail)
	wantCheck(t, stopped.Cells[2], "unit", results.NotRun, "--fail-fast")

	p.write("fixed", "")
	repeated := p.gpumatrix(0, "run", "--failed", "--verbose")
	wantText(t, repeated.stderr, "n=2  unit: pass")
	if strings.Contains(repeated.stderr, "n=1") || strings.Contains(repeated.stderr, "n=3") {
		t.Errorf("other cells ran too:\n%s", repeated.stderr)
	}
	wantText(t, p.gpumatrix(2, "run", "--failed").stderr, "no cell failed")
	wantText(t, p.gpumatrix(0, "run", "--failed", "stopped").stderr, "n=2  checks: 1 known fail, 2 pass")
	p.gpumatrix(2, "run", "stopped")
}
