#!/usr/bin/env bash
# HIP's headers, so that the AMD back end is compiled and tested without a ROCm.
set -euo pipefail
source "$(dirname "$0")/debian.bash"

unpack_packages hip libamdhip64-dev
