// Package pip writes the script that installs a recipe's Python packages.
package pip

import (
	"fmt"
	"regexp"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

const findPython = `fail() { printf 'gpumatrix: %s\n' "$1"; exit 1; }
python=$(command -v python3 || command -v python) || fail "the image has no Python; add python3-pip under apt, or pip under conda"
"$python" -m pip --version >/dev/null 2>&1 || fail "$python has no pip; add python3-pip under apt, or pip under conda"
`

// An image has no user whose system Python needs protecting. Older versions of
// pip ignore these variables, and would refuse them as options.
const install = `PIP_BREAK_SYSTEM_PACKAGES=1 PIP_ROOT_USER_ACTION=ignore "$python" -m pip install --no-cache-dir --disable-pip-version-check`

var notWildcard = regexp.MustCompile(`[^*?]+`)

// InstallScript returns a script for /bin/sh. Each entry is a requirement, an
// option with its value, or an absolute path that may hold * and ?.
func InstallScript(entries []string) string {
	script, words := findPython, []string{install}
	for _, entry := range entries {
		option, value, spaced := strings.Cut(entry, " ")
		switch {
		case strings.HasPrefix(entry, "/") && strings.ContainsAny(entry, "*?"):
			pattern := notWildcard.ReplaceAllStringFunc(entry, shellescape.Quote)
			script += fmt.Sprintf("set -- %s; [ -e \"$1\" ] || fail %s\n", pattern, shellescape.Quote("no file in the image matches "+entry))
			words = append(words, pattern)
		case spaced && strings.HasPrefix(option, "-") && !strings.Contains(option, "="):
			words = append(words, shellescape.Quote(option), shellescape.Quote(strings.TrimSpace(value)))
		default:
			words = append(words, shellescape.Quote(entry))
		}
	}
	return script + strings.Join(words, " ")
}
