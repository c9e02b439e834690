// Package contents finds the binaries in a file, a folder, an archive or an
// image. A name in an archive never reaches the file system: members are read
// one at a time, from memory or from one scratch file.
package contents

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"path"
	"regexp"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/object"
)

// A Kind says how a package gets installed.
type Kind int

// The kinds.
const (
	// Plain is a folder or an archive without metadata.
	Plain Kind = iota
	// Single is one file, without whatever lies beside it.
	Single
	Wheel
	Conda
	Debian
	// Image is a whole system.
	Image
)

// A Package is files that are installed together.
type Package struct {
	Name  string
	Kind  Kind
	Files []*object.File
	// Depends names the packages that are installed with it.
	Depends []string
	// Tensile lists the targets of the kernel files that rocBLAS and hipBLASLt
	// load from beside themselves, by "rocblas" or "hipblaslt".
	Tensile map[string][]string
	// Foreign names one binary for another operating system, if it has any.
	Foreign string
	// Damage tells of a library in an image that cannot be read.
	Damage error
	// Cached holds the paths in an image's /etc/ld.so.cache, and Env its variables.
	Cached []string
	Env    map[string]string

	byPath map[string]*object.File
	links  map[string]string
}

func newPackage(name string, kind Kind) *Package {
	return &Package{Name: name, Kind: kind, Env: map[string]string{}, Tensile: map[string][]string{}, byPath: map[string]*object.File{}, links: map[string]string{}}
}

// Lookup returns the binary at a path, following links, or nil.
func (p *Package) Lookup(name string) *object.File {
	const maxLinks = 40
	at, rest := "/", strings.Split(name, "/")
	for followed := 0; len(rest) > 0; {
		next := path.Join(at, rest[0])
		rest = rest[1:]
		target, isLink := p.links[next]
		if !isLink {
			at = next
			continue
		}
		if followed++; followed > maxLinks {
			return nil
		}
		if rest = append(strings.Split(target, "/"), rest...); path.IsAbs(target) {
			at = "/"
		}
	}
	return p.byPath[at]
}

// ByName returns the binaries by every name that they go by: the soname, the
// file's own and those of links.
func (p *Package) ByName() map[string]*object.File {
	named := map[string]*object.File{}
	for link := range p.links {
		if file := p.Lookup(link); file != nil {
			if other := named[path.Base(link)]; other == nil || file.Path < other.Path {
				named[path.Base(link)] = file
			}
		}
	}
	for _, file := range p.Files {
		named[file.Soname], named[path.Base(file.Path)] = file, file
	}
	delete(named, "")
	return named
}

var tensileFile = regexp.MustCompile(`/(rocblas|hipblaslt)/(?:[^/]+/)?library/.*?(gfx[0-9a-f]+(?:(?:-\d+)?-generic)?)[^/]*(?:/[^/]+)?\.(?:co|hsaco)$`)

// noteTensile reports whether a path is one of Tensile's kernel files. Their
// names say enough, which spares reading gigabytes.
func (p *Package) noteTensile(name string) bool {
	if !strings.Contains(name, "/library/") {
		return false
	}
	match := tensileFile.FindStringSubmatch(name)
	if match != nil && !strings.Contains(strings.Join(p.Tensile[match[1]], " ")+" ", match[2]+" ") {
		p.Tensile[match[1]] = append(p.Tensile[match[1]], match[2])
	}
	return match != nil
}

var (
	requirement = regexp.MustCompile(`(?i)^Requires-Dist:\s*([\w.-]+)`)
	depends     = regexp.MustCompile(`(?im)^(?:Pre-)?Depends:(.*(?:\n[ \t].*)*)`)
	packageName = regexp.MustCompile(`(?:^|[,|])\s*([\w.+-]+)`)
)

// readMetadata reads a member that describes the package, and ignores any other.
func (p *Package) readMetadata(name string, r io.Reader) error {
	const largest = 16 << 20
	r = io.LimitReader(r, largest)
	switch {
	case p.Kind == Image && name == "/etc/ld.so.cache":
		// The cache ends in the libraries' paths, as C strings.
		data, err := io.ReadAll(r)
		for text := range bytes.SplitSeq(data, []byte{0}) {
			if bytes.HasPrefix(text, []byte("/")) {
				p.Cached = append(p.Cached, string(text))
			}
		}
		return err
	case p.Kind == Image:
	case strings.HasSuffix(name, ".dist-info/METADATA"):
		if p.Kind == Plain {
			p.Kind = Wheel
		}
		for lines := bufio.NewScanner(r); lines.Scan() && lines.Text() != ""; {
			if match := requirement.FindStringSubmatch(lines.Text()); match != nil {
				p.Depends = append(p.Depends, strings.ToLower(match[1]))
			}
		}
	case name == "/info/index.json", path.Dir(name) == "/conda-meta" && path.Ext(name) == ".json":
		var index struct{ Depends []string }
		if json.NewDecoder(r).Decode(&index) == nil && index.Depends != nil {
			p.Kind = Conda
			for _, spec := range index.Depends {
				dependency, _, _ := strings.Cut(spec, " ")
				p.Depends = append(p.Depends, dependency)
			}
		}
	case p.Kind == Debian && name == "/control":
		data, err := io.ReadAll(r)
		for _, field := range depends.FindAllStringSubmatch(string(data), -1) {
			for _, match := range packageName.FindAllStringSubmatch(field[1], -1) {
				p.Depends = append(p.Depends, match[1])
			}
		}
		return err
	}
	return nil
}
