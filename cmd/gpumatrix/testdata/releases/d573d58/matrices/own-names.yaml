# Later versions give meanings to these names. In version 1 they are the user's own.
version: 1
backend: none
matrix:
  gpus: [1, two, all]
  ipc: [pipes, sockets]
  ulimit: [low]
  ulimits: [strict]
  cpu_arch: [x86_64]
  cap_add: [extra]
  security_opt: [paranoid]
  extra_devices: [tape]
  entrypoint: [main.py]
  audit: [on]
  cache: [warm]
probes:
  - name: gpus
    run: echo $MATRIX_GPUS $MATRIX_CPU_ARCH $MATRIX_EXTRA_DEVICES
  - name: ipc
    run: echo ${{ matrix.ipc }} ${{ matrix.entrypoint }} ${{ matrix.cache }}
  - name: ulimit
    run: echo $MATRIX_ULIMIT $MATRIX_ULIMITS $MATRIX_CAP_ADD $MATRIX_SECURITY_OPT
  - name: audit
    run: echo $MATRIX_AUDIT
    when: {gpus: [1, all]}
  - name: framework/torch
    run: [python3, -c, import torch]
expect:
  - {probe: framework, when: {ipc: pipes}, reason: torch is not installed}
