# OpenCL on the CPU with Debian's PoCL; needs no GPU and no image registry.
version: 2
name: opencl-cpu

backend: opencl
device: cpu
image: pocl

matrix:
  debian: [bookworm, trixie]

images:
  pocl:
    # Needs mmdebstrap on this machine. Without it, write
    # from: debian:bookworm
    bootstrap: ${{ matrix.debian }}
    apt: [pocl-opencl-icd, ocl-icd-libopencl1]

# To test your own code too, mount it and list it beside the built-in probes:
#
# mounts: [".:/src:copy"]
# workdir: /src
# probes: [copy, stream, gc, kernel, {name: tests, run: make test, timeout: 10m}]
