"""The leaderboard in a terminal."""

from collections.abc import Callable, Iterator
from math import floor, log10

from rich import box
from rich.table import Table
from rich.text import Text

from ensemblist.cli.output import print_json, results
from ensemblist.manifest import Interval, Manifest
from ensemblist.metrics.comparison import Comparison, Entry, compare
from ensemblist.report.figures import percentage
from ensemblist.report.summary import hidden_weaknesses
from ensemblist.version import Version

Cells = dict[str, Callable[[Entry], str]]
Columns = dict[str, list[str]]

_WORDS = ("model", "family", "standing", "flags")


def print_leaderboard(version: Version, as_json: bool) -> None:
    comparison = compare([version])
    if as_json:
        print_json(comparison)
    else:
        print_comparison(comparison, version.manifest)


def print_comparison(comparison: Comparison, manifest: Manifest) -> None:
    """The scores on the compared rows where there are any, and else the stored ones."""
    results.print(
        f"{comparison.predictor}, version {comparison.version}: the champion is "
        f"{comparison.champion}, by {comparison.metric}.",
        style="bold",
    )
    if any(entry.metrics is not None for entry in comparison.models):
        _print_table(comparison, _cells_on_rows(comparison), _remarks_on_rows(comparison))
    else:
        _print_table(comparison, _stored_cells(comparison), _stored_remarks(comparison, manifest))


def _print_table(comparison: Comparison, groups: list[Cells], remarks: Iterator[str]) -> None:
    entries = comparison.models
    for part in _fitted_tables(comparison, groups):
        table = Table(
            box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0), show_edge=False, width=_width(part)
        )
        for title in part:
            table.add_column(Text(title), justify="left" if title in _WORDS else "right")
        for entry, row in zip(entries, zip(*part.values(), strict=True), strict=True):
            is_champion = (entry.version, entry.model) == (comparison.version, comparison.champion)
            table.add_row(*map(Text, row), style="bold" if is_champion else None)
        results.line()
        results.print(table, crop=False)
    results.line()
    for remark in remarks:
        results.print(remark)


def _fitted_tables(comparison: Comparison, groups: list[Cells]) -> list[Columns]:
    """One table if it fits, and else one or more for each group: a figure is never cut short."""
    entries = comparison.models
    names = {"model": [entry.model for entry in entries]}
    if any(entry.version != comparison.version for entry in entries):
        names["version"] = [str(entry.version) for entry in entries]
    whole, tables = names, []
    for cells in groups:
        tables.append(names)
        for title, cell in cells.items():
            column = {title: [cell(entry) for entry in entries]}
            if not any(column[title]):
                continue
            if tables[-1] is not names and _width(tables[-1] | column) > results.width:
                tables.append(names)
            whole, tables[-1] = whole | column, tables[-1] | column
    return [whole] if _width(whole) <= results.width else tables


def _width(columns: Columns) -> int:
    return sum(max(map(len, [*title.split("\n"), *texts])) + 2 for title, texts in columns.items())


def _companions(comparison: Comparison) -> list[str]:
    """The metrics shown beside the one that picked the champion."""
    if not comparison.classes:
        usual = ["rmse", "mae", "r2"]
    elif comparison.models[0].threshold is not None:
        usual = ["precision", "recall", "accuracy"]
    else:
        usual = ["accuracy", "roc_auc" if len(comparison.classes) == 2 else "log_loss"]
    return [name for name in usual if name != comparison.metric][:2]


def _stored_cells(comparison: Comparison) -> list[Cells]:
    """The columns that rank the models, and then the details."""
    metric = comparison.metric

    def validation(name: str) -> Callable[[Entry], str]:
        return lambda it: _figure(it.validation, name, it.standing.validation_intervals.get(name))

    def flags(entry: Entry) -> str:
        return f"{'*' * entry.standing.on_frontier:1} {entry.standing.fit or ''}".rstrip()

    ranking: Cells = {
        f"validation\n{metric}": validation(metric),
        "standing": lambda it: it.standing.verdict,
        f"test\n{metric}": lambda it: _figure(
            it.test, metric, it.standing.test_intervals.get(metric)
        ),
    }
    details: Cells = {
        "family": lambda it: it.family,
        **{f"valid.\n{name}": validation(name) for name in _companions(comparison)},
        "on own\nrows": lambda it: _figure(it.standing.training, metric),
        "fit\ns": lambda it: f"{it.training_seconds:.1f}" if it.training_seconds else "",
        "row\nµs": lambda it: f"{it.latency.benchmark_one_row_us:,.0f}",
        "flags": flags,
    }
    return [ranking, details]


def _cells_on_rows(comparison: Comparison) -> list[Cells]:
    """The columns that rank the models, and then the details."""
    metric = comparison.metric
    others = ["accuracy", "precision", "recall", "f1"] if comparison.classes else []

    def on_rows(name: str) -> Callable[[Entry], str]:
        return lambda it: _figure(it.metrics or {}, name, it.interval if name == metric else None)

    ranking: Cells = {
        metric: on_rows(metric),
        "standing": lambda it: it.verdict or "",
        f"validation\n{metric}": lambda it: _figure(it.validation, metric),
    }
    details: Cells = {
        "family": lambda it: it.family,
        **{name: on_rows(name) for name in [*others, *_companions(comparison)] if name != metric},
        "all rows\nms": lambda it: f"{it.latency_ms:,.2f}",
        "row\nµs": lambda it: f"{it.latency.benchmark_one_row_us:,.0f}",
    }
    return [ranking, details]


def _remarks_on_rows(comparison: Comparison) -> Iterator[str]:
    yield (
        f"Scored on the file's {len(comparison.agreement or ()):,} rows, with 95% intervals. "
        "Rows that a model was trained on flatter it."
    )
    reasons = {name: why for entry in comparison.models for name, why in entry.undefined.items()}
    for reason in dict.fromkeys(reasons.values()):
        names = ", ".join(name for name, why in reasons.items() if why == reason)
        yield f"Undefined where {reason}: {names}."


def _stored_remarks(comparison: Comparison, manifest: Manifest) -> Iterator[str]:
    data, metric = manifest.data, comparison.metric
    tested = f" The {data.n_test_rows:,} test rows steered no choice." if data.n_test_rows else ""
    if any(entry.version != comparison.version for entry in comparison.models):
        yield f"Each version was scored on its own rows. Of version {comparison.version}:"
    yield f"Validated on {data.n_validation_rows:,} rows ({data.validation_method}).{tested}"
    yield (
        "Brackets are 95% intervals, standing is a paired test against the version's champion, "
        "and * marks a model that no other beats in both quality and speed."
    )
    if baseline := comparison.baseline:
        figure = _figure(baseline.validation, metric)
        yield f"The baseline, {baseline.description}, has {metric} {figure}."
    yield from _ensemble_remarks(manifest)
    yield from comparison.notes
    yield from hidden_weaknesses(manifest)


def _ensemble_remarks(manifest: Manifest) -> Iterator[str]:
    places = {record.name: place for place, record in enumerate(manifest.models)}
    for record in manifest.models:
        if (gain := record.standing.gain) is None:
            continue
        members = [places[name] for name in record.recipe.members if name in places]
        pairs = [manifest.error_overlap[a][b] for a in members for b in members if a < b]
        overlaps = [overlap for overlap in pairs if overlap is not None]
        yield (
            f"{record.name} has {percentage(abs(gain.error_share))} "
            f"{'less' if gain.error_share >= 0 else 'more'} error than its best member, "
            f"{gain.member} ({'unproven' if gain.verdict == 'tied' else 'proven'})"
            + (
                f"; their errors correlate at {sum(overlaps) / len(overlaps):.2f}."
                if overlaps
                else "."
            )
        )


def _figure(figures: dict[str, float | None], name: str, interval: Interval | None = None) -> str:
    value = figures.get(name)
    if value is None:
        return "n/a" if name in figures else ""
    magnitude = floor(log10(abs(value))) if value else 0
    spec = f",.{max(0, 3 - max(magnitude, 0))}f" if -3 <= magnitude < 12 else ".3g"
    if -3 <= magnitude < -1:
        spec = f".{2 - magnitude}f"
    ends = f" [{interval[0]:{spec}}, {interval[1]:{spec}}]" if interval else ""
    return f"{value:{spec}}{ends}"
