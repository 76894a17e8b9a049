#!/usr/bin/env bash
# QEMU, the kernel that it boots, and the tools that the guest finds among this machine's files.
set -euo pipefail
source "$(dirname "$0")/debian.bash"

install_packages qemu-system-x86 cpio e2fsprogs iproute2 kmod nftables perftest systemd

guest=$ATOMBURN_CACHE/guest
if [[ ! -d $guest ]]; then
  refresh_lists
  kernel=$(apt-cache depends linux-image-amd64 | grep -om1 'linux-image-[0-9].*')
  unpack_packages guest "$kernel" busybox-static
fi
modules=("$guest"/lib/modules/*)
[[ -e ${modules[0]}/modules.dep ]] || /sbin/depmod --basedir "$guest" "${modules[0]##*/}"
