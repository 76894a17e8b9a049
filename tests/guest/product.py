"""tests.support.product, for a program that runs in the guest."""

from tests.support import product


class Daemon(product.Daemon):
    """Whatever serves metrics on `port` in the guest. `process` is None for a service."""

    def __init__(self, guest, port=19400, process=None):
        self.guest, self.port, self.process = guest, port, process

    def scrape(self):
        url = f"http://127.0.0.1:{self.port}/metrics"
        done = self.guest.run(["/run/busybox", "wget", "-qO-", url], check=False)
        if done.returncode != 0:
            raise OSError(done.stderr)
        return done.stdout


class Atomburn(product.Atomburn):
    def __init__(self, guest, program=product.PROGRAM, state="/mnt/state"):
        super().__init__(guest.folder, program)
        self.guest, self.state = guest, state

    def call(self, *arguments, prefix=()):
        """`prefix` is a command to run the program under."""
        return self.guest.run([*prefix, self.program, *arguments], check=False)

    def serve(self, config, *arguments):
        command = [self.program, "serve", config, "--state-dir", self.state, *arguments]
        daemon = Daemon(self.guest, process=self.guest.start(command))
        self.guest.wait_for(lambda: daemon.series() or daemon.process.poll() is not None)
        assert daemon.process.poll() is None, daemon.process.stderr
        return daemon
