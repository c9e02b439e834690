# CUDA versions from conda-forge over any base image.
version: 2
name: cuda

backend: cuda
image: cuda

matrix:
  os: ["ubuntu:22.04", "debian:13", "rockylinux/rockylinux:9"]
  toolkit: [12.4, 12.9, 13.0]

images:
  cuda:
    from: ${{ matrix.os }}
    # Needs micromamba on this machine. Add cuda-nvcc for the compiler.
    conda: ["cuda-version=${{ matrix.toolkit }}", cuda-cudart, cuda-nvrtc, libcublas]

# To test your own code too, mount it and list it beside the built-in probes:
#
# mounts: [".:/src:copy"]
# workdir: /src
# probes: [toolkit, copy, stream, gc, kernel, {name: tests, run: make test, timeout: 10m}]
