# oneAPI versions in Intel's own images, through SYCL, Level Zero and OpenCL.
version: 2
name: oneapi

matrix:
  - backend: [sycl, levelzero, opencl]
    # 2025.3 stands for the newest 2025.3.x in the registry.
    toolkit: [2025.1, 2025.3]
    image: intel/oneapi-basekit:${{ matrix.toolkit }}-0-devel-ubuntu24.04
  - backend: [levelzero, opencl]
    image: ubuntu-intel

images:
  # The drivers alone, as Ubuntu ships them. Those of 24.04 predate the Arc B580,
  # but still take the integrated GPUs from before Tiger Lake.
  ubuntu-intel: {from: "ubuntu:26.04", apt: [libze1, libze-intel-gpu1, intel-opencl-icd, ocl-icd-libopencl1]}

# To test your own code too, mount it and list it beside the built-in probes:
#
# mounts: [".:/src:copy"]
# workdir: /src
# probes: [toolkit, copy, stream, gc, kernel, {name: tests, run: make test, timeout: 10m}]
