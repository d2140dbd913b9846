"""Fuzz the request decoders through the whole app: no input may get a 500, a crash or a hang.

    python -m tests.service.fuzz -runs=100000

Needs atheris. Other arguments go to libFuzzer.
"""

import asyncio
import gzip
import json
import logging.config
import sys
import tempfile
from pathlib import Path

import atheris

from ensemblist.graph.steps import step_types

# The kernels are imported first, since Numba cannot compile instrumented functions.
step_types()
with atheris.instrument_imports(include=["ensemblist", "ensemblist_service"]):
    import polars as pl

    from ensemblist.registry.store import Registry
    from ensemblist_service.app import create_app
    from ensemblist_service.messages import ARROW, CSV, JSON
    from ensemblist_service.settings import Settings
    from ensemblist_service.telemetry.logs import LOG_CONFIG
    from tests.protocols.wire import in_binary, tensors
    from tests.versions import make_rows, make_version

ROWS = make_rows(n=7, with_target=True)
FRAME = pl.DataFrame(ROWS)
AS_ROWS = json.dumps({"rows": ROWS[:2]}).encode()
AS_LISTS = json.dumps({"columns": FRAME.columns, "data": FRAME.rows()}).encode()
AS_ARROW = FRAME.cast({"city": pl.Categorical}).write_ipc_stream(None).getvalue()
AS_TENSORS = json.dumps({"id": "a", "inputs": tensors(ROWS), "outputs": [{"name": "predict"}]})
AS_BINARY, BINARY_HEADERS = in_binary(
    tensors(ROWS), parameters={"binary_data_output": True}
).values()
WHOLE = {"name": "x", "datatype": "BYTES", "shape": [7, 4], "data": FRAME[:, :4].rows()}
AS_SPLIT = b'{"dataframe_split": %s}' % AS_LISTS.replace(b"null", b"NaN")
# An input is a byte that picks one of these, a query, a line break, and a body.
SEEDS = [
    ("/predict/churn", {"content-type": JSON}, AS_ROWS),
    ("/predict/churn", {"content-type": JSON, "accept": CSV}, AS_LISTS),
    ("/predict/churn", {"content-encoding": "gzip"}, gzip.compress(AS_ROWS)),
    ("/predict/churn", {"content-type": CSV}, FRAME.write_csv().encode()),
    ("/predict/churn", {"content-type": ARROW}, AS_ARROW),
    ("/compare/churn", {"content-type": JSON}, AS_LISTS),
    ("/v2/models/churn/infer", {}, AS_TENSORS.encode()),
    ("/v2/models/churn/infer", {}, json.dumps({"inputs": [WHOLE]}).encode()),
    ("/v2/models/churn/infer", BINARY_HEADERS, AS_BINARY),
    ("/invocations", {}, AS_SPLIT),
    ("/invocations", {}, json.dumps({"inputs": FRAME.to_dict(as_series=False)}).encode()),
    (
        "/invocations",
        {"content-type": CSV, "accept": CSV},
        FRAME[:, :4].write_csv(include_header=False).encode(),
    ),
]


async def status_of(app, data):
    path, headers, _ = SEEDS[data[0] % len(SEEDS)]
    query, _, body = data[1:].partition(b"\n")
    sent = []

    async def receive():
        return {"type": "http.request", "body": body}

    async def send(message):
        sent.append(message)

    pairs = [(name.encode(), value.encode()) for name, value in headers.items()]
    scope = {"type": "http", "method": "POST", "path": path, "headers": pairs}
    await app(scope | {"query_string": query}, receive, send)
    return sent[0]["status"]


def main(folder):
    logging.config.dictConfig(LOG_CONFIG)
    logging.disable(logging.WARNING)
    Registry(folder / "models").publish("churn", make_version())
    app = create_app(Settings(registry=folder / "models", max_body_bytes=2**20), folder)
    app.service.shelf.refresh()
    run = asyncio.new_event_loop().run_until_complete
    (corpus := folder / "corpus").mkdir()
    for idx, (_, _, body) in enumerate(SEEDS):
        seed = bytes([idx]) + b"version=1&model=linear\n" + body
        assert run(status_of(app, seed)) == 200
        (corpus / str(idx)).write_bytes(seed)

    def try_one(data):
        assert not data or run(status_of(app, data)) < 500

    atheris.Setup([sys.argv[0], "-timeout=20", *sys.argv[1:], str(corpus)], try_one)
    atheris.Fuzz()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
