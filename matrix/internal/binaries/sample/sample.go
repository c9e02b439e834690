// Package sample makes small binaries and archives, for tests only.
package sample

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
)

var le = binary.LittleEndian

// Fatbin returns a fat binary of some modules. A module is words such as sm_90a,
// compute_80/8.4 or lto, and the options lz4, zstd, stub and cuda12, which hold
// for the words after them.
func Fatbin(modules ...string) (all []byte) {
	for _, module := range modules {
		var body []byte
		var packing, release string
		kernels := ".text.kernel .entry"
		for word := range strings.FieldsSeq(module) {
			switch {
			case word == "lz4", word == "zstd":
				packing = word
			case word == "stub":
				kernels = ""
			case strings.HasPrefix(word, "cuda"):
				release = "Cuda compilation tools, release " + word[len("cuda"):] + ".0"
			default:
				body = append(body, entry(word, packing, []byte("\x7fELF"+strings.Repeat("\x00", 200)+release+kernels))...)
			}
		}
		all = append(le.AppendUint64(append(all, "\x50\xed\x55\xba\x01\x00\x10\x00"...), uint64(len(body))), body...)
	}
	return all
}

func entry(word, packing string, code []byte) []byte {
	header, stored := make([]byte, 64), code
	name, isa, _ := strings.Cut(word, "/")
	kind, target, _ := strings.Cut(name, "_")
	var sm, major, minor int
	_, _ = fmt.Sscanf(target+" ", "%d", &sm) // LTO has none.
	_, _ = fmt.Sscanf(isa, "%d.%d", &major, &minor)
	flags := map[string]uint64{"a": 0x100000, "f": 0x200000}[strings.TrimLeft(target, "0123456789")]
	switch packing {
	case "lz4":
		stored = make([]byte, lz4.CompressBlockBound(len(code)))
		n, _ := lz4.CompressBlock(code, stored, nil) // The buffer is large enough.
		stored, flags = stored[:n], flags|0x2000
	case "zstd":
		stored, flags = Zstd(code), flags|0x8000
	}
	le.PutUint32(header[16:], uint32(len(stored)))
	stored = append(stored, make([]byte, -len(stored)&7)...)
	le.PutUint16(header, map[string]uint16{"compute": 1, "sm": 2, "lto": 8}[kind])
	le.PutUint32(header[4:], uint32(len(header)))
	le.PutUint64(header[8:], uint64(len(stored)))
	le.PutUint16(header[24:], uint16(minor))
	le.PutUint16(header[26:], uint16(major))
	le.PutUint32(header[28:], uint32(sm))
	le.PutUint64(header[40:], flags)
	le.PutUint64(header[56:], uint64(len(code)))
	return append(header, stored...)
}

// Zstd compresses data.
func Zstd(data []byte) []byte { return zstd.EncodeTo(nil, data) }

// Bundle returns an offload bundle with a code object of some version for each target.
func Bundle(objectVersion int, targets ...string) []byte {
	object := make([]byte, 64)
	copy(object, "\x7fELF\x02\x01\x01\x40")
	object[8], object[18] = byte(objectVersion-2), 224
	const tableSize = 4096
	table := le.AppendUint64([]byte("__CLANG_OFFLOAD_BUNDLE__"), uint64(len(targets)+1))
	add := func(id string, size int) {
		table = append(le.AppendUint64(le.AppendUint64(le.AppendUint64(table, tableSize), uint64(size)), uint64(len(id))), id...)
	}
	add("host-x86_64-unknown-linux-gnu-", 0)
	for _, target := range targets {
		add("hipv4-amdgcn-amd-amdhsa--"+target, len(object))
	}
	return slices.Concat(table, make([]byte, tableSize-len(table)), object, make([]byte, tableSize-len(object)))
}

// Compressed wraps a bundle in a header of some version. The first uses zlib.
func Compressed(version int, bundle []byte) []byte {
	header, packed := le.AppendUint16([]byte("CCOB"), uint16(version)), Zstd(bundle)
	switch version {
	case 1:
		var b bytes.Buffer
		w := zlib.NewWriter(&b)
		_, _ = w.Write(bundle) // A buffer takes everything.
		w.Close()
		header, packed = le.AppendUint32(le.AppendUint16(header, 0), uint32(len(bundle))), b.Bytes()
	case 2:
		header = le.AppendUint32(le.AppendUint32(le.AppendUint16(header, 1), uint32(24+len(packed))), uint32(len(bundle)))
	default:
		header = le.AppendUint64(le.AppendUint64(le.AppendUint16(header, 1), uint64(32+len(packed))), uint64(len(bundle)))
	}
	whole := append(le.AppendUint64(header, 0), packed...)
	return append(whole, make([]byte, -len(whole)&4095)...)
}

// Files holds contents by path.
type Files map[string][]byte

// Write puts the files in a new folder, and returns it.
func (f Files) Write(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	for name, data := range f {
		testbed.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		testbed.Must(t, os.WriteFile(filepath.Join(dir, name), data, 0o755))
	}
	return dir
}

// Zip returns the files as a zip archive.
func (f Files) Zip(t testing.TB) []byte {
	t.Helper()
	var b bytes.Buffer
	archive := zip.NewWriter(&b)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		w, err := archive.Create(name)
		testbed.Must(t, err)
		_, err = w.Write(f[name])
		testbed.Must(t, err)
	}
	testbed.Must(t, archive.Close())
	return b.Bytes()
}

// Tar returns the files as a tar archive.
func (f Files) Tar(t testing.TB) []byte {
	t.Helper()
	var b bytes.Buffer
	archive := tar.NewWriter(&b)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		testbed.Must(t, archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(f[name])), Mode: 0o755}))
		_, err := archive.Write(f[name])
		testbed.Must(t, err)
	}
	testbed.Must(t, archive.Close())
	return b.Bytes()
}

// A Library is the recipe of a shared library.
type Library struct {
	Soname, Source string
	// Fatbin becomes the section that nvcc would write.
	Fatbin []byte
	// Version, if set, is given to all of its symbols.
	Version string
	// Links holds the libraries that it needs.
	Links [][]byte
	Flags []string
}

// Build compiles the library. It needs no C library unless Flags has -lc.
func (l Library) Build(t testing.TB) []byte {
	t.Helper()
	return l.compile(t, "-shared", "-nostdlib", "-Wl,-soname,"+l.Soname)
}

// Program compiles the source as a program, with the C library.
func (l Library) Program(t testing.TB) []byte {
	t.Helper()
	return l.compile(t, "-Wl,--allow-shlib-undefined")
}

func (l Library) compile(t testing.TB, args ...string) []byte {
	t.Helper()
	testbed.Need(t, "gcc")
	files := Files{"versions": []byte(l.Version + " { global: *; };"), "fatbin": l.Fatbin}
	for i, link := range l.Links {
		files[fmt.Sprint("link", i, ".so")] = link
	}
	dir := files.Write(t)
	if l.Fatbin != nil {
		l.Source += fmt.Sprintf("\n"+`__asm__(".pushsection .nv_fatbin,\"a\"\n.incbin \"%s/fatbin\"\n.popsection");`, dir)
	}
	testbed.Must(t, os.WriteFile(dir+"/source.c", []byte(l.Source+"\n"), 0o644))
	args = append(args, "-fPIC", "-o", dir+"/out", dir+"/source.c", "-Wl,--no-as-needed")
	if l.Version != "" {
		args = append(args, "-Wl,--version-script="+dir+"/versions")
	}
	for i := range l.Links {
		args = append(args, fmt.Sprint(dir, "/link", i, ".so"))
	}
	testbed.Must(t, testbed.Command("gcc", append(args, l.Flags...)...))
	built, err := os.ReadFile(dir + "/out")
	testbed.Must(t, err)
	return built
}

// Needing returns a library that needs a symbol version of another, as if it had
// been built on a system that has it.
func Needing(t testing.TB, library, version string) []byte {
	t.Helper()
	newer := Library{Soname: library, Version: version, Source: "int recent(void) { return 0; }"}.Build(t)
	return Library{Soname: "libapp.so", Source: "int recent(void); int use(void) { return recent(); }", Links: [][]byte{newer}}.Build(t)
}
