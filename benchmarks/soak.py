"""Traffic on two workers through promotions, rollbacks, a corrupt version and a killed worker.

Each answer is checked against the version that it names. Exits with 1 if a promise is broken.
"""

import argparse
import asyncio
import json
import sys
import tempfile
import time
from collections import Counter
from itertools import cycle
from pathlib import Path

import psutil

from benchmarks.timing import cpu_name, print_table
from ensemblist.registry import disk
from ensemblist.registry.live import LIVE, Choice
from ensemblist.registry.store import Registry, write_live
from tests.serving import Server, running_server
from tests.versions import damage, make_rows, make_version

NAME = "churn"
ROWS = make_rows(n=64)
N_CONNECTIONS = 16
# Connections are renewed, so that a restarted worker gets its share of them.
REQUESTS_A_CONNECTION = 500
PROMISED_SECONDS = 2.0
SECONDS_A_CHANGE = 2.3
SLOW_LOAD_SECONDS = 8
MOST_GROWTH = 1.05


class Traffic:
    """Plain sockets, since an HTTP client library would be slower than the server."""

    def __init__(self, port: int, answers: dict[int, list[list[float]]]) -> None:
        self.port, self.answers = port, answers
        self.counts: Counter[str] = Counter()
        self.is_over = False
        self.doomed_ports: set[int] = set()
        """The client ends of the connections that the killed worker held."""
        self.expected = (1, time.monotonic())
        """The version that should answer, and since when."""
        self.worst_delay = 0.0

    async def call(self) -> None:
        head = f"POST /predict/{NAME} HTTP/1.1\r\nhost: soak\r\ncontent-type: application/json\r\n"
        bodies = (json.dumps({"rows": [row]}) for row in ROWS)
        requests = [f"{head}content-length: {len(body)}\r\n\r\n{body}".encode() for body in bodies]
        while not self.is_over:
            reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
            own_port = writer.get_extra_info("sockname")[1]
            try:
                for turn in range(REQUESTS_A_CONNECTION):
                    row_idx, sent = turn % len(ROWS), time.monotonic()
                    writer.write(requests[row_idx])
                    headers = await reader.readuntil(b"\r\n\r\n")
                    length = int(headers.partition(b"content-length:")[2].split()[0])
                    self._check(json.loads(await reader.readexactly(length)), row_idx, sent)
            except (OSError, asyncio.IncompleteReadError):
                self.counts["in flight" if own_port in self.doomed_ports else "failed"] += 1
            writer.close()

    def _check(self, reply: dict, row_idx: int, sent: float) -> None:
        if "error" in reply:
            self.counts["failed"] += 1
            return
        answer = self.answers[reply["version"]][row_idx]
        # One row and a batch may add up their trees in different orders.
        is_right = abs(reply["probabilities"][0][1] - answer[1]) < 1e-12
        self.counts["right" if is_right else "wrong"] += 1
        number, since = self.expected
        if reply["version"] != number:
            self.worst_delay = max(self.worst_delay, sent - since)


def operate(
    store: Registry, server: Server, traffic: Traffic, n_changes: int, n_requests: int
) -> list[float]:
    """Make the changes, spread over the requests. Gives the oldest worker's megabytes at each."""
    survivor, victim = map(psutil.Process, server.worker_pids())
    *sound, corrupt = store.versions(NAME)[1:]
    upcoming, megabytes = cycle(sound), []
    for step in range(n_changes):
        if step == n_changes // 6 * 3:
            make_corrupt_version_live(store, corrupt)
            time.sleep(SECONDS_A_CHANGE)
            assert server.http.get("/models").json()["failures"][0]["version"] == corrupt
            # Frozen first, as by a slow load. It then takes no connection after they are listed.
            victim.suspend()
            time.sleep(SLOW_LOAD_SECONDS)
            assert victim.status() == psutil.STATUS_STOPPED, "a slow worker was killed"
            traffic.doomed_ports = callers_of(victim, traffic.port)
            victim.kill()
            while len(server.worker_pids()) < 3:
                time.sleep(0.1)
            time.sleep(SECONDS_A_CHANGE)
        # Marked ahead of the change, so the delay includes the command's own checks.
        number = store.live(NAME).previous[-1].version if step % 3 == 2 else next(upcoming)
        traffic.expected = (number, time.monotonic())
        store.rollback(NAME) if step % 3 == 2 else store.promote(NAME, number)
        time.sleep(SECONDS_A_CHANGE)
        while traffic.counts.total() < n_requests * (step + 1) / n_changes:
            time.sleep(0.05)
        megabytes.append(survivor.memory_info().rss / 2**20)
    return megabytes


def callers_of(frozen: psutil.Process, port: int) -> set[int]:
    """The client ports of its connections. Those that it has yet to accept belong to no process."""
    return {
        connection.raddr.port
        for connection in psutil.net_connections("tcp")
        if connection.status == psutil.CONN_ESTABLISHED
        and connection.laddr.port == port
        and connection.pid in (frozen.pid, None)
    }


def make_corrupt_version_live(store: Registry, number: int) -> None:
    """As a faulty copy of a registry would; `promote` refuses to."""
    damage(store.folder(NAME, number) / "arrays.safetensors")
    with disk.changing(store.path) as aside:
        state = store.live(NAME).promoted(Choice(version=number))
        write_live(state, store.path / NAME / LIVE, aside)


async def soak(store: Registry, n_changes: int, n_requests: int) -> bool:
    answers = {}
    for seed in range(12):
        version = store.publish(NAME, make_version(seed=seed, n_trees=500))
        answers[version.number] = version.model().predict_proba(ROWS).tolist()
    with running_server(store.path, workers=2) as server:
        traffic = Traffic(server.http.base_url.port, answers)
        callers = asyncio.gather(*(traffic.call() for _ in range(N_CONNECTIONS)))
        megabytes = await asyncio.to_thread(operate, store, server, traffic, n_changes, n_requests)
        traffic.is_over = True
        await callers
    counts, half = traffic.counts, len(megabytes) // 2
    early, late = max(megabytes[:half]), max(megabytes[half:])
    print_table(
        ["Measure", "Result"],
        [
            ("Requests", f"{counts.total():,}"),
            ("Promotions and rollbacks", n_changes),
            ("Lost in flight on the killed worker", counts["in flight"]),
            ("Other failures", counts["failed"]),
            ("Wrong answers", counts["wrong"]),
            ("Longest delay before a change was served, s", traffic.worst_delay),
            ("A worker's peak memory in the first half, MB", early),
            ("... and in the second half, MB", late),
        ],
    )
    is_faultless = counts["failed"] == counts["wrong"] == 0
    return is_faultless and traffic.worst_delay < PROMISED_SECONDS and late < early * MOST_GROWTH


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=1_000_000, help="at least so many")
    parser.add_argument("--changes", type=int, default=50)
    arguments = parser.parse_args()
    print(cpu_name(), end="\n\n")
    with tempfile.TemporaryDirectory() as folder:
        held = asyncio.run(soak(Registry(Path(folder)), arguments.changes, arguments.requests))
    sys.exit(0 if held else "A promise was broken.")


if __name__ == "__main__":
    main()
