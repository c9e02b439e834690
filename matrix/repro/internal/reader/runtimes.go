package reader

import (
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/lazy"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/paste"
)

const release = `v?(\d{1,2}\.\d{1,2}(?:\.\d{1,2})?)\b`

var (
	runtimeName  = lazy.Regexp(`\b(julia|bun|python|node)(?:\.js)?(?: version| is)?[ :=-]+` + release)
	runtimeField = lazy.Regexp(`\b(julia|bun|python) version|version of (julia|bun|python)\b`)
	bareRelease  = lazy.Regexp(`^` + release)
)

var pythonPaths = []pattern{
	line(inPassing, "/python3.", `/lib/python(3\.\d\d?)/`, func(s position, text string) { languageRuntime(s, "python", text) }),
}

// readRuntimes finds the version of the language runtime, whose garbage
// collector or compiler can have a part in a GPU fault.
func readRuntimes(s *collector, lines []paste.Line) {
	l := &lines[0]
	text, r := words(l), fromTool
	if l.Prose {
		r = fromSentence
	}
	for _, m := range runtimeName().FindAllStringSubmatchIndex(text, -1) {
		name, version := text[m[2]:m[3]], text[m[4]:m[5]]
		languageRuntime(s.at(l, m[4], r), name, version)
		for _, later := range laterVersions(l, m[1], len(text), version) {
			if majorOf(text[later[0]:later[1]]) == majorOf(version) {
				languageRuntime(s.at(l, later[0], r), name, text[later[0]:later[1]])
			}
		}
	}
	if name, release := runtimeField().FindStringSubmatch(l.Label), bareRelease().FindStringSubmatch(text[l.Value:]); name != nil && release != nil {
		languageRuntime(s.at(l, l.Value, fromForm), strings.Join(name[1:], ""), release[1])
	}
}

func languageRuntime(s position, name, version string) {
	switch major := majorOf(version); {
	case name == "python" && major != 3, name == "node" && major < 12:
		return
	case name == "python":
		// Tools print Python's version even where the program is in another language.
		s.rank = min(s.rank, fromSentence-1)
	}
	s.add(Claim{Key: Runtime, Value: name + " " + version})
}
