package audit

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/judge"
	"github.com/gpumatrix/gpumatrix/matrix/internal/compat"
)

// A loss is a target that the baseline reached, with the new release's finding.
type loss struct {
	judged
	was judge.Verdict
}

// firstROCm stands for the releases that are older than any floor in the tables.
const firstROCm = "6.1"

// compare finds the losses among the targets. What they leave open is tried with
// every GPU and system, and with the oldest driver and ROCm that the baseline took.
func compare(old, release *judge.Release, targets []judge.Target) (lost []loss) {
	check := func(target judge.Target) (was judge.Finding, isLost bool) {
		was, now := old.Judge(target), release.Judge(target)
		if isLost = now.LosesTo(was); isLost && !slices.ContainsFunc(lost, func(l loss) bool { return l.Target == target }) {
			lost = append(lost, loss{judged{target, now}, was.Verdict})
		}
		return was, isLost
	}
	for _, target := range targets {
		if target.GPU != "" || target.Driver != "" || target.OS != "" {
			if _, isLost := check(target); isLost {
				continue
			}
		}
		each := []judge.Target{target}
		if target.GPU == "" {
			each = onEveryGPU(target)
		}
		for _, t := range each {
			was, isLost := check(t)
			if now := release.Judge(t); !isLost && t.Driver == "" && now.Driver > was.Driver {
				t.Driver = strconv.Itoa(cmp.Or(was.Driver, now.Driver-1))
				check(t)
			} else if !isLost && now.ROCm != "" && now.ROCm != was.ROCm {
				t.ROCm = cmp.Or(was.ROCm, firstROCm)
				check(t)
			}
		}
	}
	if targets[0].OS == "" {
		for _, system := range compat.Systems() {
			check(judge.Target{OS: system.Name()})
		}
	}
	return lost
}
