package testbed

import (
	"bytes"
	"encoding/binary"
	"os/exec"
	"strings"
	"testing"
)

// CheckSPIRV requires that Khronos's assembler makes the same words of a text,
// and that its validator accepts them for a target such as "vulkan1.0".
func CheckSPIRV(t testing.TB, target, text string, words []uint32) {
	t.Helper()
	Need(t, "spirv-as", "spirv-val")
	ours, err := binary.Append(nil, binary.LittleEndian, words)
	Must(t, err)
	validate := exec.Command("spirv-val", "--target-env", target, "-")
	validate.Stdin = bytes.NewReader(ours)
	printedBy(t, validate)

	assemble := exec.Command("spirv-as", "--target-env", target, "-o", "-", "-")
	assemble.Stdin = strings.NewReader(text)
	theirs, err := assemble.Output()
	Must(t, err)
	clear(theirs[8:12]) // The generator's number.
	if !bytes.Equal(ours, theirs) {
		t.Errorf("spirv-as gives other words:\n%x\n%x", ours, theirs)
	}
}
