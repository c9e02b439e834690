package source

import (
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxSearched is the largest text that is parsed again and again to find the
// cause of a syntax error.
const maxSearched = 64 << 10

var libraryError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

// causes are what commonly lies behind a syntax error. Each pattern's group is
// the place in the failing line to point at.
var causes = []struct {
	pattern *regexp.Regexp
	message string
}{
	{regexp.MustCompile(`^[ -]*(\t)`), "YAML does not allow tabs for indentation; use spaces"},
	{regexp.MustCompile(`([\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f])`), "a control character stands here; is this a text file?"},
	{regexp.MustCompile("^ *(```)"), "a Markdown code fence was copied with the text; remove the ``` lines"},
	{regexp.MustCompile(`^(<{7}|={7}|>{7})`), "a merge conflict is left in the file"},
	{regexp.MustCompile(`(?:: +|[\[,] *|- +)(>=? ?\d)`), `YAML gives > a meaning of its own; put the range in quotes, like ">=550"`},
	{regexp.MustCompile(`(?:: +|[\[,] *|- +)(\*[^\s,\]}]*\*)`), `YAML reads * as an alias; put the pattern in quotes, like "*4090*"`},
	{regexp.MustCompile(`"[A-Za-z]:(\\)[^\\]`), `in double quotes \ starts an escape; use single quotes or forward slashes`},
	{regexp.MustCompile(`^[ -]*[\w.-]+: +[^\s"'\[{#][^#]*?(: )`), `YAML reads ": " as the start of a map; put the whole value in quotes`},
}

// explainSyntax reports a syntax error by its cause where that can be told. The
// library's own errors have no column, and often name the line where the
// enclosing block starts.
func explainSyntax(file *File, text string, err error, report *Report) {
	parts := libraryError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	at := Position{file, min(max(line, 1), len(file.lines)), 1}
	if strings.Contains(parts[2], "exceeded max depth") {
		report.Add(at, tooDeep, maxDepth)
		return
	}
	if len(text) <= maxSearched {
		if explainTemplates(file, text, report) {
			return
		}
		at.Line = failingLine(file.lines, err)
	}
	failing := file.lines[at.Line-1]
	for _, cause := range causes {
		if match := cause.pattern.FindStringSubmatchIndex(failing); match != nil {
			at.Column += len([]rune(failing[:match[2]]))
			report.Add(at, "%s", cause.message)
			return
		}
	}
	at.Column += len(failing) - len(strings.TrimLeft(failing, " "))
	report.Add(at, "not valid YAML: %s; check the indentation, brackets and quotes here", parts[2])
}

// failingLine finds how few lines of the file give the same error.
func failingLine(lines []string, want error) int {
	return 1 + sort.Search(len(lines)-1, func(i int) bool {
		_, err := decode(strings.Join(lines[:i+1], "\n") + "\n")
		return err != nil && err.Error() == want.Error()
	})
}

var templates = regexp.MustCompile(`\$\{\{[^{}\n]*\}\}`)

// disguise stands for the start of a template, in characters that mean nothing
// to YAML.
const disguise = "$\ue000\ue000"

// explainTemplates reports the unquoted templates inside brackets, if the text
// is valid YAML but for those.
func explainTemplates(file *File, text string, report *Report) bool {
	documents, _ := decode(templates.ReplaceAllStringFunc(text, func(template string) string {
		return disguise + strings.Repeat("_", len([]rune(template))-len("${{"))
	}))
	before := report.Len()
	var walk func(n *yaml.Node, inBrackets bool)
	walk = func(n *yaml.Node, inBrackets bool) {
		if inBrackets && n.Style == 0 && strings.Contains(n.Value, disguise) {
			report.Add(Position{file, n.Line, n.Column}.Find("${{"),
				`inside [ ] or { }, a value with ${{ }} must be in quotes, like ["${{ matrix.NAME }}"]`)
		}
		for _, child := range n.Content {
			walk(child, inBrackets || n.Style&yaml.FlowStyle != 0)
		}
	}
	for _, document := range documents {
		walk(document, false)
	}
	return report.Len() > before
}
