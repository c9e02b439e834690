package matrix

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/spelling"
)

var (
	baseKeys   = []string{"from", "bootstrap", "dockerfile"}
	recipeKeys = append(slices.Clone(baseKeys), "context", "args", "apt", "conda", "copy", "run", "env")

	parseRecipeName = shaped(`^`+namePattern+`$`, "a name for a recipe; use letters, digits and _.-")
	parseRelease    = shaped(`^[a-z0-9][a-z0-9.-]*$`, "a Debian release, such as trixie")
	parseApt        = shaped(`^[a-z0-9][\w.+:=~*/-]*$`, "a Debian package; list each as NAME or NAME=VERSION")
	parseConda      = shaped(`^\w[^\n]*[^=<>\n]$|^\w$`, "a conda package; list each as NAME or NAME=VERSION")

	inRecipe = forShell("pass it in through the recipe's env")
)

// checkRecipes reads every recipe, used or not.
func (r *reader) checkRecipes() {
	for _, f := range r.fields(r.doc.sections["images"]) {
		if _, err := parseRecipeName(f.Key.Text); r.checked(f.Key, err) && f.Key.Text == HostImage {
			r.fail(f.Key, "the name host stands for the machine itself; choose another")
		}
		r.recipe(f.Key.Text, f.Value, nil)
	}
}

// image returns the recipe that the cell's image names, or nil.
func (r *reader) image() *Recipe {
	if r.doc.sections["images"] == nil {
		return nil
	}
	name := r.inForce("image").Text
	if n := r.doc.sections["images"].Get(name); n != nil {
		return r.recipe(name, n, nil)
	}
	if b := r.origin("image"); b != nil && name != HostImage {
		r.checkReference(name, b.node)
	}
	return nil
}

// checkReference warns where a misspelt recipe would be pulled from a registry.
func (r *reader) checkReference(name string, at *source.Node) {
	if strings.ContainsAny(name, ":/") {
		return
	}
	var recipes []string
	for _, f := range r.doc.sections["images"].Fields {
		recipes = append(recipes, f.Key.Text)
	}
	if meant, ok := spelling.Nearest(name, recipes); ok {
		r.warn(at, "%q is no recipe, so it would be pulled from a registry; did you mean %q?", name, meant)
	}
}

// recipe reads a recipe that those named in children are built on.
func (r *reader) recipe(name string, n *source.Node, children []string) *Recipe {
	if !r.is(n, source.Map) {
		return nil
	}
	keys := r.object(n, "a recipe", recipeKeys)
	if bases := slices.DeleteFunc(slices.Clone(baseKeys), func(key string) bool { return keys[key] == nil }); len(bases) != 1 {
		r.fail(n, "the recipe %q needs exactly one of from, bootstrap and dockerfile", name)
	}
	recipe := &Recipe{
		Name:       name,
		Bootstrap:  parsed(r, keys["bootstrap"], parseRelease),
		Dockerfile: r.dockerfile(keys),
		Apt:        r.packages(keys["apt"], parseApt),
		Conda:      r.packages(keys["conda"], parseConda),
		Env:        r.recipeEnv(n),
	}
	r.base(recipe, keys["from"], append(children, name))
	for _, entry := range keys["copy"].Entries() {
		recipe.Copy = append(recipe.Copy, parsed(r, entry, r.doc.parseCopy))
	}
	for _, entry := range keys["run"].Entries() {
		script, _ := r.text(entry, inRecipe)
		recipe.Run = append(recipe.Run, script)
		if variable := mentionedVariable.FindString(script); variable != "" && recipe.Env[variable] == "" {
			r.warn(entry, "%s is not set while an image is built; write ${{ matrix.NAME }}", variable)
		}
	}
	return recipe
}

func (r *reader) base(recipe *Recipe, from *source.Node, chain []string) {
	const longestChain = 32
	name := parsed(r, from, parseImage)
	parent := r.doc.sections["images"].Get(name)
	switch {
	case name == "":
	case name == HostImage:
		r.fail(from, "an image cannot be built on the machine itself; name an image or a recipe")
	case slices.Contains(chain, name):
		// One report is enough for a circle, wherever it is entered.
		if circle := chain[slices.Index(chain, name):]; r.hasCell && !r.circular || slices.Min(circle) == name {
			r.circular = true
			r.fail(from, "recipes are built on each other in a circle: %s -> %s", strings.Join(circle, " -> "), name)
		}
	case len(chain) > longestChain:
		r.fail(from, "recipes are stacked higher than the limit of %d", longestChain)
	case parent != nil:
		recipe.Parent = r.recipe(name, parent, chain)
	default:
		r.checkReference(name, from)
		recipe.From = name
	}
}

func (r *reader) dockerfile(keys keyed) *Dockerfile {
	if keys["dockerfile"] == nil {
		for _, key := range []string{"context", "args"} {
			if keys[key] != nil {
				r.fail(keys[key], "%s applies only to a recipe with dockerfile", key)
			}
		}
		return nil
	}
	if keys["dockerfile"].Kind == source.Map {
		r.fail(keys["dockerfile"], "dockerfile is the file's path; write context and args beside it")
		return nil
	}
	d := &Dockerfile{Path: localPath(r.doc.dir, parsed(r, keys["dockerfile"], notEmpty))}
	if d.Context = filepath.Dir(d.Path); keys["context"] != nil {
		d.Context = localPath(r.doc.dir, parsed(r, keys["context"], notEmpty))
	}
	for _, f := range r.fields(keys["args"]) {
		name, err := parseVariable(f.Key.Text)
		// A null leaves the argument to the Dockerfile's default.
		if v, ok := r.value(f.Value); r.checked(f.Key, err) && ok && !v.Null && r.is(f.Value, source.Text) {
			r.checkVariable(name, v.Text, f.Value)
			if d.Args == nil {
				d.Args = map[string]string{}
			}
			d.Args[name] = v.Text
		}
	}
	return d
}

// packages leaves out an entry that is filled in from a null.
func (r *reader) packages(n *source.Node, parse func(string) (string, error)) []string {
	var names []string
	for _, entry := range n.Entries() {
		if v, ok := r.value(entry); ok && r.is(entry, source.Text) && !v.Null {
			name, err := parse(strings.TrimSpace(v.Text))
			r.checked(entry, err)
			names = append(names, name)
		}
	}
	return names
}

func (r *reader) recipeEnv(n *source.Node) map[string]string {
	var values map[string]string
	for name, value := range r.env(n) {
		if value == nil {
			r.fail(n, "a recipe cannot unset a variable; set it to null in the matrix's own env")
			continue
		}
		if values == nil {
			values = map[string]string{}
		}
		values[name] = *value
	}
	return values
}
