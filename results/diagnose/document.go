package diagnose

import (
	"iter"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A document is a text prepared for searching.
type document struct {
	lines []string
	// flat is the text in lower case with every run of white space, line breaks
	// included, as one space. A message is found even if it was wrapped.
	flat string
	// starts holds the offset in flat of each line.
	starts []int
	// contains and newerToolkit remember searches of the whole text, since a
	// condition is asked once for each place where its message stands.
	contains     map[string]bool
	newerToolkit *bool
}

func newDocument(text string) *document {
	doc := &document{lines: strings.Split(text, "\n"), contains: map[string]bool{}}
	doc.starts = make([]int, len(doc.lines))
	flat := make([]byte, 0, len(text)+1)
	for i, line := range doc.lines {
		doc.starts[i] = len(flat)
		flat = appendSpace(appendClean(flat, line))
	}
	for i, c := range flat {
		if 'A' <= c && c <= 'Z' {
			flat[i] = c + 'a' - 'A'
		}
	}
	doc.flat = string(flat)
	return doc
}

// appendClean adds a line without its terminal escapes, invisible characters
// and repeated spaces.
func appendClean(out []byte, line string) []byte {
	for i := 0; i < len(line); {
		if c := line[i]; ' ' < c && c < 0x7f {
			out = append(out, c)
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(line[i:])
		switch {
		case r == '\x1b':
			size = escapeLength(line[i:])
		case unicode.IsSpace(r):
			out = appendSpace(out)
		case r == '‘' || r == '’':
			out = append(out, '\'')
		case unicode.IsGraphic(r):
			out = utf8.AppendRune(out, r)
		}
		i += size
	}
	return out
}

func appendSpace(out []byte) []byte {
	if len(out) == 0 || out[len(out)-1] == ' ' {
		return out
	}
	return append(out, ' ')
}

// escapeLength measures the escape sequence at the start of s.
func escapeLength(s string) int {
	if !strings.HasPrefix(s, "\x1b[") {
		return 1
	}
	for i := 2; i < len(s); i++ {
		if s[i] >= '@' {
			return i + 1
		}
	}
	return len(s)
}

// has reports whether the document holds any of the lower-case words.
func (d *document) has(words ...string) bool {
	for _, word := range words {
		found, known := d.contains[word]
		if !known {
			found = strings.Contains(d.flat, word)
			d.contains[word] = found
		}
		if found {
			return true
		}
	}
	return false
}

// line returns one line as it stands in flat.
func (d *document) line(i int) string {
	end := len(d.flat)
	if i+1 < len(d.starts) {
		end = d.starts[i+1]
	}
	return strings.TrimSpace(d.flat[d.starts[i]:end])
}

// matches yields the places of a message, in order. A message that ends in a
// digit does not match a longer number.
func (d *document) matches(message string) iter.Seq[match] {
	message = strings.ToLower(message)
	number := isDigit(message[len(message)-1])
	return func(yield func(match) bool) {
		for from := 0; ; {
			at := strings.Index(d.flat[from:], message)
			if at < 0 {
				return
			}
			m := match{d, from + at, from + at + len(message)}
			from = m.end
			if number && m.end < len(d.flat) && isDigit(d.flat[m.end]) {
				continue
			}
			if !yield(m) {
				return
			}
		}
	}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// A match is a span of a document's flat text.
type match struct {
	doc        *document
	start, end int
}

// reach is how far to either side of a match its line is read.
const reach = 240

func (m match) lineIndex() int { return sort.SearchInts(m.doc.starts, m.start+1) - 1 }

// before returns the text that leads up to the match on its line.
func (m match) before() string {
	return m.doc.flat[max(m.doc.starts[m.lineIndex()], m.start-reach):m.start]
}

// after returns the text that follows the match on its line.
func (m match) after() string {
	end := min(len(m.doc.flat), m.end+reach)
	if next := m.lineIndex() + 1; next < len(m.doc.starts) {
		end = min(end, m.doc.starts[next])
	}
	return m.doc.flat[m.end:max(m.end, end)]
}

// evidence returns the line of the match, as written but safe to print.
func (m match) evidence() string {
	i := m.lineIndex()
	line := strings.TrimSpace(string(appendClean(nil, m.doc.lines[i])))
	at := m.start - m.doc.starts[i]
	if len(line) <= 2*reach {
		return line
	}
	from, to := max(0, at-reach/2), min(len(line), at+reach)
	cut := strings.ToValidUTF8(line[from:to], "")
	if from > 0 {
		cut = "..." + cut
	}
	if to < len(line) {
		cut += "..."
	}
	return cut
}
