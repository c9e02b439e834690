//go:build linux

package main

import (
	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
)

// blasRoom is what a BLAS library may take for its kernels and its workspace.
const blasRoom = 512 * mib

func multiplyWithBLAS(r rig) error {
	const n = 33
	blas, ok := r.Device.(gpu.BLAS)
	if !ok {
		return gpu.Unsupported("%s has no standard BLAS library", r.backend.Name)
	}
	defer sendFacts(nil)
	a, b := smallIntegers(1, n*n), smallIntegers(2, n*n)
	var buffers []gpu.Buffer
	for _, matrix := range [][]float32{make([]float32, n*n), a, b} {
		buffer, err := r.newBuffer(gpu.Global, bytesOf(matrix))
		if err != nil {
			return err
		}
		buffers = append(buffers, buffer)
	}
	if err := blas.Sgemm(buffers[0], buffers[1], buffers[2], n); err != nil {
		return r.untestableIfFull(err, blasRoom)
	}
	// Column-major a×b is row-major b×a.
	return r.expect("the product", buffers[0].At(0), bytesOf(product(b, a, n, n, n)))
}

// smallIntegers returns values from 1 to 8, whose products and sums are exact
// in any order and at any precision that a library may choose.
func smallIntegers(seed, count int) []float32 {
	values := make([]float32, count)
	for i, b := range pattern(seed, count) {
		values[i] = float32(b%8 + 1)
	}
	return values
}
