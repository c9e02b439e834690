package tree

import (
	"archive/tar"
	"bufio"
	"cmp"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"time"
)

// A Manifest holds a hash of each packed file and link, by its name in the tree.
type Manifest map[string][sha256.Size]byte

// Pack writes source, a file or folder, into an archive under the given name.
// Any user may read what it holds and, if writable is set, write to it. If sent
// is not nil, Pack fills it for Unpack.
func Pack(archive *tar.Writer, source, name string, writable bool, sent Manifest) error {
	return Walk(source, func(e Entry, path string, _ fs.FileInfo) error {
		return Read(e, path, func(e Entry, content io.Reader) error {
			header := e.Header(name)
			if !writable {
				header.Mode &^= 0o022
			}
			if err := archive.WriteHeader(header); err != nil || e.Mode.IsDir() {
				return err
			}
			if sent == nil {
				return e.CopyContent(archive, content)
			}
			hash := sha256.New()
			err := e.CopyContent(io.MultiWriter(archive, hash), content)
			sent[e.Name] = [sha256.Size]byte(hash.Sum(nil))
			if e.Link != "" {
				sent[e.Name] = hashLink(header.Linkname)
			}
			return err
		})
	})
}

// Stream gives send the archive that fill writes, as it is written. A file that
// cannot be read is reported as that, where a client would blame its connection.
func Stream(fill func(*tar.Writer) error, send func(io.Reader) error) error {
	reader, writer := io.Pipe()
	filled := make(chan error, 1)
	go func() {
		buffered := bufio.NewWriterSize(writer, bufferSize)
		archive := tar.NewWriter(buffered)
		err := fill(archive)
		// Without its end, no receiver takes a part for the whole.
		if err == nil {
			err = cmp.Or(archive.Close(), buffered.Flush())
		}
		writer.CloseWithError(err)
		filled <- err
	}()
	sendErr := send(reader)
	_ = reader.Close() // It always succeeds.
	if err := <-filled; err != nil && !errors.Is(err, io.ErrClosedPipe) {
		return err
	}
	return sendErr
}

func hashLink(link string) [sha256.Size]byte { return sha256.Sum256([]byte("\x00link " + link)) }

// Header describes the entry in an archive whose top has the given name. Any
// user may write to it.
func (e Entry) Header(top string) *tar.Header {
	header := &tar.Header{
		Typeflag: tar.TypeReg,
		Name:     path.Join(top, e.Name),
		Mode:     int64(e.openMode()),
		Size:     e.Size,
		ModTime:  time.Unix(0, e.ModTime),
		// The older formats round times, which build tools compare.
		Format: tar.FormatPAX,
	}
	switch {
	case e.Mode.IsDir():
		header.Typeflag = tar.TypeDir
	case e.Link != "":
		header.Typeflag, header.Linkname = tar.TypeSymlink, filepath.ToSlash(e.Link)
	}
	return header
}
