package matrix

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/spelling"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

const setupTimeout = 30 * time.Minute

var (
	stepKeys  = []string{"run", "when", "env", "timeout"}
	probeKeys = []string{"name", "run", "abi", "output", "when", "env", "timeout", "repeat"}
	abiKeys   = []string{"struct", "between"}

	parseProbeName = shaped(`^[\pL\pN_][\pL\pN_ .:=+-]*(/[\pL\pN_][\pL\pN_ .:=+-]*)*$`,
		"a name for a probe; use letters, digits, spaces and _.:=+-, with / for groups")
)

// builtins maps each built-in probe and group to the probes that it stands for,
// and builtinNames lists those names in the catalogue's order.
var builtins, builtinNames = func() (map[string][]string, []string) {
	expanded := map[string][]string{}
	var names []string
	for _, b := range probes.Catalogue() {
		group, _, _ := strings.Cut(b.Name, "/")
		for _, name := range []string{group, b.Name} {
			if expanded[name] == nil {
				expanded[name], names = probes.Expand(name), append(names, name)
			}
		}
	}
	return expanded, names
}()

func (r *reader) checks() (setup, probes []Probe, expect []Expectation) {
	setup, probes = r.setup(), r.probes()
	return setup, probes, r.expectations(setup, probes)
}

func (r *reader) setup() []Probe {
	var steps []Probe
	r.eachEntry("setup", func(n *source.Node) {
		keys := keyed{"run": n}
		if n.Kind == source.Map {
			keys = r.object(n, "a setup step", stepKeys)
		}
		observed, holds := r.when(keys["when"])
		if observed != nil {
			r.fail(keys["when"], "setup runs before any fact is observed; test axes here")
		}
		if keys["run"] == nil {
			r.fail(n, "this setup step needs a run")
		} else if holds {
			step := Probe{Name: results.SetupProbe, Env: r.env(n), Repeat: 1}
			step.Timeout = cmp.Or(parsed(r, keys["timeout"], parseTimeout), setupTimeout)
			step.Script, step.Argv = r.command(keys["run"])
			steps = append(steps, step)
		}
	})
	return steps
}

// probes returns the cell's probes, without the cell's timeout and repeat.
func (r *reader) probes() []Probe {
	section := r.doc.sections["probes"]
	needsDevice := r.needsDevice()
	var list []Probe
	if section == nil && needsDevice {
		for _, name := range probes.Defaults() {
			list = append(list, Probe{Name: name})
		}
	}
	if section != nil && len(section.Entries()) == 0 {
		r.fail(section, "the list of probes is empty; remove it to run the built-in ones")
		return nil
	}
	var names set[string]
	r.eachEntry("probes", func(n *source.Node) {
		for _, probe := range r.probe(n) {
			if r.hasCell && !names.add(probe.Name) {
				r.fail(n, "the probe %q would run twice in %s; remove or rename one, or keep them apart with when", probe.Name, r.row.describe())
			}
			list = append(list, probe)
		}
	})
	if r.hasCell && list == nil && r.broken == nil {
		r.checkIdle(section)
	}
	if needsDevice {
		list = initFirst(list)
	}
	return list
}

func (r *reader) needsDevice() bool {
	return !r.hasCell || r.inForce("backend").Text != string(BackendNone)
}

// checkIdle complains of a cell that has none of the probes.
func (r *reader) checkIdle(section *source.Node) {
	if r.needsDevice() {
		r.warn(section, "only init runs in %s, since when leaves out every probe", r.row.describe())
	} else if backend := r.origin("backend"); backend != nil {
		r.fail(backend.node, "nothing would be tested in %s: with backend none only probes of your own run, and it has none", r.row.describe())
	}
}

func initFirst(list []Probe) []Probe {
	first := Probe{Name: results.InitProbe}
	if i := slices.IndexFunc(list, func(p Probe) bool { return p.Name == first.Name }); i >= 0 {
		first = list[i]
		list = slices.Delete(list, i, i+1)
	}
	return slices.Insert(list, 0, first)
}

// probe returns the probes that one entry gives the cell.
func (r *reader) probe(n *source.Node) []Probe {
	keys := keyed{"name": n}
	if n.Kind == source.Map {
		keys = r.object(n, "a probe", probeKeys)
	}
	own := keys["run"] != nil || keys["abi"] != nil
	names := r.probeNames(n, keys["name"], own)
	observed, holds := r.when(keys["when"])
	if observed != nil && slices.Contains(names, results.InitProbe) {
		r.fail(keys["when"], "init observes the facts, so it cannot depend on them")
	}
	if !holds || !own && !r.needsDevice() {
		return nil
	}
	if r.hasCell {
		r.applied.add(n)
	}
	list := make([]Probe, len(names))
	var shared Probe
	if !r.namesOnly {
		shared = r.probeBody(n, keys)
	}
	for i, name := range names {
		list[i] = shared
		list[i].Name, list[i].When, list[i].Env = name, observed, maps.Clone(shared.Env)
	}
	return list
}

func (r *reader) probeNames(entry, n *source.Node, own bool) []string {
	if n == nil {
		r.fail(entry, "this probe needs a name")
	}
	name, ok := r.literal(n)
	switch {
	case !ok:
		return nil
	case !own && builtins[name] == nil:
		hint := "; for a probe of your own, write a name and a run"
		if meant, ok := spelling.Nearest(name, builtinNames); ok {
			hint = spelling.Hint(name, []string{meant})
		}
		r.fail(n, "there is no built-in probe %q%s", name, hint)
		return []string{name}
	case !own:
		return builtins[name]
	case builtins[name] != nil || name == results.SetupProbe:
		r.fail(n, "the name %q is taken by a built-in check; choose another", name)
	case !r.hasCell:
		_, err := parseProbeName(name)
		r.checked(n, err)
	}
	return []string{name}
}

func (r *reader) probeBody(n *source.Node, keys keyed) Probe {
	p := Probe{Env: r.env(n), Timeout: parsed(r, keys["timeout"], parseTimeout), Repeat: parsed(r, keys["repeat"], parseRepeat)}
	switch run, abi := keys["run"], keys["abi"]; {
	case run != nil && abi != nil:
		r.fail(abi, "a probe has either run or abi, not both")
	case run != nil:
		p.Script, p.Argv = r.command(run)
		p.Output = r.output(keys["output"])
		return p
	case abi != nil:
		p.ABI = r.abi(abi)
	}
	if keys["output"] != nil && keys["run"] == nil {
		r.fail(keys["output"], "output applies only to a probe with run")
	}
	return p
}

func (r *reader) abi(n *source.Node) *ABI {
	if !r.is(n, source.Map) {
		return nil
	}
	keys := r.object(n, "abi", abiKeys)
	files := keys["between"].Entries()
	if keys["struct"] == nil || len(files) != 2 {
		r.fail(n, "abi needs a type and two files: {struct: NAME, between: [FILE, FILE]}")
		return nil
	}
	abi := &ABI{Struct: parsed(r, keys["struct"], notEmpty)}
	for i, file := range files {
		abi.Between[i] = parsed(r, file, notEmpty)
	}
	if abi.Between[0] != "" && path.Clean(abi.Between[0]) == path.Clean(abi.Between[1]) {
		r.fail(files[1], "%s would be compared with itself, which cannot fail", abi.Between[0])
	}
	return abi
}
