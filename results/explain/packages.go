package explain

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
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
	slices.SortFunc(index.varying, func(a, b packageVersions) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.manager, b.manager))
	})
	return index
}

// addPackages names the packages that tell the group's cells from the green ones.
func (d *draft) addPackages() {
	index := d.table.packages
	if !d.group.meets(index.known) || !d.spread.green.meets(index.known) {
		return
	}
	for _, p := range index.varying {
		in := func(cells cellSet) []string {
			return slices.DeleteFunc(slices.Sorted(maps.Keys(p.cells)), func(version string) bool { return !p.cells[version].meets(cells) })
		}
		failing, passing := in(d.group), in(d.spread.green)
		if !overlap(failing, passing) {
			d.Packages = append(d.Packages, Package{Manager: p.manager, Name: p.name, Failing: failing, Passing: passing})
		}
	}
	if d.rankPackages(); len(d.Packages) > 0 {
		d.say("%s", describePackages(d.Packages))
	}
}

// describePackages names the first few. One that two managers list is named once.
func describePackages(packages []Package) string {
	const mostNamed = 4
	var words []string
	seen := map[string]bool{}
	for _, p := range packages {
		if !seen[p.Name] && len(words) < mostNamed {
			if !p.onlyRebuilt() {
				p.Failing, p.Passing = withoutBuilds(p.Failing), withoutBuilds(p.Passing)
			}
			words = append(words, fmt.Sprintf("%s %s (not %s)", printable(p.Name), versions(p.Failing), versions(p.Passing)))
		}
		seen[p.Name] = true
	}
	if more := len(seen) - mostNamed; more > 0 {
		words = append(words, fmt.Sprintf("%d more that differ", more))
	}
	return "the failing cells have " + series(words, "and")
}

// withoutBuilds cuts off the builds that conda's versions end in, as in "2.1=py313_0".
func withoutBuilds(versions []string) (cut []string) {
	for _, version := range versions {
		version, _, _ = strings.Cut(version, "=")
		cut = append(cut, version)
	}
	return slices.Compact(cut)
}

// onlyRebuilt reports whether it takes the builds to tell the two sides apart.
func (p Package) onlyRebuilt() bool {
	return overlap(withoutBuilds(p.Failing), withoutBuilds(p.Passing))
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(version string) bool { return slices.Contains(b, version) })
}

// rankPackages puts the likeliest causes first, as two images can differ in
// hundreds of packages.
func (d *draft) rankPackages() {
	if len(d.Packages) < 2 {
		return
	}
	named := d.wordsOfFailure()
	rankOf := func(p Package) (rank int) {
		if !named[strings.ToLower(p.Name)] {
			rank += 8
		}
		// Another interpreter brings other builds of much else with it.
		if p.Name != "python" {
			rank += 4
		}
		// What the user installed is a likelier cause than the system beneath it.
		if p.Manager != "pip" && p.Manager != "conda" {
			rank += 2
		}
		// Another version says more than another build, or a package that came or went.
		if slices.Contains(p.Failing, "") || slices.Contains(p.Passing, "") || p.onlyRebuilt() {
			rank++
		}
		return rank
	}
	ranks := map[[2]string]int{}
	for _, p := range d.Packages {
		ranks[[2]string{p.Manager, p.Name}] = rankOf(p)
	}
	slices.SortStableFunc(d.Packages, func(a, b Package) int {
		return ranks[[2]string{a.Manager, a.Name}] - ranks[[2]string{b.Manager, b.Name}]
	})
}

var packageName = regexp.MustCompile(`\w[\w-]*`)

// wordsOfFailure returns the words of the finding's rule, and of what the probe
// last printed in one of its failing cells.
func (d *draft) wordsOfFailure() map[string]bool {
	texts := []string{d.rule.String()}
	for _, check := range d.table.cells[d.group.first()].Checks {
		if check.Probe == d.spread.probe {
			texts = append(append(texts, check.Reason), check.Tail...)
		}
	}
	words := map[string]bool{}
	for _, word := range packageName.FindAllString(strings.ToLower(strings.Join(texts, " ")), -1) {
		words[word] = true
	}
	return words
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
