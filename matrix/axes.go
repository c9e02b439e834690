package matrix

import (
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/spelling"
)

// nameAxes records and checks the names of the axes, and returns every written
// value.
func (l *loader) nameAxes(blocks []*block) []*binding {
	var written []*binding
	for _, b := range blocks {
		written = append(written, b.bindings()...)
	}
	var keys []*source.Node
	for _, b := range written {
		if slices.Contains(l.doc.axes, b.name) {
			continue
		}
		if l.doc.axes, keys = append(l.doc.axes, b.name), append(keys, b.key); len(keys) > maxAxes {
			l.fail(b.key, "the matrix has more axes than the limit of %d", maxAxes)
			return nil
		}
	}
	for _, key := range keys {
		l.checkAxisName(key)
	}
	holders := map[string]string{}
	for _, b := range written {
		l.claimVariables(holders, b.name, b.key, b.node)
		if b.value.Map != nil {
			l.doc.mapAxes.add(b.name)
		}
	}
	return written
}

func (r *reader) checkAxisName(key *source.Node) {
	group, rest, dotted := strings.Cut(key.Text, ".")
	_, likeEnv := spelling.Nearest(group, []string{envKey})
	switch {
	case isEnvName(key.Text):
		r.checkVariableName(key)
	case dotted && likeEnv:
		r.fail(key, "unknown key %q; did you mean %q?", key.Text, envPrefix+rest)
	case group == factsKey:
		r.fail(key, "facts are observed, so they cannot be axes; test them in a when")
	default:
		_, err := parseAxisName(key.Text)
		r.checked(key, err)
	}
}

// checkUse finds the own axes that change nothing, warns of them and returns them.
func (l *loader) checkUse(written []*binding) Problems {
	var listed set[string]
	for _, entry := range l.doc.sections["vars"].Entries() {
		name, ok := l.literal(entry)
		if listed.add(name); ok && !slices.Contains(l.doc.axes, name) {
			l.fail(entry, "there is no axis %q%s", name, spelling.Hint(name, l.doc.axes))
		}
	}
	var unused source.Report
	for _, name := range l.doc.axes {
		if _, err := parseAxisName(name); err != nil || listed[name] || findSetting(name) != nil {
			continue
		}
		key := find(written, name).key
		if l.checkNearMiss(key); l.used[name] || l.tested[name] {
			continue
		}
		for _, report := range []*source.Report{&unused, &l.warnings} {
			report.Add(key.Position, "nothing uses the axis %q, so it would label identical cells differently; "+
				"refer to it as ${{ matrix.%s }} or $%s, or list it under vars", name, name, variableName(name))
		}
	}
	return problems(&unused)
}

// checkNearMiss keeps a misspelt setting from becoming an axis that labels cells
// with what nothing enforces.
func (l *loader) checkNearMiss(key *source.Node) {
	name := key.Text
	meant, near := spelling.Nearest(name, append(settingNames(), excludeKey, includeKey))
	// A command that reads "cpu" or "gpus" means it; one that reads "tolkit" does not.
	garbled := strings.EqualFold(name, meant) || len(meant) > len("host")
	switch {
	case name == meant:
		l.fail(key, "%s belongs beside the axes of a block, not in an include", name)
	case near && (garbled || !l.used[name]):
		l.fail(key, "unknown key %q; did you mean %q? If it is an axis of your own, list it under vars", name, meant)
	case near:
		l.warn(key, "%q is an axis of your own, not the setting %q; list it under vars if that is what you mean", name, meant)
	case !l.used[name] && slices.Contains([]string{"vars", "mounts", "setup", "probes", "expect", "secrets"}, name):
		l.fail(key, "%s belongs at the top level, not in the matrix", name)
	}
}
