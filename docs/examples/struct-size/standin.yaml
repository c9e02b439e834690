# matrix.yaml with mounted compilers. The test supplies the image, ./conda and ./rust.
version: 2
name: struct-size

backend: none
image: localhost/busybox
matrix:
  feature: [default, cuda]
  optimize: [0, 2]

mounts: [".:/src", "conda:/opt/conda", "rust/bin:/opt/rust/bin", "rust/lib:/opt/rust/lib"]
env: {PATH: "/opt/rust/bin:/bin", LD_LIBRARY_PATH: /opt/conda/lib, CXX: /opt/conda/bin/x86_64-conda-linux-gnu-g++}
workdir: /tmp
setup:
  - $CXX -g -O$MATRIX_OPTIMIZE -DFEATURE_$MATRIX_FEATURE -shared -fPIC /src/model.cpp -o libmodel.so
  - rustc -g -C opt-level=$MATRIX_OPTIMIZE -C linker=$CXX -L . -C link-arg=-Wl,-rpath,/tmp /src/binding.rs
probes:
  - {name: layout, abi: {struct: model_params, between: [libmodel.so, binding]}}
  - {name: first-call, run: [./binding], output: ^context 512$}
