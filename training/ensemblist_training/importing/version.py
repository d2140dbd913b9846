"""From fitted models and some rows to a version."""

import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from msgspec.structs import replace

from ensemblist.arrays import Matrix
from ensemblist.errors import InputError, listed
from ensemblist.manifest import DataRecord, ModelRecord
from ensemblist.schema.admission import Admission
from ensemblist.schema.columns import Label, Schema
from ensemblist.schema.encoder import Encoder
from ensemblist.version import Version
from ensemblist_training.comparing.assemble import assemble_version
from ensemblist_training.comparing.candidate import Candidate
from ensemblist_training.comparing.goals import choose_metric
from ensemblist_training.importing.data import Data
from ensemblist_training.importing.imported import Checked, Imported
from ensemblist_training.importing.linking import Codes
from ensemblist_training.importing.recipes import recipe_of
from ensemblist_training.importing.targets import in_sorted_order, shared_target
from ensemblist_training.options import Goal
from ensemblist_training.rows import Rows

_UNKNOWN_PAST = (
    "These models were imported, so Ensemblist cannot know whether they were trained on the rows "
    "that they are scored on. If they were, the scores flatter them."
)


def import_version(
    models: list[Imported], data: Data, goal: Goal, positive_class: Label | None
) -> Version:
    """Check each model against its original, and compare them all on the rows."""
    classes = {model.source: model.classes for model in models}
    target, target_notes = shared_target(classes, data, positive_class)
    metric = choose_metric(goal, target)
    columns, codes = data.columns(column for model in models for column in model.inputs)
    schema = Schema(columns=columns, target=target)
    encoder = Encoder(schema)
    matrix, warnings = encoder.encode(data.table)
    truth = encoder.encode_target(data.table)
    assert truth is not None
    checks = {model.name: model.check(schema, codes, matrix) for model in models}

    notes = [_UNKNOWN_PAST, *data.table.notes, *target_notes, *warnings]
    notes += [note for model in models for note in _notes_on(model, checks[model.name])]
    scored = np.logical_and.reduce([~np.isnan(truth), *(it.admitted for it in checks.values())])
    if not scored.any():
        raise InputError(
            "No row has a target and is taken by every model. Add such rows to --data."
        )
    if not scored.all():
        notes.append(
            f"{(~scored).sum():,} of {len(scored):,} rows are not scored, because they have no "
            "target or a model refuses them."
        )
    rows = Rows(matrix[scored], truth[scored])
    version = assemble_version(
        [
            Candidate(
                name=model.name,
                recipe=recipe_of(model.walk.estimators),
                output=in_sorted_order(checks[model.name].output, model.classes),
            )
            for model in models
        ],
        schema=_with_admitted_examples(schema, codes, checks, rows.matrix),
        goal=goal,
        metric=metric,
        validation=rows,
        test=None,
        training=None,
        data=DataRecord(
            sha256=hashlib.sha256(np.column_stack([matrix, truth]).tobytes()).hexdigest(),
            n_rows=len(matrix),
            n_validation_rows=len(rows),
            n_test_rows=0,
            validation_method="the rows given with the import",
            refit=False,
        ),
        origin="imported",
        settings={"target": target.name, "sources": {it.name: it.source for it in models}},
        notes=notes,
        seed=0,
    )
    records = [_with_check(record, checks[record.name]) for record in version.manifest.models]
    return Version(replace(version.manifest, models=records), version.outputs, version.attachments)


def _notes_on(model: Imported, checked: Checked) -> list[str]:
    notes = []
    if model.names is None:
        notes.append(
            f"{model.name} was fitted without column names, so it takes the columns of the data in "
            f"order: {listed(repr(column.name) for column in model.inputs)}."
        )
    if refusing := [repr(it.column) for it in checked.limits if it.refuses_missing]:
        notes.append(f"{model.name} refuses a gap in {listed(refusing)}, as its original does.")
    if checked.n_ties:
        notes.append(
            f"{model.name} answers {checked.n_ties:,} of the rows differently from its original, "
            "because a tie decides them: between neighbours, or within rounding of a threshold."
        )
    return notes


def _with_admitted_examples(
    schema: Schema, codes: Codes, checks: Mapping[str, Checked], admitted: Matrix
) -> Schema:
    """Every model must take the example row, so a refused cell becomes the commonest value."""
    encoder = Encoder(schema)
    example = encoder.encode([encoder.example_row()]).matrix
    limits = [limit for checked in checks.values() for limit in checked.limits]
    columns = []
    for column, cells in zip(schema.columns, admitted.T, strict=True):
        own = [limit for limit in limits if limit.column == column.name]
        if own and not Admission("", own, schema).admitted(example).all():
            values, counts = np.unique(cells, return_counts=True)
            commonest: Any = float(values[counts.argmax()])
            if np.isnan(commonest):
                commonest = None
            elif column.type == "category":
                commonest = [*codes[column.name], "other"][int(commonest)]
            column = replace(column, example=commonest)
        columns.append(column)
    return replace(schema, columns=columns)


def _with_check(record: ModelRecord, checked: Checked) -> ModelRecord:
    found = {
        "largest_difference": checked.largest_difference,
        "speed_up": round(checked.original_one_row_us / max(record.one_row_us, 0.1), 1),
    }
    recipe = replace(record.recipe, settings=record.recipe.settings | found)
    return replace(record, recipe=recipe, limits=checked.limits)
