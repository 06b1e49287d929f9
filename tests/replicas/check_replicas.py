"""Three replicas on one PostgreSQL behind HAProxy, on loopback, with simulated people."""
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection

from check_links import check_links
from check_move import check_move, check_passwords
from check_recovery import check_failover, check_restore
from clients import FOUNDERS, Load, await_ready, replica, require_same_numbers, subject
from servers import haproxy, postgres

from daemon import PATIENCE_SECONDS, TOKEN, Daemon, parser, require, wait_until
from traffic import table_of

PATIENT = {"issuer": "Simulated Hospital", "patient_id": "0001"}


def check_key(replicas):
    """They started together, each with a folder of its own, so only one has the key."""
    [maker] = [each for each in replicas if each.key.exists()]
    maker.expect(201, "POST", "/v1/cohorts", {"name": "pacs"})
    pseudonym = maker.expect(200, "POST", "pacs/crosswalk/lookup", PATIENT)
    for other in replicas:
        if other is not maker:
            other.key.write_bytes(bytes(32))
            refusal = other.expect(500, "POST", "pacs/crosswalk/lookup", PATIENT)
            require(refusal["code"] == "missing_key", "a wrong key was used")
            shutil.copy(maker.key, other.key)
            require(other.expect(200, "POST", "pacs/crosswalk/lookup", PATIENT) == pseudonym,
                    "pseudonyms differ")


@contextmanager
def event_stream(daemon, cohort, token=TOKEN):
    with closing(HTTPConnection(daemon.address, timeout=PATIENCE_SECONDS)) as connection:
        connection.request("GET", f"/v1/cohorts/{cohort}/events",
                           headers={"Authorization": f"Bearer {token}"})
        yield connection.getresponse()


def check_news(replicas):
    """What one replica acknowledges, the next request to another sees."""
    one, two, three = replicas
    one.expect(201, "POST", "news/subjects", table_of(FOUNDERS))
    version = two.expect(201, "POST", "news/models?wait=true")["version"]
    require(three.expect(200, "GET", "news")["model"]["version"] >= version, "a model is late")
    require_same_numbers(replicas, "news")

    token = one.expect(201, "POST", "/v1/tokens", {"name": "dashboard", "roles": ["read"]})
    delays = []
    with event_stream(two, "news", token["token"]) as stream:
        for number in range(20):
            answer = one.expect(201, "POST", "news/predictions", subject(f"new-{number}"))
            sent_at = time.monotonic()
            next(line for line in stream if answer["id"].encode() in line)
            delays.append(time.monotonic() - sent_at)
        three.expect(204, "DELETE", f"/v1/tokens/{token['id']}")
        sent_at = time.monotonic()
        stream.read()
        delays.append(time.monotonic() - sent_at)
    with event_stream(one, "news", token["token"]) as stream:
        require(stream.status == 401, "a revoked token works")
    require(sorted(delays)[len(delays) // 2] < 1, f"news is slow: {delays}")

    erased = one.expect(200, "GET", "news")["model"]["version"]
    one.expect(204, "DELETE", "news/subjects/person-3")
    for other in (two, three):
        other.expect(404, "GET", "news/subjects/person-3")
        answer = other.expect(201, "POST", "news/predictions", subject("new-0"))
        require(answer["model"]["version"] > erased, "an erased person's model answered")

    with ThreadPoolExecutor(9) as pool:
        answers = pool.map(lambda each: each.expect(201, "POST", "news/predictions",
                                                    subject("twin-1"), key="twin"), replicas * 3)
        require(len({answer["id"] for answer in answers}) == 1, "one key gave two predictions")
    two.expect(422, "POST", "news/predictions", subject("twin-2"), key="twin")
    print(f"Events and a revocation reached another replica in at most {max(delays):.2f} s.")


def check_takeover(replicas, cohort, table, signal_number):
    """The others are stopped until the first has the job, so that it is known who dies."""
    first, *others = replicas
    for other in others:
        other.stop()
    first.expect(201, "POST", f"{cohort}/subjects", table)
    path = f"{cohort}/jobs/{first.expect(202, 'POST', f'{cohort}/models')['id']}"
    wait_until(lambda: first.expect(200, "GET", path)["state"] != "queued", "the fit has begun")
    first.process.send_signal(signal_number)
    died_at = time.monotonic()
    for other in others:
        other.start()
    begun = others[0].expect(200, "GET", path)
    require(begun["state"] == "running", "the fit ended too soon to be taken over")
    wait_until(lambda: others[0].expect(200, "GET", path)["started_at"] not in
               (None, begun["started_at"]), "another replica has the fit")
    delay = time.monotonic() - died_at
    if signal_number == signal.SIGSTOP:
        first.process.send_signal(signal.SIGCONT)
    else:
        first.kill()
        first.start()
    wait_until(lambda: first.expect(200, "GET", path)["state"] == "succeeded", "the fit has ended")
    ended = f"fit job {begun['id']} ended"
    wait_until(lambda: any(ended in other.output() for other in others), "it is logged")
    require(sum(ended in other.output() for other in others) == 1, "two replicas took it over")
    require(len(first.expect(200, "GET", f"{cohort}/models")["models"]) == 1, "two models landed")
    print(f"After {signal_number.name}, another replica had the fit in {delay:.1f} s.")


def check_outage(replicas, server):
    server.crash()
    for each in replicas:
        each.expect(200, "GET", "/healthz")
        each.expect(503, "GET", "/readyz")
        refusal = each.expect(503, "POST", "load/predictions", subject("refused-1"))
        require(refusal["code"] == "database_unavailable", f"an outage gave {refusal}")
    time.sleep(2)
    server.start()
    await_ready(replicas)


def check_load(build, replicas, server):
    balancer = Daemon(None, None, None)
    load = Load(balancer)
    with haproxy(build, [each.address for each in replicas]) as balancer.address, load.running():
        replicas[0].kill()
        load.go_on()
        check_outage(replicas[1:], server)
    replicas[0].start()
    load.verify(replicas, "A killed replica and a crash of PostgreSQL")


def main():
    build = parser(__doc__).parse_args().build
    large = subprocess.check_output([build / "neurodx", "simulate", "--subjects", "1000"],
                                    text=True)
    databases = ["shared", "moved", "links", "restored"]
    with postgres(build, databases) as server, ExitStack() as stack:
        replicas = [stack.enter_context(replica(build, server.url + "shared")) for _ in range(3)]
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(Daemon.start, replicas))
        check_key(replicas)
        check_news(replicas)
        check_load(build, replicas, server)
        check_takeover(replicas, "killed", large, signal.SIGKILL)
        check_takeover(replicas, "frozen", large, signal.SIGSTOP)
        for each in replicas:
            each.stop()
        check_move(build, stack.enter_context(replica(build, server.url + "moved")), PATIENT)
        check_passwords(build, server)
        check_links(build, server)
        check_restore(build, server)
    check_failover(build)


if __name__ == "__main__":
    main()
