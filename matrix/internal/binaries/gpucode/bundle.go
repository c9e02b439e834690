package gpucode

import (
	"bufio"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/gpumatrix/gpumatrix/matrix/internal/compat"
)

// The starts of a plain and of a compressed offload bundle. A bundle is one module.
const (
	BundleMagic           = "__CLANG_OFFLOAD_BUNDLE__"
	CompressedBundleMagic = "CCOB"
)

const (
	longestID = 256
	// The linker aligns bundles, and the code objects in them, to this.
	bundleAlignment = 4096
	// largestWindow bounds the memory that a compressed bundle can ask for.
	largestWindow = 1 << 30
)

// ReadBundles adds the modules of a row of offload bundles.
func (c *Code) ReadBundles(r *io.SectionReader) error {
	// The decoder keeps its buffer from one bundle to the next.
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxWindow(largestWindow))
	if err != nil {
		return err
	}
	defer decoder.Close()
	return readAll(r, "offload bundle", func(rest *io.SectionReader) (int64, error) {
		var magic [len(CompressedBundleMagic)]byte
		if err := readAt(rest, magic[:], 0); err != nil {
			return 0, err
		}
		if string(magic[:]) == CompressedBundleMagic {
			return c.readCompressed(rest, decoder)
		}
		return c.readBundle(bufio.NewReader(rest), rest.Size())
	})
}

func (c *Code) readCompressed(r *io.SectionReader, decoder *zstd.Decoder) (int64, error) {
	var header [24]byte
	if err := readAt(r, header[:], 0); err != nil {
		return 0, err
	}
	var start, total, unpacked uint64
	switch le.Uint16(header[4:]) {
	case 1:
		start, total, unpacked = 20, uint64(nextBundle(r)), uint64(le.Uint32(header[8:]))
	case 2:
		start, total, unpacked = 24, uint64(le.Uint32(header[8:])), uint64(le.Uint32(header[12:]))
	case 3:
		start, total, unpacked = 32, le.Uint64(header[8:]), le.Uint64(header[16:])
	default:
		return nextBundle(r), c.Add(compat.AMD, Entry{})
	}
	if total < start || total > uint64(r.Size()) || unpacked > math.MaxInt64 {
		return 0, errors.New("it runs past the end")
	}
	var plain io.Reader
	var err error
	switch packed := io.NewSectionReader(r, int64(start), int64(total-start)); le.Uint16(header[6:]) {
	case 0:
		plain, err = zlib.NewReader(packed)
	case 1:
		plain, err = decoder, decoder.Reset(packed)
	default:
		return int64(total), c.Add(compat.AMD, Entry{})
	}
	if err == nil {
		c.Compressed = true
		_, err = c.readBundle(plain, int64(unpacked))
	}
	return int64(total), err
}

// nextBundle finds the end of a bundle whose header does not give it.
func nextBundle(r *io.SectionReader) int64 {
	for at := int64(bundleAlignment); at < r.Size(); at += bundleAlignment {
		var magic [len(BundleMagic)]byte
		if readAt(r, magic[:], at) == nil && (string(magic[:]) == BundleMagic || string(magic[:4]) == CompressedBundleMagic) {
			return at
		}
	}
	return r.Size()
}

// readBundle reads a bundle's table and the start of its first code object. It
// returns the bundle's size, which may be at most limit.
func (c *Code) readBundle(r io.Reader, limit int64) (int64, error) {
	var read uint64
	fill := func(p []byte) error {
		read += uint64(len(p))
		if _, err := io.ReadFull(r, p); err != nil {
			return fmt.Errorf("its table cannot be read: %w", err)
		}
		return nil
	}
	var header [len(BundleMagic) + 8]byte
	if err := fill(header[:]); err != nil {
		return 0, err
	}
	count := le.Uint64(header[len(BundleMagic):])
	if string(header[:len(BundleMagic)]) != BundleMagic || count > maxEntries {
		return 0, errors.New("it does not start as one")
	}
	var entries []Entry
	var end, firstObject uint64
	for range count {
		var row [24]byte
		if err := fill(row[:]); err != nil {
			return 0, err
		}
		at, size, idLength := le.Uint64(row[:]), le.Uint64(row[8:]), le.Uint64(row[16:])
		if at > uint64(limit) || size > uint64(limit)-at || idLength > longestID {
			return 0, errors.New("an entry runs past the end")
		}
		id := make([]byte, idLength)
		if err := fill(id); err != nil {
			return 0, err
		}
		end = max(end, at+size)
		if strings.HasPrefix(string(id), "host-") || size == 0 {
			continue
		}
		entry := entryFor(string(id))
		if entries = append(entries, entry); entry.Kind == GFX && firstObject == 0 {
			firstObject = at
		}
	}
	// One compiler made all of a bundle's objects, so one of them tells their version.
	if firstObject >= read && firstObject-read <= 256*bundleAlignment {
		start := make([]byte, firstObject-read+elfHeaderSize)
		if _, err := io.ReadFull(r, start); err == nil {
			c.ObjectVersion = max(c.ObjectVersion, objectVersion(start[firstObject-read:]))
		}
	}
	if len(entries) == 0 {
		return int64(max(end, read)), nil
	}
	return int64(max(end, read)), c.Add(compat.AMD, entries...)
}

var bundleTarget = regexp.MustCompile(`amdgcn-amd-amdhsa-.*?(gfx[0-9a-f]+(?:(?:-\d+)?-generic)?(?::[a-z]+[+-])*)$`)

// entryFor reads an id such as hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-.
func entryFor(id string) Entry {
	if match := bundleTarget.FindStringSubmatch(id); match != nil {
		return Entry{Kind: GFX, Target: match[1]}
	}
	if strings.HasSuffix(id, "amdgcnspirv") {
		return Entry{Kind: SPIRV}
	}
	return Entry{}
}
