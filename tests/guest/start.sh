#!/usr/bin/env bash
# Process 1 of the guest, after init.sh. It makes the host's files look like a machine of their own.
set -euo pipefail
((BASHPID == 1))
export PATH=/usr/sbin:/usr/bin HOME=/root

own_identity() {
  rm -f /etc/{hosts,hostname,resolv.conf,machine-id} /.dockerenv /usr/sbin/policy-rc.d
  echo guest | tee /etc/hostname >/proc/sys/kernel/hostname
  echo '127.0.0.1 localhost guest' >/etc/hosts
  # The same after every boot, as on a real machine.
  echo 0123456789abcdef0123456789abcdef >/etc/machine-id
  ln -s /proc/self/fd /dev/fd
  ln -s -T fd/0 /dev/stdin
  ln -s -T fd/1 /dev/stdout
  ln -s -T fd/2 /dev/stderr
}

cover() {
  local folder
  for folder; do
    [[ ! -d $folder ]] || mount -t tmpfs -o mode=755 cover "$folder"
  done
}

# rxe0 on wire0 and rxe1 on wire1, the two ends of one cable.
soft_roce() {
  modprobe -a crc32_generic rdma_rxe veth
  # Both ends belong to one network stack, which must accept packets that bear its own address.
  echo 1 >/proc/sys/net/ipv4/conf/all/accept_local
  # Neighbours are permanent, so that a planted network fault hits nothing but RDMA.
  ip -batch - <<END
link set lo up
link add wire0 address 02:00:00:00:00:01 type veth peer wire1 address 02:00:00:00:00:02
address add 192.0.2.1/24 dev wire0
address add 192.0.2.2/24 dev wire1
link set wire0 up
link set wire1 up
neighbour add 192.0.2.2 dev wire0 lladdr 02:00:00:00:00:02 nud permanent
neighbour add 192.0.2.1 dev wire1 lladdr 02:00:00:00:00:01 nud permanent
END
  rdma link add rxe0 type rxe netdev wire0
  rdma link add rxe1 type rxe netdev wire1
}

# Leaves systemd its usual folders, emptied of the host's units but for the journal.
start_systemd() {
  local units=/lib/systemd/system target
  cp $units/systemd-journald{.service,.socket,-dev-log.socket} /run/
  cover $units /etc/systemd/system /lib/systemd/system{-environment,}-generators
  mv /run/systemd-journald* $units/
  for target in sysinit basic sockets network network-online multi-user shutdown; do
    printf '[Unit]\nDescription=%s\n' $target >$units/$target.target
  done
  cat >$units/commands.service <<END
[Unit]
Wants=systemd-journald.service multi-user.target
After=systemd-journald.service
[Service]
ExecStart=/bin/bash "$SCRIPTS/commands.sh" "$COMMANDS"
IgnoreSIGPIPE=no
END
  exec /lib/systemd/systemd --unit=commands.service --show-status=no
}

own_identity
# Bazel's outputs lie in the environment's share/, which so stays.
cover "$ENVIRONMENT"/{bin,etc,lib,libexec,x86_64-conda-linux-gnu}
soft_roce
if [[ -n $DISK ]]; then
  modprobe -a crc32c_generic virtio_blk ext4
  mount -t ext4 /dev/vda /mnt
fi
[[ -z $SYSTEMD ]] || start_systemd
exec bash "$SCRIPTS/commands.sh" "$COMMANDS"
