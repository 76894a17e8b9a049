#!/usr/bin/env bash
# commands.sh FOLDER: in the guest, starts FOLDER/NAME.sh for each NAME on the second serial port.
cd "$1" || exit
export HOME=/root
ulimit -l unlimited
# With job control, commands keep SIGINT and get a process group each.
set -m

exec </dev/ttyS1
stty raw -echo
: >ready
while read -r name; do
  (
    set -m
    bash -e "$name.sh" </dev/null >"$name.out" 2>"$name.err" &
    echo $! >"$name.pid"
    wait -f $!
    echo $? >"$name.code"
  ) &
done
