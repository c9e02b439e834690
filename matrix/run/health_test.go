package run

import (
	"testing"
	"time"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/host"
)

func TestAHealthCheckHasADeadline(t *testing.T) {
	for timeout, want := range map[time.Duration]time.Duration{time.Second: shortestHealthCheck, time.Hour: time.Hour} {
		a := &attempt{gpus: []host.GPU{{}}, job: &job{plan: matrix.Plan{Settings: matrix.Settings{Timeout: timeout}}}}
		if got := a.healthStep().Timeout; got != want {
			t.Errorf("in a cell with a timeout of %s it is %s, want %s", timeout, got, want)
		}
	}
}
