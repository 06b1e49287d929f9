"""Debian's PostgreSQL and HAProxy on loopback, each in a temporary folder."""
import copy
import os
import pwd
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "faults"))
from daemon import wait_until  # noqa: E402

PASSWORD = "password-of-the-checks"
HAPROXY_EXAMPLE = Path(__file__).resolve().parents[2] / "deploy" / "haproxy.cfg"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Postgres:
    """It will not run as root, and nobody may be unable to read the build: hence the copy."""

    def __init__(self, build, folder, settings):
        self.folder = folder
        self.settings = settings
        self.port = free_port()
        self.url = f"postgresql://neurodx:{PASSWORD}@127.0.0.1:{self.port}/"
        self.process = None
        self.data = "data"
        self.identity = {"cwd": folder}
        for part in ("usr/lib/postgresql", "usr/share/postgresql"):
            shutil.copytree(build / "replica-tools" / part, folder / part, symlinks=True,
                            ignore=shutil.ignore_patterns("bitcode", "man"))
        self.programs = next(folder.glob("usr/lib/postgresql/*/bin"))
        (folder / "password").write_text(PASSWORD)
        if os.getuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self.identity.update(user=nobody.pw_uid, group=nobody.pw_gid, extra_groups=[])
            for path in (folder, *folder.rglob("*")):
                os.lchown(path, nobody.pw_uid, nobody.pw_gid)
        # An English collation, in which the order of text is not that of its bytes.
        subprocess.run([self.programs / "initdb", "--pgdata=data", "--username=neurodx",
                        "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--no-sync",
                        "--locale=C", "--locale-provider=icu", "--icu-locale=en"],
                       check=True, stdout=subprocess.DEVNULL, **self.identity)

    def start(self):
        settings = ["listen_addresses=127.0.0.1", f"port={self.port}", "unix_socket_directories=",
                    "max_connections=500", *self.settings]
        with open(self.folder / "log", "a") as log:
            self.process = subprocess.Popen(
                [self.programs / "postgres", "-D", self.data,
                 *(f"--{each}" for each in settings)],
                stderr=log, **self.identity)
        wait_until(self.is_ready, "PostgreSQL has started")

    def is_ready(self):
        if self.process.poll() is not None:
            raise AssertionError((self.folder / "log").read_text())
        state = self.folder / self.data / "postmaster.pid"
        return state.exists() and state.read_text().split()[-1:] in (["ready"], ["standby"])

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.process.wait()

    def clone(self, data):
        """While the server is stopped: a backup of it, with the same port and settings."""
        subprocess.run(["cp", "-a", self.data, data], check=True, **self.identity)
        other = copy.copy(self)
        other.data = data
        return other

    def promote(self):
        subprocess.run([self.programs / "pg_ctl", "promote", "--silent", "-D", self.data],
                       check=True, **self.identity)

    @contextmanager
    def hanging_until_it_crashes(self):
        pid = self.process.pid
        os.kill(pid, signal.SIGSTOP)
        family = [*map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()), pid]

        def signal_all(number):
            for each in family:
                with suppress(ProcessLookupError):
                    os.kill(each, number)

        signal_all(signal.SIGSTOP)
        try:
            yield
        finally:
            signal_all(signal.SIGQUIT)
            signal_all(signal.SIGCONT)
            self.process.wait()

    def crash(self):
        """No checkpoint: the next start recovers from the write-ahead log."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def run(self, sql):
        """While the server is stopped."""
        subprocess.run([self.programs / "postgres", "--single", "-D", self.data, "postgres"],
                       input=sql, text=True, check=True, capture_output=True, **self.identity)


@contextmanager
def postgres(build, databases=(), settings=()):
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(build, Path(folder), settings)
        server.run("".join(f"CREATE DATABASE {name}\n" for name in databases))
        try:
            server.start()
            yield server
        finally:
            server.crash()


@contextmanager
def haproxy(build, addresses):
    """Runs the example in deploy/ on other addresses, and gives its own."""
    address = f"127.0.0.1:{free_port()}"
    text = HAPROXY_EXAMPLE.read_text().replace("127.0.0.1:8080", address)
    for number, replica in enumerate(addresses, 1):
        text = text.replace(f"127.0.0.1:808{number}", replica)
    with tempfile.NamedTemporaryFile("w") as file:
        print(text, file=file, flush=True)
        process = subprocess.Popen([build / "replica-tools/usr/sbin/haproxy", "-q", "-db", "-f",
                                    file.name])
        try:
            yield address
        finally:
            process.kill()
            process.wait()
