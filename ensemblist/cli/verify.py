"""`ensemblist verify`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from ensemblist.cli.lifecycle import open_registry
from ensemblist.cli.options import DEFAULT_REGISTRY, JsonOption, RegistryOption
from ensemblist.cli.output import print_json, results
from ensemblist.errors import EnsemblistError, RegistryError

if TYPE_CHECKING:
    from ensemblist.registry.store import Registry


class Finding(msgspec.Struct):
    predictor: str
    version: int | None
    """None for the record of what is live."""
    error: str | None


def command(
    name: Annotated[str | None, typer.Argument(help="Only this predictor.")] = None,
    registry: RegistryOption = DEFAULT_REGISTRY,
    as_json: JsonOption = False,
) -> None:
    """Check every version's checksums and replay its probe rows. Exits with 1 on any fault."""
    store = open_registry(registry)
    # A mistyped path must not pass as a sound registry.
    if not store.path.is_dir():
        raise RegistryError(f"There is no registry at {store.path}. Name one with --registry.")
    findings = []
    for predictor in [name] if name else store.predictors():
        for finding in _verify(store, predictor):
            findings.append(finding)
            if not as_json:
                sound = f"Version {finding.version} of {predictor!r} is sound."
                results.print(finding.error or sound)
    n_faults = sum(finding.error is not None for finding in findings)
    if as_json:
        print_json({"ok": not n_faults, "versions": findings})
    elif not findings:
        results.print(f"The registry {store.path} has no versions.")
    if n_faults:
        raise RegistryError(f"{n_faults} of {len(findings)} checks failed.")


def _verify(store: "Registry", predictor: str) -> Iterator[Finding]:
    numbers = store.versions(predictor)
    named = []
    try:
        state = store.live(predictor)
        named = [state, *state.trials.values(), *state.previous]
    except RegistryError as error:
        yield Finding(predictor, None, str(error))
    # What `live.json` names must be there, too.
    for number in sorted({*numbers, *(choice.version for choice in named)}):
        try:
            version = store.load_verified(predictor, number)
            for choice in named:
                if choice.version == number:
                    version.model(choice.model)
            yield Finding(predictor, number, None)
        except EnsemblistError as error:
            yield Finding(predictor, number, str(error))
