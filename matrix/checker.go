package matrix

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file"
)

// maxSteps bounds the work of checking a file against its cells, as a Scope counts it.
const (
	maxSteps     = 30_000_000
	tooManySteps = "checking the templates and conditions in every cell would take more than the limit of %d steps; " +
		"split the matrix, or run a sample with --pairwise"
)

// A checker runs checks over cells. Cells that agree on every axis that a check
// looks at would give the same answer, so it runs on only the first of them.
type checker struct {
	*file.Scope
	cells []Cell
	// columns numbers each cell's value on an axis.
	columns map[string][]int32
	// examples caches the results of examplesOf.
	examples map[string][]int32
}

func newChecker(f *file.File, report *file.Report, cells []Cell) *checker {
	return &checker{f.Scope(report, file.Row{}), cells, map[string][]int32{}, map[string][]int32{}}
}

// A job is a check, with the axes that it has been seen to look at.
type job struct {
	check file.Check
	axes  []string
	// cost is the fewest steps that it has taken for one cell.
	cost int
}

// run reports whether the checks could be finished within maxSteps. It works in
// rounds, so that it can add up the cost of one before starting it.
func (c *checker) run(checks ...file.Check) bool {
	jobs := make([]*job, len(checks))
	for i, check := range checks {
		jobs[i] = &job{check: check}
	}
	for len(jobs) > 0 {
		foreseen := 0
		for _, j := range jobs {
			if foreseen += j.cost * len(c.examplesOf(j.axes)); c.Steps+foreseen > maxSteps {
				c.Steps += foreseen
				c.Fail(cmp.Or(c.Root.Get("matrix"), c.Root), tooManySteps, maxSteps)
				return false
			}
		}
		jobs = slices.DeleteFunc(jobs, c.finish)
	}
	return true
}

// anyCell reports whether some cell meets a test. Past the limit it says yes, so
// that the error about the limit is the only one.
func (c *checker) anyCell(test func(*file.Scope) bool) (found bool) {
	return !c.run(func(s *file.Scope) { found = found || test(s) }) || found
}

// finish runs a job on each combination of its axes. It returns false as soon as
// the check looks at a further axis, since the job must then start again.
func (c *checker) finish(j *job) bool {
	c.Consulted = j.axes
	for i, example := range c.examplesOf(j.axes) {
		before := c.Steps
		c.Enter(c.cells[example].row)
		j.check(c.Scope)
		if c.Steps++; i == 0 || c.Steps-before < j.cost {
			j.cost = c.Steps - before
		}
		if len(c.Consulted) > len(j.axes) || c.Steps > maxSteps {
			j.axes = slices.Sorted(slices.Values(c.Consulted))
			return false
		}
	}
	return true
}

// examplesOf returns the index of the first cell with each combination of values
// on the given axes.
func (c *checker) examplesOf(axes []string) []int32 {
	key := strings.Join(axes, "\n")
	if c.examples[key] != nil {
		return c.examples[key]
	}
	groups := make([]int32, len(c.cells))
	for _, axis := range axes {
		column := c.column(axis)
		groups = number(len(groups), func(i int) int64 { return int64(groups[i])<<32 | int64(column[i]) })
		c.Steps += len(groups) / 4
	}
	var examples []int32
	for i, group := range groups {
		if int(group) == len(examples) {
			examples = append(examples, int32(i))
		}
	}
	c.examples[key] = examples
	return examples
}

func (c *checker) column(axis string) []int32 {
	if c.columns[axis] == nil {
		// Cells share the binding of a value, so its address stands for the value.
		c.columns[axis] = number(len(c.cells), func(i int) *file.Binding { return c.cells[i].row.Find(axis) })
	}
	return c.columns[axis]
}

// number gives equal keys equal numbers, counting from 0 in order of appearance.
func number[K comparable](n int, keyOf func(i int) K) []int32 {
	numbers, known := make([]int32, n), map[K]int32{}
	for i := range numbers {
		key := keyOf(i)
		found, ok := known[key]
		if !ok {
			found = int32(len(known))
			known[key] = found
		}
		numbers[i] = found
	}
	return numbers
}
