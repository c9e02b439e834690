package contents

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/blakesmith/ar"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
)

var errNotAnArchive = errors.New("it is not a Linux library or program, GPU code, a wheel, a conda or Debian package, or a tar or zip archive")

// readArchive tells the format by the content, for downloads lose their names.
func (r *reader) readArchive(name string, data *io.SectionReader) error {
	if r.nesting++; r.nesting > maxNesting {
		return fmt.Errorf("archives are nested more than %d deep", maxNesting)
	}
	defer func() { r.nesting-- }()
	var err error
	switch head := headOf(data); {
	case bytes.HasPrefix(head, []byte("PK")):
		err = r.readZip(r.start(name, Plain), data)
	case bytes.HasPrefix(head, []byte("!<arch>\ndebian-binary")):
		err = r.readDeb(r.start(name, Debian), data)
	default:
		err = r.readPackedTar(r.start(name, Plain), data)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || errors.Is(err, zip.ErrFormat) {
		return fmt.Errorf("the archive is cut short or damaged: %w", err)
	}
	return err
}

// admit counts a member against the limits, before any of it is unpacked.
func (r *reader) admit(size uint64) error {
	if size > uint64(r.allowed-r.expanded) {
		return fmt.Errorf("it expands past the limit of %d GiB; unpack it yourself if you trust it, and name the folder", r.allowed>>30)
	}
	r.expanded += int64(size)
	if r.members++; r.members > maxMembers {
		return fmt.Errorf("it has more than the limit of %d files", maxMembers)
	}
	return r.ctx.Err()
}

func (r *reader) readZip(p *Package, data *io.SectionReader) error {
	archive, err := zip.NewReader(data, data.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return err
	}
	// Package zip refuses a member that is longer than it says.
	for _, member := range archive.File {
		if err := r.admit(member.UncompressedSize64); err != nil {
			return err
		}
	}
	for _, member := range archive.File {
		if err := r.readZipMember(p, member); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) readZipMember(p *Package, member *zip.File) error {
	if member.FileInfo().IsDir() {
		return nil
	}
	opened, err := member.Open()
	if err != nil {
		return err
	}
	defer opened.Close()
	content := interruptible{r.ctx, opened}
	switch name := member.Name; {
	case member.Mode()&fs.ModeSymlink != 0:
		var target []byte
		target, err = io.ReadAll(io.LimitReader(content, 4096))
		p.links[path.Clean("/"+name)] = string(target)
	case (strings.HasPrefix(name, "pkg-") || strings.HasPrefix(name, "info-")) && strings.HasSuffix(name, ".tar.zst"):
		p.Kind = Conda
		err = r.readPackedTar(p, content)
	default:
		err = r.readMember(p, name, p.Name+"/"+name, int64(member.UncompressedSize64), content)
	}
	if err != nil {
		return err
	}
	// The checksum is tested at the end.
	if _, err := io.Copy(io.Discard, content); err != nil {
		return fmt.Errorf("%s: %w", member.Name, err)
	}
	return nil
}

func (r *reader) readDeb(p *Package, data io.Reader) (err error) {
	// Package ar trusts the fields of a header.
	defer func() {
		if recover() != nil {
			err = errors.New("the header of a member is damaged")
		}
	}()
	for archive := ar.NewReader(data); ; {
		member, err := archive.Next()
		if err != nil {
			return err
		}
		if member.Size < 0 {
			return errors.New("a member has a wrong size")
		}
		last := strings.HasPrefix(member.Name, "data.tar")
		if last || strings.HasPrefix(member.Name, "control.tar") {
			if err := r.readPackedTar(p, archive); err != nil || last {
				return err
			}
		}
	}
}

// readPackedTar reads a tar archive that may be compressed.
func (r *reader) readPackedTar(p *Package, packed io.Reader) error {
	const largestWindow = 1 << 28
	buffered := bufio.NewReaderSize(packed, 64<<10)
	head, _ := buffered.Peek(headSize) // A short file is refused below.
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	var plain io.Reader
	var err error
	switch {
	case len(head) == headSize && string(head[257:262]) == "ustar":
		plain = buffered
	case starts("\x1f\x8b"):
		plain, err = gzip.NewReader(buffered)
	case starts("BZh"):
		plain = bzip2.NewReader(buffered)
	case starts("\xfd7zXZ"):
		plain, err = xz.NewReader(buffered, largestWindow)
	case starts("\x28\xb5\x2f\xfd"):
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(largestWindow)); err == nil {
			defer decoder.Close()
		}
		plain = decoder
	default:
		return errNotAnArchive
	}
	if err != nil {
		return err
	}
	return r.readTar(p, plain)
}

func (r *reader) readTar(p *Package, stream io.Reader) error {
	// The limit stops headers that never end, which admit does not see.
	limited := &io.LimitedReader{R: interruptible{r.ctx, stream}, N: r.allowed}
	for archive := tar.NewReader(limited); ; {
		before := limited.N
		member, err := archive.Next()
		if err == io.EOF {
			return readTarEnd(limited, before)
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return err
		}
		if err := r.admit(uint64(member.Size)); err != nil {
			return err
		}
		switch name := path.Clean("/" + member.Name); member.Typeflag {
		case tar.TypeSymlink:
			p.links[name] = member.Linkname
		case tar.TypeLink:
			p.links[name] = path.Clean("/" + member.Linkname)
		case tar.TypeReg, tar.TypeGNUSparse:
			if err := r.readMember(p, name, p.Name+name, member.Size, archive); err != nil {
				return err
			}
			if _, err := io.Copy(io.Discard, archive); err != nil {
				return err
			}
		}
	}
}

// readTarEnd checks that an archive ended with its blocks of zeros, since
// package tar accepts one that was cut between two members. Reading on makes
// the decompressor test its checksum.
func readTarEnd(rest *io.LimitedReader, before int64) error {
	const block, longestPadding = 512, 16 << 20
	if before-rest.N < block {
		return io.ErrUnexpectedEOF
	}
	_, err := io.Copy(io.Discard, io.LimitReader(rest, longestPadding))
	return err
}

// An interruptible stops reading when its context ends.
type interruptible struct {
	ctx context.Context
	r   io.Reader
}

func (i interruptible) Read(p []byte) (int, error) {
	if err := i.ctx.Err(); err != nil {
		return 0, err
	}
	return i.r.Read(p)
}
