channels: [conda-forge]
dependencies:
  # Build. Bazel 7 is the last to build offline from a WORKSPACE file.
  - bazel=7.7.1
  - openjdk=21
  - gxx=16
  - binutils=2.46
  - sysroot_linux-64=2.28
  - patchelf=0.19
  # Daemon
  - cli11=2.7
  - libevent=2.1
  - libsqlite=3.54
  - libsystemd0=262
  - nlohmann_json=3.12.0
  - prometheus-cpp=1.3.0
  - spdlog=1.17.0
  - yaml-cpp=0.8.0
  # Plugins. CUDA 13.0 runs on driver 580 and later.
  - libhwloc=2.15
  - rdma-core=65.0
  - ucx=1.22
  - mpich=5.0.2
  - hip-runtime-amd=6.3.3
  - cuda-version=13.0
  - cuda-nvrtc-dev
  - cuda-cudart-static
  - cuda-cudart-dev
  - cuda-crt-dev_linux-64
  # Tests and linters
  - gtest=1.18
  - python=3.14
  - pytest=9
  - jsonschema=4
  - pyyaml=6
  - clang=22
  - clang-tools=22
  - llvm-tools=22
  - buildifier=8
  - shellcheck=0.11
  - ruff=0.16
  - mypy=1.20
