package support

import (
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/render/internal/view"
)

// tested says what stands behind the table.
func tested(sheet *view.Sheet, r *roles) []string {
	const mostValues, mostGPUs = 12, 6
	what := "Tested " + sheet.Title()
	if sheet.Run.Subject != "" {
		what += " at " + view.Subject(sheet.Run)
	}
	what += " on " + sheet.Run.Started.UTC().Format("2006-01-02")
	if last := sheet.Run.Finished.UTC().Format("2006-01-02"); sheet.Run.Finished.After(sheet.Run.Started) && !strings.HasSuffix(what, last) {
		what += " to " + last
	}
	var probes view.Set
	for _, probe := range testedProbes(sheet) {
		probes.Add(view.Name(view.Group(probe)))
	}
	sentences := []string{what + ", with " + probes.List(mostValues) + "."}
	if len(probes.Items) == 0 {
		sentences[0] = what + ": no check gave a result."
	}
	if len(r.nowhere.Items) > 0 {
		sentences = append(sentences, "Not available in any of these: "+r.nowhere.List(mostValues)+".")
	}
	if machines := sheet.Machines(mostGPUs); machines != "" {
		sentences = append(sentences, "Devices: "+machines+".")
	}
	shown := slices.Concat(r.rows, r.columns)
	if fixed := slices.DeleteFunc(slices.Clone(sheet.Fixed), func(axis string) bool { return slices.Contains(shown, axis) }); len(fixed) > 0 {
		sentences = append(sentences, "Throughout: "+view.List(view.Pairs(sheet.Cells[0].Axes, fixed), mostValues)+".")
	}
	var folded []string
	for _, axis := range r.folded {
		if values := r.free[axis]; values != nil && len(values.Items) > 0 {
			folded = append(folded, view.AxisName(axis)+" "+values.List(mostValues))
		}
	}
	if len(folded) > 0 {
		sentences = append(sentences, "Folded into the entries: "+strings.Join(folded, "; ")+".")
	}
	for _, note := range sheet.Run.Verdict().Notes {
		sentences = append(sentences, "Not tested: "+view.Name(note)+".")
	}
	if sheet.Run.Interrupted {
		sentences = append(sentences, "The run did not finish.")
	}
	return append(sentences, sheet.Caveats()...)
}

// testedProbes returns the probes that passed or failed somewhere.
func testedProbes(sheet *view.Sheet) []string {
	var probes view.Set
	for _, cell := range sheet.Cells {
		for _, check := range cell.Checks {
			if view.Tested(check) && check.Status != results.Unsupported {
				probes.Add(check.Probe)
			}
		}
	}
	return probes.Items
}
