"""`ensemblist list`."""

from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.table import Table

from ensemblist.cli.lifecycle import describe_state, open_registry
from ensemblist.cli.options import DEFAULT_REGISTRY, JsonOption, RegistryOption
from ensemblist.cli.output import print_json, remarks, results
from ensemblist.errors import EnsemblistError
from ensemblist.report.figures import significant

if TYPE_CHECKING:
    from ensemblist.registry.live import LiveState
    from ensemblist.registry.store import Registry

Entry = dict[str, Any]


def command(
    name: Annotated[str | None, typer.Argument(help="Show this predictor's history.")] = None,
    registry: RegistryOption = DEFAULT_REGISTRY,
    as_json: JsonOption = False,
) -> None:
    """List the predictors, or one predictor's versions and history."""
    store = open_registry(registry)
    if name is None:
        entries = [_predictor(store, predictor) for predictor in store.predictors()]
        if as_json:
            print_json({"predictors": entries})
        else:
            _print_predictors(store, entries)
        return
    state = store.live(name)
    versions = [_version(store, name, number, state) for number in store.versions(name)]
    if as_json:
        print_json(
            {"predictor": name, **_state(state), "versions": versions, "history": state.history}
        )
    else:
        _print_history(name, state, versions)


def _state(state: "LiveState") -> Entry:
    return {"live": state.version, "canary": state.canary, "shadow": state.shadow}


def _predictor(store: "Registry", name: str) -> Entry:
    entry: Entry = {"predictor": name}
    try:
        entry["versions"] = store.versions(name)
        state = store.live(name)
    except EnsemblistError as error:
        return entry | {"error": str(error)}
    return entry | _state(state) | _version(store, name, state.version, state)


def _version(store: "Registry", name: str, number: int, state: "LiveState") -> Entry:
    """A damaged version is listed with its error, so that it hides none of the others."""
    rollback = [("rollback", choice) for choice in state.previous[-1:]]
    roles = [("live", state), *state.trials.items(), *rollback]
    status = [role for role, choice in roles if choice.version == number]
    entry: Entry = {"version": number, "status": status}
    try:
        manifest = store.manifest(name, number)
    except EnsemblistError as error:
        return entry | {"error": str(error)}
    records = {record.name: record for record in manifest.models}
    chosen = state.model if number == state.version else None
    record = records.get(chosen or "", records[manifest.champion])
    return entry | {
        "created": manifest.created,
        "origin": manifest.origin,
        "task": manifest.schema.target.task,
        "rows": manifest.data.n_rows,
        "champion": manifest.champion,
        "model": record.name,
        "metric": manifest.metric,
        "validation": record.validation.get(manifest.metric),
        "test": record.test.get(manifest.metric),
    }


def _print_predictors(store: "Registry", entries: list[Entry]) -> None:
    if not entries:
        remarks.print(f"The registry {store.path} is empty. Add to it with `ensemblist train`.")
        return
    counted = [entry | {"versions": len(entry.get("versions", ()))} for entry in entries]
    _print_table(("predictor", "task", "versions", "live", "model", "metric", "test"), counted)


def _print_history(name: str, state: "LiveState", versions: list[Entry]) -> None:
    results.print(f"{name}: {describe_state(state)}.\n")
    _print_table(("version", "status", "created", "rows", "model", "metric", "test"), versions)
    results.print()
    for event in state.history:
        time = event.time.astimezone()
        results.print(f"{time:%Y-%m-%d %H:%M}  {event.action} {event}")


def _print_table(keys: Iterable[str], entries: list[Entry]) -> None:
    table = Table(box=None, pad_edge=False)
    for key in keys:
        table.add_column(key, overflow="fold")
    for entry in entries:
        table.add_row(*(_cell(entry.get(key)) for key in keys))
    results.print(table)
    for entry in entries:
        if "error" in entry:
            remarks.print(entry["error"])


def _cell(value: object) -> str:
    match value:
        case None:
            return "-"
        case datetime():
            return f"{value.astimezone():%Y-%m-%d}"
        case float():
            return significant(value)
        case int():
            return f"{value:,}"
        case list():
            return ", ".join(value)
        case _:
            return str(value)
