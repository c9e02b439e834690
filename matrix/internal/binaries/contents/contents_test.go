package contents_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/contents"
	"github.com/gpumatrix/gpumatrix/matrix/internal/binaries/sample"
)

func read(t *testing.T, data []byte) ([]*contents.Package, error) {
	t.Helper()
	return contents.Read(t.Context(), filepath.Join(sample.Files{"download": data}.Write(t), "download"))
}

func gzipped(data []byte) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write(data) // A buffer takes everything.
	w.Close()
	return b.Bytes()
}

var kernels = sample.Files{"lib/kernels.fatbin": sample.Fatbin("sm_80")}

type archive struct {
	data    []byte
	kind    contents.Kind
	depends []string
}

func archives(t testing.TB) map[string]archive {
	t.Helper()
	wheel := sample.Files{
		"lib/kernels.fatbin":     kernels["lib/kernels.fatbin"],
		"a-1.dist-info/METADATA": []byte("Name: a\r\nRequires-Dist: Torch>=2\r\n\r\nRequires-Dist: prose\r\n"),
	}
	index := sample.Files{"info/index.json": []byte(`{"depends": ["libgcc >=14", "cuda-cudart"]}`)}
	conda := sample.Files{"info-a.tar.zst": sample.Zstd(index.Tar(t)), "pkg-a.tar.zst": sample.Zstd(kernels.Tar(t))}
	return map[string]archive{
		"wheel":   {wheel.Zip(t), contents.Wheel, []string{"torch"}},
		"conda":   {conda.Zip(t), contents.Conda, []string{"libgcc", "cuda-cudart"}},
		"tar":     {data: kernels.Tar(t)},
		"tar.gz":  {data: gzipped(kernels.Tar(t))},
		"tar.zst": {data: sample.Zstd(kernels.Tar(t))},
	}
}

func checkArchive(t *testing.T, name string, a archive) {
	t.Helper()
	packages, err := read(t, a.data)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	if p := packages[0]; p.Kind != a.kind || !slices.Equal(p.Depends, a.depends) || len(p.Files) != 1 || p.Files[0].Path != "/lib/kernels.fatbin" {
		t.Errorf("%s: %+v", name, p)
	}
	// A tar archive is padded to 10 KiB after its end.
	path := packages[0].Name
	for size := len(bytes.TrimRight(a.data, "\x00\n")) - 1; size >= 0; size -= 7 {
		testbed.Must(t, os.Truncate(path, int64(size)))
		if _, err := contents.Read(t.Context(), path); err == nil {
			t.Errorf("%s was read though cut at byte %d of %d", name, size, len(a.data))
		}
	}
}

func TestArchivesAreReadWholeOrNotAtAll(t *testing.T) {
	for name, a := range archives(t) {
		checkArchive(t, name, a)
	}
}

func TestDebianPackagesFromTheRealTool(t *testing.T) {
	testbed.Need(t, "dpkg-deb")
	dir := sample.Files{
		"lib/kernels.fatbin": kernels["lib/kernels.fatbin"],
		"DEBIAN/control":     []byte("Package: a\nVersion: 1\nArchitecture: amd64\nMaintainer: none\nDescription: a\nDepends: libc6 (>= 2.34), liba | libb\n"),
	}.Write(t)
	for _, method := range []string{"xz", "gzip", "zstd"} {
		out := filepath.Join(t.TempDir(), "a.deb")
		testbed.Must(t, testbed.Command("dpkg-deb", "-Z"+method, "--build", dir, out))
		data, err := os.ReadFile(out)
		testbed.Must(t, err)
		checkArchive(t, method, archive{data, contents.Debian, []string{"libc6", "liba", "libb"}})
	}
}

func TestBadArchivesAreRefused(t *testing.T) {
	var hugeZip, hugeTar bytes.Buffer
	w := zip.NewWriter(&hugeZip)
	_, err := w.CreateRaw(&zip.FileHeader{Name: "zeros", Method: zip.Deflate, UncompressedSize64: 9 << 30})
	testbed.Must(t, err)
	testbed.Must(t, w.Close())
	testbed.Must(t, tar.NewWriter(&hugeTar).WriteHeader(&tar.Header{Name: "zeros", Size: 100 << 30}))
	nested := kernels.Zip(t)
	for range 3 {
		nested = sample.Files{"inner.whl": nested}.Zip(t)
	}
	for want, inputs := range map[string][][]byte{
		"past the limit of 8 GiB":                       {hugeZip.Bytes(), gzipped(hugeTar.Bytes())},
		"nested more than 3":                            {nested},
		"is not a Linux library":                        {nil, []byte("<html>Not Found</html>")},
		"lib/a.so: it is named":                         {sample.Files{"lib/a.so": make([]byte, 100)}.Zip(t), sample.Files{"lib/a.so": nil}.Tar(t)},
		"lib/a.so: it is cut":                           {sample.Files{"lib/a.so": []byte("\x7fELF\x02\x01\x01")}.Zip(t)},
		"k.fatbin: the fat binary at byte 0 is damaged": {sample.Files{"k.fatbin": sample.Fatbin("sm_80")[:100]}.Zip(t)},
	} {
		for _, data := range inputs {
			if _, err := read(t, data); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}

func TestNamesInAnArchiveNeverReachTheDisk(t *testing.T) {
	outside, scratch := t.TempDir(), t.TempDir()
	large := append(sample.Fatbin("sm_80"), make([]byte, 17<<20)...)
	files := sample.Files{"../../../../../.." + outside + "/up": large, outside + "/absolute": large}
	names := sample.Files{"a.zip": files.Zip(t), "a.tar": files.Tar(t)}.Write(t)
	t.Setenv("TMPDIR", scratch)
	packages, err := contents.Read(t.Context(), names)
	if err != nil || len(packages) != 3 || len(packages[1].Files) != 2 || len(packages[2].Files) != 2 {
		t.Fatal(packages, err)
	}
	for _, dir := range []string{outside, scratch} {
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Errorf("%s holds %v", dir, left)
		}
	}
}

func FuzzArchives(f *testing.F) {
	for _, a := range archives(f) {
		f.Add(a.data)
	}
	f.Add([]byte("!<arch>\ndebian-binary   0           0     0     100644  4         `\n2.0\ndata.tar        0           0     0     100644  0         `\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		packages, _ := read(t, data)
		for _, p := range packages {
			for _, file := range p.Files {
				if !strings.HasPrefix(file.Path, "/") || strings.Contains(file.Path+"/", "/../") {
					t.Errorf("%q leaves its package", file.Path)
				}
			}
		}
	})
}
