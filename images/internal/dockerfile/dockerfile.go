// Package dockerfile reads what a Dockerfile needs before it can be built.
//
// It uses BuildKit's parser and its expansion of variables. BuildKit's typed
// instructions are left out, since they refuse the flags that only Podman has.
package dockerfile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/parser"
	"github.com/moby/buildkit/frontend/dockerfile/shell"
)

// Needs are what a Dockerfile asks of its builder.
type Needs struct {
	// Bases holds the images named by FROM, COPY --from and RUN --mount in the
	// stages that get built. Each is there once, and the file's own stages are not.
	Bases []string
	// Args holds the build's arguments, and those such as TARGETARCH that the
	// file declares and only BuildKit would fill in.
	Args map[string]string
	// Features names all that the build uses and Docker's classic builder lacks.
	Features []string
	// Syntax is the image that a "# syntax=" line names to read the file.
	Syntax string
}

// Options are what a build adds to its Dockerfile.
type Options struct {
	Args map[string]string
	// Target names the stage to build. By default that is the last one.
	Target string
	// Arch is the engine's GOARCH.
	Arch string
}

// Read parses the text of a Dockerfile.
func Read(text string, options Options) (Needs, error) {
	parsed, err := parser.Parse(strings.NewReader(text))
	if err != nil && strings.Contains(err.Error(), "unterminated heredoc") {
		// The classic builder leaves "<<" to the shell, as in $((1 <<N)).
		parsed, err = parser.Parse(strings.NewReader(strings.ReplaceAll(text, "<<", "<")))
	}
	if err != nil {
		return Needs{}, err
	}
	f := file{
		Needs:     Needs{Args: map[string]string{}},
		lexer:     shell.NewLex(parsed.EscapeToken),
		platform:  map[string]string{},
		variables: map[string]string{},
	}
	maps.Copy(f.Args, options.Args)
	f.Syntax, _, _, _ = parser.DetectSyntax([]byte(text))
	for _, side := range []string{"BUILD", "TARGET"} {
		f.platform[side+"OS"], f.platform[side+"ARCH"], f.platform[side+"PLATFORM"] = "linux", options.Arch, "linux/"+options.Arch
	}
	for _, node := range parsed.AST.Children {
		if f.read(node); f.err != nil {
			return Needs{}, fmt.Errorf("line %d: %w", node.StartLine, f.err)
		}
	}
	err = f.findBases(options.Target)
	return f.Needs, err
}

// A file is a Dockerfile that is being read.
type file struct {
	Needs
	lexer *shell.Lex
	// platform holds the arguments that BuildKit defines by itself.
	platform map[string]string
	// variables holds the arguments ahead of the first FROM. Only they can name an image.
	variables map[string]string
	stages    []stage
	// err is the first word that could not be expanded.
	err error
}

// A stage is a FROM line with the instructions below it.
type stage struct {
	name string
	// base and sources name images or other stages.
	base    string
	sources []string
}

func (f *file) use(feature string) {
	if !slices.Contains(f.Features, feature) {
		f.Features = append(f.Features, feature)
	}
}

func (f *file) read(node *parser.Node) {
	var words []string
	for word := node.Next; word != nil; word = word.Next {
		words = append(words, word.Value)
	}
	if len(node.Heredocs) > 0 {
		f.use("a here-document")
	}
	switch instruction := strings.ToUpper(node.Value); instruction {
	case "ARG":
		for _, word := range words {
			f.declare(word)
		}
	case "FROM":
		f.readFrom(node.Flags, words)
	case "RUN", "COPY", "ADD":
		for _, flag := range node.Flags {
			f.readFlag(instruction, flag)
		}
	}
}

func (f *file) declare(word string) {
	name, fallback, hasFallback := strings.Cut(word, "=")
	if value, isPlatform := f.platform[name]; isPlatform && !hasFallback {
		f.Args[name] = cmp.Or(f.Args[name], f.variables[name], value)
	}
	if len(f.stages) > 0 {
		return
	}
	if value, given := f.Args[name]; given {
		f.variables[name] = value
	} else if hasFallback {
		f.variables[name] = f.expand(fallback)
	}
}

func (f *file) readFrom(flags, words []string) {
	for _, flag := range flags {
		f.expand(flag) // This notices a use of BUILDPLATFORM.
	}
	var s stage
	if len(words) > 0 {
		s.base = f.expand(words[0])
	}
	if len(words) == 3 {
		s.name = words[2]
	}
	f.stages = append(f.stages, s)
}

func (f *file) readFlag(instruction, flag string) {
	name, value, _ := strings.Cut(flag, "=")
	if name != "--from" && name != "--chown" {
		f.use(instruction + " " + name)
	}
	if name == "--from" {
		value = "from=" + value
	}
	for option := range strings.SplitSeq(value, ",") {
		if source, ok := strings.CutPrefix(option, "from="); ok && len(f.stages) > 0 {
			current := &f.stages[len(f.stages)-1]
			current.sources = append(current.sources, f.expand(source))
		}
	}
}

func (f *file) expand(word string) string {
	expanded, _, err := f.lexer.ProcessWord(word, f)
	f.err = cmp.Or(f.err, err)
	return expanded
}

// Get implements shell.EnvGetter.
func (f *file) Get(name string) (string, bool) {
	value, declared := f.variables[name]
	if predefined, ok := f.platform[name]; ok && !declared {
		f.use("$" + name + " with no 'ARG " + name + "' above it")
		return predefined, true
	}
	return value, declared
}

// Keys implements shell.EnvGetter.
func (f *file) Keys() []string { return slices.Collect(maps.Keys(f.variables)) }

// findBases follows the target to the images that it is made of.
func (f *file) findBases(target string) error {
	last := len(f.stages) - 1
	if target != "" {
		if last = indexOf(f.stages, target); last < 0 {
			return fmt.Errorf("it has no stage named %q; %s", target, f.stageNames())
		}
		f.use("target")
	}
	built := map[int]bool{}
	for i := range last + 1 {
		// The classic builder builds every stage, and the others only what the target needs.
		if i == last || len(f.Features) == 0 {
			f.visit(i, built)
		}
	}
	return nil
}

func (f *file) visit(index int, built map[int]bool) {
	if built[index] {
		return
	}
	built[index] = true
	s := f.stages[index]
	follow := func(name string, other int) {
		if other >= 0 && other < len(f.stages) {
			f.visit(other, built)
		} else if name != "" && name != "scratch" && !slices.Contains(f.Bases, name) {
			f.Bases = append(f.Bases, name)
		}
	}
	follow(s.base, indexOf(f.stages[:index], s.base))
	for _, source := range s.sources {
		if number, err := strconv.Atoi(source); err == nil {
			follow("", number)
		} else {
			follow(source, indexOf(f.stages, source))
		}
	}
}

func indexOf(stages []stage, name string) int {
	return slices.IndexFunc(stages, func(s stage) bool { return name != "" && strings.EqualFold(s.name, name) })
}

func (f *file) stageNames() string {
	var names []string
	for _, s := range f.stages {
		if s.name != "" {
			names = append(names, s.name)
		}
	}
	if len(names) == 0 {
		return "name one with 'FROM IMAGE AS NAME'"
	}
	return "its stages are " + strings.Join(names, ", ")
}
