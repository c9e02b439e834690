// Package textfile reads text as editors, shells and web pages save it.
package textfile

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// ErrTooLarge means that an input is over the limit given to Read.
var ErrTooLarge = errors.New("too large")

// Read reads all of r, but stops with ErrTooLarge after limit bytes.
func Read(r io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if len(data) > limit {
		return nil, ErrTooLarge
	}
	return data, err
}

var cleaner = strings.NewReplacer(
	// Windows doubles the CR when it writes CRLF in text mode.
	"\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n",
	"\u00a0", " ", "\u2002", " ", "\u2003", " ", "\u2007", " ", "\u2009", " ", "\u202f", " ", "\u3000", " ",
	"\ufeff", "", "\u200b", "", "\u200e", "", "\u200f", "", "\u2060", "",
)

// Decode turns UTF-8, UTF-16 or Windows-1252 into valid UTF-8 with LF line
// ends. Non-breaking spaces become plain ones, and byte order marks and other
// invisible characters are dropped.
func Decode(data []byte) string {
	if from := detect(data); from != nil {
		// These decoders replace what they cannot read, and never fail.
		data, _ = from.NewDecoder().Bytes(data)
	}
	text := strings.ToValidUTF8(string(data), "\ufffd")
	// DOS programs end a file with Ctrl-Z.
	return cleaner.Replace(strings.TrimSuffix(text, "\x1a"))
}

// detect returns nil for UTF-8.
func detect(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}), mostlyZero(data, 1):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}), mostlyZero(data, 0):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case utf8.Valid(data), hasMultibyte(data):
		return nil
	default:
		return charmap.Windows1252
	}
}

// mostlyZero recognises UTF-16 without a mark: in Latin text every other byte,
// from the given offset on, is zero.
func mostlyZero(data []byte, offset int) bool {
	var zeros [2]int
	data = data[:min(len(data), 1024)]
	for i, b := range data {
		if b == 0 {
			zeros[i%2]++
		}
	}
	return zeros[offset] > len(data)/4 && zeros[1-offset] <= len(data)/32
}

// hasMultibyte tells damaged UTF-8 from a single-byte encoding.
func hasMultibyte(data []byte) bool {
	return bytes.ContainsFunc(data, func(r rune) bool { return r >= utf8.RuneSelf && r != utf8.RuneError })
}
