package object

import (
	"debug/elf"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"slices"
	"strings"
)

// largestTable is several times the symbol table of the largest frameworks.
const largestTable = 256 << 20

// readDynamic reads what the system's loader would.
func (file *File) readDynamic(f *elf.File) error {
	file.Machine = f.Machine
	// On x86, a file that says nothing gets an executable stack.
	file.ExecutableStack = f.Machine == elf.EM_X86_64
	for _, segment := range f.Progs {
		switch segment.Type {
		case elf.PT_GNU_STACK:
			file.ExecutableStack = segment.Flags&elf.PF_X != 0
		case elf.PT_DYNAMIC:
			file.Opaque = f.SectionByType(elf.SHT_DYNAMIC) == nil
		case elf.PT_INTERP:
			name, err := io.ReadAll(io.LimitReader(segment.Open(), 4096))
			if err != nil {
				return err
			}
			file.Interpreter = strings.TrimRight(string(name), "\x00")
		}
	}
	if err := checkTables(f); err != nil {
		return err
	}
	values := map[elf.DynTag][]string{}
	for _, tag := range []elf.DynTag{elf.DT_SONAME, elf.DT_NEEDED, elf.DT_RPATH, elf.DT_RUNPATH} {
		var err error
		if values[tag], err = f.DynString(tag); err != nil {
			return fmt.Errorf("its dynamic section is damaged: %w", err)
		}
	}
	folders := func(tag elf.DynTag) []string {
		return strings.FieldsFunc(strings.Join(values[tag], ":"), func(r rune) bool { return r == ':' })
	}
	file.Soname, file.Needed = strings.Join(values[elf.DT_SONAME], ""), values[elf.DT_NEEDED]
	// The loader ignores an RPATH beside a RUNPATH.
	if file.RunPath = folders(elf.DT_RUNPATH); len(file.RunPath) == 0 {
		file.RPath = folders(elf.DT_RPATH)
	}
	file.Program = f.Type == elf.ET_EXEC || file.Interpreter != "" && file.Soname == ""
	if err := file.readSymbols(f); err != nil {
		return fmt.Errorf("its symbols are damaged: %w", err)
	}
	return nil
}

// checkTables refuses tables that debug/elf would load whole, whatever their size.
func checkTables(f *elf.File) error {
	for _, section := range f.Sections {
		switch section.Type {
		case elf.SHT_DYNAMIC, elf.SHT_DYNSYM, elf.SHT_GNU_VERSYM, elf.SHT_GNU_VERNEED, elf.SHT_GNU_VERDEF:
			if int(section.Link) >= len(f.Sections) || max(section.Size, f.Sections[section.Link].Size) > largestTable {
				return fmt.Errorf("its table %q is damaged or over %d MB", section.Name, largestTable>>20)
			}
		}
	}
	return nil
}

func (file *File) readSymbols(f *elf.File) error {
	symbols, err := f.DynamicSymbols()
	if errors.Is(err, elf.ErrNoSymbols) {
		return nil
	}
	if err != nil {
		return err
	}
	for _, s := range symbols {
		switch binding := elf.ST_BIND(s.Info); {
		case s.Section == elf.SHN_UNDEF && binding == elf.STB_GLOBAL:
			file.Imports = append(file.Imports, Symbol{s.Name, s.Version})
		case s.Section != elf.SHN_UNDEF && binding != elf.STB_LOCAL:
			file.exports = append(file.exports, maphash.String(seed, s.Name))
			file.PythonModule = file.PythonModule || !file.Program && strings.HasPrefix(s.Name, "PyInit_")
		}
	}
	slices.Sort(file.exports)
	if f.SectionByType(elf.SHT_GNU_VERSYM) == nil {
		return nil
	}
	needs, err := f.DynamicVersionNeeds()
	if err != nil {
		return err
	}
	for _, need := range needs {
		for _, version := range need.Needs {
			if version.Flags&elf.VER_FLG_WEAK == 0 {
				file.Versions = append(file.Versions, Version{need.Name, version.Dep})
			}
		}
	}
	defined, err := f.DynamicVersions()
	for _, version := range defined {
		file.Defines = append(file.Defines, version.Name)
	}
	return err
}

// Exports are kept as hashes, for an image has millions of long names.
var seed = maphash.MakeSeed()

// Exports reports whether the file defines a symbol for others.
func (file *File) Exports(name string) bool {
	_, found := slices.BinarySearch(file.exports, maphash.String(seed, name))
	return found
}

// Musl reports whether the file is linked against musl rather than glibc.
func (file *File) Musl() bool {
	return strings.Contains(file.Interpreter, "ld-musl") ||
		slices.ContainsFunc(file.Needed, func(name string) bool { return strings.HasPrefix(name, "libc.musl") || name == "libc.so" })
}

// Glibc reports whether the file is linked against glibc.
func (file *File) Glibc() bool {
	return slices.ContainsFunc(file.Versions, func(v Version) bool { return strings.HasPrefix(v.Name, "GLIBC_") && v.Library != "libgcc_s.so.1" })
}
