package tree

import (
	"archive/tar"
	"bufio"
	"cmp"
	"crypto/sha256"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
)

// A Manifest holds a hash of each packed file and link, by its name in the tree.
type Manifest map[string][sha256.Size]byte

// Pack writes source, a file or folder, into an archive under the given name.
// Any user may read what it holds and, if writable is set, write to it. If sent
// is not nil, Pack fills it for Unpack.
func Pack(archive *tar.Writer, source, name string, writable bool, sent Manifest) error {
	return walk(source, func(e entry) error {
		header := e.header(name)
		if !writable {
			header.Mode &^= 0o022
		}
		if err := archive.WriteHeader(header); err != nil || e.IsDir() {
			return err
		}
		if sent == nil {
			return e.copyTo(archive)
		}
		hash := sha256.New()
		err := e.copyTo(io.MultiWriter(archive, hash))
		sent[e.name] = [sha256.Size]byte(hash.Sum(nil))
		if e.link != "" {
			sent[e.name] = hashLink(header.Linkname)
		}
		return err
	})
}

// Stream gives send the archive that fill writes, as it is written. A file that
// cannot be read is reported as that, where a client would blame its connection.
func Stream(fill func(*tar.Writer) error, send func(io.Reader) error) error {
	reader, writer := io.Pipe()
	filled := make(chan error, 1)
	go func() {
		buffered := bufio.NewWriterSize(writer, 256<<10)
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

func (e entry) header(top string) *tar.Header {
	header := &tar.Header{
		Typeflag: tar.TypeReg,
		Name:     path.Join(top, e.name),
		Mode:     int64(e.openMode()),
		ModTime:  e.ModTime(),
		// The older formats round times, which build tools compare.
		Format: tar.FormatPAX,
	}
	switch {
	case e.IsDir():
		header.Typeflag = tar.TypeDir
	case e.link != "":
		header.Typeflag, header.Linkname = tar.TypeSymlink, filepath.ToSlash(e.link)
	default:
		header.Size = e.Size()
	}
	return header
}

// copyTo writes as much of a file as there was when it was opened.
func (e entry) copyTo(w io.Writer) error {
	if e.file == nil {
		return nil
	}
	if _, err := io.CopyN(w, e.file, e.Size()); err != nil {
		return &os.PathError{Op: "copy", Path: e.file.Name(), Err: err}
	}
	return nil
}
