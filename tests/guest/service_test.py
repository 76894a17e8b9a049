"""The .deb under real systemd."""

import json
import os
import random
import time
from pathlib import Path

from tests.guest.guest import Guest
from tests.guest.product import Atomburn, Daemon

CONFIG = "/etc/atomburn/atomburn.yaml"
ADD = {"op": "add", "type": "u64", "pattern": "same"}
RDMA = {"name": "rdma", "plugin": "rdma", "parts": "nic:rxe0/1", "matrix": ADD | {"senders": 2}}
SHMEM = {"name": "shmem", "plugin": "shmem", "matrix": {"test": "atomics", "heap": "host"} | ADD}
DRILL = {"name": "drill", "plugin": "cpu", "matrix": ADD, "inject": {"fault": "lost"}}


def configure(guest, *workloads):
    (guest.folder / "config").write_text(json.dumps({"workloads": workloads}))
    guest.run(["cp", guest.folder / "config", CONFIG])


def main_pid(guest):
    return guest.run("systemctl show -P MainPID atomburn").stdout.strip()


def lasting(series):
    return {name: value for name, value in series.items() if "_total" in name or "failed" in name}


def test_the_service_stresses_reloads_and_is_revived_by_the_watchdog(tmp_path):
    with Guest(tmp_path, systemd=True, disk=tmp_path / "disk.img") as guest:
        install = ["dpkg", "-i", Path("atomburn.deb").resolve()]
        guest.run(install)
        guest.run("""
            mkdir -p /mnt/state /var/lib/atomburn /etc/systemd/system/atomburn.service.d
            mount --bind /mnt/state /var/lib/atomburn
            cd /etc/systemd/system/atomburn.service.d
            printf '[Service]\\nWatchdogSec=15\\nTimeoutAbortSec=1\\n' >sooner.conf
            systemctl daemon-reload
        """)
        configure(guest, RDMA)
        guest.run("systemctl start atomburn")
        daemon, pid = Daemon(guest), main_pid(guest)
        assert guest.run(f"stat -c %U /proc/{pid}").stdout == "atomburn\n"
        assert "Seccomp:\t2" in guest.run(f"cat /proc/{pid}/status").stdout
        guest.wait_for(lambda: daemon.metric("part_operations_total", part="nic:rxe0/1") > 0)

        configure(guest, RDMA, SHMEM)
        guest.run("systemctl reload atomburn")
        guest.wait_for(lambda: daemon.metric("operations_total", plugin="shmem") > 0)
        assert (main_pid(guest), daemon.metric("incidents_total")) == (pid, 0)
        assert guest.run("systemctl show -P StatusText atomburn").stdout.startswith("running;")

        before = lasting(daemon.series())
        guest.run(["kill", "-STOP", pid])
        guest.wait_for(lambda: main_pid(guest) not in ("0", pid))
        after = guest.wait_for(daemon.series)
        assert all(after[name] >= value for name, value in before.items())
        assert "verdict: incomplete" in guest.run("atomburn status").stdout

        guest.run("atomburn clear; systemctl stop atomburn")
        assert guest.run("systemctl show -P Result atomburn").stdout == "success\n"
        assert "verdict: running" in guest.run("atomburn status").stdout
        guest.run(install)
        assert "shmem" in guest.run(["cat", CONFIG]).stdout


def test_nothing_that_was_shown_is_lost_when_the_power_is_cut(tmp_path):
    pauses, shown = random.Random(1), {}
    for boot in range(int(os.environ.get("POWER_CUTS", "2")) + 1):
        with Guest(tmp_path, disk=tmp_path / "disk.img") as guest:
            atomburn = Atomburn(guest)
            daemon = atomburn.serve(atomburn.config(DRILL))
            series = daemon.series()
            assert all(series[name] >= value for name, value in shown.items())
            assert daemon.metric("store_healthy") == 1
            if boot > 0:
                assert "the machine went down" in atomburn.on_state("report").stdout
            guest.wait_for(lambda daemon=daemon: daemon.metric("part_failed"))
            time.sleep(pauses.uniform(0, 2))
            shown = lasting(daemon.series())
            guest.cut_power()
