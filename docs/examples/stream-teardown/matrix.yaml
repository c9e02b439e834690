# Needs a Linux host with a gfx1031 card, such as a Radeon RX 6700 XT.
version: 2
name: stream-teardown

backend: hip
gpu: gfx1031
image: rocm/dev-ubuntu-22.04:${{ matrix.toolkit }}

matrix:
  toolkit: [5.3, 5.4, 5.5]
  env.HSA_OVERRIDE_GFX_VERSION: [null, 10.3.0]

probes: [stream, kernel/launch]

expect:
  - probe: stream/at-exit
    when: {env.HSA_OVERRIDE_GFX_VERSION: null}
    status: crash
    reason: destroying a stream at exit raises SIGBUS
