# matrix.yaml without a GPU. The test supplies the image, ./bun and ./oneapi.
version: 2
name: gc-segfault

backend: opencl
device: cpu
passthrough: hook # It brings /dev/dxg, by which a cell knows the stand-in for WSL.
image: localhost/busybox
matrix:
  binding: [0.1, 0.12]
  platform: [linux, wsl]
vars: [binding]

mounts: [".:/src", "bun:/opt/bun", "oneapi:/opt/oneapi"]
workdir: /src
env:
  DO_NOT_TRACK: 1
  LD_LIBRARY_PATH: /opt/oneapi/lib
  OCL_ICD_VENDORS: /opt/oneapi/lib/intel-ocl-cpu/libintelocl.so
timeout: 5m
probes:
  - gc
  - {name: bench, run: [/opt/bun/bin/bun, bench.js], output: ^collected$}
