package file

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/template"
	"github.com/gpumatrix/gpumatrix/matrix/internal/setting"
	"github.com/gpumatrix/gpumatrix/matrix/internal/version"
)

const (
	envKey          = "env"
	envPrefix       = envKey + "."
	variablePattern = `[A-Za-z_][A-Za-z0-9_]*`
)

var (
	parseVariable = setting.Shaped(`^`+variablePattern+`$`, "a name for a variable; use letters, digits and _")
	gfxOverride   = regexp.MustCompile(`^HSA_OVERRIDE_GFX_VERSION(_\d+)?$`)
	gfxVersion    = regexp.MustCompile(`^\d+\.\d+\.\d+$`)
)

// IsEnv reports whether a name has the form env.NAME.
func IsEnv(name string) bool { return strings.HasPrefix(name, envPrefix) }

// Env returns those of the bindings that are variables, as the cell has them. A
// nil value unsets one. It returns nil if there are none.
func (s *Scope) Env(bindings Bindings) map[string]*string {
	var env map[string]*string
	for _, b := range bindings {
		if name, ok := strings.CutPrefix(b.Name, envPrefix); ok {
			if env == nil {
				env = map[string]*string{}
			}
			if v := s.Resolve(b); v.Null {
				env[name] = nil
			} else {
				env[name] = &v.Text
			}
		}
	}
	return env
}

// decodeEnv reads the env and env.NAME keys of a map.
func decodeEnv(d *decoder, n *source.Node) Bindings {
	var env Bindings
	for _, f := range d.flatten(n.Fields, envKey) {
		if !IsEnv(f.Key.Text) {
			continue
		}
		d.CheckVariableName(d.Report, f.Key)
		b := bind(d, f.Key, f.Value)
		switch env = append(env, b); {
		case !b.Templated():
		case b.open.text == nil || gfxOverride.MatchString(strings.TrimPrefix(b.Name, envPrefix)):
			d.checks = append(d.checks, func(s *Scope) { s.Resolve(b) })
		default:
			b.open.text.checkLater(d)
		}
	}
	return env
}

// CheckVariableName checks a key of the form env.NAME.
func (f *File) CheckVariableName(r *Report, key *source.Node) {
	name, err := parseVariable(strings.TrimPrefix(key.Text, envPrefix))
	if r.OK(key, err) && slices.Contains(f.Secrets, name) {
		r.Fail(key, "%s is a secret, whose value comes from the caller; remove it here or from secrets", name)
	}
	if strings.HasPrefix(name, variablePrefix) && slices.ContainsFunc(f.Axes, func(axis string) bool { return VariableName(axis) == name }) {
		r.Fail(key, "%s holds the value of an axis; choose another name", name)
	}
}

// checkOverride refuses a gfx override that ROCm would refuse. ROCm then finds no
// GPU, which would look like an incompatibility.
func checkOverride(r *Report, name, value string, at *source.Node) {
	if !gfxOverride.MatchString(name) {
		return
	}
	v, ok := version.Parse(value)
	switch {
	case value == "":
		r.Warn(at, "an empty %s is not the same as none, and most ROCm releases then find no GPU; write null to unset it", name)
	case !ok || !gfxVersion.MatchString(value) || v[0] > 63 || v[1] > 255 || v[2] > 255:
		r.Fail(at, "%s must be three decimal numbers up to 63.255.255, not %q; gfx1030 is 10.3.0 and gfx90a is 9.0.10", name, value)
	}
}

func (d *decoder) addSecret(n *source.Node) {
	name, ok := d.literal(n)
	_, err := parseVariable(name)
	switch {
	case !ok || slices.Contains(d.Secrets, name):
	case err != nil:
		d.Fail(n, "a secret is the name of a variable, such as HF_TOKEN; its value comes from the caller")
	case gfxOverride.MatchString(name):
		d.Fail(n, "%s decides what is tested, so it must be on record; set it with env", name)
	default:
		d.Secrets = append(d.Secrets, name)
	}
}

// callersVariable returns the text for ${{ env.NAME }}, and records it. An empty
// variable takes the default too, since CI systems pass one for what they lack.
func (d *decoder) callersVariable(part template.Part) (string, error) {
	name := part.Variable
	value, set := os.LookupEnv(name)
	switch {
	case slices.Contains(d.Secrets, name):
		return "", fmt.Errorf("%s is a secret, and a template would put it on record; read it in a command as $%[1]s", name)
	case value == "" && part.HasDefault:
		return part.Text, nil
	case !set:
		return "", fmt.Errorf("the variable %s is not set; export it, or give a default like ${{ env.%[1]s || 'text' }}", name)
	case !utf8.ValidString(value):
		return "", fmt.Errorf("the variable %s is not UTF-8 text, so it cannot be recorded", name)
	}
	if d.Caller == nil {
		d.Caller = map[string]string{}
	}
	d.Caller[name] = value
	return value, nil
}
