// Package space holds the rows of a product of axes that survive a list of
// exclusions. It counts, searches and samples them without listing them all.
package space

import (
	"encoding/binary"
	"errors"
	"iter"
	"math/big"
	"slices"
)

// A Row holds the index of one value for each axis.
type Row []int

// A Pattern says for each axis which of its values match. A nil entry matches
// them all.
type Pattern [][]bool

// Matches reports whether the row fits the pattern.
func (p Pattern) Matches(row Row) bool {
	for axis, value := range row {
		if !p.allows(axis, value) {
			return false
		}
	}
	return true
}

func (p Pattern) allows(axis, value int) bool { return p[axis] == nil || p[axis][value] }

// A Space is a decision diagram: each path from its root to its end is a row.
// Rows that the remaining exclusions cannot tell apart share a node.
type Space struct {
	sizes []int
	root  *node
}

type node struct {
	// next is indexed by a value of the node's axis; nil leads to no row.
	next []*node
	rows big.Int
}

// errTangled means that the exclusions tie too many axes to each other.
var errTangled = errors.New("the exclusions tie too many axes together to work out which cells remain")

// maxWork bounds the steps, and with them the memory, spent on a diagram.
const maxWork = 8_000_000

// New returns the product of axes with the given numbers of values, less every
// row that matches an excluded pattern.
func New(sizes []int, excluded []Pattern) (*Space, error) {
	b := builder{sizes: sizes, excluded: excluded, nodes: map[string]*node{}}
	var all []int
	for i, pattern := range excluded {
		last := len(sizes) - 1
		for last > 0 && pattern[last] == nil {
			last--
		}
		all, b.lastAxis = append(all, i), append(b.lastAxis, last)
	}
	root := b.build(0, all)
	if b.work > maxWork {
		return nil, errTangled
	}
	return &Space{sizes, root}, nil
}

type builder struct {
	sizes    []int
	excluded []Pattern
	// lastAxis holds the axis at which each exclusion is decided.
	lastAxis []int
	nodes    map[string]*node
	work     int
}

// build returns the node for the rest of a row, given the exclusions that match
// its values before axis.
func (b *builder) build(axis int, live []int) *node {
	key := binary.AppendUvarint(nil, uint64(axis))
	for _, i := range live {
		key = binary.AppendUvarint(key, uint64(i))
	}
	if known, ok := b.nodes[string(key)]; ok || b.work > maxWork {
		return known
	}
	n := new(node)
	if axis == len(b.sizes) {
		n.rows.SetInt64(1)
	} else {
		b.branch(n, axis, live)
	}
	if n.rows.Sign() == 0 {
		n = nil
	}
	b.nodes[string(key)] = n
	return n
}

func (b *builder) branch(n *node, axis int, live []int) {
	n.next = make([]*node, b.sizes[axis])
	still := make([]int, 0, len(live))
	for value := 0; value < len(n.next) && b.work <= maxWork; value++ {
		b.work += len(live) + 1
		still = slices.DeleteFunc(append(still[:0], live...), func(i int) bool { return !b.excluded[i].allows(axis, value) })
		if slices.ContainsFunc(still, func(i int) bool { return b.lastAxis[i] == axis }) {
			continue
		}
		if n.next[value] = b.build(axis+1, still); n.next[value] != nil {
			n.rows.Add(&n.rows, &n.next[value].rows)
		}
	}
}

// Count returns the number of rows.
func (s *Space) Count() *big.Int {
	if s.root == nil {
		return new(big.Int)
	}
	return new(big.Int).Set(&s.root.rows)
}

// Rows yields every row, with the last axis fastest. It reuses the row.
func (s *Space) Rows() iter.Seq[Row] {
	return func(yield func(Row) bool) {
		row := make(Row, len(s.sizes))
		var walk func(n *node, axis int) bool
		walk = func(n *node, axis int) bool {
			if axis == len(row) {
				return yield(row)
			}
			for value, next := range n.next {
				if row[axis] = value; next != nil && !walk(next, axis+1) {
					return false
				}
			}
			return true
		}
		if s.root != nil {
			walk(s.root, 0)
		}
	}
}

// Find returns the first row that matches the pattern, or nil.
func (s *Space) Find(pattern Pattern) Row {
	return s.find(pattern.allows, make(Row, len(s.sizes)))
}

// find tries each axis's values in a circle, from those of start on.
func (s *Space) find(allows func(axis, value int) bool, start Row) Row {
	row := make(Row, len(s.sizes))
	deadEnds := map[*node]bool{}
	var walk func(n *node, axis int) bool
	walk = func(n *node, axis int) bool {
		if n == nil || deadEnds[n] {
			return false
		}
		if axis == len(row) {
			return true
		}
		for i := range n.next {
			row[axis] = (start[axis] + i) % len(n.next)
			if allows(axis, row[axis]) && walk(n.next[row[axis]], axis+1) {
				return true
			}
		}
		deadEnds[n] = true
		return false
	}
	if !walk(s.root, 0) {
		return nil
	}
	return row
}

func (s *Space) contains(row Row) bool {
	n := s.root
	for axis := 0; n != nil && axis < len(row); axis++ {
		n = n.next[row[axis]]
	}
	return n != nil
}
