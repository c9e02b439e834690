package matrix

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
	"github.com/gpumatrix/gpumatrix/matrix/internal/version"
	"github.com/gpumatrix/gpumatrix/results"
)

const (
	envKey    = "env"
	envPrefix = envKey + "."
)

func isEnvName(name string) bool { return strings.HasPrefix(name, envPrefix) }

func (e Env) set(axis string, v results.Value) {
	name := strings.TrimPrefix(axis, envPrefix)
	if e[name] = nil; !v.Null {
		e[name] = &v.Text
	}
}

// env reads the env and env.NAME keys of a map. It returns nil if it has none.
func (r *reader) env(n *source.Node) Env {
	var env Env
	for _, f := range r.flatten(n.Fields, envKey) {
		if !isEnvName(f.Key.Text) {
			continue
		}
		r.checkVariableName(f.Key)
		if v, ok := r.value(f.Value); ok {
			if env == nil {
				env = Env{}
			}
			env.set(f.Key.Text, r.checkValue(f.Key.Text, f.Value, v))
		}
	}
	return env
}

// checkVariableName checks a key of the form env.NAME.
func (r *reader) checkVariableName(key *source.Node) {
	name, err := parseVariable(strings.TrimPrefix(key.Text, envPrefix))
	if r.checked(key, err) && slices.Contains(r.doc.secrets, name) {
		r.fail(key, "%s is a secret, whose value comes from the caller; remove it here or from secrets", name)
	}
	if strings.HasPrefix(name, variablePrefix) && slices.ContainsFunc(r.doc.axes, func(axis string) bool { return variableName(axis) == name }) {
		r.fail(key, "%s holds the value of an axis; choose another name", name)
	}
}

var (
	gfxOverride = regexp.MustCompile(`^HSA_OVERRIDE_GFX_VERSION(_\d+)?$`)
	gfxVersion  = regexp.MustCompile(`^\d+\.\d+\.\d+$`)
)

// checkVariable refuses a gfx override that ROCm would: it then finds no GPU,
// which would look like an incompatibility.
func (r *reader) checkVariable(name, value string, at *source.Node) {
	if !gfxOverride.MatchString(name) {
		return
	}
	v, ok := version.Parse(value)
	switch {
	case value == "":
		r.warn(at, "an empty %s is not the same as none, and most ROCm releases then find no GPU; write null to unset it", name)
	case !ok || !gfxVersion.MatchString(value) || v[0] > 63 || v[1] > 255 || v[2] > 255:
		r.fail(at, "%s must be three decimal numbers up to 63.255.255, not %q; gfx1030 is 10.3.0 and gfx90a is 9.0.10", name, value)
	}
}

func (r *reader) secrets(n *source.Node) []string {
	var names []string
	for _, entry := range n.Entries() {
		name, ok := r.literal(entry)
		_, err := parseVariable(name)
		switch {
		case !ok || slices.Contains(names, name):
		case err != nil:
			r.fail(entry, "a secret is the name of a variable, such as HF_TOKEN; its value comes from the caller")
		case gfxOverride.MatchString(name):
			r.fail(entry, "%s decides what is tested, so it must be on record; set it with env", name)
		default:
			names = append(names, name)
		}
	}
	return names
}
