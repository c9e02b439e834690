package main

import (
	"flag"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/txtar"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
)

// This build is compared with a committed description of the latest release, so
// the tests need no git history. The script testdata/releases/record renews the
// description when a release is made. Nothing else should.
var recordRelease = flag.Bool("record-release", false, "describe this build's API and flags as the released ones")

const modulePath = "github.com/gpumatrix/gpumatrix"

// The description is Go declarations, one file to a package. The compiler's own
// export data would be shorter to make, but only two releases of Go can read it.
func TestTheReleasedAPIStillWorks(t *testing.T) {
	const description = "testdata/releases/api.txt"
	testbed.Need(t, "go")
	current := loadTypes(t, publicPackages(t))
	if *recordRelease {
		var archive txtar.Archive
		for _, p := range current {
			archive.Files = append(archive.Files, txtar.File{Name: p.Path(), Data: declarations(t, p)})
		}
		putText(t, description, string(txtar.Format(&archive)))
	}
	report := apidiff.ModuleChanges(
		&apidiff.Module{Path: modulePath, Packages: readDeclarations(t, getText(t, description))},
		&apidiff.Module{Path: modulePath, Packages: current})
	for _, change := range report.Changes {
		if !change.Compatible {
			t.Errorf("a program written against the release would break: %s", change.Message)
		}
	}
}

// publicPackages returns the paths of the packages that another module can import.
func publicPackages(t *testing.T) (paths []string) {
	t.Helper()
	all, err := packages.Load(&packages.Config{Mode: packages.NeedName, Dir: testbed.Root()}, "./...")
	testbed.Must(t, err)
	for _, p := range all {
		if !strings.Contains(p.PkgPath+"/", "/internal/") && !strings.HasPrefix(p.PkgPath, modulePath+"/cmd/") {
			paths = append(paths, p.PkgPath)
		}
	}
	return paths
}

func loadTypes(t *testing.T, paths []string) (loaded []*types.Package) {
	t.Helper()
	all, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, paths...)
	testbed.Must(t, err)
	if packages.PrintErrors(all) > 0 {
		t.Fatal("the packages do not compile")
	}
	for _, p := range all {
		loaded = append(loaded, p.Types)
	}
	slices.SortFunc(loaded, func(a, b *types.Package) int { return strings.Compare(a.Path(), b.Path()) })
	return loaded
}

// declarations returns what a package exports, as Go source.
func declarations(t *testing.T, p *types.Package) []byte {
	t.Helper()
	imports := map[string]bool{}
	qualify := func(other *types.Package) string {
		if other == p {
			return ""
		}
		imports[fmt.Sprintf("import %q\n", other.Path())] = true
		return other.Name()
	}
	var body strings.Builder
	for _, name := range p.Scope().Names() {
		if !token.IsExported(name) {
			continue
		}
		switch object := p.Scope().Lookup(name).(type) {
		case *types.Const:
			typ := types.TypeString(object.Type(), qualify)
			if strings.HasPrefix(typ, "untyped ") {
				typ = ""
			}
			fmt.Fprintf(&body, "const %s %s = %s\n", name, typ, object.Val().ExactString())
		case *types.TypeName:
			declareType(&body, object.Type().(*types.Named), qualify)
		default:
			fmt.Fprintln(&body, types.ObjectString(object, qualify))
		}
	}
	// The compiler makes up names for some results that have none.
	text := regexp.MustCompile(`#rv\d+ `).ReplaceAllString(body.String(), "")
	source, err := format.Source(fmt.Appendf(nil, "package %s\n%s%s", p.Name(), strings.Join(slices.Sorted(maps.Keys(imports)), ""), text))
	testbed.Must(t, err)
	return source
}

func declareType(out *strings.Builder, named *types.Named, qualify types.Qualifier) {
	var definition string
	if fields, ok := named.Underlying().(*types.Struct); ok {
		definition = "struct {\n" + exportedFields(fields, qualify) + "}"
	} else {
		definition = types.TypeString(named.Underlying(), qualify)
	}
	fmt.Fprintf(out, "type %s %s\n", named.Obj().Name(), definition)
	for method := range named.Methods() {
		if signature := method.Signature(); method.Exported() {
			fmt.Fprintf(out, "func (%s) %s%s\n", types.TypeString(signature.Recv().Type(), qualify),
				method.Name(), strings.TrimPrefix(types.TypeString(signature, qualify), "func"))
		}
	}
}

// exportedFields keeps one thing of the private fields: whether == works on them.
func exportedFields(fields *types.Struct, qualify types.Qualifier) string {
	var lines strings.Builder
	private := ""
	for field := range fields.Fields() {
		switch {
		case field.Exported() && field.Embedded():
			fmt.Fprintln(&lines, types.TypeString(field.Type(), qualify))
		case field.Exported():
			fmt.Fprintln(&lines, field.Name(), types.TypeString(field.Type(), qualify))
		case !types.Comparable(field.Type()):
			private = "_ func()\n"
		}
	}
	return lines.String() + private
}

type importerFunc func(path string) (*types.Package, error)

func (f importerFunc) Import(path string) (*types.Package, error) { return f(path) }

// readDeclarations returns the packages of a description. What they import from
// other modules is taken from this build.
func readDeclarations(t *testing.T, description string) (described []*types.Package) {
	t.Helper()
	positions, files := token.NewFileSet(), map[string]*ast.File{}
	var foreign []string
	for _, file := range txtar.Parse([]byte(description)).Files {
		parsed, err := parser.ParseFile(positions, file.Name, file.Data, 0)
		testbed.Must(t, err)
		files[file.Name] = parsed
		for _, spec := range parsed.Imports {
			if path := strings.Trim(spec.Path.Value, `"`); !strings.HasPrefix(path, modulePath) {
				foreign = append(foreign, path)
			}
		}
	}
	known := map[string]*types.Package{}
	for _, p := range loadTypes(t, foreign) {
		known[p.Path()] = p
	}
	config := types.Config{IgnoreFuncBodies: true}
	config.Importer = importerFunc(func(path string) (_ *types.Package, err error) {
		if known[path] == nil {
			if files[path] == nil {
				return nil, fmt.Errorf("the API exposes the private package %s", path)
			}
			known[path], err = config.Check(path, positions, []*ast.File{files[path]}, nil)
		}
		return known[path], err
	})
	for path := range files {
		p, err := config.Importer.Import(path)
		testbed.Must(t, err)
		described = append(described, p)
	}
	if len(described) == 0 {
		t.Fatal("the description has no package")
	}
	return described
}
