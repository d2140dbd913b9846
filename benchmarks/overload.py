"""The service at ten times the load that it can serve, and its other promises about time.

Needs Linux and two cores. Exits with 1 if a promise is broken.
"""

import argparse
import asyncio
import http.client
import json
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import psutil
import uvloop

from benchmarks.servers import case
from benchmarks.servers.load import CORES, on_cores, run_wrk
from benchmarks.timing import cpu_name, print_table, time_call
from tests.serving import Server, running_server

PATH = f"/predict/{case.NAME}"
ONE_ROW = {"rows": case.make_rows(1).to_dicts()}
Promise = tuple[str, str, bool]
"""What is promised, what was measured, and whether it holds."""


async def _flood(url: httpx.URL, body: bytes, per_second: float, seconds: float) -> Counter:
    """Send at a fixed rate, whatever becomes of earlier requests. Counts the replies by status."""
    head = f"POST {PATH} HTTP/1.1\r\nHost: {url.host}\r\nContent-Length: {len(body)}\r\n\r\n"
    idle: list[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = []

    async def post() -> int:
        reader, writer = idle.pop() if idle else await asyncio.open_connection(url.host, url.port)
        writer.writelines([head.encode(), body])
        headers = await reader.readuntil(b"\r\n\r\n")
        await reader.readexactly(int(headers.partition(b"content-length:")[2].split()[0]))
        await writer.drain()
        idle.append((reader, writer))
        return int(headers.split()[1])

    start, posts = time.monotonic(), []
    for idx in range(int(per_second * seconds)):
        await asyncio.sleep(start + idx / per_second - time.monotonic())
        posts.append(asyncio.create_task(post()))
    outcomes = await asyncio.gather(*posts, return_exceptions=True)
    for _, writer in idle:
        writer.close()
    return Counter(it if isinstance(it, int) else type(it).__name__ for it in outcomes)


def _seconds_for(server: Server, method: str, path: str, **options: object) -> float:
    start = time.perf_counter()
    server.http.request(method, path, **options).raise_for_status()
    return time.perf_counter() - start


def _overload(server: Server, n_rows: int, seconds: int) -> Iterator[Promise]:
    body = json.dumps({"rows": case.make_rows(n_rows).to_dicts()}).encode()
    each = min(_seconds_for(server, "POST", PATH, content=body) for _ in range(3))
    process, probes, resident = psutil.Process(server.process.pid), [], []
    with ThreadPoolExecutor(2) as threads:
        flood = threads.submit(uvloop.run, _flood(httpx.URL(server.url), body, 10 / each, seconds))
        singles = threads.submit(run_wrk, server.url + PATH, process.pid, [ONE_ROW], seconds, 4, 5)
        while not flood.done():
            probes.append(
                _seconds_for(server, "GET", "/health/ready", headers={"connection": "close"})
            )
            resident.append(process.memory_info().rss / 2**20)
            time.sleep(0.02)
    statuses, load = flood.result(), f"{10 / each:.0f} batches of {n_rows:,} rows a second"
    recovery = _seconds_for(server, "POST", PATH, content=body)
    early, late = (float(half.max()) for half in np.array_split(resident, 2))
    probe_ms = f"median {np.median(probes) * 1000:.0f} ms, worst {max(probes) * 1000:.0f} ms"
    yield f"{load}: probes within 200 ms", probe_ms, max(probes) < 0.2
    yield "... the excess is refused", str(dict(statuses)), set(statuses) == {200, 429}
    yield "... single rows are answered", f"p99 {singles.result().p99_ms:.0f} ms", True
    yield "... memory levels off", f"{early:.0f} MB, then {late:.0f} MB", late < 1.25 * early
    recovered = f"{recovery * 1000:.0f} ms a batch; {each * 1000:.0f} ms before"
    yield "... it recovers at once", recovered, recovery < 3 * each + 0.05


def _promises(registry: Path, seconds: int) -> Iterator[Promise]:
    with on_cores(CORES[-1:]), running_server(registry) as server, on_cores(CORES[:1]):
        idler = http.client.HTTPConnection(httpx.URL(server.url).netloc.decode())
        idler.request("GET", "/health/live")
        idler.getresponse().read()
        idle_until = time.monotonic() + 66
        for n_rows in (1000, 10_000, 80_000):
            yield from _overload(server, n_rows, seconds)
        with on_cores(CORES):
            yield from _with_two_workers(registry)
        time.sleep(max(idle_until - time.monotonic(), 0))
        try:
            idler.request("GET", "/health/live")
            is_open = idler.getresponse().status == 200
        except ConnectionError:
            is_open = False
        idled = f"{time.monotonic() - idle_until + 66:.0f} s"
        yield "An idle connection stays open for over 65 s", idled, is_open


def _with_two_workers(registry: Path) -> Iterator[Promise]:
    launcher = ("-m", "benchmarks.servers.slow_loading")
    with running_server(registry, workers=2, launcher=launcher) as server:
        pids = {line["pid"] for line in server.log()} - {server.process.pid}
        n_alive = sum(map(psutil.pid_exists, pids))
        yield (
            "Loading for 8 s kills no worker",
            f"{n_alive} of {len(pids)} live",
            n_alive == len(pids) == 2,
        )
        median_ms = time_call(lambda: server.http.post(PATH, json=ONE_ROW)).median / 1000
        yield "No 40 ms stall on a kept connection", f"median {median_ms:.1f} ms", median_ms < 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=8, help="of each overload")
    seconds = parser.parse_args().seconds
    print(f"{cpu_name()}; one worker on one core, default limits\n")
    with tempfile.TemporaryDirectory() as folder:
        case.publish(Path(folder))
        promises = list(_promises(Path(folder, "models"), seconds))
    print_table(["Promise", "Measured", "Holds"], promises)
    sys.exit(0 if all(holds for *_, holds in promises) else 1)


if __name__ == "__main__":
    main()
