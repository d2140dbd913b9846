"""What the pages are told about a version. It holds no training row."""

from datetime import datetime
from typing import Any

import msgspec

from ensemblist.manifest import Baseline, DataRecord, ModelRecord
from ensemblist.metrics.catalogue import METRICS
from ensemblist.report.summary import cautions, findings, metric_title
from ensemblist.schema.columns import ColumnType, Target
from ensemblist.version import Version


class Field(msgspec.Struct):
    """A column, as the form asks for it."""

    name: str
    type: ColumnType
    example: Any
    levels: list[str]
    has_more_levels: bool


class MetricLabel(msgspec.Struct):
    title: str
    higher_is_better: bool


class Overview(msgspec.Struct, kw_only=True):
    predictor: str
    version: int
    created: datetime
    origin: str
    findings: list[str]
    cautions: list[str]
    notes: list[str]
    target: Target
    fields: list[Field]
    metric: str
    metrics: dict[str, MetricLabel]
    champion: str
    models: list[ModelRecord]
    baseline: Baseline | None
    error_overlap: list[list[float | None]]
    data: DataRecord


def describe(version: Version) -> Overview:
    manifest = version.manifest
    example = version.encoder.example_row()
    return Overview(
        predictor=version.predictor,
        version=version.number,
        created=manifest.created,
        origin=manifest.origin,
        findings=list(findings(manifest)),
        cautions=list(cautions(manifest)),
        notes=manifest.notes,
        target=manifest.schema.target,
        fields=[
            Field(it.name, it.type, example[it.name], it.levels, bool(it.rare_levels))
            for it in manifest.schema.columns
        ],
        metric=manifest.metric,
        metrics={
            name: MetricLabel(metric_title(name), metric.higher_is_better)
            for name, metric in METRICS.items()
        },
        champion=manifest.champion,
        models=manifest.models,
        baseline=manifest.baseline,
        error_overlap=manifest.error_overlap,
        data=manifest.data,
    )
