package judge

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/contents"
	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/object"
	"github.com/gpumatrix/gpumatrix/matrix/internal/version"
)

// A process is what the system's loader would have mapped for one file.
type process struct {
	*loader
	image *Image
	// files is in the order of loading, and starts with the root.
	files    []*object.File
	byName   map[string]*object.File
	loadedBy map[*object.File]*object.File
	// lacksDriver means that a library comes from the host's driver, and
	// lacksOthers that one was not read for another reason.
	lacksDriver, lacksOthers bool
	findings                 []Finding
}

// loadIn does what the loader would do with a file in an image.
func (l *loader) loadIn(image *Image, root *object.File) Finding {
	p := &process{loader: l, image: image, files: []*object.File{root}, byName: map[string]*object.File{root.Soname: root}, loadedBy: map[*object.File]*object.File{}}
	if root.Program && path.IsAbs(root.Interpreter) && image.files.Lookup(root.Interpreter) == nil && l.named[path.Base(root.Interpreter)] == nil {
		p.report(root, found(Cannot, "its loader %s is not in the image", root.Interpreter).withRemedy("build it for the image's C library"))
	}
	for i := 0; i < len(p.files); i++ {
		for _, name := range p.files[i].Needed {
			p.load(name, p.files[i])
		}
	}
	for _, file := range p.files {
		p.checkVersions(file)
		if !strings.Contains(image.Tunables, "glibc.rtld.execstack=2") {
			p.report(file, l.judgeStack(root, file, image.glibc))
		}
	}
	if len(p.findings) == 0 && !p.lacksOthers {
		p.checkSymbols()
	}
	p.checkRuntimes()
	return worst(p.findings...)
}

func (p *process) report(file *object.File, f Finding) {
	if f.Verdict != "" {
		p.findings = append(p.findings, about(file, f))
	}
}

var (
	// driverLibrary matches what the engine brings into a container with a GPU.
	driverLibrary = regexp.MustCompile(`^lib(cuda|cudadebugger|nvidia-[\w-]+|nvcuvid|nvoptix|dxcore|d3d12(core)?|(GLX|EGL)_nvidia)\.so\.`)
	driverSymbol  = regexp.MustCompile(`^(cu[A-Z]|cuvid|cudbg|nvml|Nv|D3D|DXCore)`)
	// partOfMusl matches the names that musl's loader takes for its own.
	partOfMusl = regexp.MustCompile(`^lib(c|pthread|rt|m|dl|util|xnet)\.`)
)

const notInImage = "which is not in the image"

func (p *process) load(name string, by *object.File) {
	if _, loaded := p.byName[name]; loaded {
		return
	}
	file := p.search(name, by)
	switch {
	case driverLibrary.MatchString(name) && !p.own[file]:
		p.lacksDriver, file = true, nil
	case file != nil:
	case p.named[name] != nil:
		file = p.named[name]
		// Installers and those who name several files put libraries where they are found.
		if p.own[file] && (p.Kind == contents.Plain || p.Kind == contents.Wheel) {
			p.report(by, found(Unknown, "it needs %s, which is in the package but not on its RPATH", name))
		}
	default:
		p.lacksOthers = true
		p.report(by, p.judgeMissing(name, by))
	}
	if p.byName[name] = file; file != nil && !slices.Contains(p.files, file) {
		p.files, p.loadedBy[file] = append(p.files, file), by
	}
}

// A place is a folder of the package or of the image.
type place struct {
	folder    string
	inPackage bool
}

// searchPath returns the folders in which a file's libraries are sought first.
// An RPATH also serves the libraries that a file loads, and a RUNPATH does not.
func (p *process) searchPath(by *object.File) (places []place) {
	add := func(file *object.File, folders []string) {
		for _, folder := range folders {
			rest, relative := cutOrigin(folder)
			if relative {
				folder = path.Dir(file.Path) + rest
			}
			places = append(places, place{folder, relative && p.own[file]})
		}
	}
	for file := by; file != nil && len(by.RunPath) == 0; file = p.loadedBy[file] {
		add(file, file.RPath)
	}
	add(by, strings.FieldsFunc(p.image.LibraryPath, func(r rune) bool { return r == ':' || r == ';' }))
	add(by, by.RunPath)
	return places
}

func (p *process) search(name string, by *object.File) *object.File {
	if p.image.musl != nil && partOfMusl.MatchString(name) {
		return p.image.musl
	}
	if path.IsAbs(name) {
		return p.image.files.Lookup(name)
	}
	for _, at := range p.searchPath(by) {
		file := p.image.find(name, []string{at.folder}, by.Machine)
		if at.inPackage {
			file = p.Lookup(path.Join(at.folder, name))
		}
		if file != nil && file.Machine == by.Machine {
			return file
		}
	}
	// A library that comes with the release takes the place of the system's.
	if own := p.named[name]; own != nil && (p.Kind == contents.Debian || !p.own[own]) {
		return own
	}
	return p.image.findInSystem(name, by.Machine)
}

// judgeMissing says Cannot only if nothing else could bring a library.
func (p *process) judgeMissing(name string, by *object.File) Finding {
	if p.own[by] && p.liesBeside(by, name) {
		return found(Unknown, "it needs %s, which lies beside it and was not named", name)
	}
	f := found(Cannot, "it needs %s, %s", name, notInImage).withRemedy("install it there, or ship it")
	if elsewhere := p.image.named[name]; elsewhere != nil {
		f = found(Cannot, "it needs %s, which the image has only in %s", name, path.Dir(elsewhere.Path)).withRemedy("add that folder to LD_LIBRARY_PATH")
		if p.inPython() || strings.Contains(elsewhere.Path, "-packages/") {
			f = f.softened("Python may have loaded it already")
		}
	}
	if slices.ContainsFunc(p.searchPath(by), func(at place) bool { return !at.inPackage && p.image.isMounted(at.folder) }) ||
		slices.ContainsFunc(p.image.Mounted, func(target string) bool {
			return strings.HasPrefix(target, "/usr/lib") || strings.HasPrefix(target, "/lib")
		}) {
		f = f.softened("a mount may bring it")
	}
	return p.unlessInstalled(f, name)
}

func (p *process) inPython() bool { return p.files[0].PythonModule || p.Kind == contents.Wheel }

// bringsNoLibrary matches common dependencies that no binary finds its libraries in.
var bringsNoLibrary = regexp.MustCompile(`^(numpy|scipy|packaging|typing[-_]extensions|setuptools|pillow|requests|pyyaml|six|filelock|tqdm|` +
	`fastrlock|jinja2|diskcache|libc6|libgcc-s1|libstdc\+\+6|__\w+)$`)

// unlessInstalled softens a finding about a library that may yet be installed.
func (p *process) unlessInstalled(f Finding, library string) Finding {
	if p.image.Changes {
		return f.softened("the cell's setup may install it")
	}
	stem, _, _ := strings.Cut(strings.ReplaceAll(library, "_", "-"), ".")
	if at := slices.IndexFunc(p.Depends, func(d string) bool {
		return !bringsNoLibrary.MatchString(d) || stem != "" && strings.HasPrefix(d, stem)
	}); at >= 0 {
		return f.softened("one of its dependencies may bring it")
	}
	return f
}

// checkVersions compares the symbol versions that a file needs with those of the
// libraries that were found. musl's loader ignores them.
func (p *process) checkVersions(file *object.File) {
	for _, need := range slices.SortedStableFunc(slices.Values(file.Versions), newestFirst) {
		library := p.byName[need.Library]
		if p.image.musl != nil || library == nil || len(library.Defines) == 0 || slices.Contains(library.Defines, need.Name) {
			continue
		}
		f := found(Cannot, "it needs %s, which %s lacks", need.Name, library.Name).withRemedy("build it in this image, or use a newer image")
		// Nothing but a new system brings a newer glibc.
		if !strings.HasPrefix(need.Name, "GLIBC_") {
			if p.Kind == contents.Conda {
				continue
			}
			if p.inPython() && slices.ContainsFunc(p.image.files.Files, func(other *object.File) bool { return slices.Contains(other.Defines, need.Name) }) {
				f = f.softened("Python may load the image's other copy")
			}
			if p.image.Changes {
				f = f.softened("the cell's setup may install it")
			}
		}
		p.report(file, f)
		return
	}
}

var pythonSymbol = regexp.MustCompile(`^_?Py`)

// checkSymbols looks for a symbol of the package's that nothing defines.
func (p *process) checkSymbols() {
	for _, file := range filter(p.files, func(f *object.File) bool { return p.own[f] }) {
		for _, symbol := range file.Imports {
			defines := func(f *object.File) bool { return f.Exports(symbol.Name) }
			if slices.ContainsFunc(p.files, defines) || p.lacksDriver && driverSymbol.MatchString(symbol.Name) || pythonSymbol.MatchString(symbol.Name) {
				continue
			}
			f := found(Cannot, "it needs the symbol %s, which none of its libraries in the image defines", symbol.Name).
				withRemedy("build it against the image's versions of them")
			// A library may count on whatever opens it, unless the symbol's version names a library.
			if !p.files[0].Program && symbol.Version == "" {
				hosts := filter(slices.Concat(p.part.files, p.image.files.Files), defines)
				if slices.ContainsFunc(hosts, func(f *object.File) bool { return f.Program }) {
					continue
				}
				if len(hosts) > 0 {
					f = f.softened(hosts[0].Name + " does, and may be loaded already")
				}
			}
			p.report(file, p.unlessInstalled(f, ""))
			return
		}
	}
}

var gpuRuntime = regexp.MustCompile(`^lib(cudart|cuda|amdhip64|hsa-runtime64|sycl)(-\w+)?\.so`)

// checkRuntimes tells of a second copy of a GPU runtime. Each keeps its own
// state, so that what one has made means nothing to the other.
func (p *process) checkRuntimes() {
	first := map[string]*object.File{}
	for _, file := range p.files {
		match := gpuRuntime.FindStringSubmatch(path.Base(file.Path))
		if match == nil {
			continue
		}
		switch name, other := match[1], first[match[1]]; {
		case name == "cuda":
			p.report(file, found(Unknown, "it is a copy of the driver's library, which suits only one version of the driver").withRemedy("leave it out"))
		case other != nil:
			p.report(p.files[0], found(Unknown, "it loads two copies of lib%s, %s and %s", name, other.Name, file.Name).withRemedy("link everything against one"))
		case p.own[file]:
			if at := slices.IndexFunc(p.image.files.Files, func(f *object.File) bool { return strings.HasPrefix(path.Base(f.Path), "lib"+name+".so") }); at >= 0 {
				note := fmt.Sprintf("%s is a second copy of a GPU runtime, beside %s", file.Name, p.image.files.Files[at].Name)
				p.findings = append(p.findings, Finding{Notes: []string{note}})
			}
		}
		first[match[1]] = file
	}
}

// newestFirst orders versions so that a reason names the one that sets the floor.
func newestFirst(a, b object.Version) int {
	number := func(v object.Version) string { return v.Name[strings.LastIndex(v.Name, "_")+1:] }
	isGlibc := func(v object.Version) bool { return strings.HasPrefix(v.Name, "GLIBC_") }
	switch {
	case isGlibc(a) == isGlibc(b):
		return version.Compare(number(b), number(a))
	case isGlibc(a):
		return -1
	default:
		return 1
	}
}
