package contents

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/object"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
)

// The limits on what one named file or folder may hold. Real wheels reach
// several gigabytes, and shrink to no less than a twentieth.
const (
	leastAllowance = 8 << 30
	largestRatio   = 50
	maxMembers     = 2_000_000
	maxNesting     = 3
	// A member up to this size is read in memory, and a larger one from a scratch file.
	largestInMemory = 16 << 20
	// headSize covers the mark of a tar file, which lies furthest in.
	headSize = 512
)

// A reader collects the packages of one named file or folder.
type reader struct {
	ctx      context.Context
	packages []*Package
	// allowed and expanded count the bytes that archives may and do unpack to.
	allowed, expanded int64
	members, nesting  int
}

// Read returns the packages in a file or folder. There is more than one if it
// holds archives, as a folder of wheels does.
func Read(ctx context.Context, name string) ([]*Package, error) {
	r := &reader{ctx: ctx, allowed: leastAllowance}
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		err = r.readFolder(name)
	case info.Mode().IsRegular():
		err = r.readFile(name, info.Size())
	default:
		err = errors.New("it is neither a file nor a folder")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return r.packages, nil
}

// ReadImage reads an image that an engine holds. The name leads those of its files.
func ReadImage(ctx context.Context, from engine.Exporter, ref, name string) (*Package, error) {
	// The stream is not compressed, and an image can be of any size.
	r := &reader{ctx: ctx, allowed: 1 << 62}
	image := r.start(name, Image)
	err := from.Export(ctx, ref, func(env []string, files io.Reader) error {
		for _, variable := range env {
			name, value, _ := strings.Cut(variable, "=")
			image.Env[name] = value
		}
		return r.readTar(image, files)
	})
	return image, err
}

func (r *reader) start(name string, kind Kind) *Package {
	r.packages = append(r.packages, newPackage(name, kind))
	return r.packages[len(r.packages)-1]
}

func (r *reader) readFile(name string, size int64) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	r.allowed += max(0, largestRatio*size-leastAllowance)
	data := io.NewSectionReader(file, 0, size)
	if !object.Recognise(name, headOf(data)) {
		return r.readArchive(name, data)
	}
	p := r.start(name, Single)
	if err := p.addBinary("/"+filepath.Base(name), name, data); err != nil {
		return err
	}
	// rocBLAS is no use without the kernel files beside it.
	for _, library := range []string{"rocblas", "hipblaslt"} {
		if strings.HasPrefix(filepath.Base(name), "lib"+library) {
			_ = fs.WalkDir(os.DirFS(filepath.Dir(name)), library, func(kernels string, _ fs.DirEntry, _ error) error { // The folder may be absent.
				p.noteTensile("/" + kernels)
				return nil
			})
		}
	}
	return nil
}

func (r *reader) readFolder(root string) error {
	p := r.start(root, Plain)
	return fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return cmp.Or(err, r.ctx.Err())
		}
		onDisk := filepath.Join(root, filepath.FromSlash(name))
		if entry.Type() == fs.ModeSymlink {
			target, err := os.Readlink(onDisk)
			if err != nil || !filepath.IsAbs(target) && filepath.IsLocal(filepath.Join(path.Dir(name), target)) {
				p.links["/"+name] = filepath.ToSlash(target)
				return err
			}
		}
		// Some build tools make their output of links to files elsewhere.
		info, err := os.Stat(onDisk)
		if err != nil || !info.Mode().IsRegular() {
			return nil
		}
		file, err := os.Open(onDisk)
		if err != nil {
			return err
		}
		defer file.Close()
		r.allowed, r.expanded = max(leastAllowance, largestRatio*info.Size()), 0
		return r.readMember(p, name, onDisk, info.Size(), io.NewSectionReader(file, 0, info.Size()))
	})
}

var (
	// Other archives deep in a package are data, such as the inputs of its tests.
	innerArchive  = regexp.MustCompile(`\.(whl|conda|deb)$|^/[^/]+\.(zip|tar|tgz|txz|tar\.(gz|bz2|xz|zst))$`)
	libraryName   = regexp.MustCompile(`\.so(\.\d+)*$`)
	foreignBinary = regexp.MustCompile(`\.(dll|pyd|dylib)$`)
)

// readMember reads one file of a folder or an archive. Users know it as shown.
func (r *reader) readMember(p *Package, name, shown string, size int64, content io.Reader) error {
	name = path.Clean("/" + name)
	if p.noteTensile(name) {
		return nil
	}
	head := make([]byte, min(size, object.HeadSize))
	_, err := io.ReadFull(content, head)
	whole := io.MultiReader(bytes.NewReader(head), content)
	withData := func(use func(*io.SectionReader) error) error {
		if data, ok := content.(*io.SectionReader); ok {
			return use(io.NewSectionReader(data, 0, size))
		}
		return r.spool(whole, size, use)
	}
	switch {
	case err != nil:
	case object.Recognise(name, head):
		err = withData(func(data *io.SectionReader) error {
			err := p.addBinary(name, shown, data)
			if p.Kind != Image {
				return err
			}
			// An image holds others' test files too, and to a loader a broken one is absent.
			if err != nil && p.Damage == nil && libraryName.MatchString(name) {
				p.Damage = fmt.Errorf("%s: %w", shown, err)
			}
			return nil
		})
	case p.Kind != Image && innerArchive.MatchString(name):
		err = withData(func(data *io.SectionReader) error { return r.readArchive(shown, data) })
	case foreignBinary.MatchString(name), bytes.HasPrefix(head, []byte("\xcf\xfa\xed\xfe")):
		p.Foreign = shown
	case p.Kind != Image && libraryName.MatchString(name) && isTorn(name, head):
		err = errors.New("it is named as a library, but is not an ELF file")
	default:
		err = p.readMetadata(name, whole)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name[1:], err)
	}
	return nil
}

// isTorn tells a damaged library from the other things that bear such names:
// linker scripts, which are text, and macOS's libraries and resource forks.
func isTorn(name string, head []byte) bool {
	return !strings.HasPrefix(path.Base(name), "._") && !bytes.HasPrefix(head, []byte("\xca\xfe\xba\xbe")) &&
		(len(head) < len("\x7fELF") || bytes.IndexByte(head, 0) >= 0)
}

func (p *Package) addBinary(name, shown string, data *io.SectionReader) error {
	file, err := object.Read(data)
	if err != nil {
		return err
	}
	if file.Machine != 0 || len(file.Code.Modules) > 0 {
		file.Path, file.Name = name, shown
		p.Files, p.byPath[name] = append(p.Files, file), file
	}
	return nil
}

// spool makes a stream readable at any offset.
func (r *reader) spool(content io.Reader, size int64, use func(*io.SectionReader) error) error {
	if size <= largestInMemory {
		data := make([]byte, size)
		if _, err := io.ReadFull(content, data); err != nil {
			return err
		}
		return use(io.NewSectionReader(bytes.NewReader(data), 0, size))
	}
	scratch, err := os.CreateTemp("", "gpumatrix-audit-")
	if err != nil {
		return err
	}
	defer os.Remove(scratch.Name())
	defer scratch.Close()
	if _, err := io.CopyN(scratch, content, size); err != nil {
		return err
	}
	return use(io.NewSectionReader(scratch, 0, size))
}

func headOf(data *io.SectionReader) []byte {
	head := make([]byte, headSize)
	n, _ := data.ReadAt(head, 0) // A failure shows again when the file is read.
	return head[:n]
}
