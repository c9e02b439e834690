package file

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/spelling"
	"github.com/gpumatrix/gpumatrix/matrix/internal/setting"
	"github.com/gpumatrix/gpumatrix/results"
)

// An Expect is a known failure.
type Expect struct {
	Entry
	// Targets has one member for each name under probe, or else a single one with
	// no Node.
	Targets  []Target
	Statuses []results.Status
	Tests    []Value[string]
	Reason   *Text
}

// A Target is a name under an expect's probe, with the checks that it covers.
type Target struct {
	Node   *source.Node
	Checks []Covered
}

// Covered is a check that an expect covers in the cells that have its entry.
type Covered struct {
	Name  string
	Entry *Probe
}

var (
	failures   = []results.Status{results.Fail, results.Crash, results.Timeout, results.OOM, results.Flaky}
	expectable = []string{"fail", "crash", "timeout", "oom", "flaky", "unsupported", "pass"}
)

func (e *Expect) keys(d *decoder) []key {
	return []key{
		e.When.key(d),
		{"probe", "command", "The probes or groups that fail. By default, all but setup and init.", nil},
		{"test", "command", "Globs on the ids of the test cases that fail, in probes with junit.", values(d, &e.Tests, notEmpty)},
		{"status", "statuses", "How they fail. By default, in any way.", literals(d, &e.Statuses, parseStatus)},
		{"reason", "text", "Why, for reports.", func(n *source.Node) { e.Reason = decodeText(d, n, asIs).checkLater(d) }},
	}
}

func parseStatus(text string) (results.Status, error) {
	if status := results.Status(strings.ToLower(text)); status == results.Error || status == results.NotRun {
		return "", fmt.Errorf("%s cannot be expected, since it means that nothing was tested; for a cell that may not run, set optional: true", status)
	}
	text, err := setting.Choose("status", text, expectable)
	return results.Status(text), err
}

func decodeExpect(d *decoder, n *source.Node) *Expect {
	e := new(Expect)
	defer e.begin(d, n)()
	if !d.is(n, source.Map) {
		return e
	}
	keys := d.object(n, "an expect", e.keys(d))
	if keys["when"] == nil && keys["probe"] == nil && keys["test"] == nil {
		d.Fail(n, "this expect would excuse every failure; narrow it with probe or when")
	}
	if keys["status"] == nil {
		e.Statuses = failures
	} else if !slices.ContainsFunc(e.Statuses, func(s results.Status) bool { return s != results.Pass }) {
		d.Fail(keys["status"], "status must name how the probe fails, such as fail or crash")
	}
	if keys["test"] != nil && e.Tests == nil {
		d.Fail(keys["test"], "test is empty; name a test case, or remove it to cover the whole check")
	}
	e.decodeTargets(d, keys["probe"])
	return e
}

func (e *Expect) decodeTargets(d *decoder, n *source.Node) {
	if n == nil {
		e.addTarget(d, nil, "")
	} else if len(n.Entries()) == 0 {
		d.Fail(n, "probe is empty; name a probe or a group")
	}
	for _, entry := range n.Entries() {
		if name, ok := d.literal(entry); ok && !d.Errors.Full() {
			e.addTarget(d, entry, name)
		}
	}
}

func (e *Expect) addTarget(d *decoder, n *source.Node, name string) {
	if d.covered == nil {
		d.indexChecks()
	}
	t := Target{n, d.covered[name]}
	switch {
	case n != nil && (name == "" || t.Checks == nil):
		d.Fail(n, "this expect matches nothing: the matrix runs no probe %q%s", name, spelling.Hint(name, d.checkNames))
	case e.Tests != nil && !slices.ContainsFunc(t.Checks, func(c Covered) bool { return c.Entry.JUnit != nil }):
		d.Fail(cmp.Or(n, e.Node), "this expect matches nothing: test names a case of a report, and no probe that it covers has junit")
	}
	e.Targets = append(e.Targets, t)
}

// indexChecks files each check under its name and its groups. The empty name
// stands for an expect with no probe, which covers all but setup and init.
func (d *decoder) indexChecks() {
	d.covered = map[string][]Covered{}
	// A cell that needs a device runs init whether or not it is written.
	implied := &Probe{Names: []string{results.InitProbe}}
	if d.Audit != nil {
		d.covered[auditCheck] = []Covered{{auditCheck, &Probe{Names: []string{auditCheck}, Own: true}}}
	}
	var seen Set[string]
	for _, p := range slices.Concat(d.Setup, []*Probe{implied}, d.Probes) {
		for _, name := range p.Names {
			if seen.Add(name) {
				d.checkNames = append(d.checkNames, name)
			}
			for end := range len(name) + 1 {
				if end == len(name) || name[end] == '/' || end == 0 && name != results.SetupProbe && name != results.InitProbe {
					d.covered[name[:end]] = append(d.covered[name[:end]], Covered{name, p})
				}
			}
		}
	}
}
