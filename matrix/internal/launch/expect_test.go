package launch

import (
	"testing"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/results"
)

func TestEveryFailureAmongRepeatsMustBeListed(t *testing.T) {
	for _, c := range []struct {
		listed []results.Status
		want   bool
	}{
		{[]results.Status{results.Crash}, false},
		{[]results.Status{results.Flaky}, false},
		{[]results.Status{results.Crash, results.Fail}, true},
	} {
		check := results.Check{Probe: "a", Status: results.Crash, Counts: map[results.Status]int{results.Crash: 3, results.Fail: 1}}
		ApplyExpectations(&check, matrix.Plan{Expect: []matrix.Expectation{{Probes: []string{"a"}, Statuses: c.listed}}}, results.Facts{})
		if check.Expected != c.want {
			t.Errorf("under %v, expected is %v", c.listed, check.Expected)
		}
	}
}
