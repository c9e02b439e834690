package docker

import (
	"fmt"
	"slices"
	"testing"

	"github.com/moby/moby/api/types/volume"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/snapshot"
)

func TestWhatIsKeptIsBounded(t *testing.T) {
	var kept []volume.Volume
	add := func(name, label, value string) {
		kept = append(kept, volume.Volume{Name: name, Labels: map[string]string{label: value}})
	}
	add("base", seriesLabel, "ours")
	add("replaced", seriesLabel, "ours")
	add("cache", imageLabel, "present")
	add("orphan", imageLabel, "gone")
	for i := range snapshot.MaxSeries {
		add(fmt.Sprint("other", i), seriesLabel, fmt.Sprint(i))
	}
	got := outdated(kept, []string{"base"}, func(image string) bool { return image == "gone" })
	if want := []string{"other0", "orphan", "replaced"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
