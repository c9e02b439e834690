# Needs an NVIDIA card on native Linux and one under WSL2: name both with --hosts.
version: 2
name: managed-copy

matrix:
  - backend: cuda
    platform: [linux, wsl]
    toolkit: 11.7.1
    image: nvidia/cuda:11.7.1-runtime-ubuntu22.04
  # Your own image with a DPC++ that was built for CUDA.
  - backend: sycl
    platform: [linux, wsl]
    image: localhost/dpcpp-cuda
    gpu: "sm_*"
    env.SYCLFLAGS: -fsycl-targets=nvptx64-nvidia-cuda

timeout: 5m # The first SYCL check compiles.
probes: [copy/host-device, copy/managed-device, copy/managed-in-flight]
