package explain

import (
	"iter"
	"math/bits"
)

// A cellSet has one bit for each cell of a run, so that trying a condition on
// ten thousand cells takes a few hundred instructions.
type cellSet []uint64

func newCellSet(cells int) cellSet { return make(cellSet, (cells+63)/64) }

func (s cellSet) add(cell int)      { s[cell/64] |= 1 << (cell % 64) }
func (s cellSet) has(cell int) bool { return s[cell/64]&(1<<(cell%64)) != 0 }
func (s cellSet) empty() bool       { return !s.meets(s) }

func (s cellSet) meets(t cellSet) bool {
	for i, word := range s {
		if word&t[i] != 0 {
			return true
		}
	}
	return false
}

func (s cellSet) and(t cellSet) cellSet {
	return s.combine(t, func(a, b uint64) uint64 { return a & b })
}

func (s cellSet) or(t cellSet) cellSet {
	return s.combine(t, func(a, b uint64) uint64 { return a | b })
}

func (s cellSet) without(t cellSet) cellSet {
	return s.combine(t, func(a, b uint64) uint64 { return a &^ b })
}

func (s cellSet) combine(t cellSet, op func(a, b uint64) uint64) cellSet {
	out := make(cellSet, len(s))
	for i, word := range s {
		out[i] = op(word, t[i])
	}
	return out
}

func (s cellSet) count() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

func (s cellSet) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(i*64 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// first returns the lowest cell, or -1.
func (s cellSet) first() int {
	for cell := range s.all() {
		return cell
	}
	return -1
}
