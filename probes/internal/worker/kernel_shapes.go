//go:build linux

package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
)

// products lists m, n and k: single rows and columns, primes, and sizes on and
// just off a multiple of the tile.
var products = [][3]int{{1, 1, 1}, {1, 67, 5}, {67, 1, 5}, {16, 16, 16}, {17, 15, 33}, {31, 33, 1}, {48, 21, 7}, {67, 61, 37}}

func launchShapes(r rig) error {
	kernel, stream, err := r.kernelAndStream(r.Kernel, gpu.Multiply)
	if err != nil {
		return err
	}
	// A group of less than a warp, of one and a half, and of as many as allowed.
	largest := max(min(int(math.Sqrt(float64(kernel.MaxGroup))), gpu.MaxTile), 1)
	for _, tile := range slices.Compact([]int{min(3, largest), min(7, largest), largest}) {
		for _, p := range products {
			if err := r.checkProduct(stream, kernel, tile, p[0], p[1], p[2]); err != nil {
				return fmt.Errorf("a %dx%d by %dx%d product in %dx%[5]d tiles: %w", p[0], p[2], p[2], p[1], tile, err)
			}
		}
		logf("%d products in %dx%[2]d tiles", len(products), tile)
	}
	return nil
}

func (r rig) checkProduct(stream gpu.Stream, kernel gpu.Kernel, tile, m, n, k int) error {
	a, b := words(tile, m*k), words(-tile, k*n)
	return r.launchExpecting(stream, call{
		kernel:  kernel,
		shape:   gpu.Shape{Groups: [2]int{divideUp(n, tile), divideUp(m, tile)}, Group: [2]int{tile, tile}},
		inputs:  [][]byte{bytesOf(a), bytesOf(b)},
		numbers: []int{m, n, k},
	}, product(a, b, m, n, k))
}

// product multiplies row-major matrices: a is m by k, and b is k by n.
func product[T uint32 | float32](a, b []T, m, n, k int) []T {
	c := make([]T, m*n)
	for row := range m {
		for column := range n {
			for i := range k {
				c[row*n+column] += a[row*k+i] * b[i*n+column]
			}
		}
	}
	return c
}
