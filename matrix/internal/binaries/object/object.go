// Package object reads what one library, program or kernel file holds and needs.
package object

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/gpucode"
	"github.com/gpumatrix/gpumatrix/matrix/internal/compat"
)

// A File is one binary.
type File struct {
	// Path is the place in its package, with a leading slash. Name is what a
	// user knows it by.
	Path, Name string
	Size       int64
	Code       gpucode.Code
	// Machine is the CPU that it is for, and zero for a file of GPU code alone.
	Machine elf.Machine
	// Interpreter is the loader that a program names.
	Interpreter string
	Program     bool
	// Opaque means that it has needs, but not the section headers that lead to them.
	Opaque bool
	// PythonModule means that Python can import it.
	PythonModule bool
	// ExecutableStack means that it asks for a stack from which code can run.
	ExecutableStack bool

	Soname         string
	Needed         []string
	RPath, RunPath []string
	// Versions are the symbol versions that it needs, and Defines those that it has.
	Versions []Version
	Defines  []string
	// Imports are the symbols that it cannot do without.
	Imports []Symbol
	exports []uint64
}

// A Version is a symbol version, such as GLIBC_2.34, and the library that should have it.
type Version struct{ Library, Name string }

// A Symbol is a name and, if it has one, its version.
type Symbol struct{ Name, Version string }

// HeadSize is how much of a file's start Recognise needs.
const HeadSize = 64

// Recognise reports whether Read understands a file, by its name and its start.
func Recognise(name string, head []byte) bool {
	for _, magic := range []string{gpucode.ELFMagic, gpucode.FatbinMagic, gpucode.BundleMagic, gpucode.CompressedBundleMagic, gpucode.SPIRVMagic} {
		if bytes.HasPrefix(head, []byte(magic)) {
			return true
		}
	}
	return path.Ext(name) == ".ptx"
}

// Read reads a file that Recognise has accepted.
func Read(r *io.SectionReader) (file *File, err error) {
	// Package debug/elf says of itself that malformed input can make it panic.
	defer func() {
		if problem := recover(); problem != nil {
			file, err = nil, fmt.Errorf("it is malformed: %v", problem)
		}
	}()
	head := make([]byte, min(r.Size(), HeadSize))
	if _, err := io.ReadFull(io.NewSectionReader(r, 0, r.Size()), head); err != nil {
		return nil, err
	}
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	file = &File{Size: r.Size()}
	switch {
	case gpucode.IsDeviceELF(head):
		err = file.Code.ReadDeviceELF(r)
	case starts(gpucode.ELFMagic):
		err = file.readELF(r)
	case starts(gpucode.FatbinMagic):
		err = file.Code.ReadFatbin(r)
	case starts(gpucode.BundleMagic), starts(gpucode.CompressedBundleMagic):
		err = file.Code.ReadBundles(r)
	case starts(gpucode.SPIRVMagic):
		const headerSize = 20
		if r.Size() < headerSize || r.Size()%4 != 0 {
			return nil, errCutShort
		}
		err = file.Code.Add("", gpucode.Entry{Kind: gpucode.SPIRV})
	default:
		err = file.Code.ReadPTX(r)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errCutShort
	}
	return file, err
}

var errCutShort = errors.New("it is cut short")

func (file *File) readELF(r *io.SectionReader) error {
	f, err := elf.NewFile(r)
	if err != nil {
		return fmt.Errorf("it is not a whole ELF file: %w", err)
	}
	fits := func(at, size uint64) bool { return size == 0 || at <= uint64(r.Size()) && size <= uint64(r.Size())-at }
	for _, section := range f.Sections {
		if section.Type != elf.SHT_NOBITS && section.Type != elf.SHT_NULL && !fits(section.Offset, section.FileSize) {
			return errCutShort
		}
	}
	// A file of debug information has the headers of its library, but no content.
	if text := f.Section(".text"); text != nil && text.Type == elf.SHT_NOBITS {
		return nil
	}
	for _, segment := range f.Progs {
		if !fits(segment.Off, segment.Filesz) {
			return errCutShort
		}
	}
	if f.Type == elf.ET_EXEC || f.Type == elf.ET_DYN {
		if err := file.readDynamic(f); err != nil {
			return err
		}
	}
	return file.readGPUSections(f, r)
}

func (file *File) readGPUSections(f *elf.File, r io.ReaderAt) error {
	if len(f.Sections) == 0 {
		// Without section headers nothing says where GPU code or symbols are.
		return file.Code.Add("", gpucode.Entry{})
	}
	for _, section := range f.Sections {
		data := io.NewSectionReader(r, int64(section.Offset), int64(section.FileSize))
		var err error
		switch name := section.Name; {
		case name == ".rocm_kpack_ref":
			// The code is in an archive elsewhere.
			err = file.Code.Add(compat.AMD, gpucode.Entry{})
		case section.Type == elf.SHT_NOBITS:
		// After linking, the relocatable code is a leftover that no driver loads.
		case name == ".nv_fatbin", name == "__nv_relfatbin" && f.Type == elf.ET_REL:
			err = file.Code.ReadFatbin(data)
		case name == ".hip_fatbin":
			err = file.Code.ReadBundles(data)
		case strings.HasPrefix(name, gpucode.BundleMagic+"sycl-spir64") && !strings.Contains(name, "spir64_"):
			err = file.Code.Add(compat.Intel, gpucode.Entry{Kind: gpucode.SPIRV})
		case name == ".llvm.offloading", strings.HasPrefix(name, gpucode.BundleMagic) && !strings.Contains(name, "host-") && !strings.Contains(name, "spir64_"):
			err = file.Code.Add("", gpucode.Entry{})
		case strings.HasPrefix(name, gpucode.BundleMagic+"sycl-spir64_gen") && f.Section(gpucode.BundleMagic+"sycl-spir64") == nil:
			err = file.Code.Add(compat.Intel, gpucode.Entry{})
		}
		if err != nil {
			return fmt.Errorf("in section %q: %w", section.Name, err)
		}
	}
	return nil
}
