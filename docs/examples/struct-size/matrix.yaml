# Needs no GPU: the fault is in the build.
version: 2
name: struct-size

backend: none
image: toolchain
matrix:
  feature: [default, cuda]
  optimize: [0, 2]

mounts: [".:/src"]
workdir: /tmp
setup:
  - g++ -g -O$MATRIX_OPTIMIZE -DFEATURE_$MATRIX_FEATURE -shared -fPIC /src/model.cpp -o libmodel.so
  - rustc -g -C opt-level=$MATRIX_OPTIMIZE -C linker=g++ -L . -C link-arg=-Wl,-rpath,/tmp /src/binding.rs
probes:
  - {name: layout, abi: {struct: model_params, between: [libmodel.so, binding]}}
  - {name: first-call, run: [./binding], output: ^context 512$}

images:
  toolchain: {from: "nvidia/cuda:12.1.1-devel-ubuntu22.04", apt: [g++, rustc]}
