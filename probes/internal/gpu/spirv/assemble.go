// Package spirv assembles as much of SPIR-V's text form as the probes' kernels
// use, so that they can be kept as source. It gives the same words as spirv-as.
package spirv

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	magic     = 0x07230203
	version10 = 0x00010000
)

type assembler struct {
	// ids are numbered from 1, in the order in which the words hold them.
	ids map[string]uint32
	// wide holds the 64-bit integer types, whose constants take two words.
	wide map[string]bool
}

// Assemble returns a SPIR-V 1.0 module. Strings cannot hold spaces.
func Assemble(text string) ([]uint32, error) {
	a := assembler{ids: map[string]uint32{}, wide: map[string]bool{}}
	var body []uint32
	for i, line := range strings.Split(text, "\n") {
		code, _, _ := strings.Cut(line, ";")
		if tokens := strings.Fields(code); len(tokens) > 0 {
			words, err := a.instruction(tokens)
			if err != nil {
				return nil, fmt.Errorf("line %d: %w", i+1, err)
			}
			body = append(body, words...)
		}
	}
	const generator, schema = 0, 0
	return append([]uint32{magic, version10, generator, uint32(len(a.ids)) + 1, schema}, body...), nil
}

// instruction assembles "[%result =] OpName operand...".
func (a *assembler) instruction(tokens []string) ([]uint32, error) {
	result := ""
	if len(tokens) > 2 && tokens[1] == "=" {
		result, tokens = tokens[0], tokens[2:]
	}
	name, operands := tokens[0], tokens[1:]
	opcode, ok := opcodes[name]
	if !ok {
		return nil, fmt.Errorf("unknown instruction %s", name)
	}
	switch {
	case name == "OpTypeInt":
		a.wide[result] = slices.Contains(operands, "64")
	case name == "OpConstant" && len(operands) > 0 && a.wide[operands[0]]:
		operands = append(operands, "0")
	}
	if result != "" {
		// The result follows its type, where it has one.
		position := min(1, len(operands))
		if strings.HasPrefix(name, "OpType") {
			position = 0
		}
		operands = slices.Insert(operands, position, result)
	}
	words := []uint32{opcode}
	for _, token := range operands {
		operand, err := a.operand(token)
		if err != nil {
			return nil, err
		}
		words = append(words, operand...)
	}
	words[0] |= uint32(len(words)) << 16
	return words, nil
}

func (a *assembler) operand(token string) ([]uint32, error) {
	if value, ok := enumerants[token]; ok {
		return []uint32{value}, nil
	}
	switch token[0] {
	case '%':
		if a.ids[token] == 0 {
			a.ids[token] = uint32(len(a.ids)) + 1
		}
		return []uint32{a.ids[token]}, nil
	case '"':
		return packString(strings.Trim(token, `"`)), nil
	}
	number, err := strconv.ParseUint(token, 0, 32)
	if err != nil {
		return nil, fmt.Errorf("unknown operand %s", token)
	}
	return []uint32{uint32(number)}, nil
}

func packString(s string) []uint32 {
	var words []uint32
	for chunk := range slices.Chunk(append([]byte(s), make([]byte, 4-len(s)%4)...), 4) {
		words = append(words, binary.LittleEndian.Uint32(chunk))
	}
	return words
}
