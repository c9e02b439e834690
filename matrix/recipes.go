package matrix

import (
	"cmp"
	"path/filepath"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file"
)

// imageRecipe returns the recipe that the cell's image names, or nil.
func imageRecipe(s *file.Scope) *Recipe {
	if len(s.Recipes) == 0 {
		return nil
	}
	name := s.InForce("image").Text
	if name == HostImage {
		return nil
	}
	return recipes{}.fill(s, s.Recipe(s.Report, s.Origin("image").Node, name, nil), nil)
}

// recipes holds those that have been filled in for a cell. One that several
// others copy from is filled in once, and shared.
type recipes map[*file.Recipe]*Recipe

// fill returns a recipe as the cell has it. The chain names those built on it.
func (done recipes) fill(s *file.Scope, r *file.Recipe, chain []string) *Recipe {
	if r == nil || done[r] != nil {
		return done[r]
	}
	s.Steps += 10
	chain = append(chain, r.Name)
	recipe := &Recipe{
		Name: r.Name, From: r.From.Get(s), Bootstrap: r.Bootstrap.Get(s),
		Apt: file.List(s, r.Apt), Conda: file.List(s, r.Conda), Pip: file.List(s, r.Pip), Run: fillAll(s, r.Run),
	}
	if recipe.Env = setValues(s.Env(r.Env)); len(recipe.Env) < len(r.Env) {
		s.OK(r.Node, file.ErrUnsetInRecipe)
	}
	if recipe.Parent = done.fill(s, s.Base(s.Report, r, recipe.From, chain), chain); recipe.Parent != nil {
		recipe.From = ""
	}
	if path := r.Dockerfile.Get(s); path != "" {
		recipe.Dockerfile = &Dockerfile{
			Path: path, Context: cmp.Or(r.Context.Get(s), filepath.Dir(path)),
			// A null leaves an argument to the Dockerfile's default.
			Args: setValues(s.Env(r.Args)), Target: r.Target.Get(s), CacheFrom: file.List(s, r.CacheFrom),
		}
	}
	for _, c := range r.Copy {
		local := c.Local.Get(s)
		recipe.Copy = append(recipe.Copy, FileCopy{
			Source: cmp.Or(local.Source, c.Source.Get(s)), Target: cmp.Or(local.Target, c.Target.Get(s)),
			From: done.fill(s, s.Source(s.Report, c, c.From.Get(s), chain), chain),
		})
	}
	done[r] = recipe
	return recipe
}

// setValues returns the variables that are not null, or nil if there are none.
func setValues(env Env) (values map[string]string) {
	for name, value := range env {
		if value != nil && values == nil {
			values = map[string]string{}
		}
		if value != nil {
			values[name] = *value
		}
	}
	return values
}
