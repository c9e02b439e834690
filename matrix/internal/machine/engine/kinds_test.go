package engine_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
)

// A branch on an engine's kind is one that the next engine would miss.
func TestOnlyEnginesAskWhichEngineItIs(t *testing.T) {
	files := token.NewFileSet()
	visit := func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case strings.HasSuffix(filepath.ToSlash(path), "machine/engine"), entry.Name() == "testdata":
			return fs.SkipDir
		case !strings.HasSuffix(path, ".go"), strings.HasSuffix(path, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if slices.ContainsFunc(branchesOn(node), isKind) {
				t.Errorf("%s asks for an engine's kind; declare an ability instead", files.Position(node.Pos()))
			}
		}
		return nil
	}
	for _, folder := range []string{"cmd", "images", "matrix"} {
		testbed.Must(t, filepath.WalkDir(filepath.Join(testbed.Root(), folder), visit))
	}
}

// branchesOn returns the values by which a comparison, a case or a table chooses.
func branchesOn(node ast.Node) []ast.Expr {
	switch node := node.(type) {
	case *ast.BinaryExpr:
		return []ast.Expr{node.X, node.Y}
	case *ast.CaseClause:
		return node.List
	case *ast.KeyValueExpr:
		return []ast.Expr{node.Key}
	}
	return nil
}

func isKind(value ast.Expr) bool {
	selector, ok := value.(*ast.SelectorExpr)
	if !ok {
		return false
	}
	from, ok := selector.X.(*ast.Ident)
	return ok && from.Name == "matrix" && slices.Contains([]string{"Docker", "Podman", "Apptainer", "Kubernetes", "Local"}, selector.Sel.Name)
}
