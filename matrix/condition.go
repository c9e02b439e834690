package matrix

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/spelling"
	"github.com/gpumatrix/gpumatrix/matrix/internal/version"
	"github.com/gpumatrix/gpumatrix/results"
)

const (
	factsKey    = "facts"
	factsPrefix = factsKey + "."
)

// A term is one key of an exclude or a when, and the values that satisfy it.
type term struct {
	key   *source.Node
	anyOf []*binding
}

func (r *reader) terms(n *source.Node) []term {
	if !r.is(n, source.Map) {
		return nil
	}
	fields := r.flatten(r.flatten(n.Fields, envKey), factsKey)
	if len(n.Fields) == 0 {
		r.fail(n, "this condition is empty; name an axis and a value")
	}
	for _, group := range []string{envKey, factsKey} {
		if members := n.Get(group); members != nil && (members.Kind == source.Null || members.Kind == source.Map && len(members.Fields) == 0) {
			r.fail(members, "an empty %s would match every cell; for one that is unset, write %[1]s.NAME: null", group)
		}
	}
	terms := make([]term, len(fields))
	for i, f := range fields {
		terms[i].key = f.Key
		for _, choice := range f.Value.Choices() {
			terms[i].anyOf = append(terms[i].anyOf, r.wanted(f.Key, choice))
		}
		if terms[i].anyOf == nil {
			r.fail(f.Value, "an empty list matches nothing")
		}
	}
	return terms
}

// wanted reads a value to compare with. Unlike one to use, it draws no warning.
func (r *reader) wanted(key, n *source.Node) *binding {
	b := &binding{name: key.Text, key: key, node: n}
	if hasTemplate(n) {
		r.fail(n, "a condition cannot hold a template; name the axis itself")
		return b
	}
	b.value, _ = r.value(n)
	// A fact takes the same words as its setting, but passthrough has more.
	if s := findSetting(strings.TrimPrefix(b.name, factsPrefix)); s != nil && s.choices != nil && n.Kind == source.Text && b.name != factsPrefix+"passthrough" {
		b.value = r.checkValue(s.name, n, b.value)
	}
	return b
}

func (t term) accepts(v results.Value) bool {
	return slices.ContainsFunc(t.anyOf, func(want *binding) bool { return fits(v, want.value) })
}

// fits compares values. A map need only have the fields that are wanted.
func fits(v, want results.Value) bool {
	if v.Map == nil || want.Map == nil {
		return v.Equal(want)
	}
	for name, field := range want.Map {
		if have, ok := v.Map[name]; ok && !fits(have, field) || !ok && !field.Null {
			return false
		}
	}
	return true
}

// when reports whether a condition, which may be nil, holds for the cell, and
// returns the part of it that only a run can decide.
func (r *reader) when(n *source.Node) (observed Observed, holds bool) {
	holds = true
	for _, t := range r.terms(n) {
		fact, isFact := strings.CutPrefix(t.key.Text, factsPrefix)
		switch {
		case isFact:
			if observed == nil {
				observed = Observed{}
			}
			observed[fact] = r.factValues(fact, t)
		case r.hasCell:
			holds = holds && t.accepts(r.inForce(t.key.Text))
		default:
			r.checkTested(t.key)
		}
	}
	if holds && r.hasCell && n != nil {
		r.applied.add(n)
	}
	return observed, holds
}

func (r *reader) checkTested(key *source.Node) {
	name, _ := splitPath(key.Text)
	r.tested.add(name)
	if slices.Contains(r.doc.axes, name) || findSetting(name) != nil || find(r.doc.settings, name) != nil {
		return
	}
	hint := spelling.Hint(name, r.doc.axes)
	if slices.Contains(results.FactNames(), name) {
		hint = "; for what a run observes, write " + factsPrefix + name
	}
	r.fail(key, "there is no axis %q%s", name, hint)
}

func (r *reader) factValues(fact string, t term) []string {
	if names := results.FactNames(); !slices.Contains(names, fact) {
		r.fail(t.key, "unknown fact %q%s", fact, spelling.Hint(fact, names))
	}
	var values []string
	for _, want := range t.anyOf {
		if want.value.Null || r.is(want.node, source.Text) {
			r.checked(want.node, checkFactValue(fact, want.value.Text))
			values = append(values, want.value.Text)
		}
	}
	return values
}

// versionFacts are the facts that a prefix or a range can match.
var versionFacts = []string{"driver", "driver_cuda", "toolkit", "kernel"}

// checkFactValue refuses a value that could never match, which would silently
// keep a probe from running.
func checkFactValue(fact, text string) (err error) {
	switch isRange := strings.IndexAny(text, "<>=!~^") == 0; {
	case !isRange:
		_, err = parseGlob(text)
	case slices.Contains(versionFacts, fact):
		_, err = version.ParseConstraint(text)
	default:
		err = fmt.Errorf("facts.%s takes a glob or a list of them; only %s take a range", fact, strings.Join(versionFacts, ", "))
	}
	return err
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
			return matchGlob(want, fact) || slices.Contains(versionFacts, name) && version.Match(want, fact)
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
