"""Running replicas, while a standby or a backup takes their database's place."""
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from clients import FOUNDERS, Load, await_ready, replica, require_same_numbers
from servers import PASSWORD, free_port, postgres

from daemon import require, wait_until
from traffic import table_of

CONNECT_SECONDS = 2
SLOW_COMMIT_SECONDS = 4.5  # longer than the silence after which a replica asks


def fit_on(daemon, people):
    daemon.expect(201, "POST", "clinic/subjects", table_of(people))
    daemon.expect(201, "POST", "clinic/models?wait=true")


def check_restore(build, server):
    """The first replica sleeps through the outage, holding a model that the backup never had."""
    with replica(build, server.url + "restored") as first, \
            replica(build, server.url + "restored") as second:
        first.start()
        server.stop()
        backup = server.clone("backup")
        server.start()
        await_ready([first])
        fit_on(first, FOUNDERS)
        first.process.send_signal(signal.SIGSTOP)
        server.stop()
        server.data = backup.data
        server.start()
        second.start()
        fit_on(second, [f"other-{row}" for row in range(20)])
        first.process.send_signal(signal.SIGCONT)
        await_ready([first])
        require_same_numbers([first, second], "clinic")
    print("After a restore, no replica answered from a model that it had kept.")


def prepare_standby(primary):
    primary.stop()
    standby = primary.clone("standby")
    (standby.folder / standby.data / "standby.signal").touch()
    standby.port = free_port()
    standby.settings = [f"primary_conninfo={primary.url}", "wal_retrieve_retry_interval=100ms"]
    primary.settings = ["synchronous_standby_names=*"]
    primary.start()
    return standby


def check_hang(daemon):
    wait_until(lambda: daemon.send("GET", "/readyz")[0] == 503, "the hang is noticed")
    began_at = time.monotonic()
    for _ in range(20):
        daemon.expect(503, "GET", "load")
        daemon.expect(200, "GET", "/healthz")
    require(time.monotonic() - began_at < 20 * CONNECT_SECONDS, "each request waits out a timeout")


def check_failover(build):
    """The URL names the standby first, and would allow it."""
    with postgres(build) as primary, ExitStack() as stack:
        standby = prepare_standby(primary)
        stack.callback(standby.crash)
        url = (f"postgresql://neurodx:{PASSWORD}@127.0.0.1:{standby.port},127.0.0.1:{primary.port}"
               f"/postgres?connect_timeout={CONNECT_SECONDS}&target_session_attrs=any")
        replicas = [stack.enter_context(replica(build, url)) for _ in range(2)]
        with ThreadPoolExecutor() as pool:
            started = pool.submit(replicas[0].start)  # its commit waits for the standby
            time.sleep(SLOW_COMMIT_SECONDS)
            standby.start()
            started.result()
        replicas[1].start()
        load = Load(replicas[0])
        with load.running():
            with primary.hanging_until_it_crashes():
                check_hang(replicas[0])
            standby.promote()
        await_ready(replicas)
        load.verify(replicas, "A hung PostgreSQL and a switch to its synchronous standby")
