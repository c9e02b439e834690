# Runs a distributed test suite on two GPUs, in the image that CI built for a commit.
version: 2
name: mytrainer

image: registry.example.com/mytrainer:${{ env.COMMIT || 'main' }}
backend: cuda
gpus: 2
# NCCL's processes share memory, and pin it.
ipc: host
ulimits: {memlock: -1, stack: 67108864}

matrix:
  - {gpu: ["A100*", "H100*"], env.NCCL_P2P_DISABLE: [0, 1]}
  - gpu: "H100*"
    env: {NCCL_P2P_DISABLE: 1, NCCL_SHM_DISABLE: 1, NCCL_NET: IB}
    network: host
    cap_add: IPC_LOCK
    extra_devices: /dev/infiniband
    optional: true

mounts: [".:/src:copy"]
workdir: /src
probes:
  - copy/peer
  - name: distributed
    run: python -m pytest tests/distributed --junitxml=/tmp/junit.xml
    junit: /tmp/junit.xml
    # These tests skip themselves where they find one GPU.
    max_skipped: 0
    timeout: 30m
