package host

import (
	"errors"
	"regexp"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/diagnose"
)

// Causes from package diagnose.
const (
	passthroughMissing = "passthrough-missing"
	driverInImage      = "driver-in-image"
)

// Judge gives the status, reason and cause for an error of this package or of
// an engine's Start. Only the driver refusing the image is a fail: all else
// says nothing about what was to be tested.
func Judge(err error) results.Check {
	words := oneLine(err)
	check := results.Check{Status: results.Error, Reason: words}
	switch {
	case isMismatch(err):
		check.Status = results.NotRun
	case is[*passthrough.NotSetUp](err):
		check.Cause = passthroughMissing
	case is[*falseClaims](err), errors.Is(err, engine.ErrLost):
	default:
		diagnosis := diagnose.Text(err.Error())
		check.Cause, check.Reason = diagnosis.Cause, unwrapped(words)
		if strings.Contains(words, "requirement error: unsatisfied condition") || diagnosis.Cause == driverInImage {
			check.Status = results.Fail
		}
		if diagnosis.Advice != "" {
			check.Reason = strings.TrimSuffix(check.Reason, ".") + ". " + diagnosis.Advice
		}
	}
	return check
}

// isMismatch tells a host that is known not to fit from one that is in trouble.
func isMismatch(err error) bool {
	return is[*Miss](err) || is[*engine.CannotEnforce](err) || errors.Is(err, engine.ErrUnscheduled)
}

func oneLine(err error) string { return strings.Join(strings.Fields(err.Error()), " ") }

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// unwrapped drops the three lines that the engine and its runtime put around
// the NVIDIA toolkit's own words.
func unwrapped(words string) string {
	if i := strings.Index(words, "nvidia-container-cli"); i >= 0 {
		return strings.TrimSuffix(words[i:], ": unknown")
	}
	return strings.Replace(words, "Error response from daemon: ", "", 1)
}

// ranHook must not match the name "nvidia.runtime-hook", which a new Docker
// quotes when it has no such hook.
var ranHook = regexp.MustCompile(`running (\w+ )?hook|nvidia-container-cli`)

// hookIsBroken tells a toolkit that fails from one that is not installed, and
// from one that works only through its runtime, as on Jetson.
func hookIsBroken(m *passthrough.Machine) bool {
	return m.Hook != nil && ranHook.MatchString(m.Hook.Error()) && !strings.Contains(m.Hook.Error(), "Runtime Hook directly")
}
