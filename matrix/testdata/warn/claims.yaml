vars: [arch, libc]
image: app
matrix:
  arch: [amd64, arm64]
  # These two do choose the image.
  os: [debian, ubuntu]
  libc: [glibc]
  include:
    - {os: ubuntu, libc: musl, image: "alpine:3"}
images:
  app: {from: "${{ matrix.os }}:latest"}
