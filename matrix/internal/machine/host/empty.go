package host

import (
	"archive/tar"
	"bytes"
)

// emptyRoot is a tar file with only the folders that passthrough expects to
// find, and to put the driver's files in.
func emptyRoot() []byte {
	var buffer bytes.Buffer
	archive := tar.NewWriter(&buffer)
	for _, name := range []string{"etc", "etc/ld.so.conf.d", "tmp", "usr", "usr/bin", "usr/lib", "usr/lib64", "var", "var/cache", "var/cache/ldconfig"} {
		// Writing to memory does not fail.
		_ = archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name + "/", Mode: 0o755})
	}
	_ = archive.Close()
	return buffer.Bytes()
}
