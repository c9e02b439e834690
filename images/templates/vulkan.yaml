# Vulkan on any vendor's GPU, with the loader and Mesa of each distribution.
version: 2
name: vulkan

backend: vulkan
image: vulkan

matrix:
  os: ["debian:12", "debian:13", "ubuntu:24.04"]

images:
  vulkan:
    from: ${{ matrix.os }}
    # Mesa has the drivers for AMD and Intel. NVIDIA's comes from the host, and
    # needs the last two. On WSL the image needs Mesa's dzn, which these lack.
    apt: [libvulkan1, mesa-vulkan-drivers, libxext6, libegl1]

# To test your own code too, mount it and list it beside the built-in probes:
#
# mounts: [".:/src:copy"]
# workdir: /src
# probes: [copy, stream, gc, kernel, {name: tests, run: make test, timeout: 10m}]
