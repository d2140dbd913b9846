"""The counters and the registry's state as Prometheus metrics."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily

from ensemblist_service.loading.shelf import Shelf
from ensemblist_service.telemetry import recorder
from ensemblist_service.telemetry.counters import EDGES, Key, Series
from ensemblist_service.telemetry.recorder import Telemetry, labels_of

LABELS = ["predictor", "version", "model"]
_REQUEST_LABELS = [*LABELS, "route", "status", "code"]
# 1, 2.5 and 5 in each power of ten, from 5 µs.
_SHOWN_BUCKETS = [
    i for i, edge in enumerate(EDGES) if f"{edge:.2e}"[:4] in ("1.00", "2.50", "5.00")
][2:]


@dataclass(frozen=True)
class TrafficCollector:
    telemetry: Telemetry

    def collect(self) -> Iterator[Metric]:
        totals = self.telemetry.read()
        requests = totals.of_kind(recorder.REQUESTS)
        failed = {key: series for key, series in requests.items() if key[-1]}
        answers = totals.of_kind(recorder.ANSWERS)
        shadowed = totals.of_kind(recorder.SHADOWED)
        agreed = totals.of_kind(recorder.SHADOW_AGREED)
        shadow_failed = totals.of_kind(recorder.SHADOW_FAILED)
        by_route = [*LABELS, "route"]

        yield _counter("requests", "Requests answered.", requests, [*by_route, "status"])
        yield _counter("errors", "Requests that failed.", failed, [*by_route, "code"])
        yield _histogram("request", "From a request's headers to its reply.", requests, by_route)
        yield _counter("rows", "Rows predicted.", answers, LABELS, _n_rows)
        yield _histogram("model", "A request's time in the model.", answers, LABELS)
        yield _counter("shadow_rows", "Rows that a shadow scored.", shadowed, LABELS, _n_rows)
        yield _counter("shadow_agreed_rows", "Those with the same answer.", agreed, LABELS, _n_rows)
        yield _counter("shadow_errors", "Requests that a shadow failed.", shadow_failed, LABELS)
        yield _histogram("shadow", "A request's time in the shadow.", shadowed, LABELS)


@dataclass(frozen=True)
class ShelfCollector:
    shelf: Shelf

    def collect(self) -> Iterator[Metric]:
        ready = gauge("ready", "1 while there is a predictor to serve.", [])
        ready.add_metric([], self.shelf.ready)
        roles = gauge("serving", "1 for each live, canary and shadow model.", [*LABELS, "role"])
        scores = gauge("validation_score", "Validation metrics.", [*LABELS, "metric"])
        for serving in self.shelf.predictors.values():
            in_role = {"live": serving.live, "canary": serving.canary, "shadow": serving.shadow}
            versions = {}
            for role, served in in_role.items():
                if served:
                    roles.add_metric([*labels_of(served.version, served.model.name), role], 1)
                    versions[served.version.number] = served.version
            for version in versions.values():
                for record in version.manifest.models:
                    for metric, value in record.validation.items():
                        if value is not None:
                            scores.add_metric([*labels_of(version, record.name), metric], value)
        failures = gauge("load_failed", "1 for each version that cannot be loaded.", LABELS[:2])
        for labels in {(f.predictor, str(f.version or "")) for f in self.shelf.failures}:
            failures.add_metric(labels, 1)
        yield from (ready, roles, scores, failures)


def gauge(name: str, meaning: str, labels: Sequence[str]) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"ensemblist_{name}", meaning, labels=labels)


def _n_rows(series: Series) -> int:
    return series.n_rows


def _counter(
    name: str,
    meaning: str,
    observed: dict[Key, Series],
    labels: list[str],
    value: Callable[[Series], int] = lambda series: series.count,
) -> Metric:
    family = CounterMetricFamily(f"ensemblist_{name}", meaning, labels=labels)
    for key, series in _summed(observed, labels):
        family.add_metric(key, value(series))
    return family


def _histogram(name: str, meaning: str, observed: dict[Key, Series], labels: list[str]) -> Metric:
    family = HistogramMetricFamily(f"ensemblist_{name}_duration_seconds", meaning, labels=labels)
    for key, series in _summed(observed, labels):
        cumulative = series.cumulative().tolist()
        buckets = [(repr(EDGES[i]), cumulative[i]) for i in _SHOWN_BUCKETS]
        family.add_metric(key, [*buckets, ("+Inf", cumulative[-1])], series.seconds)
    return family


def _summed(observed: dict[Key, Series], labels: list[str]) -> list[tuple[Key, Series]]:
    """Add up the series that differ only in other labels."""
    positions = [_REQUEST_LABELS.index(label) for label in labels]
    sums: dict[Key, Series] = defaultdict(Series)
    for key, series in observed.items():
        sums[tuple(key[i] for i in positions)].values += series.values
    return [(key, sums[key]) for key in sorted(sums)]
