package e2e

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
)

func TestShell(t *testing.T) {
	t.Parallel()
	d := testbed.SharedDocker(t)
	p := newProject(t, d, commandMatrix(d.Busybox(t), `
matrix: {env.WHO: [the-cell]}
setup: ["echo prepared >/tmp/state"]
probes: [{name: a, run: "true"}]
`))
	run := p.run(0)
	piped := p.command("shell", run.Cells[0].ID[:4])
	piped.Stdin = strings.NewReader("echo $WHO $(cat /tmp/state); (exit 7)\n")
	if printed, _ := piped.Output(); string(printed) != "the-cell prepared\n" || piped.ProcessState.ExitCode() != 7 {
		t.Errorf("the shell printed %q and exited %d", printed, piped.ProcessState.ExitCode())
	}

	screen := p.terminal(90, "shell "+run.Cells[0].ID)
	screen.await("/ #")
	screen.send("stty size; echo $((6*7)); sleep 600", "Enter")
	screen.await("24 90", "42")
	screen.send("C-c")
	screen.send("exit 5", "Enter")
	screen.await("exited 5")
	if left := containersOf(t, d, run); left != "" {
		t.Errorf("containers were left: %s", left)
	}
}

func TestTheGridFillsInLive(t *testing.T) {
	t.Parallel()
	p := blockingProject(t, testbed.SharedDocker(t))
	screen := p.terminal(80, "run --jobs 3") // The cells share a folder, and would otherwise take turns.
	screen.await("first", "second", "2 of 3 cells done, 1 running")
	p.write("out/go", "")
	final := screen.await("exited 0")
	if strings.Contains(final, "cells done") || strings.Count(final, "second") != 1 {
		t.Errorf("the live view was left on the screen:\n%s", final)
	}
}

// A terminal is gpumatrix in a window of tmux.
type terminal struct {
	p      *project
	socket string
}

func (p *project) terminal(width int, arguments string) terminal {
	p.t.Helper()
	testbed.Need(p.t, "tmux")
	screen := terminal{p, filepath.Join(p.t.TempDir(), "s")}
	screen.tmux("new-session", "-d", "-x", strconv.Itoa(width), "-y", "24", "--", "sh", "-c", p.program+" "+arguments+"; echo exited $?; read _")
	p.t.Cleanup(func() { screen.tmux("kill-server") })
	return screen
}

func (s terminal) tmux(args ...string) string {
	s.p.t.Helper()
	cmd := exec.Command("tmux", append([]string{"-u", "-f", "/dev/null", "-S", s.socket}, args...)...)
	cmd.Dir, cmd.Env = s.p.dir, s.p.env
	printed, err := cmd.CombinedOutput()
	if err != nil {
		s.p.t.Fatalf("tmux %v: %v: %s", args, err, printed)
	}
	return string(printed)
}

func (s terminal) send(keys ...string) { s.tmux(append([]string{"send-keys"}, keys...)...) }

// await returns the screen once it shows all of the phrases.
func (s terminal) await(phrases ...string) (screen string) {
	s.p.t.Helper()
	defer func() {
		if s.p.t.Failed() {
			s.p.t.Log(screen)
		}
	}()
	testbed.Eventually(s.p.t, "the screen shows "+strings.Join(phrases, ", "), func() bool {
		screen = s.tmux("capture-pane", "-p")
		return !slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(screen, phrase) })
	})
	return screen
}
