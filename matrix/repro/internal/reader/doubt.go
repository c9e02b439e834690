package reader

import (
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/lazy"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/names"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/paste"
)

// mostDoubts bounds the doubtful values of one key, since each makes cells.
const mostDoubts = 4

// doubts returns the values that a report gives but that may not be the failing
// run's. They are the claims that lost to a fact or were taken for another
// run's, and the facts that won narrowly or were read from a hedged sentence.
// The rules about English thus only put values in order: none is lost by them.
// failure is the index of the first line of the failure's paragraph, or -1.
func doubts(claims, facts []Claim, vendor string, failure int) []Claim {
	var doubtful []Claim
	note := func(c Claim) {
		alike := slices.DeleteFunc(slices.Clone(doubtful), func(d Claim) bool { return d.Key != c.Key })
		if len(alike) < mostDoubts && !slices.ContainsFunc(alike, c.agrees) {
			doubtful = append(doubtful, c)
		}
	}
	for _, c := range claims {
		var fact Claim
		if i := slices.IndexFunc(facts, func(f Claim) bool { return f.Key == c.Key && f.Name == c.Name }); i >= 0 {
			fact = facts[i]
		}
		if !c.isAlternativeTo(fact, vendor) {
			continue
		}
		if fact.Line != nil && !c.isOfAnotherRun() && c.rank == fact.rank && c.stance == fact.stance {
			note(fact)
		}
		note(c)
		if vendor == "" && c.vendor != "" {
			note(Claim{Key: Vendor, Value: c.vendor, Line: c.Line})
		}
	}
	for _, fact := range facts {
		if fact.isUncertain(claims, failure) {
			note(fact)
		}
	}
	return doubtful
}

// isUncertain reports whether a fact is in doubt even with no other value beside it.
func (c Claim) isUncertain(claims []Claim, failure int) bool {
	switch {
	case c.Key == Vendor:
		return false
	case c.stance != paste.Neutral:
		return c.stance != paste.Failing
	case c.Key == Env:
		// A variable in a sentence, or below the failure, is as often a remedy as a cause.
		return c.Line.Prose || failure >= 0 && c.Line.Number > failure && !c.Line.NearFailure ||
			slices.ContainsFunc(claims, func(other Claim) bool { return other.Key == Env && other.agrees(c) && other.isOfAnotherRun() })
	case c.Key == Driver, c.Key == Toolkit:
		return c.Line.Prose && changeVerb().MatchString(c.Line.Lower)
	}
	return false
}

// changeVerb shows that a sentence is about more than one version.
var changeVerb = lazy.Regexp(`(?:down|up)grad|revert|roll\w* back`)

// isAlternativeTo reports whether c is worth a cell beside the fact of its key,
// whose Line is nil if there is none.
func (c Claim) isAlternativeTo(fact Claim, vendor string) bool {
	switch {
	case c.rank <= inPassing, fact.Line != nil && c.agrees(fact), vendor != "" && c.isOfAnotherVendor(vendor):
		return false
	case c.Key == Vendor, c.Key == DriverCUDA, names.Integrated(c.Value), c.Key == OS && names.IsWindows(c.Value):
		return false
	case c.Key == Platform, c.Key == Arch:
		// One machine shows as several of these: WSL as Linux and Windows, and
		// an overridden GPU under two names.
		return c.isOfAnotherRun() && (c.Key == Arch || fact.Line == nil)
	case c.Key == Runtime && fact.Line != nil:
		return strings.Fields(c.Value)[0] == strings.Fields(fact.Value)[0]
	}
	return true
}

// agrees reports whether two claims give one value, though one may be more exact.
func (c Claim) agrees(other Claim) bool {
	c.rank, other.rank = fromSentence, fromSentence // A tool's spelling of a GPU is no other GPU.
	return c.Name == other.Name && (c.Value == other.Value || c.refines(other) || other.refines(c) ||
		c.Key == GPU && strings.ReplaceAll(c.Value, "-", " ") == strings.ReplaceAll(other.Value, "-", " "))
}

func (c Claim) isOfAnotherVendor(vendor string) bool {
	switch {
	case c.Key == Driver && c.vendor == "":
		return vendor == names.NVIDIA // It is Mesa's version.
	case c.Key == Backend:
		return c.Value == "cuda" && vendor != names.NVIDIA || c.Value == "hip" && vendor != names.AMD
	}
	return c.vendor != "" && c.vendor != vendor
}
