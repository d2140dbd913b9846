"""The one predict path. A protocol brings only a reader of bodies and a writer of replies."""

from collections.abc import Callable
from time import perf_counter

from ensemblist_service.loading.serving import Served
from ensemblist_service.messages import ARROW, CSV, Call, Reply
from ensemblist_service.predicting.prediction import Prediction
from ensemblist_service.predicting.rows import Rows, check_size
from ensemblist_service.service import Service
from ensemblist_service.telemetry.recorder import labels_of

Reader = Callable[[Call], Rows]
Writer = Callable[[Prediction], Reply]

# A turn in the pool costs about 100 µs, so work of up to a few times that stays on the event loop.
_LOOP_BODY_BYTES = 2**14
_LOOP_MODEL_US = 500


async def choose(
    service: Service, call: Call, name: str, version: int | None = None, model: str | None = None
) -> Served:
    """The version and model that answer. A canary takes only the calls that name neither."""
    serving = service.shelf.serving(name)
    if version is None and model is None:
        served = serving.choose(call.headers.get(b"x-caller-key"))
    else:
        call.labels = (name, "", "")
        served = serving.live
        if version is not None and version != served.version.number:
            other = await service.shelf.version(name, version)
            served = Served(other, other.model(model))
        elif model is not None:
            served = Served(served.version, served.version.model(model))
    call.labels = labels_of(served.version, served.model.name)
    return served


async def predict(
    service: Service,
    call: Call,
    name: str,
    read: Reader,
    write: Writer,
    version: int | None = None,
    model: str | None = None,
) -> Reply:
    """Read, answer and write, on the event loop or in the pool as the estimated cost says."""
    served = await choose(service, call, name, version, model)
    # Tables go through a data-frame library, whose fixed cost alone is too much for the loop.
    is_light = len(call.body) <= _LOOP_BODY_BYTES and call.media_type not in (CSV, ARROW)
    rows = read(call) if is_light else None
    if rows and rows.n_rows * served.model.record.one_row_us <= _LOOP_MODEL_US:
        prediction, reply = _answer(call, served, rows, write)
    else:
        prediction, reply = await service.pool.run(
            lambda: _answer(call, served, rows or read(call), write)
        )
    service.telemetry.count_answer(call.labels, prediction.seconds, prediction.rows.n_rows)
    for observe in service.observers:
        observe(prediction)
    serving = service.shelf.predictors.get(name)
    if serving and serving.shadow and version is None and model is None:
        encode = prediction.rows.encode
        service.shadows.offer(serving, served, prediction.answer, lambda by: encode(by).matrix)
    return reply


def _answer(call: Call, served: Served, rows: Rows, write: Writer) -> tuple[Prediction, Reply]:
    version, model = served
    check_size(rows.n_rows, call.max_rows, (model,))
    matrix, warnings = rows.encode(model.encoder)
    started = perf_counter()
    answer = model.answer(matrix)
    seconds = perf_counter() - started
    prediction = Prediction(version, model, rows, matrix, warnings, answer, seconds)
    return prediction, write(prediction)
