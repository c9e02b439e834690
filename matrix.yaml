# What `make demo` runs. The first two blocks need no GPU: they run on the CPU,
# with Debian's own PoCL and Mesa. The others run where the hardware is.
version: 2
name: demo

matrix:
  - backend: opencl
    device: cpu
    image: pocl
    debian: [12, 13]
    env:
      - {}
      - {POCL_DEVICES: cpu}
      - {POCL_MAX_WORK_GROUP_SIZE: 2}
  - backend: vulkan
    device: cpu
    image: mesa
    debian: 13
  - backend: cuda
    image: nvidia/cuda:12.4.1-runtime-ubuntu22.04
    toolkit: 12.4
    platform: [linux, wsl]
    optional: true
  - backend: hip
    image: rocm/dev-ubuntu-24.04:6.4
    toolkit: 6.4
    optional: true

images:
  pocl:
    bootstrap: ${{ matrix.debian }}
    apt: [pocl-opencl-icd, ocl-icd-libopencl1, python3-pyopencl, python3-pytest]
  mesa:
    bootstrap: ${{ matrix.debian }}
    apt: [mesa-vulkan-drivers]

mounts: ["docs/demo:/src"]
probes:
  - toolkit
  - copy
  - stream
  - gc
  - kernel
  - abi
  - lib
  - name: tests
    when: {backend: opencl}
    run: python3 -m pytest /src -p no:cacheprovider --junitxml=/tmp/junit.xml
    junit: /tmp/junit.xml
    uses_device: true

expect:
  - when: {debian: 12, env.POCL_DEVICES: cpu}
    probe: init
    status: [fail]
    reason: PoCL 3.1 calls its CPU driver "pthread", so "cpu" selects no device
  - when: {env.POCL_MAX_WORK_GROUP_SIZE: 2}
    probe: kernel/launch
    status: [crash]
    reason: PoCL dies when it has to choose a work-group size under so low a limit
  - when: {env.POCL_MAX_WORK_GROUP_SIZE: 2}
    probe: tests
    test: test_twice[64]
    reason: a work-group of 64 is over the limit
