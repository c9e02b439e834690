# Needs an NVIDIA card.
version: 2
name: illegal-address

backend: cuda
image: julia
matrix:
  julia: [1.9, 1.10]
  bounds: [yes, auto] # Julia's tests run with "yes", and all else with "auto".

mounts: [".:/src", "../../../probes/internal/gpu/cuda:/cuda"]
workdir: /src
probes:
  - kernel/shapes
  - name: gemm
    run: julia --check-bounds=${{ matrix.bounds }} gemm.jl

images:
  julia:
    from: nvidia/cuda:12.2.2-base-ubuntu22.04
    conda: ["julia=${{ matrix.julia }}"]
