"""`/predict` beside other servers of the same model, under wrk. Needs Linux and two cores.

Each server has the last core and wrk the first. Ours runs with a key and all its telemetry.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import httpx
import numpy as np
import polars as pl

from benchmarks.servers import case, peers
from benchmarks.servers.load import CORES, KEY, Load, on_cores, run_wrk
from benchmarks.timing import cpu_name, print_table, side_by_side
from tests.serving import running_server

OURS = "Ensemblist"
ONNX = "FastAPI + ONNX Runtime"
LIGHTGBM = "FastAPI + LightGBM"
MLSERVER = "MLServer"
UNOBSERVED = "Ensemblist without key, telemetry or drift"
TWO_WORKERS = "Ensemblist, 2 workers on 2 cores, shared with wrk"
_ROUNDS = 3


def _as_rows(frame: pl.DataFrame) -> dict[str, Any]:
    return {"rows": frame.to_dicts()}


def _as_tensor(frame: pl.DataFrame) -> dict[str, Any]:
    cells = frame.to_numpy().ravel().tolist()
    return {"inputs": [{"name": "rows", "datatype": "FP64", "shape": frame.shape, "data": cells}]}


class Target(NamedTuple):
    url: str
    pid: int
    path: str = f"/predict/{case.NAME}"
    body: Callable[[pl.DataFrame], Any] = _as_rows

    def positive_probabilities(self, frame: pl.DataFrame) -> np.ndarray:
        headers = {"authorization": f"Bearer {KEY}"}
        response = httpx.post(self.url + self.path, json=self.body(frame), headers=headers)
        reply = response.raise_for_status().json()
        if "outputs" in reply:
            return np.array(reply["outputs"][0]["data"])
        return np.array(reply["probabilities"])[:, 1]


def _start(stack: ExitStack, folder: Path, mlserver: Path | None) -> dict[str, Target]:
    def ours(**options: Any) -> Target:
        server = stack.enter_context(running_server(folder / "models", **options))
        return Target(server.url, server.process.pid)

    with on_cores(CORES[-1:]):
        targets = {
            OURS: ours(api_key=KEY),
            UNOBSERVED: ours(launcher=("-m", "benchmarks.servers.unobserved")),
            ONNX: Target(*stack.enter_context(peers.running_fastapi("onnx", folder))),
            LIGHTGBM: Target(*stack.enter_context(peers.running_fastapi("lightgbm", folder))),
        }
        if mlserver:
            url, pid = stack.enter_context(peers.running_mlserver(mlserver, folder))
            targets[MLSERVER] = Target(url, pid, f"/v2/models/{case.NAME}/infer", _as_tensor)
    with on_cores(CORES[-2:]):
        return targets | {TWO_WORKERS: ours(api_key=KEY, workers=2)}


def _measure(targets: dict[str, Target], n_rows: int, **options: int) -> dict[str, Load]:
    """The median of a few rounds, in which the servers take turns."""
    frames = list(case.make_rows(max(1000, 4 * n_rows)).iter_slices(n_rows))
    rounds = [
        [
            run_wrk(it.url + it.path, it.pid, [it.body(frame) for frame in frames], **options)
            for it in targets.values()
        ]
        for _ in range(_ROUNDS)
    ]
    medians = np.median(rounds, axis=0).tolist()
    return {name: Load(*figures) for name, figures in zip(targets, medians, strict=True)}


def _report(title: str, loads: dict[str, Load]) -> None:
    ours = loads[OURS]
    print_table(
        [title, "req/s", "p50 ms", "p99 ms", "CPU µs a request", "ours, by req/s", "ours, by CPU"],
        (
            [
                name,
                *it,
                f"{ours.per_second / it.per_second:.2f}x",
                f"{it.cpu_us / ours.cpu_us:.2f}x",
            ]
            for name, it in loads.items()
        ),
    )


def _body_kinds(url: str) -> Iterator[list[object]]:
    """Each kind of body that we take, as one caller with the bytes at hand sees it."""
    frame = case.make_rows(1000)
    csv, arrow = "text/csv", "application/vnd.apache.arrow.stream"
    stream = frame.write_ipc_stream(None).getvalue()
    with httpx.Client(base_url=url, headers={"authorization": f"Bearer {KEY}"}) as http:
        options = {
            "JSON rows": {"json": _as_rows(frame)},
            "JSON columns and data": {"json": {"columns": frame.columns, "data": frame.rows()}},
            "CSV": {"content": frame.write_csv(), "headers": {"content-type": csv}},
            "Arrow both ways": {
                "content": stream,
                "headers": {"content-type": arrow, "accept": arrow},
            },
        }
        calls = {}
        for kind, given in options.items():
            request = http.build_request("POST", f"/predict/{case.NAME}", **given)
            calls[kind] = lambda _, request=request: http.send(request).raise_for_status()
        for kind, timing in side_by_side(calls, [None]).items():
            yield [kind, timing.median / 1000, timing.p99 / 1000]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=2, help="for each server in each round")
    parser.add_argument(
        "--mlserver", type=Path, help="the program, in an environment with mlserver-lightgbm"
    )
    arguments = parser.parse_args()
    seconds = arguments.seconds
    print(f"{cpu_name()}; LightGBM, 500 trees of 31 leaves, 12 columns; 16 connections\n")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        model = case.publish(folder)
        targets = _start(stack, folder, arguments.mlserver)
        sample = case.make_rows(500)
        for name, target in targets.items():
            errors = abs(target.positive_probabilities(sample) - model.predict_proba(sample)[:, 1])
            # ONNX Runtime has float32 thresholds, which send a few rows down another branch.
            worst = np.median(errors) if name == ONNX else errors.max()
            assert worst < 1e-5, f"{name} differs from LightGBM by {worst}"

        def among(*names: str) -> dict[str, Target]:
            return {name: targets[name] for name in names}

        _report("One row", _measure(targets, 1, seconds=seconds))
        steady = _measure(among(OURS, ONNX), 1, seconds=seconds, pause_ms=12)
        _report("One row, at equal load", steady)
        batches = _measure(
            among(OURS, ONNX, LIGHTGBM, TWO_WORKERS), 1000, seconds=seconds, connections=8
        )
        _report("1,000 rows, 8 connections", batches)
        print_table(["1,000 rows, one caller", "p50 ms", "p99 ms"], _body_kinds(targets[OURS].url))
    if not arguments.mlserver:
        print("MLServer: not run. Give --mlserver.")


if __name__ == "__main__":
    main()
