# Vulkan on the CPU with Debian's lavapipe; needs no GPU and no image registry.
version: 2
name: vulkan-cpu

backend: vulkan
device: cpu
image: lavapipe

matrix:
  debian: [bookworm, trixie]

images:
  lavapipe:
    # Needs mmdebstrap on this machine. Without it, write
    # from: debian:bookworm
    bootstrap: ${{ matrix.debian }}
    apt: [libvulkan1, mesa-vulkan-drivers]

# To test your own code too, mount it and list it beside the built-in probes:
#
# mounts: [".:/src:copy"]
# workdir: /src
# probes: [copy, stream, gc, kernel, {name: tests, run: make test, timeout: 10m}]
