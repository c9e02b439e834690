# matrix.yaml without a GPU. The test supplies the images and ./oneapi.
version: 2
name: managed-copy

image: localhost/busybox
matrix:
  - {backend: cuda, platform: [linux, wsl]}
  - {backend: sycl, platform: linux, device: cpu}

mounts: ["oneapi:/opt/oneapi"]
env:
  PATH: /opt/oneapi/bin:/usr/bin:/bin
  CONDA_PREFIX: /opt/oneapi
  SYCLFLAGS: --sysroot=/opt/oneapi/x86_64-conda-linux-gnu/sysroot --gcc-toolchain=/opt/oneapi --target=x86_64-conda-linux-gnu -Wl,-rpath,/opt/oneapi/lib -L/opt/oneapi/lib -I/opt/oneapi/include
  OCL_ICD_VENDORS: /opt/oneapi/lib/intel-ocl-cpu/libintelocl.so

timeout: 10m
probes: [copy/host-device, copy/managed-device, copy/managed-in-flight]
