#!/busybox sh
# shellcheck shell=dash
# The guest's first process. It makes a root of the host's files, with all writes kept in RAM.
set -e
/busybox mkdir /bin /proc /host /scratch /guest
/busybox --install -s /bin
export PATH=/bin
# shellcheck source=/dev/null
. /settings
: "${FOLDER:?}" "${SCRIPTS:?}" "${MODULES:?}"

for module in /modules/*; do insmod "$module"; done
share=trans=virtio,version=9p2000.L,msize=262144
mount -t 9p -o "$share,ro,cache=loose" host /host
mount -t tmpfs scratch /scratch
mkdir -m 755 /scratch/upper /scratch/work
mount -t overlay -o lowerdir=/host,upperdir=/scratch/upper,workdir=/scratch/work root /guest

mount -t proc proc /guest/proc
mount -t sysfs sysfs /guest/sys
mount -t devtmpfs dev /guest/dev
mkdir -p /guest/dev/shm /guest/usr/lib/modules
mount -t tmpfs shm /guest/dev/shm
mount -t tmpfs -o mode=755 run /guest/run
mount -o bind "/host$MODULES" /guest/usr/lib/modules
# Uncached, so that each side sees the other's writes at once.
mount -t 9p -o "$share" folder "/guest$FOLDER"
cp /busybox /guest/run/busybox
exec switch_root /guest /bin/bash "$SCRIPTS/start.sh"
