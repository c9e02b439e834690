# Every key at least once.
version: 2
name: café
vars: [flavour]
secrets: [HF_TOKEN]
image: app
backend: opencl
device: cpu
toolkit: 2025.1
driver: ">=1 <9"
platform: linux
gpu: "*"
gpus: all
cpu_arch: x86_64
host: remote
passthrough: cdi
memory: 512M
shm: 1g
user: "1000:1000"
workdir: /work dir
network: bridge
ipc: private
ulimits: {nofile: {soft: 1024, hard: 4096}, memlock: -1}
cap_add: [sys_ptrace, CAP_IPC_LOCK]
security_opt: ["seccomp:unconfined", no-new-privileges]
extra_devices: [/dev/infiniband/, "/dev/null:/dev/${{ matrix.flavour }}"]
entrypoint: image
timeout: 2m
repeat: 2
optional: false
env: {A: top, B: top}
env.C: ${{ matrix.flavour }}
matrix:
  flavour: [plain]
  os:
    - {name: debian, release: trixie}
  env:
    - {B: axis}
    - {D: ""}
  exclude:
    - {env: {D: ""}}
  include:
    - {flavour: plain, cc: gcc}
mounts:
  - données de test:/data
  - /var/tmp/out:/out/:rw
cache: [/ccache/]
audit: dist/*-${{ matrix.flavour }}.whl
setup:
  - make
  - run: ["${{ matrix.cc }}", --version]
    when: {os.name: debian}
    env: {A: step}
    timeout: 1h
probes:
  - name: kernel/launch
    repeat: 5
  - name: bench
    run: [./bench, "${{ matrix.workdir }}"]
    output: ^ok ${{ matrix.toolkit }}$
    when: {facts.arch: [gfx10*, sm_89]}
    env: {A: null}
    env.E: own
    timeout: 5s
    junit: out/*.xml
    max_skipped: 10%
    uses_device: true
    artifacts: ["/tmp/${{ matrix.flavour }}.png", core*]
  - name: abi/params
    abi: {struct: "ns::Params<int>", between: [a.so, b.so]}
  - {name: init, timeout: 7s}
expect:
  - probe: [kernel, bench]
    when: {facts: {driver: "<550"}}
    status: [fail, pass]
    reason: slow on ${{ matrix.os.name }}
  - {test: "*fp64*", status: fail}
images:
  base: {bootstrap: "${{ matrix.os.release }}", apt: "${{ matrix.cc }}"}
  app:
    from: base
    conda: [pip]
    pip: [/dist/*.whl]
    copy: ["lib:/opt/lib/", {from: base, source: /a, target: /b}]
    run: ["ldconfig /opt/${{ matrix.flavour }}"]
    env: {PATH: "/opt/bin:${PATH}"}
  built:
    dockerfile: ci/Dockerfile
    context: .
    target: wheel
    cache_from: ci/app:main
    args: {CC: "${{ matrix.cc }}"}
hosts:
  remote: {address: "tcp://gpu:2376", tls: certs}
  desktop: {context: desktop-linux}
  rootless: {engine: podman}
  cluster: {engine: apptainer}
  here: {engine: local}
  fleet:
    engine: kubernetes
    context: gpu
    namespace: ci
    resource: nvidia.com/gpu.shared
    runtime_class: nvidia
    tolerations: ["team=ml:NoSchedule", spot]
    pull_secrets: cells
    registry: registry.example.com/ml/cells
    arch: arm64
    jobs: 64
    wait: 30m
