package suite

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	declaresLatin1 = `(?i)^<\?xml[^>]*encoding=.(iso-8859-1|latin-?1|windows-1252)`
	// controlReference matches a reference to a character that XML 1.0 forbids.
	controlReference = `&#(x0*([0-8bcefBCEF]|1[0-9a-fA-F])|0*([0-8]|1[124-9]|2[0-9]|3[01]));`
)

// legalXML returns a report as UTF-8 without the characters that XML forbids.
// Runners copy a test's output into their reports, colour codes and all, and
// that must not cost the user the whole report.
func legalXML(report []byte) []byte {
	unmarked := encoding.Nop
	if compiled(declaresLatin1).Match(report) && !utf8.Valid(report) {
		unmarked = charmap.Windows1252
	}
	// These decoders replace what they cannot read, and never fail.
	report, _, _ = transform.Bytes(unicode.BOMOverride(unmarked.NewDecoder()), report)
	if !utf8.Valid(report) || bytes.ContainsFunc(report, isForbidden) {
		report = bytes.Map(func(r rune) rune {
			if isForbidden(r) {
				return utf8.RuneError
			}
			return r
		}, report)
	}
	if compiled(controlReference).Match(report) {
		report = compiled(controlReference).ReplaceAllLiteral(report, []byte(string(utf8.RuneError)))
	}
	return report
}

func isForbidden(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
}
