package results

import "slices"

// testChanges is how the test cases of one check differ between two runs.
type testChanges struct {
	// The lists hold ids. Those that regressed fail, and did not before. Those
	// that are skipped or vanished ran before.
	regressed, skipped, vanished, fixed []string
	// moreFail and fewerRan are also set where only the counts show a change.
	moreFail, fewerRan bool
}

// compareTests finds no changes unless the older check had a report.
func compareTests(was, is *Check) (c testChanges) {
	if was == nil || is == nil || was.Tests == nil {
		return c
	}
	// The matrix allowed the whole check both to pass and to fail.
	mayFail := was.Status == Pass && was.Known != "" && is.Expected && len(was.Cases.MayFail) == 0
	if is.Tests != nil && (!was.namesAllCases() || !is.namesAllCases()) {
		c.moreFail, c.fewerRan = is.Tests.Failed > was.Tests.Failed && !mayFail, is.Tests.ran() < was.Tests.ran()
		if !was.Cases.present() || !is.Cases.present() {
			return c
		}
	}
	for _, failed := range is.Cases.Failed {
		_, allowed := slices.BinarySearch(was.Cases.MayFail, failed.ID)
		if findCase(was.Cases.Failed, failed.ID) == nil && !mayFail && (!allowed || failed.Known == "") {
			c.regressed = append(c.regressed, failed.ID)
		}
	}
	follow := func(id string) {
		switch is.Cases.Status(id) {
		case Pass:
			c.fixed = append(c.fixed, id)
		case NotRun:
			c.skipped = append(c.skipped, id)
		case "":
			c.vanished = append(c.vanished, id)
		default:
		}
	}
	for _, failed := range was.Cases.Failed {
		follow(failed.ID)
	}
	// Nearly all still pass, so the two sorted lists are walked side by side.
	still := is.Cases.Passed
	for _, id := range was.Cases.Passed {
		for len(still) > 0 && still[0] < id {
			still = still[1:]
		}
		if len(still) == 0 || still[0] != id {
			follow(id)
		}
	}
	c.moreFail, c.fewerRan = c.moreFail || len(c.regressed) > 0, c.fewerRan || len(c.skipped)+len(c.vanished) > 0
	return c
}

// showsLess reports whether a command that gave a result in both runs has come to
// test less, whatever its cases say. Unknown use of the device counts neither way.
func showsLess(was, is *Check) bool {
	if was == nil || is == nil {
		return false
	}
	// A wheel that falls back to the CPU passes the same tests.
	leftDevice := is.Used.None && !was.Used.None && len(was.Used.Devices)+len(was.Used.Libraries) > 0
	// What would be an error, such as too many skips, may hide behind an old failure.
	return leftDevice || is.Incomplete != "" && was.Incomplete == "" && was.Tests != nil
}
