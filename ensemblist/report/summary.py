"""A version in a few plain sentences: what won, by how much, how surely, and what to watch for."""

from collections.abc import Iterator
from math import inf

from ensemblist.diagnostics import ClassDiagnostics
from ensemblist.manifest import Figures, Interval, Manifest, ModelRecord
from ensemblist.metrics.catalogue import METRICS
from ensemblist.report.figures import percentage, significant

_TITLES = {"roc_auc": "ROC AUC", "r2": "R²", "macro_f1": "macro F1", "brier": "Brier score"}
_FEW_ROWS = 500
_LOW_RECALL = 0.5
_MOST_NAMES = 3


def metric_title(name: str) -> str:
    return _TITLES.get(name) or (name.upper() if len(name) <= 4 else name.replace("_", " "))


def findings(manifest: Manifest) -> Iterator[str]:
    metric, data = manifest.metric, manifest.data
    champion, rivals = _champion_and_rivals(manifest)
    standing = champion.standing
    yield (
        f"The model {champion.name} "
        + (f"won among {len(manifest.models)} models" if rivals else "is the only model")
        + f" for {manifest.schema.target.name}, with a validation {metric_title(metric)} of "
        + f"{_figure(champion.validation[metric], standing.validation_intervals.get(metric))}."
    )
    others = [(f"the best other model, {it.name}", it.validation) for it in rivals[:1]]
    if manifest.baseline:
        others.append(("one answer for every row", manifest.baseline.validation))
    if margins := [
        f"{margin} {name}"
        for name, figures in others
        if (margin := _margin(metric, champion.validation, figures))
    ]:
        yield f"It has {', and '.join(margins)}."
    if close := [it.name for it in rivals if it.standing.verdict == "tied"]:
        yield f"A paired test cannot tell it from {_listed(close)}, so that order may be luck."
    elif rivals and all(it.standing.verdict == "worse" for it in rivals):
        yield "A paired test finds it better than every other model."
    if champion.test.get(metric) is not None:
        yield (
            f"On {data.n_test_rows:,} test rows, which steered no choice, it scored "
            f"{_figure(champion.test[metric], standing.test_intervals.get(metric))}."
        )


def cautions(manifest: Manifest) -> Iterator[str]:
    champion, rivals = _champion_and_rivals(manifest)
    standing, data = champion.standing, manifest.data
    if not standing.beats_baseline:
        yield "The champion is not proven better than giving every row the same answer."
    if better := [it.name for it in rivals if it.standing.verdict == "better"]:
        yield f"The champion is less accurate than {_listed(better)}. The run's notes say why."
    yield from hidden_weaknesses(manifest)
    if not data.n_test_rows:
        yield "No test rows were set aside, so the champion's figure may flatter it."
    if data.n_validation_rows < _FEW_ROWS:
        yield f"Only {data.n_validation_rows:,} rows judged the models, so each figure is rough."
    if standing.fit == "overfit":
        yield "The champion does far better on rows that it learned from, so never test on those."
    if keepers := [it.name for it in manifest.models if it.recipe.holds_training_rows]:
        yield f"The registry holds training rows, in {_listed(keepers)}. This page holds none."
    yield f"The figures hold only for new rows that resemble the {data.n_rows:,} given."


def hidden_weaknesses(manifest: Manifest) -> Iterator[str]:
    """The cautions that a leaderboard and the run's notes do not make plain."""
    champion, target = _champion_and_rivals(manifest)[0], manifest.schema.target
    if _test_falls_short(champion, manifest.metric):
        yield "The champion does clearly worse on the test rows than it did in validation."
    if not isinstance(champion.diagnostics, ClassDiagnostics):
        return
    recalls = [inf if it is None else it for it in champion.diagnostics.per_class.recall]
    if (recall := min(recalls)) >= _LOW_RECALL:
        return
    label = target.classes[recalls.index(recall)]
    found = f"only {percentage(recall)}" if recall else "none"
    text = f"The champion finds {found} of the rows of class {label!r}."
    if target.task == "binary" and champion.threshold is None and manifest.origin == "trained":
        text += (
            f" For a threshold that finds more, train with --positive-class {label!r} --metric f1."
        )
    yield text


def _champion_and_rivals(manifest: Manifest) -> tuple[ModelRecord, list[ModelRecord]]:
    by_name = {record.name: record for record in manifest.models}
    return by_name.pop(manifest.champion), list(by_name.values())


def _margin(metric: str, ours: Figures, theirs: Figures) -> str | None:
    error, other = (METRICS[metric].error(figures.get(metric)) for figures in (ours, theirs))
    if error == other:
        return "the same error as"
    if not 0 < other < inf:
        return None
    size = percentage(abs(1 - error / other))
    return f"{size} {'less' if error < other else 'more'} error than"


def _test_falls_short(champion: ModelRecord, metric: str) -> bool:
    """Whether the two intervals do not even meet."""
    validation = champion.standing.validation_intervals.get(metric)
    test = champion.standing.test_intervals.get(metric)
    error = METRICS[metric].error
    return bool(validation and test and min(map(error, test)) > max(map(error, validation)))


def _figure(value: float | None, interval: Interval | None = None) -> str:
    if value is None:
        return "n/a"
    text = significant(value, 3)
    if interval is None:
        return text
    return f"{text} (95% interval {_figure(interval[0])} to {_figure(interval[1])})"


def _listed(names: list[str]) -> str:
    if len(names) > _MOST_NAMES + 1:
        names = [*names[:_MOST_NAMES], f"{len(names) - _MOST_NAMES} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
