#!/usr/bin/env bash
# bundle.sh TREE [FILE FOLDER]...
# Copies each FILE to TREE/FOLDER, adds the environment's libraries that they need, and makes every
# search path relative, so that TREE runs from anywhere.
set -euo pipefail

tree=$1
shift
libraries=$tree/lib/atomburn
# These must match the host's driver, so they are the host's.
from_host='^lib(cuda|nvrtc|amdhip64|hiprtc)'

# What is started or opened at run time, and so is no binary's dependency: FILE FOLDER.
runtime_files=(
  "$CONDA_PREFIX/bin/mpiexec.hydra" lib/atomburn/libexec
  "$CONDA_PREFIX/bin/hydra_pmi_proxy" lib/atomburn/libexec
)

add() {
  local source=$1 folder=$tree/$2 needed
  local target=$folder/${source##*/}
  [[ -e $target ]] && return
  install -D -m 644 "$source" "$target"
  cmp -s -n 4 "$source" <(printf '\177ELF') || return 0
  chmod 755 "$target"
  # Stripping after patchelf can corrupt a file.
  strip --strip-debug "$target"
  patchelf --force-rpath --set-rpath "\$ORIGIN/$(realpath -m --relative-to="$folder" "$libraries")" "$target"
  for needed in $(patchelf --print-needed "$target"); do
    if [[ ! $needed =~ $from_host && -e $CONDA_PREFIX/lib/$needed ]]; then
      add "$CONDA_PREFIX/lib/$needed" lib/atomburn
    fi
  done
}

set -- "$@" "${runtime_files[@]}"
while (($#)); do
  add "$1" "$2"
  shift 2
done
