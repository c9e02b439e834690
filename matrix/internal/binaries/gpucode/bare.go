package gpucode

import (
	"bytes"
	"debug/elf"
	"errors"
	"io"
	"regexp"
	"strconv"

	"github.com/gpumatrix/gpumatrix/matrix/internal/compat"
)

// The starts of an ELF file and of a SPIR-V module.
const (
	ELFMagic   = "\x7fELF"
	SPIRVMagic = "\x03\x02\x23\x07"
)

const (
	elfHeaderSize = 64
	// What says a bare file's target lies within this much of its start.
	bareHeadSize = 64 << 10
)

// IsDeviceELF reports whether a file that starts so is a cubin or an AMD code object.
func IsDeviceELF(head []byte) bool {
	if len(head) < elfHeaderSize || !bytes.HasPrefix(head, []byte(ELFMagic)) {
		return false
	}
	machine := elf.Machine(le.Uint16(head[18:]))
	return machine == elf.EM_CUDA || machine == elf.EM_AMDGPU
}

// ReadDeviceELF adds a cubin or an AMD code object as one module. Package
// debug/elf refuses cubins, for they misuse the field that holds the ELF version.
func (c *Code) ReadDeviceELF(r *io.SectionReader) error {
	head := make([]byte, min(r.Size(), bareHeadSize))
	if err := readAt(r, head, 0); err != nil {
		return err
	}
	if !IsDeviceELF(head) {
		return errors.New("it is no GPU's ELF file")
	}
	for _, table := range []struct{ offsetAt, sizeAt int }{{32, 54}, {40, 58}} {
		at, size := le.Uint64(head[table.offsetAt:]), uint64(le.Uint16(head[table.sizeAt:]))*uint64(le.Uint16(head[table.sizeAt+2:]))
		if at > uint64(r.Size()) || size > uint64(r.Size())-at {
			return errors.New("it is cut short")
		}
	}
	if elf.Machine(le.Uint16(head[18:])) == elf.EM_CUDA {
		c.CUDA = max(c.CUDA, toolkitOf(head))
		return c.Add(compat.NVIDIA, cubinEntry(head))
	}
	c.ObjectVersion = max(c.ObjectVersion, objectVersion(head))
	return c.Add(compat.AMD, objectEntry(head))
}

var ptxasTarget = regexp.MustCompile(`-arch sm_\d+([af]) `)

// cubinEntry reads the flags, whose layout depends on the version of the ABI.
// From version 8 on, only the recorded command line tells the suffix.
func cubinEntry(head []byte) Entry {
	const oneArchitecture = 0x800
	flags := le.Uint32(head[48:])
	switch head[elf.EI_ABIVERSION] {
	case 7:
		entry := Entry{Kind: SASS, SM: int(flags & 0xff)}
		if flags&oneArchitecture != 0 {
			entry.Suffix = "a"
		}
		return entry
	case 8:
		entry := Entry{Kind: SASS, SM: int(flags >> 8 & 0xff)}
		if match := ptxasTarget.FindSubmatch(head); match != nil {
			entry.Suffix = string(match[1])
		}
		return entry
	default:
		return Entry{}
	}
}

var metadataTarget = regexp.MustCompile(`amdgcn-amd-amdhsa--(gfx[0-9a-f]+(?:(?:-\d+)?-generic)?(?::(?:xnack|sramecc)[+-])*)`)

// objectEntry finds the target in the note that leads a code object.
func objectEntry(head []byte) Entry {
	if match := metadataTarget.FindSubmatch(head); match != nil {
		return Entry{Kind: GFX, Target: string(match[1])}
	}
	return Entry{}
}

// objectVersion returns the version of the AMD code object that starts so, or 0.
func objectVersion(head []byte) int {
	if !IsDeviceELF(head) {
		return 0
	}
	return int(head[elf.EI_ABIVERSION]) + 2
}

var ptxHeader = regexp.MustCompile(`(?m)^\s*\.version\s+(\d{1,2}\.\d{1,2})(?s:.*?)^\s*\.target\s+sm_(\d{2,3})([af]?)`)

// ReadPTX adds a text of PTX as one module.
func (c *Code) ReadPTX(r io.Reader) error {
	head, err := io.ReadAll(io.LimitReader(r, bareHeadSize))
	if err != nil {
		return err
	}
	var entry Entry
	if match := ptxHeader.FindSubmatch(head); match != nil {
		entry = Entry{Kind: PTX, ISA: string(match[1]), Suffix: string(match[3])}
		entry.SM, _ = strconv.Atoi(string(match[2]))
	}
	return c.Add(compat.NVIDIA, entry)
}
