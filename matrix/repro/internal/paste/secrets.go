package paste

import (
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/lazy"
)

// Hidden stands where a secret stood.
const Hidden = "[hidden]"

const secretName = `(?:[\w-]*(?:token|secret|passw(?:or)?d|passphrase|credentials?|api[_-]?key|access[_-]?key|authorization|cookie)` +
	`(?:\\?[_-][\w\\-]+)?|[\w-]+\\?[_-](?:key|pass|pwd|pw|auth|pat|dsn|webhook)(?:[_-][\w-]+)?)`

var (
	secretValue = lazy.Regexp(`(?i)((?:\b` + secretName + `["'\]*\x60]* *[=:|][ *]*|\b` + secretName + ` (?:is|was) (?:set to )?|(?:--|\bENV +|\bsetx +)` + secretName + ` +)(?:(?:bearer|basic) +)?)` +
		`(?:"[^"\n]*"|'[^'\n]*'|[^\s"']+)`)
	login       = lazy.Regexp(`(://|[\s="'])[^\s/@:="']+:[^\s/@]+@|(://)[^\s/@]+@`)
	secretShape = lazy.Regexp(`\b(?:hf_|gh[opsur]_|github_pat_|glpat-|sk-|nvapi-|xox[a-z]-|AKIA|AIza|eyJ)[\w.-]{12,}|[Bb]earer +[\w.=+/-]{12,}`)
	longWord    = lazy.Regexp(`= *["']?[A-Za-z\d+_-]{28,}={0,2}`)
)

// isExpression matches the code that only looks as if it set a secret, such as
// "rng_key = jax.random.key(0)" and "pad_token = tokenizer.eos_token". Hiding
// the value would break the reporter's program.
var isExpression = lazy.Regexp(`^[a-z_]+ = [a-z_][a-zA-Z_.]*(?:\([\w,.]{0,16}\)?,?|[(\[]|\.\w+[(\[]\S*|\.[a-z]+_token(?:_id)?)$`)

var secretVariable = lazy.Regexp(`(?i)^` + secretName + `$`)

// IsSecret reports whether a variable's name says that it holds a secret.
func IsSecret(name string) bool { return secretVariable().MatchString(name) }

// Redact makes a line printable, and hides what looks like a secret by its name
// or its shape. It comes before all reading, so that no fact can hold one.
func Redact(line string) string { return hideSecrets(printable(line)) }

func hideSecrets(line string) string {
	line = secretValue().ReplaceAllStringFunc(line, func(match string) string {
		if isExpression().MatchString(match) {
			return match
		}
		// The quotes stay, so that a program with this line in it can still run.
		quote := ""
		if strings.ContainsAny(match[len(match)-1:], `"'`) {
			quote = match[len(match)-1:]
		}
		return secretValue().ReplaceAllString(match, "${1}"+quote+Hidden+quote)
	})
	if strings.Contains(line, "@") && !strings.Contains(line, "@sha256:") {
		line = login().ReplaceAllString(line, "${1}${2}"+Hidden+"@")
	}
	return longWord().ReplaceAllStringFunc(secretShape().ReplaceAllString(line, Hidden), hideRandom)
}

// RedactLines is Redact for a text that may be a program. It keeps long lines
// whole and tabs as they are, since changing those would make another program.
func RedactLines(text string) string {
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	for i, line := range lines {
		parts := strings.Split(line, "\t")
		for j, part := range parts {
			parts[j] = withoutControls(part)
		}
		spaced := strings.Join(parts, " ")
		if lines[i] = hideSecrets(spaced); lines[i] == spaced {
			lines[i] = strings.Join(parts, "\t")
		}
	}
	return strings.Join(lines, "\n")
}

// hideRandom tells a key from a long name by the digits strewn through it.
func hideRandom(assignment string) string {
	runs := strings.FieldsFunc(assignment, func(r rune) bool { return r < '0' || r > '9' })
	if len(runs) < 4 || strings.Count(assignment, "_") > 2 || strings.Contains(assignment, "GPU-") {
		return assignment
	}
	return "=" + Hidden
}
