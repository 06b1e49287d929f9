"""Fills a real file system: a small tmpfs, mounted in a namespace of this program's own."""
import errno
import itertools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from daemon import parser, require, workplace
from traffic import Traffic, table_of

PRIVATELY = ["unshare", "--map-root-user", "--mount"]
MOUNT = ["mount", "-t", "tmpfs", "-o", "size=48m", "tmpfs"]


def fill(path):
    with path.open("wb", buffering=0) as file:
        try:
            while True:
                file.write(bytes(4096))
        except OSError as error:
            require(error.errno == errno.ENOSPC, str(error))


def check_large_model(build, folder):
    """It is stored in many commits, which must not take the room that predictions need."""
    with workplace(build, folder) as daemon:
        daemon.start()
        traffic = Traffic(daemon, seed=1)
        traffic.predict()
        table = subprocess.run([daemon.binary, "simulate", "--subjects", "800"], check=True,
                               capture_output=True, text=True).stdout
        daemon.expect(201, "POST", "large/subjects", table)
        ballast = folder / "ballast"
        fill(ballast)
        os.truncate(ballast, ballast.stat().st_size - (3 << 20))
        reply = daemon.expect(500, "POST", "large/models?wait=true")
        require(reply["code"] == "storage_full", f"a model without room gave {reply}")
        for _ in range(10):
            traffic.predict()
        ballast.unlink()
        daemon.expect(201, "POST", "large/models?wait=true")
        daemon.stop()
    print("A model that found no room left it to predictions, and was stored once there was more.")


def check(build, folder):
    with workplace(build, folder) as daemon:
        daemon.start()
        traffic = Traffic(daemon, seed=1)
        traffic.enrol()
        traffic.predict()
        ballast = folder / "ballast"
        fill(ballast)
        for number in itertools.count():
            table = table_of(f"late-{row}" for row in range(200))
            status, reply = daemon.send("POST", f"late-{number}/subjects", table)
            if status != 201:
                break
        require((status, reply["code"]) == (500, "storage_full"), f"a full disk gave {reply}")
        daemon.expect(404, "GET", f"late-{number}")
        traffic.verify()
        backup = subprocess.run([daemon.binary, "backup", "--db", daemon.database, folder / "copy"],
                                capture_output=True, text=True)
        require(backup.returncode == 1 and "disk is full" in backup.stderr, backup.stderr)
        require(not list(folder.glob("copy*")), "a failed backup left a file")

        ballast.unlink()
        daemon.expect(201, "POST", f"late-{number}/subjects", table)
        traffic.erase()
        traffic.predict()
        traffic.await_rest()
        daemon.kill()
        daemon.start()
        traffic.verify()
        daemon.stop()
    print("A full disk gave 500 storage_full, lost nothing, and recovered without a restart.")


def main():
    options = parser(__doc__)
    options.add_argument("--mount-on", type=Path, help="set by this program, in the namespace")
    arguments = options.parse_args()
    if arguments.mount_on is not None:
        subprocess.run([*MOUNT, arguments.mount_on], check=True)
        check(arguments.build, arguments.mount_on)
        check_large_model(arguments.build, arguments.mount_on)
        return
    with tempfile.TemporaryDirectory() as folder:
        if subprocess.run([*PRIVATELY, *MOUNT, folder]).returncode != 0:
            print("A real full disk was not checked: this machine allows no private mount.")
            return
        sys.exit(subprocess.call([*PRIVATELY, sys.executable, *sys.argv, "--mount-on", folder]))


if __name__ == "__main__":
    main()
