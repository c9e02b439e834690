# matrix.yaml without a GPU. The test supplies the image, ./julia and ./cuda.
version: 2
name: illegal-address

backend: cuda
image: localhost/busybox
matrix:
  julia: [1.9, 1.10]
  bounds: [yes, auto]

mounts: [".:/src", "cuda:/cuda", "julia/${{ matrix.julia }}:/opt/julia"]
workdir: /src
env: {PATH: "/opt/julia/bin:/bin", LD_LIBRARY_PATH: /opt/julia/lib, OPENBLAS_NUM_THREADS: 1}
timeout: 5m
probes:
  - kernel/shapes
  - name: gemm
    run: julia -O0 --check-bounds=${{ matrix.bounds }} gemm.jl
