package installed

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/probes/internal/wire"
)

// usualPrefixes are searched too, since a command may start an environment's
// Python by its path, without activating it.
var usualPrefixes = []string{".venv", "venv", "/venv", "/opt/*", "/opt/*/envs/*", "/usr/local", "/usr"}

// inEnvironments returns the packages of conda and pip, in the order in which a
// command would find them.
func inEnvironments(getenv func(string) string) (packages []wire.Package) {
	for _, dir := range filepath.SplitList(getenv("PYTHONPATH")) {
		packages = append(packages, pip(dir)...)
	}
	for _, prefix := range prefixes(getenv) {
		packages = append(packages, conda(prefix)...)
		for _, lib := range []string{"lib", "lib64"} {
			for _, python := range names(filepath.Join(prefix, lib), "python") {
				for _, site := range []string{"site-packages", "dist-packages"} {
					packages = append(packages, pip(filepath.Join(prefix, lib, python, site))...)
				}
			}
		}
	}
	return packages
}

func prefixes(getenv func(string) string) []string {
	var all []string
	for _, dir := range filepath.SplitList(getenv("PATH")) {
		if filepath.Base(dir) == "bin" {
			all = append(all, filepath.Dir(filepath.Clean(dir)))
		}
	}
	// An activated environment is on the PATH already. These are for one that is only named.
	all = append(all, getenv("VIRTUAL_ENV"), getenv("CONDA_PREFIX"))
	if home := getenv("HOME"); home != "" {
		all = append(all, filepath.Join(home, ".local"))
	}
	for _, pattern := range usualPrefixes {
		matches, _ := filepath.Glob(pattern)
		all = append(all, matches...)
	}
	var distinct []string
	for _, prefix := range all {
		// The root's lib is a link into /usr, or holds no Python.
		if prefix != "" && prefix != "/" && !slices.Contains(distinct, prefix) {
			distinct = append(distinct, prefix)
		}
	}
	return distinct
}

// conda reads names of the form NAME-VERSION-BUILD.json. It keeps the build,
// which is often all that tells a CUDA package from a CPU-only one.
func conda(prefix string) (packages []wire.Package) {
	for _, file := range names(filepath.Join(prefix, "conda-meta"), "") {
		stem, ok := strings.CutSuffix(file, ".json")
		parts := strings.Split(stem, "-")
		if n := len(parts); ok && n >= 3 {
			packages = add(packages, "conda", strings.Join(parts[:n-2], "-"), parts[n-2]+"="+parts[n-1])
		}
	}
	return packages
}

// pip reads names of the form NAME-VERSION.dist-info, and the older
// NAME-VERSION-pyX.Y.egg-info. Names are normalised as an index does it.
func pip(site string) (packages []wire.Package) {
	for _, entry := range names(site, "") {
		if kind := filepath.Ext(entry); kind == ".dist-info" || kind == ".egg-info" {
			name, rest, _ := strings.Cut(strings.TrimSuffix(entry, kind), "-")
			version, _, _ := strings.Cut(rest, "-")
			packages = add(packages, "pip", separators.Replace(strings.ToLower(name)), version)
		}
	}
	return packages
}

var separators = strings.NewReplacer("_", "-", ".", "-")

// names returns the names in a folder that have a prefix.
func names(dir, prefix string) (found []string) {
	entries, _ := os.ReadDir(dir) // Most of the folders that are tried do not exist.
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			found = append(found, entry.Name())
		}
	}
	return found
}
