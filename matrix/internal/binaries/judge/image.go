package judge

import (
	"debug/elf"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/contents"
	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/object"
)

// An Image is a system's real libraries, and how a container of it is started.
// Copies may differ in their exported fields.
type Image struct {
	// LibraryPath is LD_LIBRARY_PATH, and Tunables is GLIBC_TUNABLES.
	LibraryPath, Tunables string
	// Mounted holds the folders whose content comes from elsewhere.
	Mounted []string
	// Changes means that steps run first which may install anything.
	Changes bool
	// ForwardCompatible means that it may bring a newer libcuda than the host's.
	ForwardCompatible bool

	*imageFiles
}

type imageFiles struct {
	files  *contents.Package
	named  map[string]*object.File
	cached map[string][]string
	cpu    elf.Machine
	glibc  string
	// musl is the C library of an image that has no glibc.
	musl *object.File
}

var compatDriver = regexp.MustCompile(`compat[^/]*/(.*/)?libcuda\.so`)

// NewImage prepares an image's files for look-ups.
func NewImage(p *contents.Package) *Image {
	files := &imageFiles{files: p, named: p.ByName(), cached: map[string][]string{}}
	for _, name := range p.Cached {
		files.cached[path.Base(name)] = append(files.cached[path.Base(name)], name)
	}
	if shell := p.Lookup("/bin/sh"); shell != nil {
		files.cpu = shell.Machine
	}
	image := &Image{LibraryPath: p.Env["LD_LIBRARY_PATH"], Tunables: p.Env["GLIBC_TUNABLES"], imageFiles: files}
	for _, file := range p.Files {
		image.ForwardCompatible = image.ForwardCompatible || compatDriver.MatchString(file.Path)
		if file == p.Lookup("/lib/ld-musl-x86_64.so.1") || file == p.Lookup("/lib/ld-musl-aarch64.so.1") {
			files.musl = file
		}
	}
	for _, cpu := range []elf.Machine{files.cpu, elf.EM_X86_64, elf.EM_AARCH64} {
		if libc := image.findInSystem("libc.so.6", cpu); libc != nil && len(libc.Defines) > 0 {
			defined := &object.File{}
			for _, name := range libc.Defines {
				defined.Versions = append(defined.Versions, object.Version{Name: name})
			}
			files.cpu, files.glibc, files.musl = cpu, Newest(defined, "GLIBC"), nil
			break
		}
	}
	return image
}

// find looks in some folders. The loader passes over a file for another CPU.
func (i *Image) find(name string, folders []string, cpu elf.Machine) *object.File {
	for _, folder := range folders {
		if file := i.files.Lookup(path.Join("/", folder, name)); file != nil && file.Machine == cpu {
			return file
		}
	}
	return nil
}

// findInSystem looks where the loader does when nothing tells it where.
func (i *Image) findInSystem(name string, cpu elf.Machine) *object.File {
	var folders []string
	for _, cached := range i.cached[name] {
		folders = append(folders, path.Dir(cached))
	}
	triplet := map[elf.Machine]string{elf.EM_X86_64: "x86_64-linux-gnu", elf.EM_AARCH64: "aarch64-linux-gnu"}[cpu]
	folders = append(folders, "/lib/"+triplet, "/usr/lib/"+triplet, "/lib64", "/usr/lib64", "/lib", "/usr/lib")
	if i.musl != nil {
		folders = append(folders, "/usr/local/lib")
	}
	return i.find(name, folders, cpu)
}

// isMounted reports whether the image does not show what is in a folder.
func (i *Image) isMounted(folder string) bool {
	return !path.IsAbs(folder) || slices.ContainsFunc(i.Mounted, func(mount string) bool {
		return strings.HasPrefix(folder+"/", mount+"/") || strings.HasPrefix(mount, folder+"/")
	})
}
