package paste

import "github.com/gpumatrix/gpumatrix/matrix/repro/internal/lazy"

// A tone says whether a clause reports a failure, a success or a suggestion.
type tone uint8

const (
	none tone = iota
	bad
	good
	// inconclusive is a success that leaves the failure standing: a build that
	// finished, a tool that sees the card, a remedy that was tried.
	inconclusive
	// earlier is a run before an update.
	earlier
	// proposed is advice, hearsay, a requirement or a wish.
	proposed
)

func (t tone) stance() Stance {
	return [...]Stance{none: Neutral, bad: Failing, good: Working, inconclusive: SameMachine, earlier: OtherSoftware, proposed: Elsewhere}[t]
}

const (
	not     = `(?:\b(?:not|never|no longer|cannot|unable to|stopped|stops|nothing|none|neither|fails? to|failed to)|n't)(?: (?:seem|seems|to|be|get|it|even|really|always|of them|yet))* `
	runs    = `(?:runs|ran|starts|loads|trains|finishes|converges|renders|launches)`
	success = `work(?:s|ed|ing)?|fine|ok(?:ay)?|good|pass(?:es|ed)?|succe(?:eds?|eded|ssful(?:ly)?)|correct(?:ly)?|properly|normal(?:ly)?|perfectly|happy|happily|(?:is|was|are|were|been|stays?|remains?|rock|perfectly|completely) stable|healthy|clean(?:ly)?|unaffected|as expected|completes|` +
		`(?:runs?|ran) (?:well|great|there|through|the same|to (?:the end|completion))|(?:is|are|were) (?:right|green)|flawless(?:ly)?|smoothly|like a charm|` +
		`sane|sensible|expected (?:output|result)s?|(?:is|was|are|were) enough|stopgap|same \w+ ` + runs
	remedy = `fix(?:es|ed)?|(?:re)?solve[sd]|cure[sd]?|help(?:s|ed)|avoids|restore[sd]|(?:goes|go|went|gone) away|(?:error|problem|issue|crash|hang|fault|it)s? (?:(?:is|was|are) gone|disappear(?:s|ed))|(?:gets?|got) (?:me |us )?(?:past|around|rid)|stops the|prevents|did the trick|solution|` +
		`br(?:ings?|ought) [\w ]+ back|(?:gpu|card|device)s? (?:comes?|came) back|got (?:me|us|it) going|(?:lets?|makes?|made) it (?:start|run|load|list|see|find)|(?:goes|went) through|puts? an end|work(?:ed|s|ing)?[ -]?arounds?`
	trouble  = `errors?|problems?|issues?|trouble|crash(?:es|ed|ing)?|fail(?:s|ed|ing|ures?)?|hangs?|segfault(?:s|ed)?|abort(?:s|ed)?|happens?|occurs?|reproduc(?:es?|ed|ible)|affected|trigger|hitch|complaints?`
	hardware = `nvidia-smi|rocm-smi|amd-smi|rocminfo|clinfo|sycl-ls|devicequery|lspci|(?:on|from) the host|host itself|outside|games?|gaming|vulkan|cpu|` +
		`(?:build|compil|install|load|start|import)(?:s|es|ed|ing|ation)?|built|single|one (?:gpu|card)|either|alone|at first|for (?:a|an|some|about)`
)

var (
	proposal = lazy.Regexp(`\b(?:try|(?:could|can|would|do|did|have|are) you|you (?:could|can|may|might|should|need|must|have to)|` +
		`(?:should|shall|must|do|would) (?:i|we)|please|suggest\w*|recommend\w*|advi[sc]e[sd]?|told|` +
		`requires?|required|requirements?|needs?|demands?|expects?|asks? for|minimum|at least|or (?:newer|later|higher|above)|supports|supported (?:types|archs?|list|gpus|are)|` +
		`only (?:lists?|ships?|covers?|mentions?)|(?:docs?|documentation|readme|guide|wiki|forum|thread|people|others?) (?:says?|lists?|mentions?|reports?)|` +
		`mention(?:ed|s)|(?:i|we) (?:read|heard)|some(?:one|body)|(?:was|were|is|are) (?:tested|validated|developed|written) (?:with|on|for)|supposed to|worth a|(?:their|upstream|project's) ci|(?:image|container) is based on|wants|(?:are|is|was|were)(?: \w+ly)? (?:built|compiled) on|` +
		`look(?:ed|ing) for|wish|want(?:ed)? to (?:up|down|mov|switch)\w+|plan(?:ning)? to|will (?:up|down|test|mov|switch)\w+|` +
		`(?:not|n't|never)(?: yet)? (?:tried|tested|set|installed|used)|(?:cannot|can't|not allowed to) (?:upgrade|update|move|install|switch)|untested|e\.g|` +
		`(?:i|we)(?:'ll| will| intend| hope)|(?:am|'m|are|'re|is) (?:going to|about to|thinking|considering)|(?:one|another) (?:option|idea|possibility)|` +
		`(?:i|we) (?:do not|don't) (?:have|own) (?:an?|access)|no access to an?|(?:not|n't|cannot) (?:test|checked)|tells? (?:me|us|you) to|(?:i|we) have to (?:install|up|down)\w*|` +
		`support for .* (?:added|dropped|removed))\b`)
	// hedge leaves it open whether a run took place: "it would hang", "it would help".
	hedge = lazy.Regexp(`\b(?:consider|maybe|perhaps|might|would)\b`)
	// thirdParty starts a clause about someone else's machine, unless the reporter is in it too.
	thirdParty = lazy.Regexp(`^\W*(?:(?:and|but|while) )?(?:(?:an?|the|one|their|its) )?(?:\w+ )?(?:(?:maintainers?|developers?|authors?|(?:an)?other users?|` +
		`(?:similar|related|another|older) (?:issue|report|thread)|issue #?\d+) \w|` +
		`(?:docs|documentation|readme|guide|tutorial|wiki|blog|release notes|changelog) (?:says?|uses?|assumes?|targets?|tells?|names?|describes?|shows?|gives?)\b)`)
	oneself  = lazy.Regexp(`\b(?:i|we|me|my|our|mine|here)\b`)
	runVerb  = lazy.Regexp(`\b` + runs + `\b`)
	past     = lazy.Regexp(`\bused to (?:be|run|use|work)|\bbefore (?:the|this|that|i|we)\b.* (?:had|was|used|ran|worked)\b|\b(?:worked|fine|ok) (?:before|previously)|\bstill (?:ran|worked)`)
	noEffect = lazy.Regexp(not + `(?:help|fix|solve|change|matter|make)|\bno (?:effect|difference|luck|change|avail|success)|\b(?:change[sd]|did|does) nothing|\btried\b`)
	notGood  = lazy.Regexp(not + `(?:` + success + `|gets? past|run|start|load|import|build|compile|find|found|see|detect|use|finish|initiali[sz]e|recogni[sz]e|compatible|support)`)
	notBad   = lazy.Regexp(not + `(?:(?:see|saw|seen|had|have|has|show|showed|hit) (?:this|it|that|the|any|one)\b|(?:` + trouble + `)\b)|(?:error|problem|crash|issue|bug)s? \w+(?: not|n't) (?:appear|show|come)|\b(?:no|without(?: an?| any)?)(?: such)? (?:` + trouble + `)\b`)
	goodWord = lazy.Regexp(`\b(?:` + success + `|` + remedy + `|for comparison)\b`)
	cure     = lazy.Regexp(`\b(?:` + remedy + `)\b`)
	cured    = lazy.Regexp(`\b(?:fixe[sd]|solve[sd]|cure[sd]|avoids|stops|prevents|away|rid|instead)\b`)
	badWord  = lazy.Regexp(`\b(?:` + trouble + `|br(?:eaks?|oke|oken)|dies?|died|kill(?:s|ed)|faults|panics?|raises?|throws?|refuses?|stops?|stopped|freez\w+|hung|` +
		`garbage|gibberish|red|wrong|bad|actual(?:ly)?|regress\w+|i get|we get)\b`)
	sameMachine  = lazy.Regexp(`\b(?:` + hardware + `)\b`)
	ownCard      = lazy.Regexp(`\b(?:(?:the )?same|this) (?:machine|box|card|gpu|laptop|host|hardware)\b`)
	otherMachine = lazy.Regexp(`\b(?:another|other|different|second|old|older|previous) (?:\S+ ){0,3}?(?:machine|box|pc|laptop|desktop|server|workstation|node|system|card|gpu|host)s?\b`)
	otherPerson  = lazy.Regexp(`\b(?:colleague|friend|co-?worker|teammate)`)
	shortDenial  = lazy.Regexp(`\d (?:does|do|did|is|are)(?: not|n't)\W*$`)
	// failVerb outweighs a good word: "the stable release crashes".
	failVerb = lazy.Regexp(`\b(?:fails|failed|crashes|crashed|hangs|hung|aborts|aborted|dies|died|segfaults|breaks|broke)\b`)
	// otherMeaning matches the other meanings of the words above.
	otherMeaning = lazy.Regexp(`\b(?:i am|i'm|we are|we're|i|we|at|for|your|great|nice) work(?:ing)?\b|\bworking (?:dir|set|example)|` +
		`\b(?:is|are|was|gpu|card|device|i|we) pass(?:ed)?\b|\bpass(?:es|ed)?(?:[ -]through| \w+=| --| the | an? )|` +
		`\bfine[ -]?tun|\bstable[ -]diffusion|\b(?:clean|normal) (?:install|env|venv|user|build)|` +
		`\bplease (?:provide|find|see|describe|complete|fill|paste|include|attach|share|note|specify|list)\b|` +
		`\bthe (?:recommended|suggested|required) \w|\btry to\b|\b(?:every|each|first|second|next) try\b|\b(?:i|we) try\b|\bwould like\b|\bexpect(?:ed)? \w+ to work\b|\bplease help\b|\b(?:card|gpu) supports\b|\b(?:i|we) need to (?:use|run)\b`)
)

func toneOf(words string) tone {
	words = otherMeaning().ReplaceAllString(words, " ")
	isGood := notBad().MatchString(words) || goodWord().MatchString(words) && !notGood().MatchString(words)
	isBad := notGood().MatchString(words) || shortDenial().MatchString(words) || badWord().MatchString(words)
	switch {
	case proposal().MatchString(words), thirdParty().MatchString(words) && !oneself().MatchString(words):
		return proposed
	case past().MatchString(words) && (isGood || !isBad) && !otherMachine().MatchString(words):
		return earlier
	case noEffect().MatchString(words) && !otherMachine().MatchString(words) && (!isGood || cure().MatchString(words)):
		return inconclusive
	case isGood && failVerb().MatchString(notBad().ReplaceAllString(words, "")) && !cured().MatchString(words):
		return bad
	case isGood && otherMachine().MatchString(words), otherPerson().MatchString(words) && (isGood || !badWord().MatchString(words)):
		return good
	case isGood && (ownCard().MatchString(words) || sameMachine().MatchString(words) && !cure().MatchString(words)):
		return inconclusive
	case isGood:
		return good
	case isBad:
		return bad
	case hedge().MatchString(words):
		return inconclusive
	default:
		return none
	}
}
