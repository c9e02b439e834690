package reader

import (
	"regexp"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/lazy"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/paste"
)

const version = `(?: (?:version|ver\.?|release)s?| ?版本)?(?: \(.*\)| \[.*\]| (?:in|im|on|of|used|installed)\b.*)?$`

// fields are the labels of issue forms whose value is a bare version.
var fields = []struct {
	label   func() *regexp.Regexp
	handler handler
}{
	{lazy.Regexp(`^cuda\b.*\(.*(?:driver|smi|max).*\)$|^(?:driver|max\w*)(?: \w+)? cuda`), driverCUDA},
	{lazy.Regexp(`^(?:(?:host|nvidia|gpu|graphics|display|windows|intel|amd|amdgpu|cuda|kernel|installed) )*(?:drivers?|kernel modules)` + version + `|驱动|treiber|pilote|controlador|драйвер|ドライバ|드라이버`), anyDriver},
	{lazy.Regexp(`^(?:(?:host|nvidia|system|installed|local) )*(?:cuda(?: ?/ ?cudnn)?(?: toolkit| runtime| sdk)?|nvcc|torch\.version\.cuda)` + version), cuda},
	{lazy.Regexp(`^(?:(?:host|amd|system|installed) )*(?:rocm(?: ?/ ?hip)?|hip(?: sdk)?)` + version), rocm},
	{lazy.Regexp(`^(?:intel )?oneapi(?: base)?(?: ?(?:tool)?kit| dpc\+\+)?(?: compiler)?` + version), oneAPI},
}

var leadingVersion = lazy.Regexp(`^(?:(?:nvidia|geforce|game ready|studio|driver|adrenalin|version|release|open|r|v)[ -]?)*` + number)

func readFields(s *collector, lines []paste.Line) {
	l := &lines[0]
	if l.Label != "" && !s.claimed(l, DriverCUDA) {
		handleField(s.at(l, l.Value, fromForm), l.Label, l.Lower[l.Value:])
	}
}

func handleField(s position, label, text string) {
	m := leadingVersion().FindStringSubmatchIndex(text)
	if m == nil {
		return
	}
	s.offset += m[2]
	for _, field := range fields {
		if field.label().MatchString(label) {
			field.handler(s, text[m[2]:m[3]])
			return
		}
	}
}

var tableRule = lazy.Regexp(`^\|?(?: *:?-{2,}:? *\|)+(?: *:?-{2,}:?)?$`)

// readColumns reads a Markdown table whose header holds the labels.
func readColumns(s *collector, lines []paste.Line) {
	const mostRows = 20
	if len(lines) < 3 || !tableRule().MatchString(lines[1].Text) {
		return
	}
	labels := strings.Split(lines[0].Lower, "|")
	for _, row := range following(lines[1:], mostRows) {
		cells := strings.Split(row.Lower, "|")
		if len(cells) != len(labels) {
			return
		}
		for i, cell := range cells {
			label, at := strings.TrimSpace(labels[i]), s.at(row, 0, fromForm)
			if cell = strings.TrimSpace(cell); label == "gpu" {
				device(at, cell)
			}
			handleField(at, label, cell)
		}
	}
}

// questions are commands that print one bare value on the next line.
var questions = []struct {
	command func() *regexp.Regexp
	handler handler
}{
	{lazy.Regexp(`rocm[\d.-]*/\.info/version\S*$|torch\.version\.hip\W*$`), rocm},
	{lazy.Regexp(`torch\.version\.cuda\W*$`), cuda},
	{lazy.Regexp(`get_device_capability\(0?\)\W*$`), capability},
	{lazy.Regexp(`/sys/module/nvidia/version$|modinfo .*nvidia.*version|modinfo -f version nvidia`), nvidiaDriver},
}

var answer = lazy.Regexp(`^(?:version: +|['(])?(\d+(?:\.\d+|, \d)+)`)

func readAnswer(s *collector, lines []paste.Line) {
	for _, next := range following(lines, 1) {
		if m := answer().FindStringSubmatch(next.Lower); m != nil {
			for _, q := range questions {
				if q.command().MatchString(lines[0].Lower) {
					q.handler(s.at(next, 0, fromTool), m[1])
				}
			}
		}
	}
}

// claimed reports whether an earlier reader has taken a fact from the line.
func (s *collector) claimed(l *paste.Line, key Key) bool {
	for i := len(s.claims) - 1; i >= 0 && s.claims[i].Line.Number >= l.Number; i-- {
		if s.claims[i].Line == l && s.claims[i].Key == key {
			return true
		}
	}
	return false
}

var gpuLabel = lazy.Regexp(`\b(?:[di]?gpus?|graphics?|video|cards?|device|hardware|accelerator|vga)\b|显卡`)

func isGPUField(l *paste.Line) bool {
	return gpuLabel().MatchString(l.Label) && !strings.Contains(l.Label, "error")
}
