"""A virtual machine with real verbs (Soft-RoCE) and, if wanted, real systemd.

It has no network card. It sees this machine's files at their usual paths, less the build
environment, and what it writes to them stays in its own RAM; only `folder` is shared both ways.
Its devices are rxe0 on wire0 (192.0.2.1) and rxe1 on wire1 (192.0.2.2), joined by one cable.
"""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parent
KERNEL_OPTIONS = (
    "console=ttyS0 loglevel=4 panic=-1 oops=panic mitigations=off"
    # An emulator on a busy host loses time, which the kernel would take for a broken clock.
    " no_timer_check tsc=reliable cryptomgr.notests"
)


class Process:
    """A command in the guest, with as much of subprocess.Popen as tests need."""

    def __init__(self, guest, stem):
        self.guest, self.stem = guest, stem

    def _read(self, suffix):
        path = self.stem.with_suffix(suffix)
        return path.read_text(errors="replace") if path.exists() else ""

    @property
    def stdout(self):
        """What it has written so far."""
        return self._read(".out")

    @property
    def stderr(self):
        return self._read(".err")

    @property
    def pid(self):
        return int(self.guest.wait_for(lambda: self._read(".pid")))

    @property
    def returncode(self):
        return int(code) if (code := self._read(".code")) else None

    def poll(self):
        return self.returncode

    def wait(self, timeout=150):
        return int(self.guest.wait_for(lambda: self._read(".code"), timeout))

    def send_signal(self, number):
        self.guest.run(f"kill -{int(number)} {self.pid}", check=False)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


class Guest:
    """Boots at once. `disk` is an ext4 image, made if it is missing and mounted on /mnt."""

    def __init__(self, folder, systemd=False, disk=None):
        self.folder = Path(folder).resolve()
        self._files = Path(tempfile.mkdtemp(prefix="boot-", dir=self.folder))
        self._commands = 0
        system = Path(os.environ["ATOMBURN_CACHE"]).resolve() / "guest"
        assert system.exists(), "tests/run installs the guest's kernel"
        if disk and not Path(disk).exists():
            subprocess.run(["/sbin/mkfs.ext4", "-q", disk, "256M"], check=True, capture_output=True)
        settings = {
            "FOLDER": self.folder,
            "COMMANDS": self._files,
            "SCRIPTS": SCRIPTS,
            "MODULES": system / "lib/modules",
            "ENVIRONMENT": os.environ.get("CONDA_PREFIX", sys.prefix),
            "SYSTEMD": "yes" if systemd else "",
            "DISK": disk or "",
        }
        initramfs = _pack_initramfs(system, self._files / "initramfs", settings)
        command = _qemu(next(system.glob("boot/vmlinuz-*")), initramfs, self.folder, disk)
        command += ["-serial", f"file:{self._files}/console", "-serial", "stdio"]
        self._qemu = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
        try:
            self.wait_for((self._files / "ready").exists)
        except BaseException:
            self.cut_power()
            raise

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.cut_power()

    def cut_power(self):
        """Without warning: what the guest has not yet sent to its disk is lost."""
        self._qemu.kill()
        self._qemu.communicate()

    def start(self, command):
        """Starts a bash script (text) or a program (a list of words), as root and in `folder`."""
        if not isinstance(command, str):
            command = "exec " + shlex.join(map(str, command))
        self._commands += 1
        stem = self._files / str(self._commands)
        stem.with_suffix(".sh").write_text(f"cd {shlex.quote(str(self.folder))}\n{command}\n")
        self._qemu.stdin.write(f"{stem.name}\n".encode())
        self._qemu.stdin.flush()
        return Process(self, stem)

    def run(self, command, check=True, timeout=150):
        """Starts it and waits. A script ends at its first failing command."""
        process = self.start(command)
        code = process.wait(timeout)
        assert code == 0 or not check, f"{command} ended with {code}:\n{process.stderr}"
        return process

    def wait_for(self, condition, seconds=150):
        """Returns the first true result, or fails with the console's last words."""
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert self._qemu.poll() is None, f"the guest is down:\n{self._console()}"
            assert time.monotonic() < deadline, f"the condition never held:\n{self._console()}"
            time.sleep(0.05)
        return result

    def _console(self):
        return (self._files / "console").read_text(errors="replace")[-4000:]


def _pack_initramfs(system, root, settings):
    (root / "modules").mkdir(parents=True)
    shutil.copy(system / "bin/busybox", root)
    shutil.copy(SCRIPTS / "init.sh", root / "init")
    (root / "init").chmod(0o755)
    exports = (f"export {name}={shlex.quote(str(value))}\n" for name, value in settings.items())
    (root / "settings").write_text("".join(exports))

    release = next(system.glob("lib/modules/*")).name
    query = ["/sbin/modprobe", "-C", os.devnull, "-d", system, "-S", release, "--show-depends"]
    wanted = ["-a", "virtio_pci", "9pnet_virtio", "9p", "overlay"]
    lines = subprocess.check_output(query + wanted, text=True).splitlines()
    modules = (line.removeprefix("insmod ").strip() for line in lines if line.startswith("insmod"))
    for place, module in enumerate(dict.fromkeys(modules)):
        shutil.copy(module, root / f"modules/{place:02}.ko")

    names = "\n".join(str(path.relative_to(root)) for path in sorted(root.rglob("*")))
    archive = root.with_suffix(".cpio")
    pack = ["cpio", "--create", "--format=newc", "--quiet", "--file", archive]
    subprocess.run(pack, input=names, text=True, cwd=root, check=True)
    return archive


def _qemu(kernel, initramfs, folder, disk):
    # setpriv ends the emulator with the test, however that ends.
    command = ["setpriv", "--pdeathsig=KILL", "qemu-system-x86_64", "-nodefaults", "-no-reboot"]
    command += ["-accel", "tcg,thread=multi", "-cpu", "max", "-smp", "2", "-m", "2G"]
    command += ["-nic", "none", "-display", "none"]
    command += ["-kernel", kernel, "-initrd", initramfs, "-append", KERNEL_OPTIONS]
    share = "local,security_model=none,multidevs=remap"
    command += ["-virtfs", f"{share},mount_tag=host,path=/,readonly=on"]
    command += ["-virtfs", f"{share},mount_tag=folder,path={folder}"]
    if disk:
        command += ["-drive", f"if=virtio,format=raw,file={disk}"]
    return command
