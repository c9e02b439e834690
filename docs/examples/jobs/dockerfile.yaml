# Tests one stage of the project's own multi-stage Dockerfile, on two vendors' GPUs.
version: 2
name: myengine

image: app
matrix:
  - {backend: cuda, toolkit: [12.4.1, 12.8.1], base: "nvidia/cuda:${{ matrix.toolkit }}-devel-ubuntu22.04"}
  - {backend: hip, toolkit: 6.4, base: "rocm/dev-ubuntu-22.04:${{ matrix.toolkit }}"}

images:
  app:
    dockerfile: Dockerfile
    target: test
    args:
      BASE: ${{ matrix.base }}
      BACKEND: ${{ matrix.backend }}
    cache_from: ["registry.example.com/myengine:${{ env.BRANCH || 'main' }}-${{ matrix.toolkit }}"]

# The image's ENTRYPOINT puts the build on the PATH.
entrypoint: image
cache: [/models]
setup: [fetch-test-models /models]
probes:
  - kernel
  - name: ctest
    run: ctest --test-dir /build --output-junit /tmp/junit.xml
    junit: /tmp/junit.xml
    timeout: 20m
