package matrix

import (
	"iter"
	"math/big"
	"slices"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/space"
)

// An expansion is a block whose rows have been counted but not yet made.
type expansion struct {
	*file.Block
	space *space.Space
	// extensions are the includes that add to rows of the product, and added
	// those that are rows of their own.
	extensions []extension
	added      []file.Row
	// sample is nil unless only these rows of the product are wanted.
	sample []space.Row
}

type extension struct {
	pattern space.Pattern
	extras  file.Bindings
}

// expand applies a block's excludes and includes. It returns nil if it cannot.
func expand(r *file.Report, b *file.Block) *expansion {
	sizes, values := make([]int, len(b.Dimensions)), 0
	for i, d := range b.Dimensions {
		sizes[i], values = len(d), values+len(d)
	}
	if values*(len(b.Excludes)+len(b.Includes)) > maxComparisons {
		r.Fail(b.Node, "this block's excludes and includes times its values are over the limit of %d; split it", maxComparisons)
		return nil
	}
	var excluded []space.Pattern
	for _, n := range b.Excludes {
		if pattern, ok := exclusion(r, b, n); ok {
			excluded = append(excluded, pattern)
		}
	}
	product, err := space.New(sizes, excluded)
	if err != nil {
		r.Fail(b.Node, "%v; split this block into several", err)
		return nil
	}
	e := &expansion{Block: b, space: product}
	for _, include := range b.Includes {
		e.include(include)
	}
	if e.count().Sign() == 0 {
		r.Fail(b.Node.Get("exclude"), "every cell of this block is excluded")
	}
	return e
}

// onlyIncludes reports whether the block is a plain list of rows. Its product is empty,
// while that of a file without a matrix is the one cell without axes.
func (e *expansion) onlyIncludes() bool { return len(e.Dimensions) == 0 && len(e.Includes) > 0 }

func (e *expansion) include(include file.Row) {
	x := extension{pattern: make(space.Pattern, len(e.Dimensions))}
	for _, b := range include.Bindings {
		if !narrow(e.Block, x.pattern, file.Term{Key: b.Key, AnyOf: file.Bindings{b}}) {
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

// keepPairwise keeps a pairwise sample, with a row for each include and each condition.
func (e *expansion) keepPairwise(entries []*file.Entry) (err error) {
	var wanted []space.Pattern
	for _, x := range e.extensions {
		wanted = append(wanted, x.pattern)
	}
	for _, entry := range entries {
		pattern := make(space.Pattern, len(e.Dimensions))
		for _, t := range entry.When.Terms {
			narrow(e.Block, pattern, t)
		}
		if entry.When.Node != nil {
			wanted = append(wanted, pattern)
		}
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

func (e *expansion) rows() iter.Seq[file.Row] {
	product := e.space.Rows()
	if e.sample != nil {
		product = slices.Values(e.sample)
	}
	return func(yield func(file.Row) bool) {
		for indices := range product {
			if !e.onlyIncludes() && !yield(e.row(indices)) {
				return
			}
		}
		slices.Values(e.added)(yield)
	}
}

func (e *expansion) row(indices space.Row) file.Row {
	made := file.Row{Node: e.Node, Bindings: make(file.Bindings, 0, len(indices))}
	for axis, i := range indices {
		made.Bindings = append(made.Bindings, e.Dimensions[axis][i]...)
	}
	for _, x := range e.extensions {
		if x.pattern.Matches(indices) {
			made = made.With(x.extras)
		}
	}
	return made
}
