// Package file decodes a matrix.yaml, once, into typed nodes that remember where
// they were written. It reports all that is wrong whatever the cell. A value
// with a template stays open until a Scope fills it in for one cell.
package file

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/template"
	"github.com/gpumatrix/gpumatrix/matrix/internal/setting"
)

// Version is the newest version of the format that this release reads.
const Version = 2

// maxEntries bounds each list at the top level.
const maxEntries = 1000

// A File is a decoded matrix file.
type File struct {
	// Dir is the absolute path of the folder that relative paths start from.
	Dir     string
	Root    *source.Node
	Version int
	// Known holds the settings that the file's version has.
	Known setting.Table

	Name    string
	Hosts   []Host
	Secrets []string
	// Caller holds the caller's variables that templates have read.
	Caller map[string]string

	Blocks []*Block
	// Written holds every value of every block, and Axes their names.
	Written Bindings
	Axes    []string
	// Vars names the axes that the user declares to be their own.
	Vars []string
	// Settings holds the settings of the top level, variables included.
	Settings Bindings

	Mounts  []Value[Mount]
	Cache   []Value[string]
	Setup   []*Probe
	Probes  []*Probe
	Audit   []Value[string]
	Expect  []*Expect
	Recipes map[string]*Recipe

	// mapAxes holds the axes that have a map among their values.
	mapAxes map[string]bool
}

// Decode reads the root of a matrix file. Hosts, if there are any, replace the
// file's own. It returns nil if the faults leave nothing to go on with.
func Decode(root *source.Node, dir string, hosts []Host, report *Report) *File {
	d := &decoder{File: &File{Dir: dir, Root: root, Hosts: hosts, mapAxes: map[string]bool{}}, Report: report}
	if !d.readVersion(root) {
		return nil
	}
	for _, f := range root.Fields {
		if len(f.Value.Items) > maxEntries {
			d.Fail(f.Key, "%s has more entries than the limit of %d", f.Key.Text, maxEntries)
			return nil
		}
	}
	d.Known = setting.Of(d.Version)
	d.object(root, "the top level", d.keys(d))
	if len(d.Axes) > maxAxes {
		return nil
	}
	return d.File
}

// keys lists each section after those that it is checked against.
func (f *File) keys(d *decoder) []key {
	keys := []key{
		{"version", "version", "The version of this format.", nil},
		{"name", "text", "The name in reports. By default, the folder's.", literal(d, &f.Name, verbatim)},
		{"hosts", "hosts", "Where cells can run. By default, this machine.", func(n *source.Node) {
			if own := decodeHosts(d, n); f.Hosts == nil {
				f.Hosts = own
			}
		}},
		{"secrets", "texts", "Variables to pass in from the caller, and to mask.", each(d.addSecret)},
		{"matrix", "blocks", "A block of axes, or a list of blocks whose cells are joined.", func(n *source.Node) {
			f.Blocks = decodeBlocks(d, n)
			nameAxes(d)
			f.Settings = decodeSettings(d)
		}},
		{"vars", "texts", "Axes of your own that commands read only as MATRIX_<NAME>.", literals(d, &f.Vars, f.parseOwnAxis)},
		{"mounts", "strings", "SOURCE:TARGET, read-only; or with :rw; or with :copy for a private writable copy.", each(d.addMount)},
		{"cache", "strings", "Folders in the cell that are kept between runs.", values(d, &f.Cache, parseCache)},
		{"audit", "strings", "Globs for files of this machine to judge against every cell.", func(n *source.Node) { decodeAudit(d, n) }},
		{"setup", "steps", "Commands that run once in each cell, before the probes.", each(func(n *source.Node) {
			f.Setup = append(f.Setup, decodeStep(d, n))
		})},
		{"probes", "probes", "What to run in each cell, in order. By default, the built-in probes.", func(n *source.Node) {
			f.Probes = decodeProbes(d, n)
		}},
		{"expect", "expects", "Known failures.", each(func(n *source.Node) { f.Expect = append(f.Expect, decodeExpect(d, n)) })},
		{"images", "recipes", "Recipes, usable as image names.", func(n *source.Node) { decodeRecipes(d, n) }},
	}
	for _, s := range f.Known {
		keys = append(keys, key{name: s.Name})
	}
	return append(keys, key{name: envKey})
}

// readVersion comes first, since the keys of a newer version would all be
// reported as unknown. It reports whether the rest can be read.
func (d *decoder) readVersion(root *source.Node) bool {
	if root == nil {
		return false
	}
	if root.Kind != source.Map {
		d.Fail(root, `expected keys such as "version: %d" at the top level, not %v`, Version, root.Kind)
		return false
	}
	d.Version = 1
	n := root.Get("version")
	text, ok := d.literal(n)
	switch number, _ := strconv.ParseFloat(text, 64); {
	case !ok:
	case number > Version:
		d.Fail(n, "this file has version %s, and this release of gpumatrix reads up to version %d; upgrade gpumatrix", text, Version)
		return false
	case number < 1 || number != float64(int(number)):
		d.Fail(n, "unknown version %q; write version: %d", text, Version)
	default:
		d.Version = int(number)
	}
	return true
}

// NeedsVersion returns advice to add to a message, if name is a setting of a
// newer version than the file's.
func (f *File) NeedsVersion(name string) string {
	if s := setting.All.Find(name); s != nil && s.Since > f.Version {
		return "; the setting " + name + " needs version: " + strconv.Itoa(s.Since)
	}
	return ""
}

// decodeSettings reads the settings and variables of the top level.
func decodeSettings(d *decoder) Bindings {
	var settings Bindings
	for _, f := range d.flatten(d.Root.Fields, envKey) {
		name := f.Key.Text
		if d.Known.Find(name) == nil && !IsEnv(name) {
			continue
		}
		if f.Value = d.joinList(name, f.Value); f.Value.Kind == source.List {
			d.Fail(f.Value, "%s takes one value here; for several, move it under matrix", name)
			continue
		}
		parts := template.Split(f.Value.Text)
		if len(parts) > 1 && slices.Contains(d.Axes, name) && slices.ContainsFunc(parts, func(p template.Part) bool { return p.Axis == name }) {
			d.Fail(f.Value, "the axis %s replaces this setting, so it cannot be filled into it; rename the axis", name)
			continue
		}
		if IsEnv(name) {
			d.CheckVariableName(d.Report, f.Key)
		}
		settings = append(settings, bind(d, f.Key, f.Value))
	}
	return settings
}

func verbatim(text string) (string, error) { return strings.TrimSpace(text), nil }

// Entries lists the setup steps, the probes and the known failures.
func (f *File) Entries() []*Entry {
	var all []*Entry
	for _, p := range slices.Concat(f.Setup, f.Probes) {
		all = append(all, &p.Entry)
	}
	for _, e := range f.Expect {
		all = append(all, &e.Entry)
	}
	return all
}
