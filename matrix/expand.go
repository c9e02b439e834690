package matrix

import (
	"iter"
	"math/big"
	"slices"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/space"
)

// An expansion is a block whose rows have been counted but not yet made.
type expansion struct {
	*block
	space *space.Space
	// extensions are the includes that add to rows of the product, and added
	// those that are rows of their own.
	extensions []extension
	added      []row
	// sample is nil unless only these rows of the product are wanted.
	sample []space.Row
}

type extension struct {
	pattern space.Pattern
	extras  []*binding
}

// expand applies a block's excludes and includes. It returns nil if it cannot.
func (r *reader) expand(b *block) *expansion {
	sizes, values := make([]int, len(b.dimensions)), 0
	for i, d := range b.dimensions {
		sizes[i], values = len(d), values+len(d)
	}
	if values*(len(b.excludes)+len(b.includes)) > maxComparisons {
		r.fail(b.node, "this block's excludes and includes times its values are over the limit of %d; split it", maxComparisons)
		return nil
	}
	var excluded []space.Pattern
	for _, n := range b.excludes {
		if pattern, ok := r.exclusion(b, n); ok {
			excluded = append(excluded, pattern)
		}
	}
	product, err := space.New(sizes, excluded)
	if err != nil {
		r.fail(b.node, "%v; split this block into several", err)
		return nil
	}
	e := &expansion{block: b, space: product}
	for _, include := range b.includes {
		e.include(include)
	}
	if e.count().Sign() == 0 {
		r.fail(b.node.Get(excludeKey), "every cell of this block is excluded")
	}
	return e
}

// onlyIncludes tells a block that is a plain list of rows. Its product is empty,
// while that of a file without a matrix is the one cell without axes.
func (b *block) onlyIncludes() bool { return len(b.dimensions) == 0 && len(b.includes) > 0 }

func (e *expansion) include(include row) {
	x := extension{pattern: make(space.Pattern, len(e.dimensions))}
	for _, b := range include.bindings {
		if !e.narrow(x.pattern, term{b.key, []*binding{b}}) {
			x.extras = append(x.extras, b)
		}
	}
	if e.onlyIncludes() || e.space.Find(x.pattern) == nil {
		e.added = append(e.added, include)
	} else {
		e.extensions = append(e.extensions, x)
	}
}

// count returns the number of rows, sampled or not.
func (e *expansion) count() *big.Int {
	count := big.NewInt(int64(len(e.added)))
	if e.onlyIncludes() {
		return count
	}
	return count.Add(count, e.space.Count())
}

// thin keeps a pairwise sample, with a row for each include and each condition.
func (e *expansion) thin(conditions [][]term) (err error) {
	var wanted []space.Pattern
	for _, x := range e.extensions {
		wanted = append(wanted, x.pattern)
	}
	for _, terms := range conditions {
		pattern := make(space.Pattern, len(e.dimensions))
		for _, t := range terms {
			e.narrow(pattern, t)
		}
		wanted = append(wanted, pattern)
	}
	e.sample, err = e.space.Pairwise(wanted)
	return err
}

// kept returns the number of rows that rows yields.
func (e *expansion) kept() *big.Int {
	if e.sample == nil || e.onlyIncludes() {
		return e.count()
	}
	return big.NewInt(int64(len(e.sample) + len(e.added)))
}

func (e *expansion) rows() iter.Seq[row] {
	product := e.space.Rows()
	if e.sample != nil {
		product = slices.Values(e.sample)
	}
	return func(yield func(row) bool) {
		for indices := range product {
			if !e.onlyIncludes() && !yield(e.row(indices)) {
				return
			}
		}
		slices.Values(e.added)(yield)
	}
}

func (e *expansion) row(indices space.Row) row {
	made := row{e.node, make([]*binding, 0, len(indices))}
	for axis, i := range indices {
		made.bindings = append(made.bindings, e.dimensions[axis][i]...)
	}
	for _, x := range e.extensions {
		if x.pattern.Matches(indices) {
			made = made.with(x.extras)
		}
	}
	return made
}
