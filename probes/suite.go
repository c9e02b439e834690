package probes

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gpumatrix/gpumatrix/probes/internal/usage"
	"github.com/gpumatrix/gpumatrix/probes/internal/wire"
	"github.com/gpumatrix/gpumatrix/results"
)

// judgeSuite adds to the verdict on a command what its report, its closing line
// and its processes show. It can make that verdict worse, never better. What
// init used is nil in a cell that has no init.
func judgeSuite(o *Outcome, step Step, seen wire.Outcome, init *usage.Init) {
	// gaps holds the reasons why the command has not tested all that it should.
	gaps := []string{seen.Unusable}
	var failed []results.Case
	if seen.Cases != nil {
		var counted results.Check
		counted.SetCases(storedCases(*seen.Cases))
		o.Cases, failed = &counted.Cases, counted.Cases.Failed
		gaps = append(gaps, tooFewRan(*counted.Tests, step.MaxSkipped))
	} else if seen.NothingRan != "" {
		gaps = append(gaps, fmt.Sprintf("no test passed and none failed (%.200s); name the suite's report under junit: to see why", seen.NothingRan))
	}
	if seen.Used != nil {
		var unused string
		if o.Used, unused = judgeUse(*seen.Used, init, step.Device == "cpu"); step.UsesDevice {
			gaps = append(gaps, unused)
		}
	}
	gap := strings.Join(slices.DeleteFunc(gaps, func(s string) bool { return s == "" }), "; ")

	switch {
	case o.Status != results.Pass && o.Status != results.Fail && (o.Status != results.Unsupported || len(failed) == 0):
		// A crash, a timeout and the like say more than a report does.
	case len(failed) > 0:
		// Failed cases do not explain an output that does not match, or an end by force.
		if o.Status == results.Fail && (*seen.ExitCode == 0 || wasCutOff(*seen.ExitCode)) {
			gap = cmp.Or(gap, o.Reason)
		}
		o.Status, o.Reason, o.Incomplete = results.Fail, describeFailures(failed), gap
	case o.Status == results.Fail && len(step.JUnit) > 0:
		o.Reason += ", and " + cmp.Or(gap, "no case in the report failed")
		o.Incomplete = o.Reason
	case o.Status == results.Pass && gap != "":
		o.Status, o.Reason = results.Error, gap
	}
}

// wasCutOff reports whether an exit status is how timeout(1) tells of its deadline,
// or how a shell or another wrapper tells of a signal. Runners have their own
// high numbers, such as cargo's 101, so not every one counts.
func wasCutOff(code int) bool {
	const deadline, hungUp, interrupted, terminated = 124, 129, 130, 143
	return slices.Contains([]int{deadline, hungUp, interrupted, exitKilled, terminated}, code) || faultExits[code] != ""
}

func storedCases(cases wire.Cases) results.Cases {
	convert := func(list []wire.Case) (stored []results.Case) {
		for _, c := range list {
			stored = append(stored, results.Case{ID: c.ID, Message: c.Message})
		}
		return stored
	}
	return results.Cases{Passed: cases.Passed, Failed: convert(cases.Failed), Skipped: convert(cases.Skipped)}
}

func describeFailures(failed []results.Case) string {
	if len(failed) == 1 {
		return fmt.Sprintf("%.200s failed", failed[0].ID)
	}
	return fmt.Sprintf("%.200s and %d more failed", failed[0].ID, len(failed)-1)
}

// tooFewRan takes a limit such as "12" or "12.5%", or "" for none.
func tooFewRan(tests results.Tests, maxSkipped string) string {
	total := tests.Passed + tests.Failed + tests.Skipped
	number, isShare := strings.CutSuffix(maxSkipped, "%")
	limit, _ := strconv.ParseFloat(number, 64) // One that cannot be read allows no skip.
	skipped := float64(tests.Skipped)
	if isShare {
		skipped = skipped * 100 / float64(total)
	}
	switch {
	case tests.Skipped == total:
		return fmt.Sprintf("no test passed and none failed (%d skipped)", tests.Skipped)
	case maxSkipped != "" && skipped > limit:
		return fmt.Sprintf("%d of %d tests were skipped, and max_skipped is %s", tests.Skipped, total, maxSkipped)
	default:
		return ""
	}
}

// judgeUse returns what to store of a command's use of devices, and why that
// does not meet uses_device, if it does not.
func judgeUse(seen wire.Usage, init *usage.Init, onCPU bool) (used *results.Used, unused string) {
	used = &results.Used{Devices: knownList(seen.Devices, seen.AllDevices), Libraries: knownList(seen.Libraries, seen.AllLibraries)}
	answer := usage.UsedDevice(seen, *cmp.Or(init, new(usage.Init)), onCPU)
	if init != nil {
		used.Other, used.None = usage.OtherRuntimes(seen, *init), answer == usage.No
	}
	switch {
	case answer == usage.Yes:
	case onCPU && len(used.Other) > 0:
		unused = "it loaded " + used.Other[0] + ", which is not the runtime that init saw"
	case answer == usage.No && len(seen.OnlyListed) > 0:
		unused = "none of its processes used the device; a program that only lists devices does not count"
	case answer == usage.Unknown:
		unused = "it could not be observed whether its processes used the device"
	case onCPU:
		unused = "none of its processes loaded the device's runtime"
	default:
		unused = "none of its processes opened the device"
	}
	if unused != "" {
		unused = "uses_device is set, but " + unused
	}
	return used, unused
}

// knownList follows results.Used, in which nil is unknown and empty is none.
func knownList(seen []string, complete bool) []string {
	if complete && seen == nil {
		return []string{}
	}
	return seen
}
