"""Connections to PostgreSQL that break at the worst moment, go silent or are refused."""
import select
import socket
import socketserver
import threading
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

from clients import FOUNDERS, all_of, await_ready, replica, subject

from daemon import require, wait_until
from traffic import table_of

KEEPALIVE_TIMER = "02"  # in /proc/net/tcp, with the hundredths of a second that it has left


class Link(socketserver.BaseRequestHandler):
    def handle(self):
        relay, client = self.server, self.request
        if relay.refusing:
            return
        era, doomed = relay.era, False
        with socket.create_connection(("127.0.0.1", relay.port)) as server, suppress(OSError):
            while True:
                source = select.select([client, server], [], [])[0][0]
                data = source.recv(1 << 16)
                relay.is_watched |= b"pg_current_snapshot" in data
                doomed |= relay.bait is not None and relay.bait in data
                if not data or (doomed and source is server and b"COMMIT\0" in data):
                    relay.bait = None if doomed else relay.bait
                    return
                if era == relay.era:
                    (server if source is client else client).sendall(data)


class Relay(socketserver.ThreadingTCPServer):
    """A proxy before PostgreSQL."""
    daemon_threads = True
    request_queue_size = 64
    port = None
    bait = None  # the link that carries these bytes is cut once its commit has been stored
    era = 0  # the links of an earlier era stay open, and carry nothing
    refusing = False  # of new links
    is_watched = False  # the thread that looks for news has its link


@contextmanager
def relay_to(server):
    with Relay(("127.0.0.1", 0), Link) as relay:
        relay.port = server.port
        threading.Thread(target=relay.serve_forever).start()
        try:
            yield relay
        finally:
            relay.shutdown()


def check_refusal(daemon, relay):
    """As at max_connections: the links that are open go on working."""
    wait_until(lambda: relay.is_watched, "the replica has connected")
    relay.refusing = True
    wait_until(lambda: daemon.send("GET", "/readyz")[0] == 503, "a thread needs a new link")
    require("cannot be reached: connection to" in daemon.output(), "a 503 has no reason logged")
    relay.refusing = False
    await_ready([daemon])


def check_commits_in_doubt(daemon, relay):
    daemon.expect(201, "POST", "doubt/subjects", table_of(FOUNDERS))
    daemon.expect(201, "POST", "doubt/models?wait=true")
    relay.bait = b"/v1/cohorts/{cohort}/predictions"  # in the audit entry
    daemon.expect(503, "POST", "doubt/predictions", subject("new-1"), key="doubt")
    [stored] = all_of(daemon, "doubt/predictions", "predictions")
    again = daemon.expect(201, "POST", "doubt/predictions", subject("new-1"), key="doubt")
    require(again["id"] == stored["id"], "a commit in doubt was repeated")

    relay.bait = b"/v1/cohorts/{cohort}/features"
    daemon.expect(200, "GET", "doubt/features")
    wait_until(lambda: relay.bait is None, "the audit trail's commit is cut")
    counts = Counter(entry["route"] for entry in all_of(daemon, "/v1/audit", "entries"))
    require(counts["/v1/cohorts/{cohort}/features"] == 1, "an audit entry is lost or doubled")


def check_keepalives(server):
    sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    timers = [each[5].split(":") for each in sockets if each[1].endswith(f":{server.port:04X}")]
    left = [int(time, 16) / 100 for kind, time in timers if kind == KEEPALIVE_TIMER]
    require(left and min(left) < 10, "PostgreSQL would keep a dead replica's connections")


def check_links(build, server):
    with relay_to(server) as relay:
        url = server.url.replace(f":{server.port}/", f":{relay.server_address[1]}/")
        with replica(build, url + "links") as daemon:
            daemon.start()
            check_refusal(daemon, relay)
            check_commits_in_doubt(daemon, relay)
            check_keepalives(server)
            relay.era += 1
            wait_until(lambda: "stopped answering" in daemon.output(), "the silence is noticed")
            await_ready([daemon])
    print("Commits in doubt were not doubled, and silent links were replaced.")
