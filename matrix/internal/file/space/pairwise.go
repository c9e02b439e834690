package space

import (
	"errors"
	"math/rand/v2"
	"slices"
)

// errTooManyPairs means that even a sample would be too large.
var errTooManyPairs = errors.New("the axes have too many pairs of values to sample")

const (
	maxPairs = 1_000_000
	// effort is roughly the number of steps spent on making a sample small.
	effort = 20_000_000
	// sweeps is how often each axis of a candidate row is reconsidered.
	sweeps = 3
)

// Pairwise returns few rows that together hold every pair of values that any
// row holds, and a match for each wanted pattern that has one. The rows are in
// the order of Rows, and the same on every machine.
func (s *Space) Pairwise(wanted []Pattern) ([]Row, error) {
	c, err := newCover(s)
	if err != nil {
		return nil, err
	}
	rows := c.rows()
	// A lone axis has no pairs, but each of its values is still wanted.
	if len(s.sizes) < 2 {
		for row := range s.Rows() {
			rows = append(rows, slices.Clone(row))
		}
	}
	for _, pattern := range wanted {
		if slices.ContainsFunc(rows, pattern.Matches) {
			continue
		}
		if row := s.Find(pattern); row != nil {
			rows = append(rows, row)
		}
	}
	slices.SortFunc(rows, slices.Compare)
	return rows, nil
}

// A cover is built greedily: each new row starts from a pair that is missing,
// and climbs to hold as many other missing pairs as it can.
type cover struct {
	*Space
	// missing[a][b] is indexed by x*sizes[b]+y, for value x of axis a and value
	// y of axis b. Each pair is stored both ways round.
	missing  [][][]bool
	attempts int
	random   *rand.Rand
}

func newCover(s *Space) (*cover, error) {
	pairs, values, leastRows := 0, 0, 1
	for a, size := range s.sizes {
		pairs += values * size
		values += size
		for _, other := range s.sizes[:a] {
			leastRows = max(leastRows, size*other)
		}
	}
	if pairs > maxPairs {
		return nil, errTooManyPairs
	}
	c := &cover{Space: s, random: rand.New(rand.NewPCG(1, 1))}
	c.attempts = min(max(effort/leastRows/max(1, sweeps*values*len(s.sizes)), 1), 50)
	for a, size := range s.sizes {
		c.missing = append(c.missing, make([][]bool, len(s.sizes)))
		for b, other := range s.sizes {
			if a != b {
				c.missing[a][b] = slices.Repeat([]bool{true}, size*other)
			}
		}
	}
	return c, nil
}

func (c *cover) rows() []Row {
	// The largest axes decide how many rows there are, so their pairs go first.
	axes := make([]int, len(c.sizes))
	for i := range axes {
		axes[i] = i
	}
	slices.SortStableFunc(axes, func(a, b int) int { return c.sizes[b] - c.sizes[a] })
	var rows []Row
	for i, a := range axes {
		for _, b := range axes[:i] {
			for pair := range c.missing[a][b] {
				if !c.missing[a][b][pair] {
					continue
				}
				if row := c.bestRow(a, pair/c.sizes[b], b, pair%c.sizes[b]); row != nil {
					c.take(row)
					rows = append(rows, row)
				}
			}
		}
	}
	return rows
}

// bestRow returns a row with value x on axis a and y on b, or nil if the
// exclusions leave none.
func (c *cover) bestRow(a, x, b, y int) (best Row) {
	holdsPair := func(axis, value int) bool { return (axis != a || value == x) && (axis != b || value == y) }
	start, bestGain := make(Row, len(c.sizes)), 0
	for range c.attempts {
		for axis, size := range c.sizes {
			start[axis] = c.random.IntN(size)
		}
		start[a], start[b] = x, y
		row := c.find(holdsPair, start)
		if row == nil {
			return nil
		}
		for step := range sweeps * len(row) {
			if axis := step % len(row); axis != a && axis != b {
				c.improve(row, axis)
			}
		}
		gain := 0
		for axis := range row {
			gain += c.gain(row, axis)
		}
		if gain > bestGain {
			best, bestGain = row, gain
		}
	}
	return best
}

// improve gives an axis its best value. A tie goes to a random one, which lets
// the climb cross level ground.
func (c *cover) improve(row Row, axis int) {
	best, bestGain := row[axis], c.gain(row, axis)
	size := c.sizes[axis]
	first := c.random.IntN(size)
	for i := range size {
		row[axis] = (first + i) % size
		if gain := c.gain(row, axis); gain >= bestGain && c.contains(row) {
			best, bestGain = row[axis], gain
		}
	}
	row[axis] = best
}

// gain counts the missing pairs that the row's value on axis a is part of.
func (c *cover) gain(row Row, a int) (gain int) {
	for b, missing := range c.missing[a] {
		if a != b && missing[row[a]*c.sizes[b]+row[b]] {
			gain++
		}
	}
	return gain
}

func (c *cover) take(row Row) {
	for a := range row {
		for b := range row {
			if a != b {
				c.missing[a][b][row[a]*c.sizes[b]+row[b]] = false
			}
		}
	}
}
