"""A replica, and clients that keep a ledger of what replicas acknowledged, on simulated people."""
import itertools
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from servers import PASSWORD

from daemon import Daemon, require, wait_until
from traffic import CUT_OFF, features_of, table_of

SAME_NUMBERS = 1e-9
CLIENTS = 6
MOST_ACTS = 1500  # for each client
FOUNDERS = [f"person-{row}" for row in range(20)]


@contextmanager
def replica(build, url):
    with tempfile.TemporaryDirectory() as folder, tempfile.NamedTemporaryFile("a") as log:
        daemon = Daemon(build.resolve() / "neurodx", url, log)
        daemon.key = Path(folder, "neurodx.key")
        daemon.options = ["--secrets", Path(folder, "neurodx")]
        try:
            yield daemon
            require(PASSWORD not in daemon.output(), "the password is in a log")
        except Exception:
            print(*daemon.output().splitlines()[-20:], sep="\n")
            raise
        finally:
            if daemon.process is not None and daemon.process.poll() is None:
                daemon.kill()


def subject(name):
    return {"subject_id": name, "features": features_of(name, "bl")}


def all_of(daemon, path, field):
    found, cursor = [], ""
    while cursor is not None:
        page = daemon.expect(200, "GET", f"{path}?limit=1000" + (cursor and f"&cursor={cursor}"))
        found += page[field]
        cursor = page["next_cursor"]
    return found


def require_same_numbers(replicas, cohort):
    first, *others = (each.expect(201, "POST", f"{cohort}/predictions", subject("probe-1"))
                      for each in replicas)
    for other in others:
        require(other["model"] == first["model"], "the replicas serve different models")
        require(all(abs(other["probabilities"][name] - value) <= SAME_NUMBERS
                    for name, value in first["probabilities"].items()), "the numbers differ")
        require(other["scores"] == first["scores"], "the scores differ")


def await_ready(replicas):
    wait_until(lambda: all(each.send("GET", "/readyz")[0] == 200 for each in replicas),
               "the replicas are ready")


class Load:
    """Clients that enrol and predict, and repeat a request with its key until it is answered."""

    def __init__(self, balancer):
        self.balancer = balancer
        self.numbers = itertools.count()
        self.enrolled = []
        self.predictions = {}
        self.retries = itertools.count()
        self.stopping = threading.Event()
        self.clients = []

    def insist(self, path, body, key):
        replies = []

        def attempt():
            try:
                status, reply = self.balancer.send("POST", path, body, key)
            except CUT_OFF:
                status, reply = 502, None
            require(status in (201, 502, 503), f"{path} gave {status} {reply}")
            replies.append(reply)
            return status == 201 or next(self.retries) < 0

        wait_until(attempt, "a request is answered")
        return replies[-1]

    def run_client(self):
        for _ in range(MOST_ACTS):
            if self.stopping.wait(0.02):
                return
            number = next(self.numbers)
            name = f"load-{number}"
            if number % 10 == 0:
                reply = self.insist("load/subjects", table_of([name]), name)
                require(reply["created"] == 2, "a repeated table was not replayed")
                self.enrolled.append(name)
            else:
                self.predictions[name] = self.insist("load/predictions", subject(name), name)

    def go_on(self):
        count = len(self.predictions)
        wait_until(lambda: len(self.predictions) > count + 200 or
                   any(client.done() for client in self.clients), "more is acknowledged")

    @contextmanager
    def running(self):
        self.insist("load/subjects", table_of(FOUNDERS), "founders")
        with ThreadPoolExecutor(CLIENTS) as pool:
            self.clients = [pool.submit(self.run_client) for _ in range(CLIENTS)]
            try:
                self.go_on()
                yield
                self.go_on()
            finally:
                self.stopping.set()
            for client in self.clients:
                client.result()

    def verify(self, replicas, fault):
        first, last = replicas[0], replicas[-1]
        stored = all_of(first, "load/predictions", "predictions")
        require(sorted(each["id"] for each in stored) ==
                sorted(each["id"] for each in self.predictions.values()),
                "a prediction is lost or doubled")
        for answer, each in zip(self.predictions.values(), itertools.cycle(replicas)):
            require(each.expect(200, "GET", f"load/predictions/{answer['id']}") == answer,
                    "a prediction has changed")
        people = all_of(last, "load/subjects", "subjects")
        require(sorted(each["subject_id"] for each in people) == sorted(FOUNDERS + self.enrolled),
                "a person is lost")
        wait_until(lambda: last.expect(200, "GET", "load")["model"]["changes_behind"] == 0,
                   "the model has every change")
        require_same_numbers(replicas, "load")
        print(f"{fault} lost or doubled none of {len(stored)} predictions and "
              f"{len(self.enrolled)} enrolments, with {next(self.retries)} retries.")
