package suite

import (
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/probes/internal/wire"
)

// splitEmptyParents takes the Go tests whose subtests were all skipped out of
// passed. Go reports such a test as a pass, which would make a suite that
// skipped everything green.
func splitEmptyParents(passed []string, skipped []wire.Case) (kept []string, empty []wire.Case) {
	var skippedIDs []string
	for _, c := range skipped {
		skippedIDs = append(skippedIDs, c.ID)
	}
	slices.Sort(skippedIDs)
	hasSkips := func(id string) bool { return strings.Contains(id, "::Test") && hasSubtest(skippedIDs, id) }
	if !slices.ContainsFunc(passed, hasSkips) {
		return passed, nil
	}
	ran := slices.DeleteFunc(slices.Sorted(slices.Values(passed)), hasSkips)
	for _, id := range passed {
		if hasSkips(id) && !hasSubtest(ran, id) {
			empty = append(empty, wire.Case{ID: id, Message: "all of its subtests were skipped"})
		} else {
			kept = append(kept, id)
		}
	}
	return kept, empty
}

func hasSubtest(sorted []string, parent string) bool {
	at, _ := slices.BinarySearch(sorted, parent+"/")
	return at < len(sorted) && strings.HasPrefix(sorted[at], parent+"/")
}
