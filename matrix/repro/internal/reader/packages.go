package reader

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/lazy"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/paste"
)

// The package managers.
const (
	Pip   = "pip"
	Conda = "conda"
	Apt   = "apt"
	Julia = "julia"
	NPM   = "npm"
)

// A Pin is one mention of a package. Its Version may be empty.
type Pin struct {
	Manager, Name, Version string
	Line                   *paste.Line
	// Doubtful marks a version that may not be the failing run's.
	Doubtful bool
}

const (
	packageName    = `([A-Za-z\d][\w.+-]{0,79})`
	packageVersion = `(\d[\w.+:~!-]{0,59})`
)

// pinLines are lines that name their package manager by their shape. The two
// groups are the name and the version.
var pinLines = []struct {
	manager string
	expr    func() *regexp.Regexp
}{
	{Pip, lazy.Regexp(`^(?:\[pip3?\] )?` + packageName + `(?:\[[\w,-]+\])?==` + packageVersion + `$`)},
	{Pip, lazy.Regexp(`^(?:\[conda\] )?` + packageName + ` +` + packageVersion + ` +pypi_0 +pypi$`)},
	{Conda, lazy.Regexp(`^\[conda\] ` + packageName + ` +` + packageVersion + `\b`)},
	{Conda, lazy.Regexp(`^` + packageName + ` +` + packageVersion + ` +\S+ +(?:conda-forge|pytorch|nvidia|defaults)$`)},
	{Apt, lazy.Regexp(`^[ih]i +` + packageName + `(?::\w+)? +` + packageVersion + `(?: |$)`)},
	{Apt, lazy.Regexp(`^` + packageName + `/\S*now ` + packageVersion + ` \w+ \[installed`)},
	{Julia, lazy.Regexp(`^(?:[⌃⌅→] +)?\[[\da-f]{8}\] (?:\+ )?([A-Za-z]\w*) v` + packageVersion)},
}

// tables are lists whose rows mean something only below their header or command.
var tables = []struct {
	manager   string
	head, row func() *regexp.Regexp
}{
	{Pip, lazy.Regexp(`^package +version|\bpip3? list\b`), lazy.Regexp(`^` + packageName + ` +` + packageVersion + `$`)},
	{Conda, lazy.Regexp(`packages in environment at|\b(?:conda|mamba|micromamba) list\b`), lazy.Regexp(`^` + packageName + ` +` + packageVersion + ` +\w\S*(?: +\S+)?$`)},
	{Conda, lazy.Regexp(`^dependencies:$`), lazy.Regexp(`^` + packageName + `=` + packageVersion + `(?:=\S+)?$`)},
	// CUDA.versioninfo() also lists the binaries, named _jll, that follow from these.
	{Julia, lazy.Regexp(`^julia packages:$`), lazy.Regexp(`^([A-Z][A-Za-z\d]*): ` + packageVersion + `$`)},
}

// Pins returns the packages that a report names: for each, the version of the
// failing run, and then as doubtful ones any others that the text gives.
// The pins of installed, which are known from elsewhere, come first.
func Pins(lines []paste.Line, command string, installed []Pin) []Pin {
	pins := slices.Clone(installed)
	add := func(l *paste.Line, offset int, manager, name, version string) {
		// uv starts the line of a version that it has removed with a minus.
		removed := manager == Pip && strings.HasPrefix(l.Raw, " - ") && l.Number < len(lines) && strings.HasPrefix(lines[l.Number].Raw, " + ")
		pins = append(pins, Pin{manager, name, strings.TrimRight(version, ".:"), l, removed || l.StanceAt(offset) >= paste.OtherSoftware})
	}
	table := -1
	for i := range lines {
		l := &lines[i]
		if l.Prose || prompted().MatchString(l.Text) || strings.HasSuffix(l.Text, ":") {
			table = -1
		}
		for t := range tables {
			if tables[t].head().MatchString(l.Lower) {
				table = t
			}
		}
		if manager, m := pinOn(l, table); m != nil {
			add(l, 0, manager, m[1], m[2])
		} else if l.Text != "" {
			readInstalls(lines[i:], add)
		}
	}
	pins = append(pins, mentions(lines, pins)...)
	return settle(append(pins, neededBy(command, pins)...))
}

// tools maps the programs that people test a GPU with to their Debian packages.
var tools = map[string]string{"clinfo": "clinfo", "vulkaninfo": "vulkan-tools"}

// neededBy returns the packages that a command plainly needs and that no line lists.
func neededBy(command string, listed []Pin) []Pin {
	var pins []Pin
	if program, _, _ := strings.Cut(command, " "); tools[program] != "" {
		pins = append(pins, Pin{Manager: Apt, Name: tools[program]})
	}
	for _, m := range importOf().FindAllStringSubmatch(command, -1) {
		if slices.Contains(frameworks, m[1]) && !slices.ContainsFunc(listed, func(p Pin) bool { return Module(p.Name) == m[1] && !p.Doubtful }) {
			pins = append(pins, Pin{Manager: Pip, Name: m[1]})
		}
	}
	// In Julia a module has its package's name.
	if strings.HasPrefix(WithoutFile(command), "julia") {
		for _, m := range usingOf().FindAllStringSubmatch(command, -1) {
			for name := range strings.SplitSeq(m[1], ",") {
				if name = strings.TrimSpace(name); !slices.Contains([]string{"Base", "Core", "Main"}, name) {
					pins = append(pins, Pin{Manager: Julia, Name: name})
				}
			}
		}
	}
	return pins
}

var (
	importOf = lazy.Regexp(`\b(?:import|from) (\w+)`)
	usingOf  = lazy.Regexp(`(?m)(?:^|["';] *)using ([A-Z]\w*(?:, *[A-Z]\w*)*)`)
)

func pinOn(l *paste.Line, table int) (manager string, match []string) {
	for _, p := range pinLines {
		if m := p.expr().FindStringSubmatch(l.Text); m != nil {
			return p.manager, m
		}
	}
	if table < 0 {
		return "", nil
	}
	return tables[table].manager, tables[table].row().FindStringSubmatch(l.Text)
}

var (
	installCommand = lazy.Regexp(`\b(?:(pip3? install|uv add|poetry add)|((?:conda|mamba|micromamba) (?:install|create))|(apt(?:-get)? (?:-\S+ )*install)|((?:bun|pnpm|yarn) add|(?:npm|bun) (?:install|i))) `)
	requirement    = lazy.Regexp(`^((?:@[\w-]+/)?[A-Za-z][\w.+-]{0,79}(?:\[[\w,-]+\])?)(?:(?:==?|@)` + packageVersion + `(?:=\S*|\*)?|[<>~!]=?\S+)?$`)
	flagWithValue  = lazy.Regexp(`^(?:-[cefinprt]|--(?:channel|name|prefix|file|requirement|constraint|editable|target|python|index|index-strategy|torch-backend|find-links|no-binary|only-binary|trusted-host|\S*url))$`)
	archive        = lazy.Regexp(`\.(?:whl|gz|zip|deb|txt)$`)
	installedWheel = lazy.Regexp(` ` + packageName + `-(\d[\w.+!]*)`)
	shownName      = lazy.Regexp(`^Name: ` + packageName + `\nVersion: ` + packageVersion + `$`)
)

// readInstalls reads a command that installs packages, and pip's own reports.
func readInstalls(lines []paste.Line, add func(l *paste.Line, offset int, manager, name, version string)) {
	l := &lines[0]
	if strings.HasPrefix(l.Text, "Successfully installed ") {
		for _, m := range installedWheel().FindAllStringSubmatch(l.Text, -1) {
			add(l, 0, Pip, m[1], m[2])
		}
	}
	if len(lines) > 1 && strings.HasPrefix(l.Text, "Name: ") {
		if m := shownName().FindStringSubmatch(l.Text + "\n" + lines[1].Text); m != nil {
			add(l, 0, Pip, m[1], m[2])
		}
	}
	for _, m := range installCommand().FindAllStringSubmatchIndex(l.Lower, -1) {
		group := slices.IndexFunc(m[2:], func(at int) bool { return at >= 0 }) / 2
		manager, previous := []string{Pip, Conda, Apt, NPM}[group], ""
		for word := range strings.FieldsSeq(continued(lines, func(l *paste.Line) string { return l.Text })[m[1]:]) {
			if strings.ContainsAny(word[:1], "&|;#>") {
				break
			}
			spec := requirement().FindStringSubmatch(strings.Trim(word, `"',;`))
			// In a sentence, a word with no version may be no package at all.
			if spec != nil && !flagWithValue().MatchString(previous) && !archive().MatchString(word) && (spec[2] != "" || !l.Prose) {
				add(l, m[0], manager, spec[1], spec[2])
			}
			if previous = word; strings.HasSuffix(word, ";") {
				break
			}
		}
	}
}

// continued joins the first line with those that backslashes continue it on.
func continued(lines []paste.Line, text func(*paste.Line) string) string {
	const longest = 60
	joined := text(&lines[0])
	for i := 1; i < min(len(lines), longest) && strings.HasSuffix(joined, `\`); i++ {
		joined = strings.TrimSuffix(joined, `\`) + " " + strings.TrimSpace(text(&lines[i]))
	}
	return joined
}

// frameworks are taken for pip's packages wherever a version follows their name.
var frameworks = strings.Fields("torch jax jaxlib tensorflow cupy onnxruntime onnxruntime-gpu triton numpy numba vllm pyopencl wgpu")

var (
	namedVersion = lazy.Regexp(`\b([a-z][\w-]*)(?:\.jl)?(?: version| release)? *(<=|>=|==|[<>:@ ]) *v?(\d+(?:\.\d+)+(?:(?:rc|a|b|\.dev|\.post)\d+)?(?:\+[a-z][\w.]*\w)?|\d+\b)`)
	// versionField is the heading of an issue form's field, and bareVersion its answer.
	versionField = lazy.Regexp(`\b(pytorch|jax|tensorflow|cupy|onnx ?runtime|numba|vllm)\S* version`)
	bareVersion  = lazy.Regexp(`^v?\d+\.\d[\w.+]{0,50}$`)
	asksFor      = lazy.Regexp(`requir|needs?\b|expect|\bor (?:less|newer|later|higher)|compiled (?:using|against)|downgrade|upgrade`)
)

// mentions finds versions of packages in sentences, forms and error messages.
func mentions(lines []paste.Line, listed []Pin) []Pin {
	known := map[string]Pin{}
	for _, name := range frameworks {
		known[name] = Pin{Manager: Pip, Name: name}
	}
	for _, p := range listed {
		if p.Manager != Apt && Module(p.Name) != "cuda" && Module(p.Name) != "python" { // These have readers of their own.
			known[Module(p.Name)] = p
		}
	}
	var pins []Pin
	for i := range lines {
		l := &lines[i]
		if m := versionField().FindStringSubmatch(l.Label); m != nil && l.Value == 0 && bareVersion().MatchString(l.Text) {
			p := known[Module(strings.ReplaceAll(m[1], " ", ""))]
			p.Line, p.Version = l, strings.TrimPrefix(l.Text, "v")
			pins = append(pins, p)
		}
		found := namedVersion().FindAllStringSubmatchIndex(l.Lower, -1)
		for n, m := range found {
			p, ok := known[Module(l.Lower[m[2]:m[3]])]
			operator, version := l.Lower[m[4]:m[5]], l.Lower[m[6]:m[7]]
			bound := strings.ContainsAny(operator, "<>")
			if !ok || !bound && !strings.Contains(version, ".") {
				continue
			}
			if operator == "<" {
				version = SeriesBefore(version)
			}
			p.Line, p.Version = l, version
			p.Doubtful = bound || l.StanceAt(m[6]) >= paste.SameMachine || !l.Prose && asksFor().MatchString(l.Lower[:m[0]])
			pins = append(pins, p)
			end := len(l.Text)
			if n+1 < len(found) && known[Module(l.Lower[found[n+1][2]:found[n+1][3]])].Name != "" {
				end = found[n+1][0]
			}
			for _, later := range laterVersions(l, m[1], end, version) {
				p.Version, p.Doubtful = l.Lower[later[0]:later[1]], l.StanceAt(later[0]) != paste.Failing
				pins = append(pins, p)
			}
		}
	}
	return pins
}

// settle keeps each package's first version that is not in doubt, followed by
// its other versions as doubtful ones.
func settle(pins []Pin) []Pin {
	var sure, doubtful []Pin
	index := map[string]int{}
	for _, p := range pins {
		key := strings.ToLower(strings.Split(p.Name, "[")[0])
		switch i, seen := index[key]; {
		case p.Doubtful || seen && sure[i].Version != "":
			doubtful = append(doubtful, p)
		case seen:
			sure[i].Version, sure[i].Line = p.Version, p.Line
		default:
			index[key], sure = len(sure), append(sure, p)
		}
	}
	all := sure
	for _, p := range doubtful {
		agrees := func(q Pin) bool {
			return Module(q.Name) == Module(p.Name) && (isSeriesOf(p.Version, q.Version) || isSeriesOf(q.Version, p.Version))
		}
		if p.Version != "" && len(all) < len(sure)+2*mostDoubts && !slices.ContainsFunc(all, agrees) {
			p.Doubtful = true
			all = append(all, p)
		}
	}
	return all
}

func isSeriesOf(series, version string) bool {
	rest, ok := strings.CutPrefix(version, series)
	return ok && series != "" && (rest == "" || strings.ContainsAny(rest[:1], ".+-"))
}
