// Package installed lists the software packages of the system that it runs on.
// It reads the package managers' files, since starting pip or conda takes seconds.
package installed

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gpumatrix/gpumatrix/probes/internal/wire"
)

// List returns the packages by manager and name. The variables say where conda's
// and Python's environments are. If those hold different versions of a package,
// its Version has them all, as in "2.1, 1.24", with the active one first.
func List(getenv func(name string) string) []wire.Package {
	all := slices.Concat(dpkg("/var/lib/dpkg"), apk("/lib/apk/db/installed"), rpm(), inEnvironments(getenv))
	slices.SortStableFunc(all, func(a, b wire.Package) int {
		return cmp.Or(cmp.Compare(a.Manager, b.Manager), cmp.Compare(a.Name, b.Name))
	})
	var list []wire.Package
	for _, p := range all {
		last := len(list) - 1
		switch {
		case last < 0 || list[last].Manager != p.Manager || list[last].Name != p.Name:
			list = append(list, p)
		case !slices.Contains(strings.Split(list[last].Version, ", "), p.Version):
			list[last].Version += ", " + p.Version
		}
	}
	return list
}

func dpkg(dir string) (packages []wire.Package) {
	// Distroless images have a file for each package, with no status in it.
	files, _ := filepath.Glob(filepath.Join(dir, "status.d", "*"))
	for _, file := range append(files, filepath.Join(dir, "status")) {
		for _, entry := range paragraphs(file) {
			if status := field(entry, "Status: "); status == "" || strings.HasSuffix(status, " installed") {
				packages = add(packages, "dpkg", field(entry, "Package: "), field(entry, "Version: "))
			}
		}
	}
	return packages
}

func apk(file string) (packages []wire.Package) {
	for _, entry := range paragraphs(file) {
		packages = add(packages, "apk", field(entry, "P:"), field(entry, "V:"))
	}
	return packages
}

// rpm asks the program, because its database has had three binary formats.
func rpm() (packages []wire.Package) {
	const program = "/usr/bin/rpm"
	// On Debian the program may be there without a database, and would make one.
	if !exists(program) || !exists("/var/lib/rpm") && !exists("/usr/lib/sysimage/rpm") {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	listing, err := exec.CommandContext(ctx, program, "-qa", "--nosignature", "--nodigest", "--qf", `%{NAME} %{VERSION}-%{RELEASE}\n`).Output()
	if err != nil {
		return nil
	}
	for line := range strings.Lines(string(listing)) {
		name, version, _ := strings.Cut(strings.TrimSpace(line), " ")
		packages = add(packages, "rpm", name, version)
	}
	return packages
}

func add(packages []wire.Package, manager, name, version string) []wire.Package {
	if name == "" || version == "" {
		return packages
	}
	return append(packages, wire.Package{Manager: manager, Name: name, Version: version})
}

func paragraphs(file string) []string {
	content, _ := os.ReadFile(file) // A manager that is not there has no packages.
	return strings.Split(string(content), "\n\n")
}

func field(paragraph, prefix string) string {
	for line := range strings.Lines(paragraph) {
		if value, ok := strings.CutPrefix(line, prefix); ok {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
