# ROCm versions in AMD's own images, and the HIP that Debian ships.
version: 2
name: rocm

backend: hip

matrix:
  - toolkit: [6.2.4, 6.4, 7.0]
    # Add "-complete" to the tag for rocBLAS and the other libraries.
    image: rocm/dev-ubuntu-24.04:${{ matrix.toolkit }}
    # For a card that ROCm does not list, try it with and without its usual
    # override, on a "-complete" image: rocBLAS is what the override cures.
    # One of another generation can hang the GPU.
    # gpu: gfx1031
    # env.HSA_OVERRIDE_GFX_VERSION: [null, 10.3.0]
  - image: debian-hip

images:
  debian-hip: {from: "debian:13", apt: [libamdhip64-5]}

# To test your own code too, mount it and list it beside the built-in probes:
#
# mounts: [".:/src:copy"]
# workdir: /src
# probes: [toolkit, copy, stream, gc, kernel, {name: tests, run: make test, timeout: 10m}]
