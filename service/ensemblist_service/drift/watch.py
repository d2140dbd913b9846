"""One live model's drift: the rows that wait to be counted, and the report on those that were."""

from collections import deque
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ensemblist.arrays import Matrix
from ensemblist.drift.bins import Bins, column_values
from ensemblist.drift.reference import Reference, sample_rows
from ensemblist.drift.report import FEWEST_ROWS, DriftReport, measure_shift, predicted_column
from ensemblist_service.drift.window import PART_ROWS, WINDOW_ROWS, Window
from ensemblist_service.loading.serving import Served
from ensemblist_service.predicting.prediction import Prediction

_MOST_WAITING_CELLS = 1_000_000

Waiting = deque[tuple[Matrix, NDArray[Any]]]


class Watch:
    """`keep` and `take` are for the event loop; `count` and `report` block."""

    def __init__(self, live: Served, reference: Reference, folder: Path) -> None:
        self.live = live
        version, model = live
        self._histograms = [*reference.columns, reference.predictions[model.name]]
        self._bins = Bins([histogram.cuts for histogram in self._histograms])
        # A swapped registry can give the same number to another version.
        made = version.manifest.created.timestamp()
        name = f"{version.number}-{made}-{list(version.models).index(model.name)}"
        self._window = Window(folder / version.predictor, name)
        self._most_rows = min(_MOST_WAITING_CELLS // (model.schema.width + 1) + 1, WINDOW_ROWS)
        self._waiting: Waiting = deque()
        self._n_waiting = 0

    def keep(self, prediction: Prediction) -> None:
        """Older rows make way for these, as they would in the window."""
        matrix, predicted = prediction.matrix, prediction.answer.predicted
        if len(matrix) > self._most_rows:
            matrix, predicted = sample_rows(self._most_rows, matrix, predicted)
        if prediction.model is not self.live.model:
            predicted = np.full(len(matrix), np.nan)
        self._waiting.append((matrix, predicted))
        self._n_waiting += len(matrix)
        while self._n_waiting - len(self._waiting[0][0]) >= self._most_rows:
            self._n_waiting -= len(self._waiting.popleft()[0])

    def take(self) -> Waiting:
        taken, self._waiting, self._n_waiting = self._waiting, deque(), 0
        return taken

    def count(self, taken: Waiting) -> None:
        matrix, predicted = map(np.concatenate, zip(*taken, strict=True))
        values = np.vstack([column_values(self.live.model.schema, matrix), predicted])
        starts = range(0, len(matrix), PART_ROWS)
        self._window.add([self._bins.count(values[:, at : at + PART_ROWS]) for at in starts])

    def report(self) -> DriftReport:
        version, model = self.live
        total = self._window.total()
        if total is None:
            total = self._bins.count(np.empty((len(self._histograms), 0)))
        n_rows = int(total[0].sum())
        total[-1, -1] = 0  # These are no gaps, but the rows that another model answered.
        columns = [*model.schema.columns, predicted_column(model.schema.target)]
        lines = zip(columns, self._histograms, self._bins.unpadded(total), strict=True)
        shifts = [measure_shift(*line, n_tests=len(columns)) for line in lines]
        has_drifted = any(shift.drifted for shift in shifts)
        return DriftReport(
            predictor=version.predictor,
            version=version.number,
            model=model.name,
            n_rows=n_rows,
            status="too_few_rows" if n_rows < FEWEST_ROWS else "drift" if has_drifted else "ok",
            columns=shifts[:-1],
            predictions=shifts[-1],
        )
