package reader

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/lazy"
	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/paste"
)

var (
	// prompted matches a shell's prompt, with the name of a virtual environment before it.
	prompted = lazy.Regexp(`^(?:\([\w.-]+\) )?(?:[$%❯]|\S+@\S+[$#]|\[\S+@[^\]]+\][$#]|PS [A-Z]:[^>]*>) +`)
	// asRoot matches the start of a command behind a prompt that could also start a comment.
	asRoot = lazy.Regexp(`^# +((?:\w+=\S* +)*\./\w)`)
	// entrypoint is the flag of docker run that names the program.
	entrypoint = lazy.Regexp(` --entrypoint[ =]["']?([\w./-]+)`)
	// unprompted matches what is a command even with no prompt before it.
	unprompted = lazy.Regexp(`^(?:(?:python[\d.]*|julia|bun|node|pytest|torchrun) (?:-\S+ |-[cem] |run |test$|\S+\.\w+\b)|cargo (?:run|test|bench)\b|\./\w)`)
	// withFlags is a command too, if it starts a code block.
	withFlags = lazy.Regexp(`^[\w./-]+ (?:\w+ )?--?[a-z]`)
	// prefixes come before the program. The variables among them are facts of their own.
	prefixes = lazy.Regexp(`^(?:(?:sudo(?: -E)?|env|time|uv run|poetry run|\w+=(?:"[^"]*"|'[^']*'|\S*)) +)*`)
	// chores install, move about or show files, and are never the failing program.
	chores = lazy.Regexp(`^(?:(?:pip3?|uv|poetry|conda|mamba|micromamba|apt|apt-get|dpkg|dnf|yum|pacman|npm|git|curl|wget|cd|ls|cat|echo|export|set|unset|source|env|printenv|` +
		`which|grep|tail|ldd|uname|lspci|lsmod|modinfo|lsb_release|dmesg|journalctl|systemctl|wsl|kubectl|docker|podman|nerdctl|apptainer|singularity|ssh|groups|id|sleep|nvidia-ctk)(?: |$)|` +
		`(?:/bin/)?(?:ba)?sh$|\S+ -m pip |bun (?:add|install|i) |\w+=\S*$)|--version|collect_env|versioninfo|` +
		`^\S+\.so[\d.]*(?:$|[ :])|^(?:find|cmake|make|amdgpu-install|chmod|mkdir|rm|cp|ln|tar) `)
	// inspectors describe a machine. One is the failing program only if the failure is in its output.
	inspectors = lazy.Regexp(`^(?:nvidia-smi|nvidia-container-cli|nvcc|rocminfo|rocm-smi|amd-smi|hipconfig|clinfo|sycl-ls|vulkaninfo)(?: |$)`)
)

// Command returns a shell script that runs the report's failing program, or
// "" if it has no command and no code. failure is the number of the line that
// shows the failure, or 0, and image is the reporter's, or "".
func Command(lines []paste.Line, failure int, image string) string {
	command, from := bestCommand(lines, failure, image)
	code, found := findSnippet(lines)
	if !found {
		return command
	}
	for word := range strings.FieldsSeq(command) {
		if path.Ext(word) == code.language.extension && plainFile().MatchString(word) {
			return WriteFile(word, code.text) + command
		}
	}
	// Of a command and a snippet that are unrelated, the nearer one has failed.
	if from != nil && (from.Number > code.line.Number || failure < code.line.Number) {
		return command
	}
	file := "reported" + code.language.extension
	return WriteFile(file, code.text) + code.language.program + " " + file
}

var plainFile = lazy.Regexp(`^(?:\./)?\w[\w.-]*$`)

// WriteFile returns shell commands that write text, unexpanded, to a file. Its
// name must be one word to the shell.
func WriteFile(name, text string) string {
	end := "END"
	for slices.Contains(strings.Split(text, "\n"), end) {
		end += "_"
	}
	return "cat >" + name + " <<'" + end + "'\n" + strings.TrimRight(text, "\n") + "\n" + end + "\n"
}

// OnlyInspects reports whether a command does nothing but describe the machine,
// as nvidia-smi does. One that goes on to another program does more.
func OnlyInspects(command string) bool {
	return inspectors().MatchString(command) && !strings.ContainsAny(command, ";\n") && !strings.Contains(command, "&&")
}

// bestCommand takes the last command before the failure, or else the first one
// after it. A command of another run is taken only if there is no other.
func bestCommand(lines []paste.Line, failure int, image string) (best string, from *paste.Line) {
	for i := range lines {
		l := &lines[i]
		command := commandAt(lines[i:], image, l.Fenced && !lines[i-1].Fenced)
		if command == "" || chores().MatchString(command) || inspectors().MatchString(command) && (!l.NearFailure || l.Number > failure) {
			continue
		}
		ownRun := func(l *paste.Line) bool { return l.StanceAt(0) < paste.SameMachine }
		if from == nil || ownRun(l) && (!ownRun(from) || l.Number < failure) {
			best, from = command, l
		}
	}
	return best, from
}

// commandAt returns the command that starts on the first line, if one does.
func commandAt(lines []paste.Line, image string, startsBlock bool) string {
	l := &lines[0]
	if l.Text == "" {
		return ""
	}
	text := strings.Trim(continued(lines, (*paste.Line).Code), "`")
	text = asRoot().ReplaceAllString(text, "$$ $1")
	prompt := prompted().FindString(text)
	text = text[len(prompt):]
	if flags, inside, ok := strings.Cut(text, " "+image+" "); ok && image != "" && runCommand().MatchString(text) {
		// Only what runs inside is taken: the flags hold mounts and privileges.
		prompt, text = "docker", strings.TrimSpace(inside)
		if m := entrypoint().FindStringSubmatch(flags); m != nil {
			text = m[1] + " " + text
		}
	}
	text = prefixes().ReplaceAllString(text, "")
	plainly := unprompted().MatchString(text) || startsBlock && withFlags().MatchString(text)
	if strings.HasPrefix(text, "-") || prompt == "" && (!plainly || l.Prose && strings.HasSuffix(text, ".")) {
		return ""
	}
	return withOpenQuote(text, lines[1:])
}

// withOpenQuote adds the lines that a quoted argument, as of python -c, goes on over.
func withOpenQuote(text string, below []paste.Line) string {
	const longest = 60
	whole := text
	for i := 0; !balanced().MatchString(whole); i++ {
		if i == min(len(below), longest) {
			return text
		}
		whole += "\n" + below[i].Raw
	}
	return whole
}

var balanced = lazy.Regexp(`^(?s:[^"'\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")*$`)

// A language is one whose snippets can be run as they are.
type language struct {
	program, extension string
	// fence matches the names that Markdown gives it, start its typical first
	// line, and prompt that of its interactive shell.
	fence, start, prompt func() *regexp.Regexp
}

var languages = []language{
	{"python", ".py", lazy.Regexp(`^py(?:thon3?)?$`), lazy.Regexp(`^(?:import [\w.]+(?:$|,| as |;)|from [\w.]+ import )`), lazy.Regexp(`^(?:>>>|\.\.\.) `)},
	{"julia", ".jl", lazy.Regexp(`^(?:julia|jl)$`), lazy.Regexp(`^using [A-Z]\w*(?:$|[,;:])`), lazy.Regexp(`^julia> `)},
	{"bun", ".js", lazy.Regexp(`^(?:js|javascript)$`), lazy.Regexp(`^import .* from ["']`), lazy.Regexp(`^bun> `)},
}

// A snippet is a program that a report shows.
type snippet struct {
	language language
	text     string
	line     *paste.Line
}

var (
	// notCode starts the output that people also fence as Python or Julia.
	notCode = lazy.Regexp(`^(?:Traceback|ERROR|\w*Error\b|File "|\$ |Collecting environment|\[|\S+ [Vv]ersion\b|\S+ runtime \d)`)
	// inquiry is a line typed only to show a version or a setting.
	inquiry = lazy.Regexp(`(?i)version|show_config|environment_info|^ENV\[|Pkg\.status|get_device_(?:capability|name)`)
)

// findSnippet returns the first fenced program, or else what was typed at an
// interactive prompt.
func findSnippet(lines []paste.Line) (snippet, bool) {
	for i := 1; i < len(lines); i++ {
		if !lines[i].Fenced || lines[i-1].Fenced {
			continue
		}
		var block []string
		for j := i; j < len(lines) && lines[j].Fenced; j++ {
			line := lines[j].Raw
			if strings.HasPrefix(lines[i-1].Shown, ">") {
				line = strings.TrimLeft(line, ">") // The whole block is quoted.
			}
			block = append(block, line)
		}
		text := strings.Trim(dedent(block), "\n")
		first, _, _ := strings.Cut(text, "\n")
		name := strings.ToLower(strings.Trim(lines[i-1].Raw, "`~> "))
		for _, l := range languages {
			if (l.fence().MatchString(name) || l.start().MatchString(first)) && text != "" && !notCode().MatchString(first) &&
				!l.prompt().MatchString(first) && lines[i].StanceAt(0) < paste.Working {
				return snippet{l, text, &lines[i]}, true
			}
		}
	}
	for _, l := range languages {
		if s := typedAtPrompt(lines, l); s.line != nil {
			return s, true
		}
	}
	return snippet{}, false
}

// dedent removes the indentation that all lines share.
func dedent(block []string) string {
	margin := -1
	for _, line := range block {
		if rest := strings.TrimLeft(line, " "); rest != "" && (margin < 0 || len(line)-len(rest) < margin) {
			margin = len(line) - len(rest)
		}
	}
	for i, line := range block {
		block[i] = line[min(len(line), max(margin, 0)):]
	}
	return strings.Join(block, "\n")
}

func typedAtPrompt(lines []paste.Line, lang language) snippet {
	s := snippet{language: lang}
	for i := range lines {
		text := lines[i].Code()
		prompt := lang.prompt().FindString(text)
		if text = text[len(prompt):]; prompt == "" || inquiry().MatchString(text) || prompt == "... " && s.text == "" {
			continue
		}
		// An import alone is a program only if that is what fails.
		if s.text += text + "\n"; s.line == nil && (!lang.start().MatchString(text) || lines[i].NearFailure) {
			s.line = &lines[i]
		}
	}
	// People leave out the import that they typed earlier.
	for _, name := range frameworks {
		if lang.program == "python" && strings.Contains(s.text, name+".") && !strings.Contains(s.text, "import "+name) {
			s.text = "import " + name + "\n" + s.text
		}
	}
	return s
}
