package textfile

import (
	"errors"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestDecode(t *testing.T) {
	const want = "a: é\nb\n"
	for name, data := range map[string]string{
		"plain":               want,
		"BOM and CRLF":        "\xef\xbb\xbfa: é\r\nb\r\n",
		"CR":                  "a: é\rb\r",
		"doubled CR":          "a: é\r\r\nb\r\r\n",
		"UTF-16LE":            "\xff\xfea\x00:\x00 \x00\xe9\x00\r\x00\n\x00b\x00\n\x00",
		"UTF-16BE":            "\xfe\xff\x00a\x00:\x00 \x00\xe9\x00\n\x00b\x00\n",
		"UTF-16LE, no mark":   "a\x00:\x00 \x00\xe9\x00\n\x00b\x00\n\x00",
		"Windows-1252":        "a: \xe9\nb\n",
		"invisible and NBSP":  "a:\u00a0é\u200b\nb\n",
		"Ctrl-Z ends the DOS": want + "\x1a",
	} {
		if got := Decode([]byte(data)); got != want {
			t.Errorf("%s: got %q", name, got)
		}
	}
	if got := Decode([]byte("é\xff")); got != "é\ufffd" {
		t.Errorf("damaged UTF-8: got %q", got)
	}
}

func TestReadStopsAtTheLimit(t *testing.T) {
	if data, err := Read(strings.NewReader("abc"), 3); err != nil || string(data) != "abc" {
		t.Errorf("at the limit: %q, %v", data, err)
	}
	if _, err := Read(strings.NewReader("abcd"), 3); !errors.Is(err, ErrTooLarge) {
		t.Errorf("over the limit: %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("\xff\xfea\x00\r\x00\n"))
	f.Add([]byte("a\xe9\r"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if text := Decode(data); !utf8.ValidString(text) || strings.ContainsAny(text, "\r\ufeff\u00a0") {
			t.Errorf("%q is not clean", text)
		}
	})
}
