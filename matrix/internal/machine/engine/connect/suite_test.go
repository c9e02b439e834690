//go:build linux

package connect_test

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

// checkSuite has a file of several pieces come out after a crash and a timeout.
func checkSuite(t *testing.T, _ *subject, c cell) {
	const size = 3 << 20
	dir := c.sh(t, `dir=$(mktemp -d); head -c 3145728 /dev/zero >$dir/core; echo $dir`)
	defer c.sh(t, "rm -r "+dir)
	for want, step := range map[results.Status]probes.Step{
		results.Crash:   {Script: "echo started; kill -SEGV $$", Timeout: testbed.Patience},
		results.Timeout: {Script: "echo started; sleep 600", Timeout: time.Second},
	} {
		var live strings.Builder
		step.Live, step.Watch = &live, true
		outcome, err := c.Run(step)
		testbed.Must(t, err)
		if outcome.Status != want || live.String() != outcome.Output || outcome.Used == nil {
			t.Errorf("got %+v with the live output %q, want %s", outcome, &live, want)
		}
		var received int64
		notes, err := c.Artifacts([]string{dir + "/core*"}, func(_ string, content io.Reader) (err error) {
			received, err = io.Copy(io.Discard, content)
			return err
		})
		if received != size || notes != nil || err != nil {
			t.Errorf("after a %s, %d bytes came out: %q, %v", want, received, notes, err)
		}
	}
}
