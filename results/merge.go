package results

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"time"
)

// ErrSubjects is Merge's error for runs that tested different builds.
var ErrSubjects = errors.New("the runs tested different builds")

// MergeOptions say where a merged run goes, and what may go into it.
type MergeOptions struct {
	// Dir is the merged run's folder; if empty, a new one under DefaultDir.
	Dir string
	// Force allows runs with different subjects, which are all recorded, and
	// with different tests under one id.
	Force bool
}

// Merge joins runs from several machines or shards, with their logs, and saves
// them as a new run.
//
// It refuses runs that are known to have tested different things. Any other
// result beats NotRun. Of two results, the newer wins only if the build, GPU,
// driver, platform and image digest (with no image, the operating system) are
// known to be the same, and it ran all of the older one's test cases; otherwise
// the cell gets Variants, and the worse result counts. The order of the runs does
// not matter, nor whether some were merged before.
func Merge(runs []*Run, options MergeOptions) (*Run, error) {
	if len(runs) == 0 {
		return nil, errors.New("no runs to merge")
	}
	runs = slices.SortedFunc(slices.Values(runs), leadingFirst)
	merged, err := mergeHeads(runs, options.Force)
	if err == nil && !options.Force {
		err = checkSameTests(runs)
	}
	dir := options.Dir
	if err == nil && dir == "" {
		dir, err = newDefaultDir(time.Now())
	}
	if err != nil {
		return nil, err
	}
	folder, err := newFolder(dir)
	if err != nil {
		return nil, err
	}
	merged.Dir = dir
	if err = mergeInto(folder, merged, runs); err != nil {
		_ = folder.root.RemoveAll(logsDir) // It would be in the way of a second try.
	}
	if err = errors.Join(err, folder.close()); err != nil {
		return nil, err
	}
	return merged, nil
}

func mergeInto(folder *folder, merged *Run, runs []*Run) error {
	var joins []*join
	byID := map[string]*join{}
	for _, run := range runs {
		if err := run.validate(); err != nil {
			return err
		}
		logs := &logReader{dir: run.Dir}
		defer logs.close()
		for i := range run.Cells {
			cell := &run.Cells[i]
			if byID[cell.ID] == nil {
				byID[cell.ID] = newJoin(cell)
				joins = append(joins, byID[cell.ID])
			}
			byID[cell.ID].add(run, cell, logs)
		}
	}
	merged.Cells = make([]Cell, len(joins))
	for i, j := range joins {
		var err error
		if merged.Cells[i], err = j.save(folder); err != nil {
			return err
		}
	}
	if merged.Sample != nil && sampleSize(merged.Sample).Cmp(big.NewInt(int64(len(joins)))) <= 0 {
		merged.Sample = nil
	}
	return folder.replace(resultsFile, merged.WriteJSON)
}

// leadingFirst orders runs by their content. The first gives the merged run its
// name and the order of its cells, so it should be the most complete.
func leadingFirst(a, b *Run) int {
	if c := cmp.Or(compareBools(a.Redacted, b.Redacted), len(b.Cells)-len(a.Cells), a.Started.Compare(b.Started)); c != 0 {
		return c
	}
	probes := func(x, y Check) int { return strings.Compare(x.Probe, y.Probe) }
	cells := func(x, y Cell) int {
		return cmp.Or(strings.Compare(x.ID, y.ID), slices.CompareFunc(x.Checks, y.Checks, probes))
	}
	headA, headB := *a, *b
	headA.Cells, headB.Cells = nil, nil
	return cmp.Or(slices.CompareFunc(a.Cells, b.Cells, cells), compareJSON(&headA, &headB), strings.Compare(a.Dir, b.Dir))
}

// subjectSeparator joins the subjects of a forced merge.
const subjectSeparator = " + "

func mergeHeads(runs []*Run, force bool) (*Run, error) {
	merged := &Run{Schema: Schema, Merged: true, Redacted: true, Started: runs[0].Started}
	subjects := map[string]bool{}
	for _, run := range runs {
		subjects[run.Subject] = true
		merged.Name = cmp.Or(merged.Name, run.Name)
		merged.File = cmp.Or(merged.File, run.File)
		merged.Version = cmp.Or(merged.Version, run.Version)
		merged.Redacted = merged.Redacted && run.Redacted
		if run.Started.Before(merged.Started) {
			merged.Started = run.Started
		}
		merged.Finished = latest(merged.Finished, run.Started, run.Finished)
		if run.Sample != nil && (merged.Sample == nil || sampleSize(run.Sample).Cmp(sampleSize(merged.Sample)) > 0) {
			merged.Sample = run.Sample
		}
		merged.Axes = mergeAxes(merged.Axes, run.Axes)
		if len(merged.Excluded) == 0 {
			merged.Excluded = run.Excluded
		}
	}
	names := slices.Sorted(maps.Keys(subjects))
	if len(names) == 1 {
		merged.Subject = names[0]
		return merged, nil
	}
	if !force {
		return nil, fmt.Errorf("%w: %q", ErrSubjects, names)
	}
	var parts []string
	for _, name := range names {
		parts = append(parts, strings.Split(cmp.Or(name, "unknown"), subjectSeparator)...)
	}
	slices.Sort(parts)
	merged.Subject = strings.Join(slices.Compact(parts), subjectSeparator)
	return merged, nil
}

func mergeAxes(into, from []Axis) []Axis {
	for _, axis := range from {
		at := slices.IndexFunc(into, func(a Axis) bool { return a.Name == axis.Name })
		if at < 0 {
			at, into = len(into), append(into, Axis{Name: axis.Name, Values: []Value{}})
		}
		for _, source := range axis.From {
			if !slices.Contains(into[at].From, source) {
				into[at].From = append(into[at].From, source)
			}
		}
		seen := map[string]bool{}
		for _, value := range into[at].Values {
			seen[jsonOf(value)] = true
		}
		for _, value := range axis.Values {
			if !seen[jsonOf(value)] {
				into[at].Values = append(into[at].Values, value)
			}
		}
	}
	return into
}

// sampleSize takes a size that cannot be read as larger than any run.
func sampleSize(sample *Sample) *big.Int {
	if size, ok := new(big.Int).SetString(sample.Of, 10); ok {
		return size
	}
	return new(big.Int).Lsh(big.NewInt(1), 64)
}
