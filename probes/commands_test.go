//go:build linux

package probes_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

func TestAMissingProgramIsAnErrorAndAMissingLibraryAFailure(t *testing.T) {
	testbed.Need(t, "gcc", "busybox", "python3")
	testbed.Programs(t)
	t.Chdir(t.TempDir())
	session := testbed.Agent(t, probes.Environment{})
	runScript(t, session, probes.Step{Script: `touch plain; printf '#!/bin/sh\n./renamed\n' >wrapper; chmod +x wrapper
		gcc -shared -xc /dev/null -o libgone.so
		echo 'int main() {}' | gcc -xc - -o unloadable -Wl,--no-as-needed -L. -lgone; rm libgone.so`}, results.Pass)
	for script, want := range map[string]results.Status{
		"./renamed":                         results.Error,
		"cd /; no-such-program --all":       results.Error,
		"./plain":                           results.Error,
		"./wrapper":                         results.Error,
		"env A=1 ./renamed":                 results.Error,
		"timeout 9 no-such-program":         results.Error,
		"echo go\n./renamed >log 2>&1":      results.Error,
		"./renamed | grep 'ok'":             results.Error,
		"sh ./renamed.sh":                   results.Error,
		"busybox sh ./renamed.sh":           results.Error,
		"python3 renamed.py":                results.Error,
		"python3 -m no_such_runner":         results.Error,
		"python3 -c 'import no_such_thing'": results.Fail,
		"cat <no-such-file":                 results.Fail,
		"busybox sh -c 'cat <no-such-file'": results.Fail,
		"./unloadable":                      results.Fail,
		"./unloadable 2>/dev/null":          results.Fail,
		"./renamed || true; ./unloadable":   results.Fail,
		"exit 127":                          results.Fail,
		"false && ./renamed":                results.Fail,
		"cat no-such-file":                  results.Fail,
		"grep -E 'a|no-such-program' plain": results.Fail,
		"f() { return 1; }; f":              results.Fail,
		"./renamed || exit 77":              results.Unsupported,
	} {
		runScript(t, session, probes.Step{Script: script}, want)
	}
	for argv, want := range map[string]results.Status{
		"./renamed": results.Error, "./plain": results.Error, "sh -c ./renamed": results.Error, "busybox sh -c ./plain": results.Error,
		"./unloadable": results.Fail,
	} {
		if got, err := session.Run(probes.Step{Argv: strings.Fields(argv)}); err != nil || got.Status != want {
			t.Errorf("[%s] is %s (%s, %v), want %s", argv, got.Status, got.Reason, err, want)
		}
	}
}

func TestExportedVariablesHoldForLaterSteps(t *testing.T) {
	session := testbed.Agent(t, probes.Environment{Env: map[string]*string{"A": new("cell")}})
	runScript(t, session, probes.Step{Script: `{ env; printf 'A=x<<y=z\r\nB=setup\n\nC<<END\none\ntwo\nEND\n'; } >>$GPUMATRIX_ENV`}, results.Pass)
	got := runScript(t, session, probes.Step{
		Script: `test -d "$XDG_CACHE_HOME"; test ! -s "$GPUMATRIX_ENV"; echo "$A $B $C"`,
		Env:    map[string]*string{"B": new("probe")},
	}, results.Pass)
	if want := "x<<y=z probe one\ntwo\n"; got.Output != want {
		t.Errorf("got %q, want %q", got.Output, want)
	}
}

func TestADeadlineInterruptsBeforeItKills(t *testing.T) {
	report := t.TempDir() + "/report"
	got := runScript(t, testbed.Agent(t, probes.Environment{}), probes.Step{
		Script:  `sleep 600 & sh -c 'trap "sleep 0.1; touch ` + report + `; exit 0" INT; echo ready; sleep 600'; true`,
		Timeout: 2 * time.Second,
	}, results.Timeout)
	if _, err := os.Stat(report); err != nil {
		t.Errorf("the command had no time to write its report: %v\n%s", err, got.Output)
	}
}
