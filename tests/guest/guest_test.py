"""What other tests rely on the guest for."""

import sys

from tests.guest.guest import Guest

SERVICE = """
printf '[Service]\\nType=oneshot\\nExecStart=/bin/echo served\\n' >/lib/systemd/system/a.service
systemctl start a
journalctl --sync
journalctl --output=cat
"""


def test_a_cut_keeps_synced_data_only_and_systemd_runs_services(tmp_path):
    disk = tmp_path / "disk.img"
    with Guest(tmp_path, disk=disk) as guest:
        assert guest.run("rdma link").stdout.count("state ACTIVE") == 2
        assert guest.run([sys.executable, "--version"], check=False).returncode == 127
        running = guest.start("echo begun; exec sleep 1000")
        guest.wait_for(lambda: running.stdout == "begun\n")
        running.terminate()
        assert running.wait() == 143
        guest.run("echo kept >/mnt/synced; sync; echo lost >/mnt/unsynced")

    with Guest(tmp_path, systemd=True, disk=disk) as guest:
        assert guest.run("cat /mnt/*synced").stdout == "kept\n"
        assert guest.run("cat /proc/1/comm").stdout == "systemd\n"
        assert "served" in guest.run(SERVICE).stdout.splitlines()
