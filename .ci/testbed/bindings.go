package testbed

import (
	"cmp"
	"debug/elf"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Bindings says how to check Go source that calls C against the vendor's own
// headers and libraries. What is checked is read from the source, so that
// nothing can be left off a list:
//
//   - each string that matches Symbols must be exported, declared, and not a
//     macro for another symbol;
//   - each call whose first argument is such a string, or a field that is given
//     one, must pass as many arguments as the declaration takes;
//   - each constant with the comment "// C: EXPRESSION" must equal it;
//   - each entry of a map[int32]gpu.Code must have the value of its Name.
type Bindings struct {
	// Packages are folders below probes/internal/gpu.
	Packages []string
	Symbols  *regexp.Regexp
	// Hidden gives, by a Go function's name, the arguments that it adds.
	Hidden map[string]int
	// Rename replaces a constant's C expression.
	Rename map[string]string

	// Structs gives the Go mirror of each C type. Their sizes must agree, as must
	// the fields that the mirror names; a name may end in an extra underscore.
	Structs map[string]any

	Headers []string
	// Flags are more arguments for the C compiler.
	Flags     []string
	Libraries []string
}

// Check fails the test for each binding that is wrong.
func (b Bindings) Check(t testing.TB) {
	t.Helper()
	Need(t, "gcc")
	s := bindingScan{Bindings: b, fields: map[string][]string{}}
	nodes := b.parse(t)
	for _, node := range nodes {
		s.findNames(node)
	}
	for _, node := range nodes {
		s.findCalls(node)
	}
	if len(s.symbols) == 0 || len(s.calls) == 0 || len(s.values) == 0 {
		t.Fatalf("found %d symbols, %d calls and %d values in %v", len(s.symbols), len(s.calls), len(s.values), b.Packages)
	}
	slices.Sort(s.symbols)
	s.symbols = slices.Compact(s.symbols)
	t.Logf("%d symbols, %d calls, %d values", len(s.symbols), len(s.calls), len(s.values))

	exported := exports(t, b.Libraries)
	for _, symbol := range s.symbols {
		if !exported[symbol] {
			t.Errorf("no library exports %s", symbol)
		}
	}
	file := filepath.Join(t.TempDir(), "bindings.c")
	Must(t, os.WriteFile(file, []byte(s.program()), 0o644))
	if err := Command("gcc", append([]string{"-fsyntax-only", "-w", file}, b.Flags...)...); err != nil {
		t.Error(err)
	}
}

func (b Bindings) parse(t testing.TB) []ast.Node {
	t.Helper()
	var nodes []ast.Node
	for _, name := range b.Packages {
		for _, path := range matching(t, filepath.Join(Root(), "probes", "internal", "gpu", name, "*.go")) {
			if strings.HasSuffix(path, "_test.go") {
				continue
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
			Must(t, err)
			nodes = slices.AppendSeq(nodes, ast.Preorder(file))
		}
	}
	return nodes
}

func exports(t testing.TB, libraries []string) map[string]bool {
	t.Helper()
	exported := map[string]bool{}
	for _, library := range libraries {
		file, err := elf.Open(library)
		Must(t, err)
		symbols, err := file.DynamicSymbols()
		file.Close()
		Must(t, err)
		for _, symbol := range symbols {
			exported[symbol.Name] = exported[symbol.Name] || symbol.Section != elf.SHN_UNDEF
		}
	}
	return exported
}

type bindingScan struct {
	Bindings
	symbols []string
	// fields holds the symbols that are given to each field.
	fields map[string][]string
	// calls and values are C statements.
	calls, values []string
}

func literal(node ast.Node) string {
	if lit, ok := node.(*ast.BasicLit); ok && lit.Kind == token.STRING {
		text, _ := strconv.Unquote(lit.Value) // The parser has accepted it.
		return text
	}
	return ""
}

func (s *bindingScan) findNames(node ast.Node) {
	switch node := node.(type) {
	case *ast.BasicLit:
		if s.Symbols.MatchString(literal(node)) {
			s.symbols = append(s.symbols, literal(node))
		}
	case *ast.KeyValueExpr:
		if key := types.ExprString(node.Key); s.Symbols.MatchString(literal(node.Value)) {
			s.fields[key] = append(s.fields[key], literal(node.Value))
		}
	case *ast.ValueSpec:
		if expression, ok := strings.CutPrefix(strings.TrimSpace(node.Comment.Text()), "C: "); ok {
			s.expectValue(cmp.Or(s.Rename[expression], expression), node.Values[0])
		}
	case *ast.CompositeLit:
		if node.Type != nil && types.ExprString(node.Type) == "map[int32]gpu.Code" {
			for _, element := range node.Elts {
				entry := element.(*ast.KeyValueExpr)
				name := literal(entry.Value.(*ast.CompositeLit).Elts[0].(*ast.KeyValueExpr).Value)
				s.expectValue(name, entry.Key)
			}
		}
	}
}

func (s *bindingScan) expectValue(expression string, value ast.Expr) {
	s.values = append(s.values, fmt.Sprintf("_Static_assert((%s) == (%s), %[1]q);", expression, types.ExprString(value)))
}

func (s *bindingScan) findCalls(node ast.Node) {
	call, ok := node.(*ast.CallExpr)
	if !ok || len(call.Args) == 0 || call.Ellipsis.IsValid() {
		return
	}
	method, ok := call.Fun.(*ast.SelectorExpr)
	if !ok {
		return
	}
	hidden, known := s.Hidden[method.Sel.Name]
	if !known && !slices.Contains([]string{"Call", "Value", "call"}, method.Sel.Name) {
		return
	}
	symbols := []string{literal(call.Args[0])}
	if field, ok := call.Args[0].(*ast.SelectorExpr); ok {
		symbols = s.fields[field.Sel.Name]
	}
	for _, symbol := range symbols {
		if s.Symbols.MatchString(symbol) {
			zeros := slices.Repeat([]string{"0"}, len(call.Args)-1+hidden)
			s.calls = append(s.calls, fmt.Sprintf("%s(%s);", symbol, strings.Join(zeros, ", ")))
		}
	}
}

func (s *bindingScan) program() string {
	var c strings.Builder
	for _, header := range append([]string{"stddef.h"}, s.Headers...) {
		fmt.Fprintf(&c, "#include <%s>\n", header)
	}
	c.WriteString("#define TEXT(name) #name\n#define EXPANDED(name) TEXT(name)\nvoid check(void) {\n")
	for _, symbol := range s.symbols {
		fmt.Fprintf(&c, "_Static_assert(!__builtin_strcmp(EXPANDED(%s), %[1]q), \"%[1]s is a macro for another symbol\");\n(void)%[1]s;\n", symbol)
	}
	for name, mirror := range s.Structs {
		goType := reflect.TypeOf(mirror)
		fmt.Fprintf(&c, "_Static_assert(sizeof(%s) == %d, \"size\");\n", name, goType.Size())
		for field := range goType.Fields() {
			if member := strings.TrimSuffix(field.Name, "_"); member != "" {
				fmt.Fprintf(&c, "_Static_assert(offsetof(%s, %s) == %d && sizeof(((%[1]s *)0)->%[2]s) == %[4]d, \"field\");\n",
					name, member, field.Offset, field.Type.Size())
			}
		}
	}
	return c.String() + strings.Join(slices.Concat(s.calls, s.values), "\n") + "\n}\n"
}
