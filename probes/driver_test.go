package probes

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/results"
)

// scripted answers each step with its next status, and a survey from files.
type scripted struct {
	statuses []results.Status
	files    map[string]string
}

func (s *scripted) Run(Step) (Outcome, error) {
	if len(s.statuses) == 0 {
		return Outcome{}, errors.New("lost")
	}
	status := s.statuses[0]
	s.statuses = s.statuses[1:]
	return Outcome{Status: status}, nil
}

func (s *scripted) Survey(paths []string) (found []File, _ error) {
	for _, path := range paths {
		if content, ok := s.files[path]; ok {
			found = append(found, File{Path: path, Content: []byte(content)})
		}
	}
	return found, nil
}

func (*scripted) Mask(text string) string { return text }

func TestRepeatsMakeOneVerdict(t *testing.T) {
	for runs, want := range map[string]results.Status{
		"pass pass":              results.Pass,
		"pass crash":             results.Flaky,
		"pass unsupported":       results.Flaky,
		"fail crash crash crash": results.Crash,
		"unsupported fail":       results.Fail,
		"timeout oom":            results.Timeout,
		"error fail":             results.Fail,
		"pass error":             results.Error,
		"pass error fail":        results.Flaky,
	} {
		agent := &scripted{}
		for status := range strings.FieldsSeq(runs) {
			agent.statuses = append(agent.statuses, results.Status(status))
		}
		launch := &results.Launch{Probes: map[string]results.Command{"a": {Script: "x", Repeat: len(agent.statuses)}}}
		if got, _, err := (Driver{Agent: agent, Launch: launch}).repeat("a"); got.Status != want || got.Expected || err != nil {
			t.Errorf("%s: got %+v and %v, want %s", runs, got, err, want)
		}
	}
}

func TestGatesBlockWhatFollows(t *testing.T) {
	falseClaim := func(bool) (*results.Check, error) { return &results.Check{Status: results.Error}, nil }
	for want, c := range map[string]struct {
		statuses []results.Status
		verify   func(bool) (*results.Check, error)
	}{
		"setup pass [] init pass [] toolkit pass [] a fail []": {statuses: []results.Status{results.Pass, results.Pass, results.Pass, results.Fail}},
		"setup fail [init toolkit a]":                          {statuses: []results.Status{results.Fail}},
		"setup pass [] init crash [a] toolkit pass []":         {statuses: []results.Status{results.Pass, results.Crash, results.Pass}},
		"setup error [init toolkit a]":                         {statuses: []results.Status{results.Fail}, verify: falseClaim},
		"setup pass [] init error [toolkit a]":                 {statuses: []results.Status{results.Pass, results.Pass}, verify: falseClaim},
	} {
		var got []string
		err := Driver{
			Agent: &scripted{statuses: c.statuses}, Verify: c.verify,
			Launch: &results.Launch{Setup: []results.Command{{Script: "x"}}}, Probes: []string{"init", "toolkit", "a"},
			Record: func(check results.Check, _ string, blocked []string) error {
				got = append(got, fmt.Sprint(check.Probe, " ", check.Status, " ", blocked))
				return nil
			},
		}.Run()
		if strings.Join(got, " ") != want || err != nil {
			t.Errorf("got %q and %v, want %q", got, err, want)
		}
	}
}

func TestLimitsAreReadBack(t *testing.T) {
	const groups, v1, v2 = "/proc/self/cgroup", "/sys/fs/cgroup/memory/memory.limit_in_bytes", "/sys/fs/cgroup/memory.max"
	memory, shm := results.Launch{Memory: 64 << 20}, results.Launch{Shm: 8 << 20}
	for _, c := range []struct {
		launch results.Launch
		files  map[string]string
		want   string
	}{
		{memory, map[string]string{groups: "4:memory:/docker/a\n0::/\n", v1: "67108864\n"}, ""},
		{memory, map[string]string{groups: "4:memory:/\n", v1: "9223372036854771712\n"}, "the cell claims memory 64 MiB, but has no limit"},
		{memory, map[string]string{groups: "0::/\n", v2: "67108864\n"}, ""},
		{memory, map[string]string{groups: "0::/pod/a\n", "/sys/fs/cgroup/pod/a/memory.max": "67108864\n", v2: "max\n"}, ""},
		{memory, map[string]string{groups: "0::/\n", v2: "max\n"}, "the cell claims memory 64 MiB, but has no limit"},
		{memory, nil, "the cell claims memory 64 MiB, but that cannot be read in it"},
		{shm, map[string]string{"/proc/self/mounts": "shm /dev/shm tmpfs rw,size=65536k 0 0\ntmpfs /dev/shm tmpfs rw,size=8192k,inode64 0 0\n"}, ""},
		{shm, map[string]string{"/proc/self/mounts": "shm /dev/shm tmpfs rw,size=65536k 0 0\n"}, "the cell claims shm 8 MiB, but has 64 MiB"},
		{results.Launch{User: "1234:5"}, map[string]string{"/proc/self/status": "Uid:\t0\t0\n"}, "the cell claims user 1234, but has 0"},
		{results.Launch{User: "nobody"}, nil, ""},
	} {
		if got, err := droppedLimits(&scripted{files: c.files}, &c.launch); got != c.want || err != nil {
			t.Errorf("%v: got %q and %v, want %q", c.files, got, err, c.want)
		}
	}
}
