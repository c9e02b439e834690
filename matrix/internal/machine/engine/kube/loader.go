package kube

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"encoding/hex"
	"strings"
)

// The only file that Kubernetes can put into a pod without help from its image
// is a ConfigMap of 1 MiB, which the agent exceeds. So the ConfigMap holds a
// loader of some 300 bytes: "loader FILE ARG..." copies a fixed number of bytes
// from its input to FILE, and runs that.
//
// A listing is what "as -al" prints for the instructions on its right. The
// label "size" stands for the eight bytes that follow the code.
var loaders = map[string]struct {
	machine elf.Machine
	listing string
}{
	"amd64": {elf.EM_X86_64, `
488d6c2410      lea rbp, [rsp+16]         ; argv + 1
4881ec00000100  sub rsp, 65536            ; the buffer
488b7d00        mov rdi, [rbp]
beed010000      mov esi, 0755
b855000000      mov eax, 85               ; creat(argv[1])
0f05            syscall
89c3            mov ebx, eax
4c8b2555000000  mov r12, [rip+size]       ; bytes to go
31ff            more: xor edi, edi
4889e6          mov rsi, rsp
ba00000100      mov edx, 65536
4939d4          cmp r12, rdx
490f42d4        cmovb rdx, r12
31c0            xor eax, eax              ; read(0)
0f05            syscall
4885c0          test rax, rax
7e2f            jle fail
4889c2          mov rdx, rax
89df            mov edi, ebx
b801000000      mov eax, 1                ; write
0f05            syscall
4839d0          cmp rax, rdx
751e            jne fail
4929c4          sub r12, rax
75d0            jnz more
89df            mov edi, ebx
b803000000      mov eax, 3                ; close
0f05            syscall
488b7d00        mov rdi, [rbp]
4889ee          mov rsi, rbp
31d2            xor edx, edx
b83b000000      mov eax, 59               ; execve(argv[1], argv + 1)
0f05            syscall
bf01000000      fail: mov edi, 1
b83c000000      mov eax, 60               ; exit(1)
0f05            syscall`},
	"arm64": {elf.EM_AARCH64, `
f3430091        add x19, sp, 16           ; argv + 1
ff4340d1        sub sp, sp, 65536         ; the buffer
600c8092        mov x0, -100
610240f9        ldr x1, [x19]
224880d2        mov x2, 01101             ; O_WRONLY|O_CREAT|O_TRUNC
a33d80d2        mov x3, 0755
080780d2        mov x8, 56                ; openat(argv[1])
010000d4        svc 0
f40300aa        mov x20, x0
95030058        ldr x21, size             ; bytes to go
000080d2        more: mov x0, 0
e1030091        mov x1, sp
2200a0d2        mov x2, 65536
bf0202eb        cmp x21, x2
a232829a        csel x2, x21, x2, lo
e80780d2        mov x8, 63                ; read(0)
010000d4        svc 0
020000f1        subs x2, x0, 0
0d020054        b.le fail
e00314aa        mov x0, x20
080880d2        mov x8, 64                ; write
010000d4        svc 0
1f0002eb        cmp x0, x2
61010054        b.ne fail
b50200eb        subs x21, x21, x0
21feff54        b.ne more
e00314aa        mov x0, x20
280780d2        mov x8, 57                ; close
010000d4        svc 0
600240f9        ldr x0, [x19]
e10313aa        mov x1, x19
020080d2        mov x2, 0
a81b80d2        mov x8, 221               ; execve(argv[1], argv + 1)
010000d4        svc 0
200080d2        fail: mov x0, 1
a80b80d2        mov x8, 93                ; exit(1)
010000d4        svc 0`},
}

// loader returns the program for a GOARCH and for a file of size bytes.
func loader(arch string, size int64) []byte {
	var code []byte
	for line := range strings.Lines(strings.TrimSpace(loaders[arch].listing)) {
		code, _ = hex.AppendDecode(code, []byte(strings.Fields(line)[0])) // A test runs every listing.
	}
	code = binary.LittleEndian.AppendUint64(code, uint64(size))

	const base, headerSize, segmentSize = 0x400000, 64, 56
	header := elf.Header64{
		Type: uint16(elf.ET_EXEC), Machine: uint16(loaders[arch].machine), Version: uint32(elf.EV_CURRENT),
		Entry: base + headerSize + segmentSize, Phoff: headerSize, Ehsize: headerSize, Phentsize: segmentSize, Phnum: 1,
	}
	copy(header.Ident[:], append([]byte(elf.ELFMAG), byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)))
	length := uint64(headerSize + segmentSize + len(code))
	segment := elf.Prog64{Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_R | elf.PF_X), Vaddr: base, Filesz: length, Memsz: length, Align: 1 << 16}
	var program bytes.Buffer
	for _, part := range []any{header, segment, code} {
		_ = binary.Write(&program, binary.LittleEndian, part) // Each has a fixed size.
	}
	return program.Bytes()
}
