package suite

import (
	"bytes"
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"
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
	report = bytes.TrimPrefix(toUTF8(report), []byte("\uFEFF"))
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

func toUTF8(text []byte) []byte {
	var units []uint16
	switch {
	case bytes.HasPrefix(text, []byte{0xFF, 0xFE}):
		units = readUnits(text, binary.LittleEndian)
	case bytes.HasPrefix(text, []byte{0xFE, 0xFF}):
		units = readUnits(text, binary.BigEndian)
	case compiled(declaresLatin1).Match(text) && !utf8.Valid(text):
		for _, b := range text {
			units = append(units, uint16(b))
		}
	default:
		return text
	}
	return []byte(string(utf16.Decode(units)))
}

func readUnits(text []byte, order binary.ByteOrder) []uint16 {
	units := make([]uint16, len(text)/2)
	for i := range units {
		units[i] = order.Uint16(text[2*i:])
	}
	return units
}
