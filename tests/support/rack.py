"""Hosts made of network namespaces on one bridge, with a stand-in for ssh that enters them."""

import os
import subprocess
from pathlib import Path

from tests.support.product import wait_for

SSH = """#!/bin/sh
while [ "${1#-}" != "$1" ]; do shift; done
host=$1
shift
[ -e "$(dirname "$0")/$host" ] || { echo "ssh: no route to $host" >&2; exit 255; }
# A session of its own, so that only the network connects it with the caller.
exec </dev/null >/dev/null 2>&1
exec nsenter -t "$(cat "$(dirname "$0")/$host")" -n -u setsid -w sh -c "$*"
"""


class Rack:
    def __init__(self, folder, count):
        self.folder, self.holders = folder, []
        self.hosts = [f"192.0.2.{11 + number}" for number in range(count)]
        hub = self.hold(["unshare", "--user", "--map-root-user", "--net"])
        self.enter = ["nsenter", "--preserve-credentials", "-t", str(hub), "-U", "-n"]
        self.shell("ip link add hub up type bridge")
        for number, host in enumerate(self.hosts):
            pid = self.hold([*self.enter, "unshare", "--net", "--uts"])
            (folder / host).write_text(str(pid))
            self.shell(f"""
                ip link add port{number} up master hub type veth peer eth0 netns {pid}
                nsenter -t {pid} -n -u sh -ec 'hostname {host}
                    ip link set lo up; ip link set eth0 up; ip addr add {host}/24 dev eth0'
            """)
        first = (folder / self.hosts[0]).read_text()
        self.on_first_host = [*self.enter, "nsenter", "-t", first, "-n", "-u"]
        (folder / "ssh").write_text(SSH)
        (folder / "ssh").chmod(0o755)
        launcher = {"HYDRA_LAUNCHER_EXEC": str(folder / "ssh"), "HYDRA_IFACE": "eth0"}
        self.environment = os.environ | launcher

    def hold(self, command):
        holder = subprocess.Popen([*command, "sleep", "3600"])
        self.holders.append(holder)
        wait_for(lambda: Path(f"/proc/{holder.pid}/comm").read_text() == "sleep\n")
        return holder.pid

    def shell(self, script):
        subprocess.run([*self.enter, "sh", "-ec", script], check=True)

    def cut_off(self, host):
        self.shell(f"ip link set port{self.hosts.index(host)} nomaster")

    def processes_on(self, host):
        """Each one's command line, by its id."""
        holder = (self.folder / host).read_text()
        network, found = os.readlink(f"/proc/{holder}/ns/net"), {}
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if process.name != holder and os.readlink(process / "ns/net") == network:
                    found[int(process.name)] = (process / "cmdline").read_text()
            except OSError:
                continue
        return found

    def close(self):
        for holder in self.holders:
            holder.kill()
            holder.wait()
