"""What the service counts, and the live figures that JSON replies show."""

from collections import defaultdict
from pathlib import Path

import msgspec

from ensemblist.metrics.comparison import LiveLatency
from ensemblist.version import Version
from ensemblist_service.loading.shadow import Outcome
from ensemblist_service.messages import Call, Labels
from ensemblist_service.telemetry.counters import Counters, Key, Series

# A key's first entry. Requests go on with labels, route, status and code; the others with labels.
REQUESTS = "requests"
ANSWERS = "answers"
SHADOWED = "shadowed"
SHADOW_AGREED = "shadow_agreed"
SHADOW_FAILED = "shadow_failed"


def labels_of(version: Version, model: str) -> Labels:
    return version.predictor, str(version.number), model


class Telemetry:
    """To be written from the event loop only."""

    def __init__(self, folder: Path) -> None:
        self._counters = Counters(folder)
        self._observe = self._counters.observe

    def count_request(self, call: Call, status: int, code: str, seconds: float) -> None:
        self._observe((REQUESTS, *call.labels, call.route, str(status), code), seconds)

    def count_answer(self, labels: Labels, seconds: float, n_rows: int) -> None:
        self._observe((ANSWERS, *labels), seconds, n_rows)

    def count_shadow(self, outcome: Outcome) -> None:
        labels = labels_of(outcome.shadow.version, outcome.shadow.model.name)
        if outcome.failed:
            self._observe((SHADOW_FAILED, *labels), outcome.seconds)
        else:
            self._observe((SHADOWED, *labels), outcome.seconds, outcome.n_rows)
            self._observe((SHADOW_AGREED, *labels), outcome.seconds, outcome.n_agreed)

    def read(self) -> "Totals":
        return Totals(self._counters.totals())


class ShadowReport(msgspec.Struct):
    rows: int
    agreement: float | None
    """The share of those rows on which the shadow gave the answer that was served."""
    failures: int
    latency: LiveLatency


class Totals:
    """All workers' counts at one moment."""

    def __init__(self, series: dict[Key, Series]) -> None:
        self._by_kind: dict[str, dict[Key, Series]] = defaultdict(dict)
        for (kind, *rest), one in series.items():
            self._by_kind[kind][tuple(rest)] = one

    def of_kind(self, kind: str) -> dict[Key, Series]:
        return self._by_kind[kind]

    def latency(self, labels: Labels, kind: str = ANSWERS) -> LiveLatency:
        """The time in the model for each request since the service started."""
        series = self._series(kind, labels)
        quantiles = map(series.quantile, (0.5, 0.95, 0.99))
        return LiveLatency(series.count, *(q and round(q * 1000, 5) for q in quantiles))

    def shadow(self, labels: Labels) -> ShadowReport:
        n_rows = self._series(SHADOWED, labels).n_rows
        n_agreed = self._series(SHADOW_AGREED, labels).n_rows
        return ShadowReport(
            rows=n_rows,
            agreement=min(n_agreed / n_rows, 1.0) if n_rows else None,
            failures=self._series(SHADOW_FAILED, labels).count,
            latency=self.latency(labels, SHADOWED),
        )

    def _series(self, kind: str, labels: Labels) -> Series:
        return self._by_kind[kind].get(labels) or Series()
