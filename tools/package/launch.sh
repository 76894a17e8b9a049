#!/usr/bin/env bash
# `bazel run` starts in the runfiles folder. Relative paths should mean what the user meant.
program=$PWD/tree/bin/atomburn
cd "${BUILD_WORKING_DIRECTORY:-.}" && exec "$program" "$@"
