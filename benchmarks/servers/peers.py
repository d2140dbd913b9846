"""The servers that we are measured against, written as their own guides suggest.

`python -m benchmarks.servers.peers ENGINE FOLDER PORT` runs a FastAPI one.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
import lightgbm
import numpy as np
import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel

from benchmarks.servers.case import COLUMNS, NAME
from tests.serving import wait_for

Engine = Callable[[np.ndarray], np.ndarray]


class Body(BaseModel):
    rows: list[dict[str, float]]


class Reply(BaseModel):
    predictions: list[int]
    probabilities: list[list[float]]


def _lightgbm(booster: lightgbm.Booster) -> Engine:
    def probabilities(matrix: np.ndarray) -> np.ndarray:
        positive = booster.predict(matrix, num_threads=1)
        return np.column_stack([1 - positive, positive])

    return probabilities


def _onnx(booster: lightgbm.Booster) -> Engine:
    import onnxmltools
    import onnxruntime
    from onnxmltools.convert.common.data_types import FloatTensorType

    inputs = [("rows", FloatTensorType([None, len(COLUMNS)]))]
    graph = onnxmltools.convert_lightgbm(booster, initial_types=inputs, zipmap=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(graph.SerializeToString(), options)
    return lambda matrix: session.run(["probabilities"], {"rows": matrix.astype(np.float32)})[0]


def _serve_fastapi(engine: str, folder: str, port: str) -> None:
    booster = lightgbm.Booster(model_file=Path(folder, "model.txt"))
    run = {"lightgbm": _lightgbm, "onnx": _onnx}[engine](booster)
    app = FastAPI()

    # Async, with a declared reply: the fastest form of a plain route.
    @app.post(f"/predict/{NAME}")
    async def predict(body: Body) -> Reply:
        scores = run(np.array([[row[column] for column in COLUMNS] for row in body.rows]))
        return Reply(predictions=scores.argmax(axis=1).tolist(), probabilities=scores.tolist())

    uvicorn.run(app, port=int(port), access_log=False, log_level="warning")


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def _running(command: list[str], port: int, ready_path: str) -> Iterator[tuple[str, int]]:
    url = f"http://127.0.0.1:{port}"

    def is_ready() -> bool:
        if process.poll() is not None:
            errors.seek(0)
            sys.exit(f"{' '.join(command)} stopped:\n{errors.read()}")
        try:
            return httpx.get(url + ready_path).is_success
        except httpx.TransportError:
            return False

    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    with (
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(
            command, env=environment, stdout=subprocess.DEVNULL, stderr=errors
        ) as process,
    ):
        try:
            wait_for(is_ready)
            yield url, process.pid
        finally:
            process.terminate()


def running_fastapi(engine: str, folder: Path):
    """Gives its address and process id, as does `running_mlserver`."""
    port = _free_port()
    return _running([sys.executable, "-m", __name__, engine, str(folder), str(port)], port, "/docs")


def running_mlserver(program: Path, folder: Path):
    """At its fastest on one core: no log of requests, and no pool of processes."""
    home, port = folder / "mlserver", _free_port()
    home.mkdir()
    server = {
        "host": "127.0.0.1",
        "http_port": port,
        "grpc_port": _free_port(),
        "metrics_port": _free_port(),
        "metrics_dir": str(home),
        "parallel_workers": 0,
        "debug": False,
    }
    model = {
        "name": NAME,
        "implementation": "mlserver_lightgbm.LightGBMModel",
        "parameters": {"uri": str(folder / "model.txt")},
    }
    (home / "settings.json").write_text(json.dumps(server))
    (home / "model-settings.json").write_text(json.dumps(model))
    return _running([str(program), "start", str(home)], port, f"/v2/models/{NAME}/ready")


if __name__ == "__main__":
    _serve_fastapi(*sys.argv[1:])
