package tail

import (
	"fmt"
	"strings"
	"testing"
)

func TestBufferKeepsTheEnd(t *testing.T) {
	var b Buffer
	fmt.Fprint(&b, strings.Repeat("é", limit))
	fmt.Fprint(&b, "last\n")
	if want := strings.Repeat("é", (limit-5)/2) + "last"; b.String() != want {
		t.Errorf("kept %d bytes, want %d", len(b.String()), len(want))
	}
}
