package file

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/spelling"
	"github.com/gpumatrix/gpumatrix/matrix/internal/setting"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

// A Probe is one entry of the probes, or one step of the setup.
type Probe struct {
	Entry
	// Names holds the probe's own name, or the built-in probes that it stands for.
	Names []string
	// Own is set unless the probe is built in.
	Own     bool
	Run     Command
	ABI     *ABI
	Output  Value[*regexp.Regexp]
	Env     Bindings
	Timeout Value[time.Duration]
	Repeat  Value[int]

	JUnit, Artifacts []Value[string]
	MaxSkipped       Value[string]
	UsesDevice       Value[bool]
}

// An ABI asks whether two files agree on the layout of a type.
type ABI struct {
	Struct  Value[string]
	Between []Value[string]
}

var (
	parseProbeName = setting.Shaped(`^[\pL\pN_][\pL\pN_ .:=+-]*(/[\pL\pN_][\pL\pN_ .:=+-]*)*$`,
		"a name for a probe; use letters, digits, spaces and _.:=+-, with / for groups")
	parseMaxSkipped = setting.Shaped(`^(\d{1,9}|(\d{1,2}(\.\d+)?|100)%)$`, "a number of tests such as 12, or a share such as 10%")

	// takenInVersion1 matches the names of the built-in checks of version 1. A
	// file of that version may give its own probes the names of later ones.
	takenInVersion1 = regexp.MustCompile(`^(init|setup|toolkit|(copy|stream|gc|kernel|abi|lib)(/.*)?)$`)
)

// builtinNames lists the built-in probes and groups, in the catalogue's order.
func builtinNames() []string {
	var names []string
	for _, b := range probes.Catalogue() {
		group, _, _ := strings.Cut(b.Name, "/")
		for _, name := range []string{group, b.Name} {
			if !slices.Contains(names, name) && probes.Expand(name) != nil {
				names = append(names, name)
			}
		}
	}
	return names
}

func (p *Probe) keys(d *decoder) []key {
	return []key{
		{"name", "text", "A built-in probe or group, or with run or abi a name of your own.", nil},
		{"run", "command", "A string for a shell, or a list to run directly.", func(n *source.Node) { p.Run.decode(d, n) }},
		{"abi", "abi", "Compares a type's layout in the debug information of two binaries.", func(n *source.Node) { p.ABI = decodeABI(d, n) }},
		{"output", "text", "A regular expression that the command's output must match.", func(n *source.Node) { p.Output = decodeOutput(d, n) }},
		p.When.key(d),
		{envKey, "env", "Variables laid over the cell's; null unsets one.", func(*source.Node) { p.Env = decodeEnv(d, p.Node) }},
		{"timeout", "string", "The time limit, such as 90s or 10m.", value(d, &p.Timeout, setting.ParseTimeout)},
		{"repeat", "text", "How often to run it.", value(d, &p.Repeat, setting.ParseRepeat)},
		{"junit", "texts", "Globs for the JUnit reports that the command writes.", values(d, &p.JUnit, parseFileGlob)},
		{"max_skipped", "text", "How many tests may be skipped: a count, or a share such as 10%.", value(d, &p.MaxSkipped, parseMaxSkipped)},
		{"uses_device", "text", "Whether one of the command's processes must open the device.", value(d, &p.UsesDevice, setting.ParseBool)},
		{"artifacts", "texts", "Globs for the files to keep with the results.", values(d, &p.Artifacts, parseFileGlob)},
	}
}

func (p *Probe) stepKeys(d *decoder) []key {
	return slices.DeleteFunc(p.keys(d), func(k key) bool { return !slices.Contains([]string{"run", "when", envKey, "timeout"}, k.name) })
}

func parseFileGlob(text string) (string, error) {
	if _, err := notEmpty(text); err != nil {
		return "", err
	}
	return setting.ParseGlob(text)
}

func decodeStep(d *decoder, n *source.Node) *Probe {
	p := &Probe{Names: []string{results.SetupProbe}, Own: true}
	defer p.begin(d, n)()
	if n.Kind != source.Map {
		p.Run.decode(d, n)
	} else if d.object(n, "a setup step", p.stepKeys(d))["run"] == nil {
		d.Fail(n, "this setup step needs a run")
	}
	if p.When.Facts != nil {
		d.Fail(p.When.Node, "setup runs before any fact is observed; test axes here")
	}
	return p
}

// decodeProbes stands in one entry with no Node for a section that is left out.
func decodeProbes(d *decoder, n *source.Node) []*Probe {
	if n == nil {
		return []*Probe{{Names: probes.Defaults()}}
	}
	if len(n.Entries()) == 0 {
		d.Fail(n, "the list of probes is empty; remove it to run the built-in ones")
	}
	var list []*Probe
	for _, entry := range n.Entries() {
		list = append(list, decodeProbe(d, entry))
	}
	return list
}

func decodeProbe(d *decoder, n *source.Node) *Probe {
	p := new(Probe)
	defer p.begin(d, n)()
	keys := map[string]*source.Node{"name": n}
	if n.Kind == source.Map {
		keys = d.object(n, "a probe", p.keys(d))
	}
	p.Own = keys["run"] != nil || keys["abi"] != nil
	p.decodeName(d, keys["name"])
	if p.When.Facts != nil && slices.Contains(p.Names, results.InitProbe) {
		d.Fail(p.When.Node, "init observes the facts, so it cannot depend on them")
	}
	if keys["run"] != nil && keys["abi"] != nil {
		d.Fail(keys["abi"], "a probe has either run or abi, not both")
	}
	requireBeside(d, keys, "a probe", "run", "output", "junit", "uses_device", "artifacts")
	requireBeside(d, keys, "a probe", "junit", "max_skipped")
	if keys["junit"] != nil && p.JUnit == nil {
		d.Fail(keys["junit"], "junit is empty; name the report that the command writes")
	}
	return p
}

// requireBeside refuses keys that mean nothing without another.
func requireBeside(d *decoder, keys map[string]*source.Node, what, needed string, dependents ...string) {
	for _, name := range dependents {
		if keys[name] != nil && keys[needed] == nil {
			d.Fail(keys[name], "%s applies only to %s with %s", name, what, needed)
		}
	}
}

func (p *Probe) decodeName(d *decoder, n *source.Node) {
	if n == nil {
		d.Fail(p.Node, "this probe needs a name")
	}
	name, ok := d.literal(n)
	if !ok {
		return
	}
	builtin := probes.Expand(name)
	switch p.Names = []string{name}; {
	case !p.Own && builtin != nil:
		p.Names = builtin
	case !p.Own:
		hint := "; for a probe of your own, write a name and a run"
		if meant, ok := spelling.Nearest(name, builtinNames()); ok {
			hint = spelling.Hint(name, []string{meant})
		}
		d.Fail(n, "there is no built-in probe %q%s", name, hint)
	case (builtin != nil || name == results.SetupProbe || name == auditCheck) && (d.Version > 1 || takenInVersion1.MatchString(name)),
		name == auditCheck && d.Audit != nil:
		d.Fail(n, "the name %q is taken by a built-in check; choose another", name)
	default:
		_, err := parseProbeName(name)
		d.OK(n, err)
	}
}

func (a *ABI) keys(d *decoder) []key {
	return []key{
		{"struct", "text", "The name of the type.", value(d, &a.Struct, notEmpty)},
		{"between", "pair", "Two files in the cell.", values(d, &a.Between, notEmpty)},
	}
}

func decodeABI(d *decoder, n *source.Node) *ABI {
	if !d.is(n, source.Map) {
		return nil
	}
	a := new(ABI)
	if d.object(n, "abi", a.keys(d))["struct"] == nil || len(a.Between) != 2 {
		d.Fail(n, "abi needs a type and two files: {struct: NAME, between: [FILE, FILE]}")
		return nil
	}
	d.checks = append(d.checks, func(s *Scope) {
		if first := a.Between[0].Get(s); first != "" && path.Clean(first) == path.Clean(a.Between[1].Get(s)) {
			s.Fail(a.Between[1].Node, "%s would be compared with itself, which cannot fail", first)
		}
	})
	return a
}
