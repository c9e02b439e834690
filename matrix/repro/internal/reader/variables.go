package reader

import (
	"regexp"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/lazy"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/paste"
)

const (
	identifier = `([A-Za-z_]\w*)`
	// upperCaseName is a name that is a variable's even with nothing else to say so.
	upperCaseName = `([A-Z][A-Z\d]*(?:_[A-Za-z\d]+)+|PATH|PYTHONPATH|NEO[A-Z]\w+|(?:[A-Z][a-z\d]+){3,})`
	value         = `("[^"]*"|'[^']*'|[^\s"']*)`
)

var (
	// setters are the ways of shells, units, Dockerfiles and languages.
	setters = []func() *regexp.Regexp{
		lazy.Regexp(`\b(?:export|ENV|set|SET) +` + identifier + `=` + value),
		lazy.Regexp(`^(?:ENV|setx|setenv) +` + identifier + ` +` + value + `$`),
		lazy.Regexp(`\b(?:Environment=|set )"` + identifier + `=([^"]*)"`),
		lazy.Regexp(`\bEnvironment=` + identifier + `=` + value),
		lazy.Regexp(`\$[Ee]nv:` + identifier + ` *= *` + value),
		lazy.Regexp(`\b(?:environ|ENV)\[["']` + identifier + `["']\] *= *("[^"]*"|'[^']*')`),
		lazy.Regexp(`\b` + upperCaseName + ` (?:is |was )?set to ("[^"]*"|'[^']*'|\d[\d.,]*)`),
		lazy.Regexp(`\bset(?:ting)? ` + upperCaseName + ` to ("[^"]*"|'[^']*'|\d[\d.,]*)`),
	}
	emptied    = lazy.Regexp(`\b` + upperCaseName + ` (?:is |was |being )?(?:set (?:but|and) empty|(?:set|exported) (?:to|as) (?:an |the )?empty|empty)`)
	lookup     = lazy.Regexp(`(?:(?:ENV|environ)\[["']|echo \$\{?|printenv )` + upperCaseName + `(?:["']\]|\})?$`)
	assignment = lazy.Regexp(`(?:^|[ ("'])` + upperCaseName + `=` + value)
	// commandPrefix is what may stand before the assignments that start a command.
	commandPrefix = lazy.Regexp(`^(?:.*[$#>%❯] +)?(?:(?:sudo|env|export|ENV|time|-e|--env|Environment="\S+)(?: +|$)|\w+=(?:"[^"]*"|'[^']*'|\S*) +)*["']?$`)
	// passedOn is how mpirun, Apptainer and the like are given a variable.
	passedOn = lazy.Regexp(` (?:--env|-x|-e) ["']?$`)
	// notVariable holds the keys of os-release and the like, build options and requirements.
	notVariable = lazy.Regexp(`^(?:PRETTY_NAME|VERSION_\w+|ID_LIKE|\w+_URL|UBUNTU_CODENAME|DISTRIB_\w+|BUILD_ID|PLATFORM_ID|ANSI_COLOR|CPE_NAME|` +
		`REDHAT_\w+|ROCKY_\w+|SUPPORT_END|VARIANT_ID|BOOT_IMAGE|CMAKE_\w+|NVIDIA_REQUIRE_\w+|Exec\w+)$`)
	// notRun is a line that is commented out, or a step of an image's build.
	notRun = lazy.Regexp(`^(?:#[^ ]|# *(?:os\.|ENV|Environment|- )|//|RUN )`)
	code   = lazy.Regexp(`^(?:import|from \S+ import|def|class|using|const|os\.\S+) `)
	// Error messages give advice in the form of assignments.
	advice = lazy.Regexp(`consider passing|try setting|for debugging|set the environment variable|\b(?:re-?)?run with \w+=\S+ (?:for|environment)|\b(?:c?make|build-arg)\b.*=`)
)

func unquote(text string) string {
	if len(text) > 1 && strings.ContainsRune(`"'`, rune(text[0])) && text[len(text)-1] == text[0] {
		return text[1 : len(text)-1]
	}
	return text
}

func variable(s position, name, text string) {
	if s.line.Prose {
		text = strings.TrimRight(text, ".,;:)?!")
	}
	if !notVariable().MatchString(name) || strings.Contains(text, paste.Hidden) {
		s.add(Claim{Key: Env, Name: name, Value: unquote(text)})
	}
}

func readAssignments(s *collector, lines []paste.Line) {
	l := &lines[0]
	if !strings.ContainsAny(l.Text, "=_") && !strings.HasPrefix(l.Text, "ENV") || notRun().MatchString(l.Text) || advice().MatchString(l.Lower) {
		return
	}
	for _, setter := range setters {
		for _, m := range setter().FindAllStringSubmatchIndex(l.Text, -1) {
			variable(s.at(l, m[2], fromTool), l.Text[m[2]:m[3]], l.Text[m[4]:m[5]])
		}
	}
	for _, m := range assignment().FindAllStringSubmatchIndex(l.Text, -1) {
		if m[2] == 0 && m[1] == len(l.Text) && isConstantInCode(s, lines) {
			continue
		}
		inField := environmentLabel().MatchString(l.Label) || commandLabel().MatchString(l.Label)
		if l.Prose || inField || commandPrefix().MatchString(l.Text[:m[2]]) || passedOn().MatchString(l.Text[:m[2]]) {
			variable(s.at(l, m[2], fromSentence), l.Text[m[2]:m[3]], strings.TrimSuffix(l.Text[m[4]:m[5]], ","))
		}
	}
	if m := emptied().FindStringSubmatchIndex(l.Text); m != nil {
		variable(s.at(l, m[2], fromSentence), l.Text[m[2]:m[3]], "")
	}
	if m := lookup().FindStringSubmatch(l.Text); m != nil && len(lines) > 1 && lines[1].Text != "" && !strings.Contains(lines[1].Text, " ") {
		variable(s.at(&lines[1], 0, fromTool), m[1], lines[1].Text)
	}
}

// isConstantInCode tells a program's constant from a line of `env`.
func isConstantInCode(s *collector, lines []paste.Line) bool {
	next := following(lines, 1)
	return code().MatchString(s.before(&lines[0])) || len(next) > 0 && code().MatchString(next[0].Lower)
}

var (
	environmentLabel = lazy.Regexp(`^(?:relevant |container )?env(?:ironment)?(?: var(?:iable)?s?)?:?$`)
	commandLabel     = lazy.Regexp(`\b(?:command|launch(?:ed)?|started|run|cmd|invocation|parameters)(?: line| as| with)?$`)
	entry            = lazy.Regexp(`^["']?([A-Z][A-Z\d_]+|NEO\w+)(=| = |: +)(.*)$`)
	kubernetesEntry  = lazy.Regexp(`^name: *["']?` + identifier + `["']?\nvalue: *(.*)$`)
)

// readEnvironmentBlock reads the entries under "environment:" in a compose or
// Kubernetes file, and in Julia's versioninfo.
func readEnvironmentBlock(s *collector, lines []paste.Line) {
	const longestBlock = 100
	if !environmentLabel().MatchString(lines[0].Lower) {
		return
	}
	block := following(lines, longestBlock)
	for i := 0; i < len(block); i++ {
		l := block[i]
		if i+1 < len(block) {
			if m := kubernetesEntry().FindStringSubmatch(l.Text + "\n" + block[i+1].Text); m != nil {
				variable(s.at(l, 0, fromTool), m[1], m[2])
				i++
				continue
			}
		}
		// Under the same word people list "GPU: ..." and "OS: ...".
		m := entry().FindStringSubmatch(l.Text)
		if m == nil || m[2][0] == ':' && !strings.Contains(m[1], "_") && lines[0].Text != "environment:" {
			return
		}
		text, _, _ := strings.Cut(m[3], " #")
		if m[2] == "=" && strings.Contains(strings.TrimSpace(text), " ") && lines[0].Text != "environment:" {
			continue // It starts a command, which readAssignments reads.
		}
		if quote := l.Text[:1]; quote == `"` || quote == "'" {
			text = strings.TrimSuffix(text, quote)
		}
		variable(s.at(l, 0, fromTool), m[1], strings.TrimSpace(text))
	}
}
