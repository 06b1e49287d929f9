"""Moving a SQLite database into PostgreSQL, and what the commands say of a bad URL."""
import shutil
import subprocess
import tempfile
from pathlib import Path

from servers import PASSWORD, free_port

from daemon import require, wait_until, workplace
from traffic import Traffic


def run(*command):
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
        require(not any(Path(folder).iterdir()), "a file was left")
    return done.returncode, done.stdout + done.stderr


def read_everything(daemon, traffic):
    paths = ["/v1/cohorts", "/v1/tokens", "clinic", "clinic/summary", "clinic/evaluations"]
    paths += [f"clinic/{name}?limit=1000" for name in ("subjects", "predictions", "jobs")]
    paths += [f"clinic/subjects/{person}" for person in traffic.enrolled]
    paths += [f"clinic/predictions/{answer['id']}" for answer in traffic.predictions]
    return {path: daemon.expect(200, "GET", path) for path in paths}


def check_move(build, replica, patient):
    with workplace(build) as daemon:
        daemon.start()
        traffic = Traffic(daemon, seed=1)
        with traffic.flowing(0.01):
            wait_until(lambda: traffic.erased and len(traffic.predictions) > 100, "there is data")
        daemon.expect(201, "POST", "clinic/evaluations?wait=true", {"folds": 2, "repeats": 1})
        pseudonym = daemon.expect(200, "POST", "clinic/crosswalk/lookup", patient)
        traffic.await_rest()
        probe = traffic.new_subject()
        answer = daemon.expect(201, "POST", "clinic/predictions", probe, key="before the move")
        before = read_everything(daemon, traffic)
        audit = daemon.expect(200, "GET", "/v1/audit?limit=1000")["entries"]

        move = (daemon.binary, "move", "--db", daemon.database, replica.database)
        require("being served" in run(*move)[1], "a served database was moved")
        daemon.stop()
        status, output = run(*move)
        require(status == 0 and f"{daemon.database}.key" in output, output)
        require("already" in run(*move)[1], "a database was moved into twice")
        shutil.copy(f"{daemon.database}.key", replica.key)

    replica.start()
    moved = replica.expect(200, "GET", "/v1/audit?limit=1000")["entries"]
    require(all(entry in moved for entry in audit[:900]), "the audit trail has changed")
    after = read_everything(replica, traffic)
    for path, reply in before.items():
        require(after[path] == reply, f"{path} was {reply} and is {after[path]}")
    require(replica.expect(200, "POST", "clinic/crosswalk/lookup", patient) == pseudonym,
            "a pseudonym has changed")
    require(replica.expect(201, "POST", "clinic/predictions", probe, key="before the move")
            == answer, "a key was forgotten")
    again = replica.expect(201, "POST", "clinic/predictions", probe)
    require(all(again[key] == answer[key] for key in ("model", "probabilities", "scores")),
            "the moved model gives other numbers")
    traffic.daemon = replica
    erased = len(traffic.erased)
    with traffic.flowing(0.01):
        wait_until(lambda: len(traffic.erased) > erased + 1, "the moved database has been used")
    traffic.verify()
    replica.stop()
    print(f"{output.split('.')[0]}, after which {len(before)} replies were the same.")


def check_passwords(build, server):
    binary = build.resolve() / "neurodx"
    place = f"127.0.0.1:{server.port}"
    urls = [f"postgresql://neurodx:wrong-{PASSWORD}@{place}/shared",
            f"postgresql://neurodx:{PASSWORD}@{place}/absent",
            f"postgresql://neurodx:{PASSWORD}@127.0.0.1:{free_port()}/shared",
            f"postgresql://neurodx:%zz{PASSWORD}@{place}/shared",
            f"postgresql://neurodx:a@{PASSWORD}@{place}/shared",
            f"postgresql://neurodx:{PASSWORD}/a@{place}/shared",
            f"postgresql://127.0.0.1:{PASSWORD}/shared",
            f"postgresql://{place}/shared?password=a&{PASSWORD}",
            f"postgre://neurodx:{PASSWORD}@{place}/shared",
            f"host=127.0.0.1 port={server.port} password=a {PASSWORD}"]
    for url in urls:
        for arguments in (["serve", "--listen", "127.0.0.1:0", "--db", url], ["serve", url],
                          ["backup", "--db", url, "copy"], ["move", "--db", url, url]):
            status, output = run(binary, *arguments)
            require(status in (1, 2) and output and PASSWORD not in output, output)
    print(f"{len(urls)} bad URLs were refused without showing the password.")
