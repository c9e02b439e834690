package spirv

import (
	"slices"
	"strings"
	"testing"
)

func TestAssemble(t *testing.T) {
	got, err := Assemble("OpName %c \"four\" ; a comment\n\n%long = OpTypeInt 64 0\n%c = OpConstant %long 0x20")
	want := []uint32{magic, version10, 0, 3, 0, 4<<16 | 5, 1, 0x72756f66, 0, 4<<16 | 21, 2, 64, 0, 5<<16 | 43, 2, 1, 32, 0}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %x, %v; want %x", got, err, want)
	}
	for text, want := range map[string]string{"\nOpFrob": "line 2: unknown instruction OpFrob", "OpCapability Geometry": "unknown operand Geometry"} {
		if _, err := Assemble(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzAssemble(f *testing.F) {
	f.Add("%w = OpTypeInt 64 0\n%c = OpConstant %w 1\nOpName %c \"c\"")
	f.Add("% = OpLabel")
	f.Fuzz(func(t *testing.T, text string) {
		words, err := Assemble(text)
		if err != nil || len(words) > 0xffff {
			return
		}
		at := 5
		for at < len(words) && words[at]>>16 > 0 {
			at += int(words[at] >> 16)
		}
		if at != len(words) {
			t.Errorf("the instructions of %x end at word %d", words, at)
		}
	})
}
