package matrix

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/template"
)

// formatVersion is the version of matrix.yaml that this release reads.
const formatVersion = 1

var sectionKeys = []string{"version", "name", "matrix", "vars", "mounts", "setup", "probes", "expect", "images", "hosts", "secrets"}

// A loader reads a document without a cell, makes its cells, and then reads it
// again as each of them sees it.
type loader struct {
	*reader
	options Options
}

func newLoader(dir string, options Options) *loader {
	return &loader{&reader{findings: new(findings), doc: &document{dir: dir}}, options}
}

// load returns a matrix that is valid only if there are no errors.
func (l *loader) load(root *source.Node) *Matrix {
	if root == nil || !l.checkRoot(root) || !l.checkLengths(root) {
		return nil
	}
	m := l.readHead(root)
	blocks := l.blocks(l.doc.sections["matrix"])
	written := l.nameAxes(blocks)
	if len(l.doc.axes) > maxAxes {
		return nil
	}
	l.readBody(root)
	if !l.errors.Full() && l.makeCells(m, blocks, written) {
		l.checkCells(m)
		l.checkApplied(m, blocks)
		m.unused = l.checkUse(written)
	}
	m.Warnings = problems(&l.warnings)
	return m
}

// checkRoot looks at the version first, since the keys of a newer one would all
// be reported as unknown.
func (r *reader) checkRoot(root *source.Node) bool {
	if root.Kind != source.Map {
		r.fail(root, `expected keys such as "version: 1" at the top level, not %v`, root.Kind)
		return false
	}
	n := root.Get("version")
	text, ok := r.literal(n)
	if !ok {
		return true
	}
	switch number, _ := strconv.ParseFloat(text, 64); {
	case number > formatVersion:
		r.fail(n, "this file has version %s, and this release of gpumatrix reads version %d; upgrade gpumatrix", text, formatVersion)
		return false
	case number != formatVersion:
		r.fail(n, "unknown version %q; write version: %d", text, formatVersion)
	}
	return true
}

func (r *reader) checkLengths(root *source.Node) bool {
	for _, f := range root.Fields {
		if len(f.Value.Items) > maxEntries {
			r.fail(f.Key, "%s has more entries than the limit of %d", f.Key.Text, maxEntries)
			return false
		}
	}
	return true
}

// readHead reads the sections that the axes are checked against.
func (l *loader) readHead(root *source.Node) *Matrix {
	d := l.doc
	d.root, d.sections = root, l.object(root, "the top level", slices.Concat(sectionKeys, settingNames()))
	if hosts := l.hosts(d.sections["hosts"], d.dir); l.options.HostsFile == "" {
		d.hosts = hosts
	}
	d.secrets = l.secrets(d.sections["secrets"])
	name, _ := l.literal(d.sections["name"])
	return &Matrix{Name: cmp.Or(name, filepath.Base(d.dir)), Dir: d.dir, Hosts: d.hosts, Secrets: d.secrets, doc: d}
}

// readBody checks all that holds whatever the cell, even where no cell goes.
func (l *loader) readBody(root *source.Node) {
	for _, f := range l.flatten(root.Fields, envKey) {
		switch name := f.Key.Text; {
		case findSetting(name) == nil && !isEnvName(name):
		case f.Value.Kind == source.List:
			l.fail(f.Value, "%s takes one value here; for several, move it under matrix", name)
		case slices.Contains(l.doc.axes, name) && template.Extends(f.Value.Text, name):
			l.fail(f.Value, "the axis %s replaces this setting, so it cannot be filled into it; rename the axis", name)
		default:
			if isEnvName(name) {
				l.checkVariableName(f.Key)
			}
			l.doc.settings = append(l.doc.settings, l.bind(f.Key, f.Value))
		}
	}
	l.checkRecipes()
	l.mounts()
	l.checks()
}
