"""Scoring a sample of requests with the shadow, after they were answered and on a thread apart."""

import logging
import time
from collections.abc import Callable
from queue import SimpleQueue
from random import random
from threading import Thread
from typing import NamedTuple

import numpy as np

from ensemblist.arrays import Matrix
from ensemblist.errors import InputError
from ensemblist.model import Answer, Model
from ensemblist.schema.encoder import Encoder
from ensemblist_service.loading.serving import Served, Serving

logger = logging.getLogger(__name__)

# A waiting request holds on to its body. When the shadow falls behind, requests are skipped.
_MOST_WAITING = 16
# Two regressions agree on a row where they differ by no more than this share of the live value.
AGREEING_SHARE = 0.05

Encode = Callable[[Encoder], Matrix]
"""Encodes a request's rows again, for the shadow's own schema."""


class Outcome(NamedTuple):
    shadow: Served
    n_rows: int
    n_agreed: int
    seconds: float
    failed: bool
    """The shadow would have refused the request."""


class Shadows:
    """`record` is called on the shadows' thread."""

    def __init__(self, record: Callable[[Outcome], None]) -> None:
        self._record = record
        self._waiting: SimpleQueue[tuple[Served, Served, Answer, Encode] | None] = SimpleQueue()
        self._thread = Thread(target=self._work, name="shadows", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Finish what is waiting."""
        self._waiting.put(None)
        self._thread.join()

    def offer(self, serving: Serving, served: Served, answer: Answer, encode: Encode) -> None:
        """Never blocks. Only the live model's answers are sampled, as they are the reference."""
        shadow, trial = serving.shadow, serving.state.shadow
        is_sampled = trial and served == serving.live and random() < trial.share
        if shadow and is_sampled and self._waiting.qsize() < _MOST_WAITING:
            self._waiting.put((shadow, served, answer, encode))

    def _work(self) -> None:
        while request := self._waiting.get():
            try:
                self._record(_score(*request))
            except Exception:
                logger.exception("Scoring a request with the shadow failed.")
            # An idle thread must not keep a retired version in memory.
            del request


def _score(shadow: Served, live: Served, live_answer: Answer, encode: Encode) -> Outcome:
    n_rows = len(live_answer.predicted)
    try:
        matrix = encode(shadow.version.encoder)
        start = time.perf_counter()
        answer = shadow.model.answer(matrix)
    except InputError:
        return Outcome(shadow, n_rows, 0, 0.0, failed=True)
    seconds = time.perf_counter() - start
    n_agreed = _count_agreed(live.model, live_answer, shadow.model, answer)
    return Outcome(shadow, n_rows, n_agreed, seconds, failed=False)


def _count_agreed(live: Model, live_answer: Answer, shadow: Model, answer: Answer) -> int:
    if bool(live.classes) != bool(shadow.classes):
        return 0
    if not live.classes:
        return int(np.isclose(answer.predicted, live_answer.predicted, AGREEING_SHARE, 0).sum())
    # By label, since the two versions may number their classes differently.
    live_idx = {label: idx for idx, label in enumerate(live.classes)}
    as_live = np.array([live_idx.get(label, -1) for label in shadow.classes])
    return int((as_live[answer.predicted.astype(np.int64)] == live_answer.predicted).sum())
