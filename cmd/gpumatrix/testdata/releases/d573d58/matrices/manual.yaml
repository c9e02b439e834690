version: 1
name: mylib
timeout: 90s                  # a setting here holds for every cell

matrix:                       # a setting here is an axis
  - backend: cuda
    toolkit: [11.8.0, 12.2.2]
    image: nvidia/cuda:${{ matrix.toolkit }}-runtime-ubuntu22.04
    driver: [535, ">=550"]
    platform: [linux, wsl]
    exclude:
      - {platform: wsl, driver: 535}
  - backend: hip
    image: my-rocm
    env.HSA_OVERRIDE_GFX_VERSION: [null, 10.3.0]
    python: [3.9, 3.10]       # any other name is an axis of your own

mounts: [".:/src:copy"]
workdir: /src
setup:
  - {run: "python -m pip install . pytest", when: {backend: hip}}

probes:
  - copy
  - stream
  - {name: unit-tests, run: python -m pytest, when: {backend: hip}, timeout: 10m}

expect:
  - probe: stream/at-exit
    when: {facts.arch: gfx1031, env.HSA_OVERRIDE_GFX_VERSION: null}
    status: crash
    reason: gfx1031 needs the override

images:
  my-rocm: {from: debian:12, apt: [libamdhip64-5], conda: ["python=${{ matrix.python }}", pip]}
