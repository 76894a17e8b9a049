#!/usr/bin/env bash
# `bazel run` starts in the runfiles folder. Relative paths should mean what the user meant.
export CUDA_PATH=${CUDA_PATH:-$CONDA_PREFIX} # For NVRTC, which the package leaves to the host.
program=$PWD/tree/bin/atomburn
cd "${BUILD_WORKING_DIRECTORY:-.}" && exec "$program" "$@"
