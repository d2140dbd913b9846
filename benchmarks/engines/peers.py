"""The engines, each called in its quickest way on one thread.

The peers live in another environment, so every engine runs in a process that answers requests.
"""

import os
import pickle
import subprocess
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.engines.cases import CACHE, CASES, REGISTRY, fitted, rows_of
from benchmarks.timing import Timing, side_by_side

OURS = "Ensemblist"
_MOST_LEAVES_TO_COMPILE = 40_000


class NotRunError(Exception):
    """The peer is not installed, or cannot run this model."""


class Engine(NamedTuple):
    predict: Callable[[Any], Any]
    dtype: type = np.float32


def ours(name: str) -> Engine:
    import ensemblist

    model = ensemblist.load(name, REGISTRY)
    return Engine(model.predict_proba if model.classes else model.predict, np.float64)


def library(name: str) -> Engine:
    model = fitted(name)
    if name.startswith("lightgbm"):
        return Engine(lambda rows: model.booster_.predict(rows, num_threads=1), np.float64)
    if name.startswith("xgboost"):
        return Engine(model.get_booster().inplace_predict)
    if name.startswith("catboost"):
        return Engine(lambda rows: model.predict_proba(rows, thread_count=1))
    return Engine(model.predict_proba if CASES[name].n_classes else model.predict)


def onnx_runtime(name: str) -> Engine:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(onnx_file(name), options)
    given, wanted = session.get_inputs()[0].name, [session.get_outputs()[-1].name]
    return Engine(lambda rows: session.run(wanted, {given: rows})[0])


def onnx_file(name: str) -> Path:
    path = CACHE / f"{name}.onnx"
    if not path.exists():
        path.write_bytes(_to_onnx(name).SerializeToString())
    return path


def _to_onnx(name: str) -> Any:
    import onnx
    import onnxmltools
    import skl2onnx
    from catboost.utils import convert_to_onnx_object

    model, case = fitted(name), CASES[name]
    shape = [
        ("rows", onnxmltools.convert.common.data_types.FloatTensorType([None, case.n_columns]))
    ]
    if name.startswith("lightgbm"):
        return onnxmltools.convert_lightgbm(model, initial_types=shape, zipmap=False)
    if name.startswith("xgboost"):
        return onnxmltools.convert_xgboost(model, initial_types=shape)
    if name.startswith("forest"):
        options = {"zipmap": False} if case.n_classes else None
        return skl2onnx.to_onnx(model, np.zeros((1, case.n_columns), np.float32), options=options)
    # CatBoost always ends with a slow step that makes a dict of each row's probabilities.
    converted = convert_to_onnx_object(model)
    (tensor,) = converted.graph.node.pop().input
    converted.graph.output.pop()
    converted.graph.output.append(onnx.helper.make_empty_tensor_value_info(tensor))
    return converted


def onedal(name: str) -> Engine:
    import daal4py

    daal4py.daalinit(1)
    model = daal4py.mb.convert_model(_treelite(name) if name.startswith("forest") else fitted(name))
    return Engine(model.predict if model.is_regressor_ else model.predict_proba)


def lleaves(name: str) -> Engine:
    import lleaves

    if not name.startswith("lightgbm"):
        raise NotRunError("it takes only LightGBM")
    fitted(name).booster_.save_model(text := CACHE / f"{name}.txt")
    model = lleaves.Model(str(text))
    model.compile(cache=str(CACHE / f"{name}.o"))
    return Engine(lambda rows: model.predict(rows, n_jobs=1), np.float64)


def tl2cgen(name: str) -> Engine:
    import tl2cgen

    model, path = _treelite(name), CACHE / f"{name}.so"
    if not path.exists():
        if model.dump_as_json(pretty_print=False).count("leaf_value") > _MOST_LEAVES_TO_COMPILE:
            raise NotRunError("too many leaves to compile in minutes")
        tl2cgen.export_lib(model, "gcc", path, {"quantize": 1, "parallel_comp": 16}, nthread=1)
    predictor = tl2cgen.Predictor(path, nthread=1)
    dtype = np.dtype(predictor.threshold_type).type
    return Engine(lambda rows: predictor.predict(tl2cgen.DMatrix(rows)), dtype)


def _treelite(name: str) -> Any:
    import treelite

    model = fitted(name)
    if name.startswith("lightgbm"):
        return treelite.frontend.from_lightgbm(model.booster_)
    if name.startswith("xgboost"):
        return treelite.frontend.from_xgboost(model.get_booster())
    if name.startswith("catboost"):
        raise NotRunError("it takes no CatBoost")
    return treelite.sklearn.import_model(model)


PEERS = {
    "library": library,
    "ONNX Runtime": onnx_runtime,
    "oneDAL": onedal,
    "lleaves": lleaves,
    "tl2cgen": tl2cgen,
}


class Runner:
    """One engine on one case."""

    def __init__(self, engine: Engine, case: str, n_rows: int) -> None:
        self._predict = engine.predict
        self._rows = rows_of(CASES[case], n_rows).astype(engine.dtype)

    def answers(self, n_rows: int) -> Any:
        """Each row's value, or its probability of the last class."""
        return np.reshape(self._predict(self._rows[:n_rows]), (n_rows, -1))[:, -1]

    def time(self, n_rows: int, seconds: float) -> Timing:
        starts = range(0, len(self._rows) - n_rows + 1, n_rows)
        batches = [self._rows[start : start + n_rows] for start in starts]
        return side_by_side({"": self._predict}, batches, seconds)[""]


class Peer:
    """A `Runner` in another interpreter."""

    def __init__(self, name: str, python: str) -> None:
        command = [python, "-m", __name__, name]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def ask(self, *request: Any) -> Any:
        try:
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()
            reply, fault = pickle.load(self._process.stdout)
        except (EOFError, BrokenPipeError):
            raise NotRunError("its process died") from None
        if fault:
            raise NotRunError(fault)
        return reply

    def close(self) -> None:
        self._process.communicate()


def _resident_bytes() -> int:
    return 1024 * int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(os.getpid())]))


def _serve(peer: str) -> None:
    # The engines print, so replies take a private copy of standard output.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    warnings.simplefilter("ignore")
    while sys.stdin.buffer.peek(1):
        method, *arguments = pickle.load(sys.stdin.buffer)
        try:
            if method == "load":
                runner = Runner(PEERS.get(peer, ours)(arguments[0]), *arguments)
                runner.answers(1)
                reply = _resident_bytes(), None
            else:
                reply = getattr(runner, method)(*arguments), None
        except Exception as error:
            reply = None, str(error).partition("\n")[0][:100] or repr(error)
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    _serve(sys.argv[1])
