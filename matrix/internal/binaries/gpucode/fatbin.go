package gpucode

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/gpumatrix/gpumatrix/matrix/internal/compat"
)

var le = binary.LittleEndian

// FatbinMagic starts each container of a fat binary. A container is one module.
const FatbinMagic = "\x50\xed\x55\xba"

const (
	containerHeaderSize = 16
	entryHeaderSize     = 64

	kindPTX  = 1
	kindSASS = 2

	flagLZ4          = 0x2000
	flagZstd         = 0x8000
	flagArchitecture = 0x100000
	flagFamily       = 0x200000

	// A module without kernels takes a few kilobytes, so larger ones need no look.
	largestStub = 16 << 10
	// largestPayload bounds what is unpacked to learn the toolkit's version.
	largestPayload = 24 << 20
)

// A payload is the place of an entry's code in its container.
type payload struct {
	at, stored, size int64
	flags            uint64
}

// ReadFatbin adds the modules of a fat binary.
func (c *Code) ReadFatbin(r *io.SectionReader) error {
	return readAll(r, "fat binary", c.readContainer)
}

func (c *Code) readContainer(r *io.SectionReader) (int64, error) {
	var header [containerHeaderSize]byte
	if err := readAt(r, header[:], 0); err != nil {
		return 0, err
	}
	if string(header[:4]) != FatbinMagic {
		return 0, errors.New("it does not start as one")
	}
	if le.Uint16(header[4:]) != 1 {
		// Even the size may have moved in another version.
		return r.Size(), c.Add(compat.NVIDIA, Entry{})
	}
	start, size := int64(le.Uint16(header[6:])), le.Uint64(header[8:])
	if start < containerHeaderSize || start > r.Size() || size > uint64(r.Size()-start) {
		return 0, errors.New("it runs past the end")
	}
	body := io.NewSectionReader(r, start, int64(size))
	entries, sample, err := readEntries(body)
	if err != nil || len(entries) == 0 {
		return start + body.Size(), err
	}
	// The linker adds a module without kernels, for a GPU of its own choosing.
	if sample != nil && (sample.size <= largestStub || c.CUDA == 0 && len(c.Modules) == 0 && sample.size <= largestPayload) {
		cubin, err := sample.unpack(body)
		if err != nil {
			return 0, fmt.Errorf("its code cannot be unpacked: %w", err)
		}
		c.CUDA = max(c.CUDA, toolkitOf(cubin))
		if bytes.HasPrefix(cubin, []byte(ELFMagic)) && !bytes.Contains(cubin, []byte(".text.")) && !hasKernelsElsewhere(body) {
			return start + body.Size(), nil
		}
	}
	return start + body.Size(), c.Add(compat.NVIDIA, entries...)
}

// hasKernelsElsewhere reports whether some entry is too large to be a stub's. A
// source file may compile its kernels for only some of its targets.
func hasKernelsElsewhere(body *io.SectionReader) bool {
	for at := int64(0); at < body.Size(); {
		entry, p, next, err := readEntry(body, at)
		if err != nil || entry.Kind == Unknown || p.size > largestStub {
			return true
		}
		code, err := p.unpack(body)
		if err != nil || bytes.Contains(code, []byte(".text.")) || bytes.Contains(code, []byte(".entry")) {
			return true
		}
		at = next
	}
	return false
}

// readEntries also returns the smallest piece of machine code, if there is one.
func readEntries(body *io.SectionReader) (entries []Entry, smallest *payload, err error) {
	for at := int64(0); at < body.Size(); {
		entry, p, next, err := readEntry(body, at)
		if err != nil {
			return nil, nil, err
		}
		if entries = append(entries, entry); len(entries) > maxEntries {
			return nil, nil, errTooVaried
		}
		if entry.Kind == SASS && (smallest == nil || p.size < smallest.size) {
			smallest = &p
		}
		at = next
	}
	return entries, smallest, nil
}

func readEntry(body *io.SectionReader, at int64) (entry Entry, p payload, next int64, err error) {
	var header [entryHeaderSize]byte
	if err := readAt(body, header[:], at); err != nil {
		return entry, p, 0, err
	}
	start, padded := at+int64(le.Uint32(header[4:])), le.Uint64(header[8:])
	if start < at+entryHeaderSize || start > body.Size() || padded > uint64(body.Size()-start) {
		return entry, p, 0, errors.New("an entry has a wrong size")
	}
	p = payload{at: start, stored: int64(padded), size: int64(padded), flags: le.Uint64(header[40:])}
	if p.flags&(flagLZ4|flagZstd) != 0 {
		p.stored, p.size = int64(le.Uint32(header[16:])), int64(le.Uint64(header[56:]))
		if p.stored > int64(padded) || p.size < 0 {
			return entry, p, 0, errors.New("an entry has a wrong compressed size")
		}
	}
	entry = Entry{SM: int(le.Uint32(header[28:])), Zstd: p.flags&flagZstd != 0}
	switch le.Uint16(header[:]) {
	case kindSASS:
		entry.Kind = SASS
	case kindPTX:
		entry.Kind, entry.ISA = PTX, fmt.Sprint(le.Uint16(header[26:]), ".", le.Uint16(header[24:]))
	}
	switch {
	case p.flags&flagArchitecture != 0:
		entry.Suffix = "a"
	case p.flags&flagFamily != 0:
		entry.Suffix = "f"
	}
	return entry, p, start + int64(padded), nil
}

var payloadDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
})

// unpack returns the code. The caller has checked that it is small.
func (p *payload) unpack(body io.ReaderAt) ([]byte, error) {
	if p.stored > 2*largestPayload {
		return nil, errors.New("it is larger packed than unpacked")
	}
	stored := make([]byte, p.stored)
	if err := readAt(body, stored, p.at); err != nil {
		return nil, err
	}
	switch {
	case p.flags&flagZstd != 0:
		decoder, err := payloadDecoder()
		if err != nil {
			return nil, err
		}
		return decoder.DecodeAll(stored, make([]byte, 0, p.size))
	case p.flags&flagLZ4 != 0:
		code := make([]byte, p.size)
		n, err := lz4.UncompressBlock(stored, code)
		return code[:n], err
	default:
		return stored, nil
	}
}

var releaseNote = regexp.MustCompile(`Cuda compilation tools, release (\d\d)\.`)

// toolkitOf returns the major version of the toolkit that made a cubin, or 0.
// Older toolkits write 118 for 11.8 as the ELF version, and newer ones a note.
func toolkitOf(cubin []byte) int {
	const versionAt = 20
	if len(cubin) > versionAt+4 && bytes.HasPrefix(cubin, []byte(ELFMagic)) {
		if version := le.Uint32(cubin[versionAt:]); version >= 100 && version < 200 {
			return int(version / 10)
		}
	}
	if match := releaseNote.FindSubmatch(cubin); match != nil {
		major, _ := strconv.Atoi(string(match[1]))
		return major
	}
	return 0
}
