# CUDA versions in NVIDIA's own images.
version: 2
name: cuda

backend: cuda

matrix:
  # 12.4 stands for the newest 12.4.x in the registry. NVIDIA publishes only
  # some pairs of toolkit and OS; the template cuda-conda can make any pair.
  toolkit: [11.8, 12.4, 12.9, 13.0]
  # Write "devel" for "runtime" to get nvcc.
  image: nvidia/cuda:${{ matrix.toolkit }}-runtime-ubuntu22.04
  # These two choose among the machines under "hosts":
  # driver: [535, ">=580"]
  # platform: [linux, wsl]

# To test your own code too, mount it and list it beside the built-in probes:
#
# mounts: [".:/src:copy"]
# workdir: /src
# probes: [toolkit, copy, stream, gc, kernel, {name: tests, run: make test, timeout: 10m}]
