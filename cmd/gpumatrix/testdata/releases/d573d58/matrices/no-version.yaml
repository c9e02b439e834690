# A file with no version is version 1.
image: ${{ matrix.os.image }}
vars: [gpus, ipcs]
matrix:
  os:
    - {name: debian, image: "debian:13"}
    - {name: ubuntu, image: "ubuntu:24.04"}
  backend: [CUDA, hip]
  platform: [WSL2, null]
  gpus: ["010", 1e3]
  ipcs: 3.10
  env:
    - {}
    - {CUDA_LAUNCH_BLOCKING: 1, EMPTY: ""}
  exclude:
    - {os.name: ubuntu, backend: hip}
    - {gpus: 1e3, platform: wsl}
  include:
    - {backend: hip, optional: true}
    - {os: {name: alpine, image: "alpine:3"}, backend: none, shm: 1G}
probes:
  - copy
  - {name: framework/torch, run: python3 -c 'import torch'}
