# Everything that a build needs, from conda-forge and without root. See docs/install.md.
name: breakeven
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - cmake
  - ninja
  - gxx_linux-64
  # The oldest glibc that the wheel will run on.
  - sysroot_linux-64=2.28
  - auditwheel
  - patchelf
  - cli11
  - fmt
  - gemmi  # For its copy of pocketfft.
  - giflib
  - gmock
  - gtest
  - libarchive
  - libdeflate
  - libhwy
  - libpng
  - nlohmann_json
  - sleef
  - xxhash
  - zlib
  # For NVIDIA GPUs. Without these lines the build is for the CPU and WebGPU.
  - cuda-version=13
  - cuda-nvcc
  - cuda-nvrtc-dev
  - cuda-nvtx-dev
  - libcublas-dev
  - libcufft-dev
  - libcusolver-dev
