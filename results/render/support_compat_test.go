package render_test

import (
	"strings"
	"testing"
)

func TestSupportFootnotesForwardCompatibility(t *testing.T) {
	run := runOf("driver=580 > init:pass a:pass | driver=590 > init:pass a:pass")
	run.Cells[0].Facts.ForwardCompat = "590.48.01"
	entries, notes := grades(t, run, "driver", "")
	if strings.Count(entries, " supported") != 2 || !strings.HasPrefix(notes, "Ran on the image's libcuda 590.48.01 by forward compatibility") {
		t.Errorf("got %q with the notes %q", entries, notes)
	}
}
