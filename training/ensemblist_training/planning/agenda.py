"""What a run means to build: the default portfolio, or the models that the user names."""

from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from itertools import zip_longest
from typing import Any

from ensemblist.errors import InputError, how_to_install, suggest
from ensemblist.registry.names import check_name
from ensemblist.schema.columns import Task
from ensemblist_training.combining.combiners import COMBINERS, Ensemble
from ensemblist_training.fitting.task import Workload
from ensemblist_training.methods.catalogue import METHODS, check_settings
from ensemblist_training.methods.learner import Learner
from ensemblist_training.options import ModelOptions, RunOptions
from ensemblist_training.planning.entry import Entry
from ensemblist_training.planning.portfolio import portfolio
from ensemblist_training.planning.search import trials

_USUAL_MEMBERS = ("lightgbm", "random_forest", "linear")
_USUAL_ENSEMBLES = {
    "stacking": Ensemble("stacking", "stacking"),
    "weighted_average": Ensemble("weighted_average", "weighted_average"),
    # On a small table, the luckiest of a dozen models often leads the learned blends in validation
    # and then does worse on new rows. The mean of the leaders has their luck, and less of the risk.
    "averaging_best": Ensemble("averaging_best", "averaging", n_best=5),
}
_ONLY_FOR_ENSEMBLES = ("members", "weights", "meta", "passthrough")


@dataclass
class Agenda:
    entries: list[Entry] = field(default_factory=list)
    ensembles: list[Ensemble] = field(default_factory=list)
    """The trials of one search share a name."""
    notes: list[str] = field(default_factory=list)


def draw_up(options: RunOptions, workload: Workload) -> Agenda:
    """Everything that the user states is checked here, before any fit."""
    defaults = portfolio(workload, options.budget, options.goal.max_latency_us is not None)
    if not options.models:
        return Agenda(defaults, list(_USUAL_ENSEMBLES.values()))

    task, agenda = workload.schema.target.task, Agenda()
    variants = {entry.name: entry.learner for entry in defaults if entry.name not in METHODS}
    searches = []
    for name, model in with_members(options.models).items():
        method = _method_of(name, model)
        if obstacle := _obstacle(method, task):
            agenda.notes.append(f"Skipped {name}: {obstacle}.")
        elif name in _USUAL_ENSEMBLES and model == ModelOptions():
            agenda.ensembles.append(_USUAL_ENSEMBLES[name])
        elif method in COMBINERS:
            tried = trials(name, model, options.seed)
            agenda.ensembles += [_ensemble(name, method, model, trial, task) for trial in tried]
        else:
            learner = Learner(method) if model.method else variants.get(name, Learner(method))
            tried = trials(name, model, options.seed)
            searches.append([_entry(name, learner, model, trial, task) for trial in tried])
    if not searches:
        raise InputError(" ".join(["There is no model to fit.", *agenda.notes]))
    # A trial of each model in turn, so that a short budget still reaches all of them.
    agenda.entries = [entry for turn in zip_longest(*searches) for entry in turn if entry]
    return agenda


def with_members(models: dict[str, ModelOptions]) -> dict[str, ModelOptions]:
    """With "all" spelt out, and with the members that the ensembles need."""
    models = dict(models)
    if "all" in models:
        if models.pop("all") != ModelOptions():
            raise InputError("[models.all] takes no keys. Put them in the table of one model.")
        models = dict.fromkeys([*_USUAL_MEMBERS, *METHODS, *COMBINERS], ModelOptions()) | models
    ensembles = {name: it for name, it in models.items() if _method_of(name, it) in COMBINERS}
    for name, ensemble in ensembles.items():
        for member in ensemble.members:
            if member not in models and member not in METHODS:
                known = [*models.keys() - ensembles.keys(), *METHODS]
                raise InputError(
                    f"In [models.{name}]: no member {member!r}. {suggest(member, known)}"
                )
            if member in ensembles:
                raise InputError(
                    f"In [models.{name}]: the member {member!r} is itself an ensemble."
                )
            models.setdefault(member, ModelOptions())
    if len(models) - len(ensembles) < 2 and any(not it.members for it in ensembles.values()):
        models = dict.fromkeys(_USUAL_MEMBERS, ModelOptions()) | models
    return models


def _method_of(name: str, model: ModelOptions) -> str:
    check_name(name, "model")
    known = [*METHODS, *COMBINERS]
    if model.method is None:
        matches = [method for method in known if f"{name}_".startswith(f"{method}_")]
    else:
        matches = [method for method in known if method == model.method]
    if not matches:
        wanted = model.method or name
        raise InputError(f"There is no method {wanted!r}. {suggest(wanted, known)}")
    return max(matches, key=len)


def _obstacle(method: str, task: Task) -> str | None:
    if method not in METHODS:
        return None
    if task not in METHODS[method].tasks:
        return f"{method} has no form for {task}"
    if (extra := METHODS[method].extra) and find_spec(extra) is None:
        return f"it is not installed. {how_to_install(extra)}"
    return None


def _entry(
    name: str, learner: Learner, model: ModelOptions, trial: dict[str, Any], task: Task
) -> Entry:
    if given := [key for key in _ONLY_FOR_ENSEMBLES if getattr(model, key)]:
        raise InputError(
            f"In [models.{name}]: only an ensemble of other models takes `{given[0]}`."
        )
    if stated := model.settings | trial:
        check_settings(learner.method, stated, task)
    derived = learner.derived or model.derived_features
    learner = replace(learner, settings=learner.settings | stated, derived=derived)
    return Entry(name, learner, trial=trial)


def _ensemble(
    name: str, method: str, model: ModelOptions, trial: dict[str, Any], task: Task
) -> Ensemble:
    """A search may vary `meta` and `passthrough` as well as the meta-model's settings."""
    settings = model.settings | trial
    meta, passthrough = (
        settings.pop("meta", model.meta),
        settings.pop("passthrough", model.passthrough),
    )
    where = f"In [models.{name}]:"
    if not isinstance(passthrough, bool):
        raise InputError(f"{where} `passthrough` is true or false, not {passthrough!r}.")
    if model.derived_features:
        raise InputError(f"{where} an ensemble takes no `derived_features`. Its members do.")
    if COMBINERS[method].family != "stacking" and (meta or passthrough or settings):
        raise InputError(f"{where} {method} has no meta-model, and so no settings or passthrough.")
    if model.weights and method not in ("voting", "weighted_average"):
        raise InputError(f"{where} only voting and weighted_average take `weights`.")
    if model.weights and (len(model.weights) != len(model.members) or not any(model.weights)):
        raise InputError(f"{where} give one weight for each of `members`, not all of them 0.")
    if len(set(model.members)) < len(model.members):
        raise InputError(f"{where} `members` names a model twice.")
    if not (meta or passthrough or settings):
        return Ensemble(name, method, model.members, model.weights, trial=trial)
    meta = str(meta or "linear")
    if meta not in METHODS:
        raise InputError(f"{where} no meta-model {meta!r}. {suggest(meta, METHODS)}")
    if obstacle := _obstacle(meta, task):
        raise InputError(f"{where} the meta-model cannot be fitted: {obstacle}.")
    if settings:
        check_settings(meta, settings, task)
    return Ensemble(name, method, model.members, [], Learner(meta, settings), passthrough, trial)
