package paste

import (
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/lazy"
)

var (
	// contrastWord starts a part of a sentence that contrasts with the part before.
	contrastWord = lazy.Regexp(`;|\b(?:but|whereas|while|however|although|though|yet|until|except|unlike)\b|, (?:not|only|now)\b| - |—|–`)
	// clauseBreak divides such a part into clauses.
	clauseBreak = lazy.Regexp(`, |: |[()]|\b(?:and|so|then|which|because)\b`)
	// leadIn starts a clause that belongs to the next: "With driver 535, it works".
	leadIn = lazy.Regexp(`^\W*(?:(?:but|and|so|then|while|whereas|yet|however|although|though|only)\W+)*(?:with|without|on|in|under|after|when|once|if|using|for|as an?|from|putting|passing|giving|disabling|enabling|installing|pinning)\b`)
	change = lazy.Regexp(`\b(?:(?:down|up)grad|updat|switch|mov|chang|revert|roll|pinn|add|sett|export|swapp|rebuild|reinstall|remov|unsett|dropp)(?:e|ed|ing)\b|` +
		`\b(?:set|(?:went|going|gone) back|rebuilt|tried)\b`)
	denial = lazy.Regexp(`^\W*(?:unlike\b|(?:but\W+|yet\W+)?(?:not|never)\b)|\b(?:does|do|did|is|are|was)(?: not|n't)\W*$`)
	// namesAnotherSetup shows that a failure is set against a success somewhere else.
	namesAnotherSetup = lazy.Regexp(`\b(?:on|with|without|under|from|here|mine|my|our|this|now|new\w*|latest|since|up(?:dat|grad)\w+|otherwise|unless|native\w*|` +
		`wsl|windows|linux|ubuntu|debian|fedora|arch|server|cluster)\b|\d`)
	// precision matches number formats, whose digits are not a version or a model.
	precision = lazy.Regexp(`\b(?:fp|bf|int|float)\d+`)
	// takenAway marks what a sentence takes away or leaves behind.
	takenAway = lazy.Regexp(`\b(?:without|unless|removing|removed|remove|unsetting|unset|dropping|instead of|rather than|replac(?:ed|ing)|swapped|sold|` +
		`not(?: (?:on|in|under|using|running|have|set|use))*|no|non|previously|formerly|used to have|(?:tutorial|guide|instructions) (?:written )?for|c[ao]m(?:e|ing) from)[ -](?:(?:the|my|an?|old|export|driver|cuda|rocm|ubuntu|rtx|gtx|rx|nvidia|amd|geforce|radeon|tesla|version|gpu|card) )*\S+|` +
		`\bthat (?:\w+ed|ran|was) .* now\b`)
	owned  = lazy.Regexp(`\b(?:my|our) (?:[a-z]+ ){0,3}[a-z]{0,2}\d`)
	fromTo = lazy.Regexp(`(\bfrom (?:\S+ ){1,5}?to )(?:\S+ ){0,3}\S*\d|(\S+ ?(?:->|→))`)
)

// A clause is a span of a sentence.
type clause struct {
	start, end int
	tone       tone
}

// cut divides a span before each match.
func cut(text string, start, end int, at [][]int) []clause {
	var clauses []clause
	from := start
	for _, m := range append(at, []int{end - start}) {
		if to := start + m[0]; to > from {
			clauses = append(clauses, clause{from, to, toneOf(text[from:to])})
			from = to
		}
	}
	return clauses
}

func classifySentence(text string, stances []Stance) {
	var all []clause
	parts := cut(text, 0, len(text), contrastWord().FindAllStringIndex(text, -1))
	for i, part := range parts {
		words := text[part.start:part.end]
		clauses := cut(text, part.start, part.end, clauseBreak().FindAllStringIndex(words, -1))
		inheritTones(text, clauses)
		implied := none
		if part.tone == none {
			implied = impliedTone(text, parts, i)
		}
		for _, c := range clauses {
			if implied != none {
				c.tone = implied
			}
			all = append(all, c)
		}
	}
	question := strings.HasSuffix(strings.TrimSpace(text), "?")
	for i, c := range all {
		if c.tone == good && failsLater(text, all[i+1:]) || c.tone == none && question {
			c.tone = inconclusive
		}
		assignStance(text[c.start:c.end], c.tone, stances[c.start:c.end])
	}
}

// inheritTones gives clauses with no tone of their own that of a neighbour.
func inheritTones(text string, clauses []clause) {
	for i := range clauses {
		c := &clauses[i]
		if c.tone != none {
			continue
		}
		words := text[c.start:c.end]
		leads := leadIn().MatchString(words) || change().MatchString(words)
		if next := nextTone(clauses[i+1:]); next != none && (leads || isSubject(words, text[clauses[i+1].start:clauses[i+1].end])) {
			c.tone = next
		} else if i > 0 && strings.HasPrefix(words, "and") && contrast(clauses[i-1].tone, words) != none {
			c.tone = contrast(clauses[i-1].tone, words)
		} else if i > 0 && !startsAfresh().MatchString(words) && (clauses[i-1].tone != proposed || !verb().MatchString(words)) {
			c.tone = clauses[i-1].tone
		}
	}
}

var (
	startsAfresh = lazy.Regexp(`^\W*(?:and |so |because )?(?:i am|i'm|i have|i use|mine|my \w+ is|we have|we use|we are)\b`)
	verb         = lazy.Regexp(`\b(?:i|we|it|am|is|are|was|were|has|have|had|uses?|runs?|got|gets?)\b|'[sm]\b`)
	predicate    = lazy.Regexp(`^(?:\(|\) (?:is|are|was|works?|runs?|passes|fails?)\b|, which\b|which\b|: (?:works|fine|ok|good|pass))`)
)

// isSubject reports whether the next clause is what is said of these words, as
// in "driver 535 (fine)" and "an A100 with CUDA 12 and driver 535 is fine".
func isSubject(words, next string) bool {
	if strings.HasPrefix(next, "and") {
		return !verb().MatchString(words)
	}
	return predicate().MatchString(next) && (next[0] != '(' || toneOf(next) == none || strings.Count(next, " ") < 2)
}

func nextTone(clauses []clause) tone {
	for _, c := range clauses {
		if c.tone != none {
			return c.tone
		}
	}
	return none
}

// impliedTone gives a part with no tone of its own the one that its place suggests.
func impliedTone(text string, parts []clause, i int) tone {
	words := text[parts[i].start:parts[i].end]
	switch {
	case i+1 < len(parts) && runVerb().MatchString(words) && denial().MatchString(text[parts[i+1].start:parts[i+1].end]):
		parts[i].tone = good // "It loads on Linux, but not on Windows."
		return good
	case i > 0:
		return contrast(parts[i-1].tone, words)
	}
	return none
}

// contrast gives the tone of a part such as "but not on the A100".
func contrast(previous tone, words string) tone {
	switch {
	case previous == good || previous == inconclusive || previous == earlier:
		if denial().MatchString(words) || strings.HasPrefix(words, "until") || strings.HasPrefix(words, ", only") {
			return bad
		}
	case previous == bad && denial().MatchString(words):
		return good
	}
	return none
}

// failsLater reports whether a sentence goes on from a success to a failure in
// the same environment: "it runs on my A100, but then it hangs".
func failsLater(text string, rest []clause) bool {
	i := slices.IndexFunc(rest, func(c clause) bool { return c.tone == bad })
	if i < 0 {
		return false
	}
	words := precision().ReplaceAllString(text[rest[i].start:], "")
	return strings.HasPrefix(words, "until") || !namesAnotherSetup().MatchString(words) && !otherMachine().MatchString(text)
}

// assignStance writes a clause's stance. What the clause takes away has the opposite:
// in "it works without X=1", X=1 belongs to the failure.
func assignStance(words string, t tone, stances []Stance) {
	stance, opposite := t.stance(), Elsewhere
	if t == good || t == earlier {
		opposite = Failing
	}
	fill(stances, stance)
	if t == proposed {
		// "My RTX 5080 needs CUDA 12.8" still says which card it is.
		for _, span := range owned().FindAllStringIndex(words, -1) {
			fill(stances[span[0]:span[1]], SameMachine)
		}
		return
	}
	spans := takenAway().FindAllStringIndex(words, -1)
	if at := denial().FindStringIndex(words); at != nil && t != none {
		// In "but not on WSL" the tone has already taken the "not" in.
		spans = slices.DeleteFunc(spans, func(span []int) bool { return span[0] < at[1] })
	}
	if change().MatchString(words) || strings.Contains(words, "went") || strings.Contains(words, "going") {
		for _, m := range fromTo().FindAllStringSubmatchIndex(words, -1) {
			spans = append(spans, []int{m[0], max(m[3], m[5])})
		}
	}
	for _, span := range spans {
		// A final colon keeps the clause's stance, for the output that it introduces.
		taken := stances[span[0]:max(span[0], min(span[1], len(strings.TrimRight(words, ": "))))]
		if strings.HasPrefix(words[span[0]:], "no") {
			fill(taken, Elsewhere)
		} else {
			fill(taken, opposite)
		}
	}
}

func fill(stances []Stance, stance Stance) {
	for i := range stances {
		stances[i] = stance
	}
}
