package object_test

import (
	"bytes"
	"io"
	"testing"

	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/gpucode"
	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/object"
	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/sample"
)

func section(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

// checkCode holds for any input: each module was paid for with some bytes.
func checkCode(t *testing.T, code gpucode.Code, size int) {
	t.Helper()
	count := 0
	for _, module := range code.Modules {
		if count += module.Count; module.Count < 1 || len(module.Entries) == 0 {
			t.Errorf("an empty module: %+v", module)
		}
	}
	if count > size+1 {
		t.Errorf("%d modules in %d bytes", count, size)
	}
}

// The first two call the parsers themselves, since Read would hide a panic.
func FuzzFatbin(f *testing.F) {
	f.Add(sample.Fatbin("sm_80 sm_90a compute_90/8.4", "stub sm_52"))
	f.Add(sample.Fatbin("cuda12 lz4 sm_100f", "zstd sm_120 compute_120/9.0 lto"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var code gpucode.Code
		if code.ReadFatbin(section(data)) == nil {
			checkCode(t, code, len(data))
		}
	})
}

func FuzzBundles(f *testing.F) {
	bundle := sample.Bundle(5, "gfx90a:xnack-", "gfx11-generic")
	f.Add(bundle)
	for version := 1; version <= 3; version++ {
		f.Add(bytes.TrimRight(sample.Compressed(version, bundle), "\x00"))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var code gpucode.Code
		if code.ReadBundles(section(data)) == nil {
			checkCode(t, code, len(data))
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(".version 8.4\n.target sm_90a\n"))
	f.Add(sample.Bundle(5, "gfx906")[4096:][:64])
	f.Add([]byte(gpucode.SPIRVMagic + "0123456789abcdef"))
	if !testing.Short() {
		f.Add(sample.Needing(f, "libc.so.6", "GLIBC_2.38"))
		f.Add(sample.Library{Soname: "liba.so", Fatbin: sample.Fatbin("sm_80")}.Build(f))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if file, err := object.Read(section(data)); err == nil {
			checkCode(t, file.Code, len(data))
		}
	})
}
