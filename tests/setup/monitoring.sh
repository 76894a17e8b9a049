#!/usr/bin/env bash
# Prometheus, promtool and Alertmanager.
set -euo pipefail
source "$(dirname "$0")/debian.bash"

unpack_packages monitoring prometheus prometheus-alertmanager
