package render

import "github.com/gpumatrix/gpumatrix/results/render/internal/view"

// Output makes whole lines of a program's output safe to show, as Log does.
func Output(lines string) string { return view.Text(lines) }
