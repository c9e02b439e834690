package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/internal/axes"
)

// Label tells a cell from the others: "toolkit=12.4 platform=wsl".
func (s *Sheet) Label(cell *results.Cell) string {
	return strings.Join(Pairs(cell.Axes, s.Labels), " ")
}

// FixedPairs returns NAME=VALUE for each axis that does not vary.
func (s *Sheet) FixedPairs() []string {
	if len(s.Cells) == 0 {
		return nil
	}
	return Pairs(s.Cells[0].Axes, s.Fixed)
}

// Pairs returns NAME=VALUE for each of the named axes that is there.
func Pairs(axes results.Axes, names []string) []string {
	var pairs []string
	for _, name := range names {
		if value, ok := axes[name]; ok {
			pairs = append(pairs, AxisName(name)+"="+Value(value))
		}
	}
	return pairs
}

// longestValue is far above any image reference, and bounds what one odd value
// can do to a page.
const longestValue = 300

// AxisName shows a variable under its own name.
func AxisName(name string) string {
	return Clip(Line(strings.TrimPrefix(name, axes.EnvPrefix)), longestValue)
}

// Value shows the value of an axis.
func Value(value results.Value) string { return Clip(Line(value.String()), longestValue) }

// Name shows the name of a probe, a group or a run.
func Name(name string) string { return Clip(Line(name), longestValue) }

// Variant names a variant of a cell by what tells it from the others.
func Variant(cell, variant *results.Cell) string {
	differs := func(get func(*results.Cell) string) string {
		for i := range cell.Variants {
			if get(&cell.Variants[i]) != get(variant) {
				return get(variant)
			}
		}
		return ""
	}
	parts := []string{
		differs(func(c *results.Cell) string { return c.Facts.GPU }),
		differs(func(c *results.Cell) string { return c.Facts.Driver }),
		differs(func(c *results.Cell) string { return c.Facts.Platform }),
		differs(func(c *results.Cell) string { return cmp.Or(Digest(c.ImageDigest), c.Facts.OS) }),
	}
	// Variants on one machine and image differ in their build, or in the tests that ran.
	twin := func(other results.Cell) bool {
		return SamePlace(&other, variant) && (other.Fingerprint.Build != variant.Fingerprint.Build || !other.Started.Equal(variant.Started))
	}
	if slices.ContainsFunc(cell.Variants, twin) {
		parts = append(parts, variant.Started.UTC().Format("run of 01-02 15:04:05"))
	}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return Name(cmp.Or(strings.Join(parts, ", "), "unknown machine"))
}

// SamePlace reports whether two variants ran on a like machine and the same image.
func SamePlace(a, b *results.Cell) bool {
	return a.Facts.GPU == b.Facts.GPU && a.Facts.Driver == b.Facts.Driver && a.Facts.Platform == b.Facts.Platform &&
		cmp.Or(a.ImageDigest, a.Facts.OS) == cmp.Or(b.ImageDigest, b.Facts.OS)
}

// Digest shortens an image's digest as engines do.
func Digest(digest string) string {
	return fmt.Sprintf("%.12s", digest[strings.LastIndexByte(digest, ':')+1:])
}

// Values returns the value of each of the named axes; "" for one that is not there.
func Values(axes results.Axes, names []string) []string {
	values := make([]string, len(names))
	for i, name := range names {
		if value, ok := axes[name]; ok {
			values[i] = Value(value)
		}
	}
	return values
}

// Settings is Pairs without the axes that are unset.
func Settings(axes results.Axes, names []string) []string {
	return Pairs(axes, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return axes[name].Null }))
}

// Parts returns cells that hold each of a cell's results once: the cell itself,
// or its variants and what ran in none of them.
func Parts(cell *results.Cell) []results.Cell {
	if len(cell.Variants) == 0 {
		return []results.Cell{*cell}
	}
	rest := results.Cell{ID: cell.ID, Axes: cell.Axes, Settings: cell.Settings, Optional: cell.Optional}
	rest.Checks = slices.DeleteFunc(slices.Clone(cell.Checks), func(c results.Check) bool {
		return slices.ContainsFunc(cell.Variants, func(v results.Cell) bool {
			return slices.ContainsFunc(v.Checks, func(own results.Check) bool { return own.Probe == c.Probe })
		})
	})
	if len(rest.Checks) == 0 {
		return cell.Variants
	}
	return append(slices.Clone(cell.Variants), rest)
}
