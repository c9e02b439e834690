// Package gpucode lists the GPU code in NVIDIA's fat binaries, AMD's offload
// bundles and bare kernel files. It reads headers and skips the code itself, so
// its memory does not grow with the file.
package gpucode

import (
	"cmp"
	"fmt"
	"io"
	"slices"
)

// A Kind is a form of GPU code.
type Kind int

// The kinds.
const (
	// Unknown is a form that this package does not understand.
	Unknown Kind = iota
	// SASS is NVIDIA's machine code.
	SASS
	// PTX is NVIDIA's portable code, which the driver compiles.
	PTX
	// GFX is AMD's machine code.
	GFX
	// SPIRV is portable code, which the driver compiles.
	SPIRV
)

// An Entry is one form of a module's kernels.
type Entry struct {
	Kind Kind
	// SM is 86 for sm_86. Suffix is "a" for code that only that GPU runs, and "f"
	// for code that only its family runs.
	SM     int
	Suffix string
	// ISA is the version of PTX, such as 8.0.
	ISA string
	// Zstd marks a compression that older NVIDIA drivers cannot undo.
	Zstd bool
	// Target is an AMD processor with its features, such as gfx90a:xnack-.
	Target string
}

// Name returns what compilers call the entry's target.
func (e Entry) Name() string {
	switch e.Kind {
	case SASS:
		return fmt.Sprintf("sm_%d%s", e.SM, e.Suffix)
	case PTX:
		return fmt.Sprintf("compute_%d%s", e.SM, e.Suffix)
	case SPIRV:
		return "SPIR-V"
	default:
		return e.Target
	}
}

// A Module is the kernels of one source file. A GPU needs one of its entries.
type Module struct {
	// Vendor is empty for code that is not tied to one.
	Vendor  string
	Entries []Entry
	// Count is the number of modules that have just these entries.
	Count int
}

// Code is all the GPU code of a file.
type Code struct {
	Modules []Module
	// CUDA is the major version of the toolkit that made it, or 0.
	CUDA int
	// ObjectVersion is the newest version among AMD's code objects, or 0.
	ObjectVersion int
	// Compressed means that some offload bundle is compressed.
	Compressed bool

	// index finds a module by its entries.
	index map[string]int
}

// maxEntries is far above the few dozen targets of a real module, and above
// the few hundred combinations of them in a real file.
const maxEntries = 10_000

var errTooVaried = fmt.Errorf("it has more than %d kinds of GPU code", maxEntries)

// Add counts one module.
func (c *Code) Add(vendor string, entries ...Entry) error {
	slices.SortFunc(entries, CompareEntries)
	entries = slices.Compact(entries)
	key := fmt.Sprint(vendor, entries)
	if at, seen := c.index[key]; seen {
		c.Modules[at].Count++
		return nil
	}
	if len(c.Modules) == maxEntries {
		return errTooVaried
	}
	if c.index == nil {
		c.index = map[string]int{}
	}
	c.index[key] = len(c.Modules)
	c.Modules = append(c.Modules, Module{Vendor: vendor, Entries: slices.Clone(entries), Count: 1})
	return nil
}

// CompareEntries orders entries by kind, and then from older GPUs to newer.
func CompareEntries(a, b Entry) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.SM, b.SM), cmp.Compare(a.Suffix, b.Suffix),
		cmp.Compare(generationDigits(a.Target), generationDigits(b.Target)), cmp.Compare(a.Target, b.Target), cmp.Compare(a.ISA, b.ISA))
}

// generationDigits makes gfx906 sort before gfx1030.
func generationDigits(target string) int {
	if len(target) > 3 && target[3] == '1' {
		return 2
	}
	return 1
}

// readAt fills p, and says where the data ended if it cannot.
func readAt(r io.ReaderAt, p []byte, at int64) error {
	n, err := r.ReadAt(p, at)
	switch {
	case n == len(p):
		return nil
	case err == io.EOF:
		return fmt.Errorf("it is cut short at byte %d", at+int64(n))
	default:
		return err
	}
}

// skipPadding returns the offset of the first byte from at on that is not
// zero, or the size of r if there is none.
func skipPadding(r *io.SectionReader, at int64) (int64, error) {
	var buffer [512]byte
	for at < r.Size() {
		chunk := buffer[:min(int64(len(buffer)), r.Size()-at)]
		if err := readAt(r, chunk, at); err != nil {
			return 0, err
		}
		if i := slices.IndexFunc(chunk, func(b byte) bool { return b != 0 }); i >= 0 {
			return at + int64(i), nil
		}
		at += int64(len(chunk))
	}
	return r.Size(), nil
}

// readAll calls read for each of the records that lie in r, with zeros between
// them. That function returns the record's size.
func readAll(r *io.SectionReader, what string, read func(rest *io.SectionReader) (int64, error)) error {
	for at := int64(0); ; {
		start, err := skipPadding(r, at)
		if err != nil || start == r.Size() {
			return err
		}
		size, err := read(io.NewSectionReader(r, start, r.Size()-start))
		if err != nil {
			return fmt.Errorf("the %s at byte %d is damaged: %w", what, start, err)
		}
		at = start + size
	}
}
