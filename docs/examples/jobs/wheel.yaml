# Builds one wheel, and tests it across CUDA and Python versions.
version: 2
name: mylib

backend: cuda
image: test
matrix:
  toolkit: [12.4, 12.9]
  python: [3.10, 3.12, 3.13]
  # This job also needs a machine with the oldest driver that the wheel supports.
  include:
    - {toolkit: 12.0, python: 3.10, driver: 525, optional: true}

images:
  # No axis goes into this recipe, so it is built once. The wheel uses Python's stable ABI.
  builder:
    from: nvidia/cuda:12.0.1-devel-ubuntu22.04
    apt: [python3-dev, python3-pip]
    copy: [".:/src"]
    run: [pip wheel --no-deps --wheel-dir /dist /src]
  test:
    from: debian:12
    conda: ["python=${{ matrix.python }}", pip, "cuda-cudart=${{ matrix.toolkit }}"]
    copy: [{from: builder, source: /dist, target: /dist}]
    pip: [/dist/*.whl, pytest]

# Only the tests are mounted, so that they import the wheel and not the source tree.
mounts: ["tests:/work/tests"]
workdir: /work
probes:
  - name: tests
    run: python -m pytest tests --junitxml=/tmp/junit.xml
    junit: /tmp/junit.xml
    max_skipped: 10%
    uses_device: true
    timeout: 30m
