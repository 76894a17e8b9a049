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
  "$CONDA_PREFIX/bin/mpiexec.gforker" lib/atomburn/libexec
  "$CONDA_PREFIX/bin/hydra_pmi_proxy" lib/atomburn/libexec
  "$CONDA_PREFIX/lib/ucx/libuct_ib.so.0" lib/atomburn/ucx
  "$CONDA_PREFIX/lib/ucx/libuct_ib_mlx5.so.0" lib/atomburn/ucx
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

# libibverbs looks for its providers where it was built. As its dependencies they load with it, for
# MPI and UCX too. Some are links to a library, which must not load twice under two names.
providers=()
for provider in "$CONDA_PREFIX"/lib/libibverbs/*.so; do
  [[ ! -L $provider ]] || provider=$CONDA_PREFIX/lib/$(patchelf --print-soname "$provider")
  add "$provider" lib/atomburn
  providers+=(--add-needed "${provider##*/}")
done
patchelf "${providers[@]}" "$libraries/libibverbs.so.1"
