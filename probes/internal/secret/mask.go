// Package secret hides the values of secret variables in text. The agent does
// that to output before sending it, since a cluster logs all that the agent sends.
package secret

import (
	"fmt"
	"strings"
)

const (
	maskText = "***"
	// minSecretLine keeps the braces of a JSON key file from being masked everywhere.
	minSecretLine = 4
)

// Values holds the values to hide.
type Values []string

// ValuesOf returns what to hide of some variables.
func ValuesOf(variables map[string]string) Values {
	var values Values
	for _, value := range variables {
		if value = strings.TrimSpace(value); value == "" {
			continue
		}
		values = append(values, value)
		// A program may print a value of several lines one line at a time.
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); line != value && len(line) >= minSecretLine {
				values = append(values, line)
			}
		}
	}
	return values
}

// Mask replaces each stretch of text that secrets cover. Secrets may overlap,
// so all are found before any is replaced.
func (s Values) Mask(text string) string { return replaceHidden(text, s.find(text)) }

// Join puts capped output back together. A secret that the cut went through
// is hidden as well.
func (s Values) Join(head []byte, dropped int64, tail []byte) string {
	if dropped == 0 {
		return s.Mask(string(head) + string(tail))
	}
	before, after := string(head), string(tail)
	hiddenBefore, hiddenAfter := s.find(before), s.find(after)
	for _, value := range s {
		for n := 1; n < len(value); n++ {
			if strings.HasSuffix(before, value[:n]) {
				hide(hiddenBefore[len(before)-n:])
			}
			if strings.HasPrefix(after, value[len(value)-n:]) {
				hide(hiddenAfter[:n])
			}
		}
	}
	return fmt.Sprintf("%s\n[gpumatrix left out %d bytes]\n%s",
		replaceHidden(before, hiddenBefore), dropped, replaceHidden(after, hiddenAfter))
}

// find marks the bytes of text that belong to a secret.
func (s Values) find(text string) []bool {
	if len(s) == 0 {
		return nil
	}
	hidden := make([]bool, len(text))
	for _, value := range s {
		for from := 0; ; from++ {
			at := strings.Index(text[from:], value)
			if at < 0 {
				break
			}
			from += at
			hide(hidden[from : from+len(value)])
		}
	}
	return hidden
}

func hide(marks []bool) {
	for i := range marks {
		marks[i] = true
	}
}

func replaceHidden(text string, hidden []bool) string {
	if hidden == nil {
		return text
	}
	var masked strings.Builder
	_ = (&Writer{to: &masked}).pass(text, hidden) // A Builder takes all.
	return masked.String()
}
