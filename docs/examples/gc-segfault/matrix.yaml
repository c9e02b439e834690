# Needs an Intel GPU on native Linux and one under WSL2: name both with --hosts.
version: 2
name: gc-segfault

backend: opencl
image: bun
matrix:
  binding: [0.1, 0.12]
  platform: [linux, wsl]
vars: [binding] # tensor.js reads MATRIX_BINDING.

mounts: [".:/src"]
workdir: /src
env: {DO_NOT_TRACK: 1} # Bun sends no crash report.
probes:
  - gc
  - {name: bench, run: [bun, bench.js], output: ^collected$}

images:
  bun: {from: "ubuntu:24.04", apt: [intel-opencl-icd, ocl-icd-libopencl1], conda: [bun=1.3.11]}
