package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/results"
)

// A Package has no version in common between the failing and the passing cells
// of a finding. An empty version means that it was not installed.
type Package struct {
	Manager string   `json:"manager"`
	Name    string   `json:"name"`
	Failing []string `json:"failing"`
	Passing []string `json:"passing"`
}

// installed indexes the packages that are not the same in all of a run's cells.
type installed struct {
	// known holds the cells whose packages were read.
	known   cellSet
	varying []packageVersions
}

type packageVersions struct {
	manager, name string
	cells         map[string]cellSet
}

func indexPackages(cells []results.Cell) installed {
	index := installed{known: newCellSet(len(cells))}
	all := map[[2]string]map[string]cellSet{}
	for i := range cells {
		for _, p := range cells[i].Packages {
			key := [2]string{p.Manager, p.Name}
			if all[key] == nil {
				all[key] = map[string]cellSet{}
			}
			if all[key][p.Version] == nil {
				all[key][p.Version] = newCellSet(len(cells))
			}
			all[key][p.Version].add(i)
			index.known.add(i)
		}
	}
	for key, versions := range all {
		absent := index.known
		for _, cells := range versions {
			absent = absent.without(cells)
		}
		if !absent.empty() {
			versions[""] = absent
		}
		if len(versions) > 1 {
			index.varying = append(index.varying, packageVersions{key[0], key[1], versions})
		}
	}
	// What the user installed is a likelier cause than the system beneath it.
	isSystem := func(p packageVersions) int { return min(slices.Index([]string{"dpkg", "rpm"}, p.manager), 0) }
	slices.SortFunc(index.varying, func(a, b packageVersions) int {
		return cmp.Or(isSystem(a)-isSystem(b), cmp.Compare(a.name, b.name), cmp.Compare(a.manager, b.manager))
	})
	return index
}

// addPackages names the packages that tell the group's cells from the green ones.
func (d *draft) addPackages() {
	const mostNamed = 4
	index := d.table.packages
	if !d.group.meets(index.known) || !d.spread.green.meets(index.known) {
		return
	}
	for _, p := range index.varying {
		in := func(cells cellSet) []string {
			return slices.DeleteFunc(slices.Sorted(maps.Keys(p.cells)), func(version string) bool { return !p.cells[version].meets(cells) })
		}
		failing, passing := in(d.group), in(d.spread.green)
		if !slices.ContainsFunc(failing, func(version string) bool { return slices.Contains(passing, version) }) {
			d.Packages = append(d.Packages, Package{Manager: p.manager, Name: p.name, Failing: failing, Passing: passing})
		}
	}
	// A package that changed says more than one that came or went.
	named := slices.Clone(d.Packages)
	lacking := func(p Package) int { return min(slices.Index(slices.Concat(p.Failing, p.Passing), ""), 0) }
	slices.SortStableFunc(named, func(a, b Package) int { return lacking(a) - lacking(b) })
	var words []string
	for _, p := range named[:min(len(named), mostNamed)] {
		words = append(words, fmt.Sprintf("%s %s (not %s)", printable(p.Name), versions(p.Failing), versions(p.Passing)))
	}
	if more := len(named) - mostNamed; more > 0 {
		words = append(words, fmt.Sprintf("%d more packages that differ", more))
	}
	if len(words) > 0 {
		d.say("the failing cells have %s", series(words, "and"))
	}
}

func versions(list []string) string {
	const most = 3
	var words []string
	for _, version := range list[:min(len(list), most)] {
		words = append(words, printable(cmp.Or(version, "absent")))
	}
	if len(list) > most {
		words = append(words, "others")
	}
	return strings.Join(words, " or ")
}
