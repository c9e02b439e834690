// Package spelling finds the name that a misspelt one was meant to be.
package spelling

import (
	"cmp"
	"fmt"
	"strings"
)

// Nearest returns the valid name that is a slip of the hand away from name: one
// edit, or two in a long name. Case does not count.
func Nearest(name string, valid []string) (string, bool) {
	limit := 1
	if len(name) > 6 {
		limit = 2
	}
	return within(limit, name, valid)
}

// Hint tells a user what to write in place of name, and lists the choices if none
// is close. It starts with "; " unless there is nothing to say.
func Hint(name string, valid []string) string { return cmp.Or(Guess(name, valid), Choices(valid)) }

// Guess is like Hint, but lists no choices. It casts a wider net than Nearest.
func Guess(name string, valid []string) string {
	if nearest, ok := within(max(1, (len(name)+1)/3), name, valid); ok {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}

// Choices is like Hint, but makes no guess. That suits values, where 3.9 is no
// likelier than 3.10 to be what 3.1 meant.
func Choices(valid []string) string {
	const mostListed = 40
	switch {
	case len(valid) == 0:
		return ""
	case len(valid) > mostListed:
		return "; choose from " + strings.Join(valid[:mostListed], ", ") + ", ..."
	default:
		return "; choose from " + strings.Join(valid, ", ")
	}
}

func within(limit int, name string, valid []string) (nearest string, ok bool) {
	// The distance takes quadratic time, and no one mistypes a name this long.
	const longest = 100
	if len(name) > longest {
		return "", false
	}
	for _, candidate := range valid {
		if len(candidate) > len(name)+limit {
			continue
		}
		if d := distance(strings.ToLower(name), strings.ToLower(candidate)); d <= limit {
			nearest, ok, limit = candidate, true, d-1
		}
	}
	return nearest, ok
}

// distance counts insertions, deletions, replacements and swaps of neighbours.
func distance(a, b string) int {
	older, previous, current := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range current {
		current[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, previous, current = previous, current, older
		current[0] = i
		for j := 1; j <= len(b); j++ {
			replace := previous[j-1]
			if a[i-1] != b[j-1] {
				replace++
			}
			current[j] = min(replace, previous[j]+1, current[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				current[j] = min(current[j], older[j-2]+1)
			}
		}
	}
	return current[len(b)]
}
