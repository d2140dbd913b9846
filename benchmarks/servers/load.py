"""Closed-loop load from wrk."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil

KEY = "benchmark"
CORES = sorted(os.sched_getaffinity(0))


class Load(NamedTuple):
    per_second: float
    p50_ms: float
    p99_ms: float
    cpu_us: float
    """The server's processor time for each request."""


@contextmanager
def on_cores(cores: Sequence[int]) -> Iterator[None]:
    """Processes that start within it keep to these cores."""
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, CORES)


def family_of(pid: int) -> list[psutil.Process]:
    return [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]


def run_wrk(
    url: str,
    pid: int,
    bodies: Sequence[object],
    seconds: int,
    connections: int = 16,
    pause_ms: int = 0,
) -> Load:
    """Post the bodies in turn, from the first core. Any reply that is not a success is an error."""

    def cpu_seconds() -> float:
        return sum(sum(process.cpu_times()[:2]) for process in family_of(pid))

    script = Path(__file__).with_name("post.lua")
    with tempfile.NamedTemporaryFile("w") as lines, on_cores(CORES[:1]):
        print(*map(json.dumps, bodies), sep="\n", file=lines, flush=True)
        options = f"-t1 -c{connections} -d{seconds}s --timeout 30s".split()
        command = ["wrk", *options, "-s", script, url, "--", lines.name, KEY, str(pause_ms)]
        before = cpu_seconds()
        printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        used = cpu_seconds() - before
    n_requests, n_failed, duration_us, p50_us, p99_us = map(int, printed.splitlines()[-1].split())
    if n_failed or not n_requests:
        raise RuntimeError(f"{url} failed {n_failed} of {n_requests} requests.")
    per_second = n_requests / duration_us * 1e6
    return Load(per_second, p50_us / 1000, p99_us / 1000, used / n_requests * 1e6)
