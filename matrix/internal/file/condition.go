package file

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/spelling"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/template"
	"github.com/gpumatrix/gpumatrix/matrix/internal/setting"
	"github.com/gpumatrix/gpumatrix/matrix/internal/version"
	"github.com/gpumatrix/gpumatrix/results"
)

const (
	factsKey    = "facts"
	factsPrefix = factsKey + "."
)

// VersionFacts are the facts that a prefix or a range can match.
var VersionFacts = []string{"driver", "driver_cuda", "toolkit", "kernel"}

// A Condition is an exclude or a when. The zero Condition holds in every cell.
type Condition struct {
	Node  *source.Node
	Terms []Term
	// Facts is the part that only a run can decide.
	Facts map[string][]string
}

// A Term is one key of a condition, and the values that satisfy it.
type Term struct {
	Key   *source.Node
	AnyOf Bindings
}

// Holds reports whether the cell's axes and settings meet the condition.
func (c Condition) Holds(s *Scope) bool {
	return !slices.ContainsFunc(c.Terms, func(t Term) bool {
		s.Steps += len(t.AnyOf) / 4
		return !t.Accepts(s.InForce(t.Key.Text))
	})
}

// Accepts reports whether a value satisfies the term.
func (t Term) Accepts(v results.Value) bool {
	return slices.ContainsFunc(t.AnyOf, func(want *Binding) bool { return Fits(v, want.Value) })
}

// Fits compares values. A map need only have the fields that are wanted.
func Fits(v, want results.Value) bool {
	if v.Map == nil || want.Map == nil {
		return v.Equal(want)
	}
	for name, field := range want.Map {
		if have, ok := v.Map[name]; ok && !Fits(have, field) || !ok && !field.Null {
			return false
		}
	}
	return true
}

func decodeTerms(d *decoder, n *source.Node) []Term {
	if !d.is(n, source.Map) {
		return nil
	}
	if len(n.Fields) == 0 {
		d.Fail(n, "this condition is empty; name an axis and a value")
	}
	for _, group := range []string{envKey, factsKey} {
		if members := n.Get(group); members != nil && (members.Kind == source.Null || members.Kind == source.Map && len(members.Fields) == 0) {
			d.Fail(members, "an empty %s would match every cell; for one that is unset, write %[1]s.NAME: null", group)
		}
	}
	var terms []Term
	for _, f := range d.flatten(d.flatten(n.Fields, envKey), factsKey) {
		t := Term{Key: f.Key}
		for _, choice := range f.Value.Choices() {
			t.AnyOf = append(t.AnyOf, decodeWanted(d, f.Key, choice))
		}
		if terms = append(terms, t); t.AnyOf == nil {
			d.Fail(f.Value, "an empty list matches nothing")
		}
	}
	return terms
}

// decodeWanted reads a value to compare with. Unlike one to use, it draws no warning.
func decodeWanted(d *decoder, key, n *source.Node) *Binding {
	n = d.joinList(key.Text, n)
	b := &Binding{Name: key.Text, Key: key, Node: n}
	if hasTemplate(n) {
		d.Fail(n, "a condition cannot hold a template; name the axis itself")
		return b
	}
	b.Value = decodeTree(d, n).written
	// A fact takes the same words as its setting, but passthrough has more.
	if s := d.Known.Find(strings.TrimPrefix(b.Name, factsPrefix)); s != nil && (s.Choices != nil || s.IsList) && n.Kind == source.Text && b.Name != factsPrefix+"passthrough" {
		b.Value = d.CheckValue(d.Report, s.Name, n, b.Value)
	}
	return b
}

func hasTemplate(n *source.Node) bool {
	return template.In(n.Text) || slices.ContainsFunc(n.Fields, func(f source.Field) bool { return hasTemplate(f.Value) })
}

// key returns the key "when", which decodes into the condition.
func (c *Condition) key(d *decoder) key {
	return key{"when", "condition", "Axes, and in probes and expect also facts.NAME, that must have one of these values.", func(n *source.Node) {
		c.Node = n
		for _, t := range decodeTerms(d, n) {
			if fact, ok := strings.CutPrefix(t.Key.Text, factsPrefix); ok {
				c.addFact(d, fact, t)
				continue
			}
			c.Terms = append(c.Terms, t)
			name, _ := SplitPath(t.Key.Text)
			switch d.Tested.Add(name); {
			case d.Has(name):
			case slices.Contains(results.FactNames(), name):
				d.Fail(t.Key, "there is no axis %q; for what a run observes, write %s%[1]s", name, factsPrefix)
			default:
				d.OK(t.Key, d.NoAxis(name))
			}
		}
	}}
}

func (c *Condition) addFact(d *decoder, fact string, t Term) {
	if names := results.FactNames(); !slices.Contains(names, fact) {
		d.Fail(t.Key, "unknown fact %q%s", fact, spelling.Hint(fact, names))
	}
	if c.Facts == nil {
		c.Facts = map[string][]string{}
	}
	for _, want := range t.AnyOf {
		if want.Value.Null || d.is(want.Node, source.Text) {
			d.OK(want.Node, checkFactValue(fact, want.Value.Text))
			c.Facts[fact] = append(c.Facts[fact], want.Value.Text)
		}
	}
}

// checkFactValue refuses a value that could never match, which would silently
// keep a probe from running.
func checkFactValue(fact, text string) (err error) {
	switch isRange := strings.IndexAny(text, "<>=!~^") == 0; {
	case !isRange:
		_, err = setting.ParseGlob(text)
	case slices.Contains(VersionFacts, fact):
		_, err = version.ParseConstraint(text)
	default:
		err = fmt.Errorf("facts.%s takes a glob or a list of them; only %s take a range", fact, strings.Join(VersionFacts, ", "))
	}
	return err
}
