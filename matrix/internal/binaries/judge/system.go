package judge

import (
	"cmp"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/contents"
	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/object"
	"github.com/gpumatrix/gpumatrix/matrix/internal/compat"
	"github.com/gpumatrix/gpumatrix/matrix/internal/version"
)

// judgeSystem asks whether the packages would load on the target's system.
func judgeSystem(parts []part, t Target) Finding {
	system, known := compat.FindSystem(t.OS)
	switch {
	case t.Image == nil && t.OS == "":
		return Finding{}
	case t.Image == nil && !known:
		return found(Unknown, "the tables know no system %q", t.OS).withRemedy(`write it as "ubuntu 22.04", or name an image of it`)
	}
	var findings []Finding
	for _, p := range parts {
		// An image is a system of its own.
		if p.Kind == contents.Image {
			continue
		}
		l := newLoader(p, parts)
		load := func(root *object.File) Finding { return l.loadOn(system, t.Customized, root) }
		if t.Image != nil {
			load = func(root *object.File) Finding { return l.loadIn(t.Image, root) }
		}
		findings = append(findings, l.judgeRoots(load))
	}
	f := worst(findings...)
	if f.Verdict == "" {
		f.Verdict, f.Reason = Clear, "nothing was found that would keep it from loading"
	}
	return f
}

// A loader follows the needs of one package's files.
type loader struct {
	part
	// named finds the release's libraries, and prefers the package's own.
	named map[string]*object.File
	own   map[*object.File]bool
}

func newLoader(p part, all []part) *loader {
	l := &loader{part: p, named: map[string]*object.File{}, own: map[*object.File]bool{}}
	for _, other := range append(slices.Clone(all), p) {
		maps.Copy(l.named, other.ByName())
	}
	for _, file := range p.files {
		l.own[file] = true
	}
	return l
}

// closure returns a file and the release's libraries that are loaded with it.
func (l *loader) closure(root *object.File) []*object.File {
	files, seen := []*object.File{root}, map[*object.File]bool{root: true}
	for i := 0; i < len(files); i++ {
		for _, name := range files[i].Needed {
			if library := l.named[name]; library != nil && !seen[library] && library.Machine == root.Machine {
				files, seen[library] = append(files, library), true
			}
		}
	}
	return files
}

var (
	optionalPath = regexp.MustCompile(`(?i)plug-?ins?|providers?|backends?/|optional|contrib/|/(tests?|examples?|samples?)/`)
	publicPath   = regexp.MustCompile(`^(/usr|/usr/local)?/lib(64|/\w+-linux-\w+)?/lib[^/]+\.so\.\d`)
)

// judgeRoots loads each file that nothing else in the package links to. One that
// the package may well do without gives no more than Unknown.
func (l *loader) judgeRoots(load func(root *object.File) Finding) Finding {
	linked := map[*object.File]bool{}
	for _, file := range l.files {
		for _, name := range file.Needed {
			linked[l.named[name]] = true
		}
	}
	isEntry := func(f *object.File) bool { return f.Program || f.PythonModule }
	roots := prefer(filter(l.files, hosted), hosted, func(f *object.File) bool { return !linked[f] || isEntry(f) })
	required := prefer(roots, hosted, func(f *object.File) bool { return !optionalPath.MatchString(f.Path) })
	// Beside programs and modules, a library that none of them links to is opened on demand.
	if slices.ContainsFunc(required, isEntry) {
		required = filter(required, func(f *object.File) bool { return isEntry(f) || publicPath.MatchString(f.Path) })
	}
	var findings []Finding
	for _, builds := range alternatives(roots) {
		var each []Finding
		for _, root := range builds {
			f := load(root)
			if root.Opaque {
				f = worst(f, about(root, found(Unknown, "it has no section headers, so what it needs was not read")))
			}
			if !slices.Contains(required, root) {
				f = f.softened("it may be an optional plug-in")
			} else if strings.HasSuffix(f.Reason, notInImage) && l.isSideline(root, required) {
				f = f.softened("the package's main part does not need it")
			}
			each = append(each, f)
		}
		findings = append(findings, slices.MinFunc(each, compare))
	}
	return worst(findings...)
}

// isSideline reports whether a file is a small binding beside the package's main
// part, as packages have for libraries that users may install or not.
func (l *loader) isSideline(root *object.File, roots []*object.File) bool {
	size := func(root *object.File) (total int64) {
		for _, file := range l.closure(root) {
			total += file.Size
		}
		return total
	}
	own := size(root)
	return !slices.ContainsFunc(l.closure(root), hasCode) && slices.ContainsFunc(roots, func(other *object.File) bool {
		return size(other) > 2*own || slices.ContainsFunc(l.closure(other), hasCode)
	})
}

// liesBeside reports whether a file that was read from the disk finds a library
// there, outside of what was named.
func (l *loader) liesBeside(file *object.File, library string) bool {
	return slices.ContainsFunc(slices.Concat(file.RPath, file.RunPath), func(folder string) bool {
		rest, relative := cutOrigin(folder)
		if !relative {
			return false
		}
		_, err := os.Stat(filepath.Join(filepath.Dir(file.Name), rest, path.Base(library)))
		return err == nil
	})
}

func cutOrigin(folder string) (rest string, found bool) {
	return strings.CutPrefix(strings.Replace(folder, "${ORIGIN}", "$ORIGIN", 1), "$ORIGIN")
}

// Newest returns the newest version with a prefix, such as GLIBC, that a file needs.
func Newest(file *object.File, prefix string) (newest string) {
	for _, v := range file.Versions {
		// On arm64, libgcc has a version that is named after glibc.
		if number, ok := strings.CutPrefix(v.Name, prefix+"_"); ok && v.Library != "libgcc_s.so.1" {
			if number == "ABI_DT_RELR" {
				number = "2.36"
			}
			if _, ok := version.Parse(number); ok {
				newest = newer(newest, number)
			}
		}
	}
	return newest
}

// loadOn judges a file by what the tables know of a system. They do not know
// which other libraries are installed.
func (l *loader) loadOn(system compat.System, customized bool, root *object.File) Finding {
	var findings []Finding
	for _, file := range l.closure(root) {
		findings = append(findings, about(file, l.judgeVersions(system, customized, file)), about(file, l.judgeStack(root, file, system.Glibc)))
	}
	return worst(findings...)
}

func (l *loader) judgeVersions(system compat.System, customized bool, file *object.File) Finding {
	switch {
	case system.Glibc == "" && file.Glibc():
		return found(Cannot, "it needs glibc, and %s has musl", system.Name()).withRemedy("build it on %s", system.Name())
	case system.Glibc == "":
		return Finding{}
	case file.Musl():
		return found(Cannot, "it needs musl, and %s has glibc", system.Name()).withRemedy("build it on %s", system.Name())
	}
	for _, need := range []struct{ prefix, library, has string }{
		{"GLIBC", "libc.so.6", system.Glibc}, {"GLIBCXX", "libstdc++.so.6", system.Glibcxx}, {"CXXABI", "libstdc++.so.6", system.CXXABI},
	} {
		wanted := Newest(file, need.prefix)
		if wanted == "" || version.Compare(wanted, need.has) <= 0 {
			continue
		}
		// conda installs its own libstdc++, and auditwheel renames a bundled one.
		bundled := l.named[need.library] != nil || l.liesBeside(file, need.library)
		if bundled || need.prefix != "GLIBC" && (l.Kind == contents.Conda || !slices.Contains(file.Needed, need.library)) {
			continue
		}
		f := found(Cannot, "it needs %s_%s, and %s has %s", need.prefix, wanted, system.Name(), need.has).withRemedy("build it on %s", system.Name())
		if customized && need.prefix != "GLIBC" {
			return f.softened("a newer libstdc++ may be installed")
		}
		return f
	}
	if at := slices.IndexFunc(file.Versions, func(v object.Version) bool {
		return strings.HasPrefix(v.Name, "GLIBC_ABI_") && v.Name != "GLIBC_ABI_DT_RELR"
	}); at >= 0 {
		return found(Unknown, "the tables lack the systems that have %s", file.Versions[at].Name)
	}
	return Finding{}
}

// judgeStack speaks against an executable stack, which from glibc 2.41 on only a
// program's start may ask for.
func (l *loader) judgeStack(root, file *object.File, glibc string) Finding {
	if !file.ExecutableStack || root.Program || version.Compare(cmp.Or(glibc, "0"), "2.41") < 0 {
		return Finding{}
	}
	f := found(Cannot, "it asks for an executable stack, so glibc %s refuses to dlopen it", glibc).
		withRemedy("link it with -Wl,-z,noexecstack, or set GLIBC_TUNABLES=glibc.rtld.execstack=2")
	if !root.PythonModule && l.Kind != contents.Wheel {
		return f.softened("a program may link to it")
	}
	return f
}
