package inventory

import "github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"

// libcGlobs find glibc's folder by its smallest library, since a survey brings
// back the content of what it finds.
var libcGlobs = []string{"/usr/lib/*-linux-gnu/libdl.so.2", "/usr/lib64/libdl.so.2", "/usr/lib/libdl.so.2"}

// glibcLayouts gives, by GOARCH, the loader that programs name and Debian's folder.
var glibcLayouts = map[string]struct{ loader, folder string }{
	"amd64": {"/lib64/ld-linux-x86-64.so.2", "/usr/lib/x86_64-linux-gnu"},
	"arm64": {"/lib/ld-linux-aarch64.so.1", "/usr/lib/aarch64-linux-gnu"},
}

// libc returns binds for the parts of glibc that NVIDIA's driver, nvidia-smi and
// the worker need. The engine follows their links on its own machine.
func (s Snapshot) libc(arch string) []engine.Bind {
	layout, known := glibcLayouts[arch]
	for _, folder := range []string{layout.folder, "/usr/lib64", "/usr/lib"} {
		if !known || !s.has(folder+"/libdl.so.2") {
			continue
		}
		binds := []engine.Bind{{Source: layout.loader, Target: layout.loader}}
		for _, name := range []string{"libc.so.6", "libdl.so.2", "libm.so.6", "libpthread.so.0", "librt.so.1"} {
			binds = append(binds, engine.Bind{Source: folder + "/" + name, Target: folder + "/" + name})
		}
		return binds
	}
	return nil
}
