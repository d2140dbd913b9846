"""How soon a service with many predictors is ready, and what watching their registry costs."""

import argparse
import tempfile
import time
from pathlib import Path

import pandas as pd
import psutil
from sklearn.datasets import make_classification

import ensemblist
from benchmarks.timing import cpu_name, print_table
from ensemblist.registry.store import Registry
from tests.serving import running_server

IDLE_SECONDS = 10


def fill(registry: Registry, n_predictors: int, n_rows: int, budget: float) -> int:
    """Train once with the default methods, and publish copies. Gives the models in each."""
    features, labels = make_classification(n_rows, 12, n_informative=8, random_state=0)
    frame = pd.DataFrame(features).add_prefix("x").assign(y=labels)
    version = ensemblist.train(frame, target="y", name="p0", registry=registry.path, budget=budget)
    for idx in range(1, n_predictors):
        registry.publish(f"p{idx}", version)
    return len(version.models)


def measure(registry: Registry) -> tuple[float, float, float]:
    """Seconds until ready, the percentage of a core used while idle, and megabytes of memory."""
    start = time.perf_counter()
    with running_server(registry.path) as server:
        server.http.get("/health/ready").raise_for_status()
        seconds = time.perf_counter() - start
        process = psutil.Process(server.process.pid)
        time.sleep(1)
        return seconds, process.cpu_percent(IDLE_SECONDS), process.memory_info().rss / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--predictors", type=int, default=100)
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--budget", type=float, default=20)
    arguments = parser.parse_args()
    print(cpu_name(), end="\n\n")
    with tempfile.TemporaryDirectory() as folder:
        registry = Registry(Path(folder))
        n_models = fill(registry, arguments.predictors, arguments.rows, arguments.budget)
        on_disk = sum(path.stat().st_size for path in registry.path.rglob("*")) / 2**20
        # The first start fills the kernel cache.
        with running_server(registry.path):
            pass
        print_table(
            ["Predictors", "Models each", "On disk, MB", "Ready, s", "Idle CPU, %", "Memory, MB"],
            [(arguments.predictors, n_models, on_disk, *measure(registry))],
        )


if __name__ == "__main__":
    main()
