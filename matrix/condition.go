package matrix

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file"
	"github.com/gpumatrix/gpumatrix/matrix/internal/version"
	"github.com/gpumatrix/gpumatrix/results"
)

// observed copies the part of a condition that only a run can decide.
func observed(c file.Condition) Observed {
	o := Observed(maps.Clone(c.Facts))
	for name, values := range o {
		o[name] = slices.Clone(values)
	}
	return o
}

// Holds reports whether the facts meet the condition. A listed value is a glob
// that ignores case; for a version it may also be a prefix or a range. A fact
// that is unknown matches only the empty value.
func (o Observed) Holds(facts results.Facts) bool {
	for name, values := range o {
		fact := facts.Get(name)
		if !slices.ContainsFunc(values, func(want string) bool {
			if fact == "" {
				return want == ""
			}
			return matchGlob(want, fact) || slices.Contains(file.VersionFacts, name) && version.Match(want, fact)
		}) {
			return false
		}
	}
	return true
}

// matchGlob lets * match a slash too, as in "Debian GNU/Linux".
func matchGlob(pattern, text string) bool {
	plain := func(s string) string { return strings.ToLower(strings.ReplaceAll(s, "/", "\x00")) }
	matched, _ := path.Match(plain(pattern), plain(text))
	return matched || strings.EqualFold(pattern, text)
}
