package results

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// A PackageChange is a package of one cell that differs between two runs. The
// version is empty in a run where it was not installed.
type PackageChange struct {
	Cell    string `json:"cell"`
	Manager string `json:"manager"`
	Name    string `json:"name"`
	Old     string `json:"old"`
	New     string `json:"new"`
}

// addPackages says nothing of a cell whose packages one of the runs did not read.
func (d *Diff) addPackages(older, newer *Cell) {
	before, after := older.versions(), newer.versions()
	if len(before) == 0 || len(after) == 0 {
		return
	}
	all := maps.Clone(before)
	maps.Copy(all, after)
	var changes []PackageChange
	for key := range all {
		if was, is := joinDistinct(before[key]), joinDistinct(after[key]); was != is {
			changes = append(changes, PackageChange{Cell: newer.ID, Manager: key.Manager, Name: key.Name, Old: was, New: is})
		}
	}
	slices.SortFunc(changes, func(a, b PackageChange) int {
		return cmp.Or(strings.Compare(a.Manager, b.Manager), strings.Compare(a.Name, b.Name))
	})
	d.Packages = append(d.Packages, changes...)
}

// versions maps each package, without its version, to the versions that it had
// wherever the cell ran.
func (c *Cell) versions() map[Package][]string {
	versions := map[Package][]string{}
	for _, env := range c.Environments() {
		for _, p := range env.Packages {
			key := Package{Manager: p.Manager, Name: p.Name}
			versions[key] = append(versions[key], p.Version)
		}
	}
	return versions
}

func joinDistinct(values []string) string {
	slices.Sort(values)
	return strings.Join(slices.Compact(values), ", ")
}
