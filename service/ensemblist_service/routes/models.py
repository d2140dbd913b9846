"""`GET /models` and `GET /models/{name}`: what is served, and how to call it."""

from contextlib import suppress
from datetime import datetime
from typing import Any

import msgspec
from fastapi import APIRouter, Response

from ensemblist.errors import EnsemblistError
from ensemblist.manifest import Family, Figures
from ensemblist.metrics.comparison import LiveLatency
from ensemblist.registry.live import Event, Trial
from ensemblist.schema.columns import ColumnType, Target
from ensemblist_service.loading.serving import Served, Serving
from ensemblist_service.messages import json_response
from ensemblist_service.openapi import documented
from ensemblist_service.service import Service, ServiceParameter
from ensemblist_service.telemetry.recorder import ShadowReport, Totals, labels_of

router = APIRouter(tags=["Models"])


class ColumnView(msgspec.Struct):
    name: str
    type: ColumnType
    levels: list[str]
    """A category's common values."""


class SchemaView(msgspec.Struct):
    columns: list[ColumnView]
    target: Target


class ModelView(msgspec.Struct):
    model: str
    family: Family
    validation: Figures
    benchmark_one_row_us: float
    live: LiveLatency


class TrialView(msgspec.Struct, omit_defaults=True):
    version: int
    model: str
    share: float
    scored: ShadowReport | None = None


class LoadFailure(msgspec.Struct):
    predictor: str
    version: int | None
    error: str


class PredictorView(msgspec.Struct):
    """A predictor. `version` and `model` answer its requests."""

    name: str
    version: int
    model: str
    champion: str
    metric: str
    created: datetime
    versions: list[int]
    schema: SchemaView
    example: dict[str, list[dict[str, Any]]]
    models: list[ModelView]
    canary: TrialView | None
    shadow: TrialView | None
    history: list[Event]
    failures: list[LoadFailure]


class Catalogue(msgspec.Struct):
    """The predictors that are served, and whatever in the registry cannot be loaded."""

    predictors: list[PredictorView]
    failures: list[LoadFailure]


@router.get("/models", openapi_extra=documented(Catalogue))
async def list_predictors(service: ServiceParameter) -> Response:
    def describe_all() -> Response:
        totals = service.telemetry.read()
        views = [_view(service, serving, totals) for serving in service.shelf.predictors.values()]
        return json_response(Catalogue(views, _failures(service)))

    return await service.pool.run(describe_all)


@router.get("/models/{name}", openapi_extra=documented(PredictorView))
async def describe_predictor(service: ServiceParameter, name: str) -> Response:
    serving = service.shelf.serving(name)
    return await service.pool.run(
        lambda: json_response(_view(service, serving, service.telemetry.read()))
    )


def _view(service: Service, serving: Serving, totals: Totals) -> PredictorView:
    version, model = serving.live
    manifest, name = version.manifest, version.predictor
    numbers = [version.number]
    # The registry can be gone or half swapped while what was loaded from it still serves.
    with suppress(EnsemblistError, OSError):
        numbers = service.shelf.registry.versions(name)
    shadow = _trial(serving.shadow, serving.state.shadow)
    if shadow:
        shadow.scored = totals.shadow((name, str(shadow.version), shadow.model))
    return PredictorView(
        name=name,
        version=version.number,
        model=model.name,
        champion=manifest.champion,
        metric=manifest.metric,
        created=manifest.created,
        versions=numbers,
        schema=SchemaView(
            [ColumnView(c.name, c.type, c.levels) for c in manifest.schema.columns],
            manifest.schema.target,
        ),
        example={"rows": [version.encoder.example_row()]},
        models=[
            ModelView(
                record.name,
                record.recipe.family,
                record.validation,
                record.one_row_us,
                totals.latency(labels_of(version, record.name)),
            )
            for record in manifest.models
        ],
        canary=_trial(serving.canary, serving.state.canary),
        shadow=shadow,
        history=serving.state.history,
        failures=[failure for failure in _failures(service) if failure.predictor == name],
    )


def _trial(served: Served | None, trial: Trial | None) -> TrialView | None:
    if served is None or trial is None:
        return None
    return TrialView(served.version.number, served.model.name, trial.share)


def _failures(service: Service) -> list[LoadFailure]:
    return [LoadFailure(f.predictor, f.version, f.error) for f in service.shelf.failures]
