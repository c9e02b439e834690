//go:build linux

package owner

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
)

func TestStateFollowsAProcess(t *testing.T) {
	child := exec.Command("sleep", "600")
	testbed.Must(t, child.Start())
	id := of(child.Process.Pid)
	if id.State() != Alive {
		t.Errorf("%s is not alive", id)
	}
	if earlier := id[:strings.LastIndex(string(id), ".")] + ".1"; earlier.State() != Dead {
		t.Error("a process was taken for an earlier one with its id")
	}
	testbed.Must(t, child.Process.Kill())
	testbed.Eventually(t, "a zombie counts as dead", func() bool { return id.State() == Dead })
	_ = child.Wait() // It was killed.
	if id.State() != Dead {
		t.Errorf("%s is not dead", id)
	}
}

func FuzzOnlyOurOwnPlaceIsJudged(f *testing.F) {
	for _, seed := range []string{"", "..", "0123456789ab.1.1", place() + ".0.1", place() + ".-1.", place() + ".99999999999.1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if id := ID(text); id.State() != Elsewhere && (!id.Valid() || !strings.HasPrefix(text, place()+".")) {
			t.Errorf("%q was judged", text)
		}
	})
}
