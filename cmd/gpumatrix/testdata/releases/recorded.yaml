# The matrix behind the stored runs. It brings out as many stored fields as it can.
version: 1
name: mylib
matrix:
  - {backend: none, image: "localhost/mylib-ci:1", flavour: [plain, broken], memory: 256M, env.MODE: fast}
  - {backend: cuda, image: "localhost/mylib-ci:1", driver: ">=550", optional: true}
mounts: ["src:/src:copy"]
secrets: [TOKEN]
setup:
  - {run: echo 0 >/src/count, when: {backend: none}}
probes:
  - {name: copy/host-device, when: {backend: cuda}}
  - {name: greets, run: [cat, /src/greeting], output: ^hello$, when: {backend: none}}
  - {name: pauses, run: "sleep $(cat /src/pause || echo 0)", when: {backend: none}}
  - {name: unit/flavour, run: 'echo "token $TOKEN"; test $MATRIX_FLAVOUR = plain', when: {backend: none}}
  - {name: unit/crash, run: kill -SEGV $$, when: {flavour: broken}}
  - {name: hangs, run: sleep 60, timeout: 200ms, when: {flavour: broken}}
  - {name: wavers, run: "n=$(cat /src/count); echo $((1-n)) >/src/count; exit $n", repeat: 2, when: {flavour: broken}}
  - {name: fp64, run: echo no fp64; exit 77, when: {flavour: plain}}
  - {name: only-on-wsl, run: "true", when: {facts.platform: wsl}}
expect:
  - {probe: unit/crash, status: crash, reason: a known crash}
