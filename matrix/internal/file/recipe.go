package file

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/spelling"
	"github.com/gpumatrix/gpumatrix/matrix/internal/setting"
)

// A Recipe is one entry of the images section.
type Recipe struct {
	Name string
	Node *source.Node

	From, Bootstrap             Value[string]
	Dockerfile, Context, Target Value[string]
	CacheFrom, Apt, Conda, Pip  []Value[string]
	// Args and Env both have names of the form env.NAME.
	Args, Env Bindings
	Copy      []*Copy
	Run       []*Text
}

// A Copy has either the Local form SOURCE:TARGET or the three other fields.
type Copy struct {
	Local                Value[Mount]
	From, Source, Target Value[string]
}

var (
	baseKeys = []string{"from", "bootstrap", "dockerfile"}

	parseRecipeName = setting.Shaped(`^`+setting.NamePattern+`$`, "a name for a recipe; use letters, digits and _.-")
	parseStage      = setting.Shaped(`^`+setting.NamePattern+`$`, "the name of a stage")
	parseRelease    = setting.Shaped(`^[a-z0-9][a-z0-9.-]*$`, "a Debian release, such as trixie")
	parseApt        = setting.Shaped(`^[a-z0-9][\w.+:=~*/-]*$`, "a Debian package; list each as NAME or NAME=VERSION")
	parseConda      = setting.Shaped(`^\w[^\n]*[^=<>\n]$|^\w$`, "a conda package; list each as NAME or NAME=VERSION")

	inRecipe = forShell("pass it in through the recipe's env", "pass it in through the recipe's env")
)

func (r *Recipe) keys(d *decoder) []key {
	return []key{
		{"from", "text", "An image reference, or another recipe.", value(d, &r.From, setting.ParseImage)},
		{"bootstrap", "text", "A Debian release to build with no registry.", value(d, &r.Bootstrap, parseRelease)},
		{"dockerfile", "text", "The path of a Dockerfile.", func(n *source.Node) {
			if n != nil && n.Kind == source.Map {
				d.Fail(n, "dockerfile is the file's path; write context and args beside it")
			} else {
				value(d, &r.Dockerfile, d.parseLocalPath)(n)
			}
		}},
		{"context", "text", "The Dockerfile's build context. By default, its folder.", value(d, &r.Context, d.parseLocalPath)},
		{"args", "env", "The Dockerfile's build arguments.", func(n *source.Node) { r.decodeArgs(d, n) }},
		{"target", "text", "The Dockerfile's stage to build. By default, the last.", value(d, &r.Target, parseStage)},
		{"cache_from", "texts", "Images whose layers the Dockerfile's build may reuse.", values(d, &r.CacheFrom, setting.ParseImage)},
		{"apt", "texts", "Debian packages.", values(d, &r.Apt, parseApt)},
		{"conda", "texts", "Packages from conda-forge.", values(d, &r.Conda, parseConda)},
		{"pip", "texts", "Python requirements, or wheels in the image.", values(d, &r.Pip, notEmpty)},
		{"copy", "copies", "Files of this machine as SOURCE:TARGET, or of another recipe.", each(func(n *source.Node) {
			r.Copy = append(r.Copy, decodeCopy(d, n))
		})},
		{"run", "texts", "Shell commands.", each(func(n *source.Node) { r.Run = append(r.Run, decodeText(d, n, inRecipe)) })},
		{envKey, "env", "Variables that the image presets.", func(*source.Node) { r.Env = decodeEnv(d, r.Node) }},
	}
}

func (c *Copy) keys(d *decoder) []key {
	return []key{
		{"from", "text", "The recipe to copy from.", value(d, &c.From, parseRecipeName)},
		{"source", "string", "An absolute path in that recipe's image.", value(d, &c.Source, setting.ParseCellPath)},
		{"target", "string", "An absolute path in this image.", value(d, &c.Target, setting.ParseCellPath)},
	}
}

// decodeRecipes reads every recipe, whether or not a cell uses it.
func decodeRecipes(d *decoder, n *source.Node) {
	d.Recipes = map[string]*Recipe{}
	var list []*Recipe
	for _, f := range d.fields(n) {
		r := &Recipe{Name: f.Key.Text, Node: f.Value}
		if _, err := parseRecipeName(r.Name); d.OK(f.Key, err) && r.Name == setting.HostImage {
			d.Fail(f.Key, "the name host stands for the machine itself; choose another")
		}
		if d.Recipes[r.Name], list = r, append(list, r); d.is(r.Node, source.Map) {
			r.decode(d)
		}
	}
	// A link that is filled in from an axis is followed later, for each cell.
	var visited Set[*Recipe]
	var visit func(r *Recipe, chain []string)
	visit = func(r *Recipe, chain []string) {
		if r == nil || !visited.Add(r) {
			return
		}
		chain = append(chain, r.Name)
		visit(d.Base(d.Report, r, r.From.fixed, chain), chain)
		for _, c := range r.Copy {
			visit(d.Source(d.Report, c, c.From.fixed, chain), chain)
		}
	}
	for _, r := range list {
		visit(r, nil)
	}
}

func (r *Recipe) decode(d *decoder) {
	keys := d.object(r.Node, "a recipe", r.keys(d))
	if bases := slices.DeleteFunc(slices.Clone(baseKeys), func(key string) bool { return keys[key] == nil }); len(bases) != 1 {
		d.Fail(r.Node, "the recipe %q needs exactly one of from, bootstrap and dockerfile", r.Name)
	}
	requireBeside(d, keys, "a recipe", "dockerfile", "context", "args", "target", "cache_from")
	if slices.ContainsFunc(r.Env, func(b *Binding) bool { return b.Value.Null }) {
		d.OK(r.Node, ErrUnsetInRecipe)
	}
	for _, script := range r.Run {
		if variable := mentionedVariable.FindString(script.Node.Text); variable != "" && r.Env.Find(envPrefix+variable) == nil {
			d.Warn(script.Node, "%s is not set while an image is built; write ${{ matrix.NAME }}", variable)
		}
	}
}

// ErrUnsetInRecipe is the fault of a null in a recipe's env.
var ErrUnsetInRecipe = errors.New("a recipe cannot unset a variable; set it to null in the matrix's own env")

func (r *Recipe) decodeArgs(d *decoder, n *source.Node) {
	for _, f := range d.fields(n) {
		if _, err := parseVariable(f.Key.Text); d.OK(f.Key, err) {
			key := *f.Key
			key.Text = envPrefix + key.Text
			r.Args = append(r.Args, bind(d, &key, f.Value))
		}
	}
}

func decodeCopy(d *decoder, n *source.Node) *Copy {
	c := new(Copy)
	if n.Kind != source.Map {
		value(d, &c.Local, d.parsePair)(n)
	} else if len(d.object(n, "a copy", c.keys(d))) < 3 {
		d.Fail(n, `a copy is text like "lib:/opt/lib", or {from: RECIPE, source: PATH, target: PATH}`)
	}
	return c
}

// Base returns the recipe that r's from names, or nil if it names none. The
// chain lists the recipes that lead to r, and r itself.
func (f *File) Base(report *Report, r *Recipe, name string, chain []string) *Recipe {
	switch name {
	case "":
		return nil
	case setting.HostImage:
		report.Fail(r.From.Node, "an image cannot be built on the machine itself; name an image or a recipe")
		return nil
	}
	return f.Recipe(report, r.From.Node, name, chain)
}

// Source is like Base for the from of a copy, which must name a recipe.
func (f *File) Source(report *Report, c *Copy, name string, chain []string) *Recipe {
	if f.Recipes[name] != nil {
		return f.Recipe(report, c.From.Node, name, chain)
	}
	if name != "" {
		report.Fail(c.From.Node, "there is no recipe %q%s", name, spelling.Hint(name, slices.Sorted(maps.Keys(f.Recipes))))
	}
	return nil
}

// Recipe returns the recipe of a name. It returns nil for an image reference,
// and for a recipe that the last of the chain cannot be built on.
func (f *File) Recipe(report *Report, at *source.Node, name string, chain []string) *Recipe {
	const longestChain = 32
	switch i := slices.Index(chain, name); {
	case i >= 0:
		// A circle is met again from each of its members, and one error is enough.
		if report.circular.Add(f.Recipes[slices.Min(chain[i:])].Node) {
			report.Fail(at, "recipes are built on each other in a circle: %s -> %s", strings.Join(chain[i:], " -> "), name)
		}
	case len(chain) > longestChain:
		report.Fail(at, "recipes are stacked higher than the limit of %d", longestChain)
	case f.Recipes[name] != nil:
		return f.Recipes[name]
	case !strings.ContainsAny(name, ":/"):
		if meant, ok := spelling.Nearest(name, slices.Sorted(maps.Keys(f.Recipes))); ok {
			report.Warn(at, "%q is no recipe, so it would be pulled from a registry; did you mean %q?", name, meant)
		}
	}
	return nil
}
