#!/usr/bin/env bash
# deb.sh TREE CONTROL_FOLDER OUTPUT
# Uses ar and tar, so that a .deb can be built where there is no dpkg.
set -euo pipefail

tree=$1 control=$2 output=$PWD/$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

mkdir "$work/data"
cp -rL "$tree" "$work/data/usr"
cp -rL "$control" "$work/control"
cd "$work"
chmod -R u+w,go-w .
find data -type f ! -path '*/bin/*' ! -path '*/libexec/*' -exec chmod 644 {} +
install -D -m 644 data/usr/share/atomburn/burn-in.yaml data/etc/atomburn/atomburn.yaml
install -D -m 644 -t data/usr/lib/systemd/system data/usr/share/atomburn/atomburn.service
gzip -9n data/usr/share/man/man1/atomburn.1

version=$(data/usr/bin/atomburn --version)
printf 'Version: %s\nInstalled-Size: %s\n' "${version#* }" "$(du -sk data | cut -f1)" >>control/control
echo 2.0 >debian-binary
for part in control data; do
  tar -czf $part.tar.gz -C $part --sort=name --owner=0 --group=0 .
done
ar rcD "$output" debian-binary control.tar.gz data.tar.gz
