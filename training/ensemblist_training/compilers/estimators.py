"""Finding the compiler for an estimator."""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from ensemblist.arrays import Indices
from ensemblist.errors import CompileError
from ensemblist.graph.node import Node
from ensemblist.graph.steps.columns import Select
from ensemblist_training.compilers.compiled import Compiled, MemberCompiler

Compiler = Callable[[Any, Node], Compiled]

_COMPILERS: dict[type, Compiler] = {}
_OURS = "ensemblist_training"
# A library's compilers load with its first estimator: some are optional, and all are slow to load.
_MODULES = {
    "sklearn": "scikit",
    "lightgbm": "lightgbm",
    "xgboost": "xgboost",
    "catboost": "catboost",
    _OURS: "own",
}


def compiles(*kinds: type) -> Callable[[Compiler], Compiler]:
    """Register a compiler for exactly these classes. A subclass may predict in another way."""

    def register(compiler: Compiler) -> Compiler:
        _COMPILERS.update(dict.fromkeys(kinds, compiler))
        return compiler

    return register


def compile_estimator(estimator: Any, features: Node) -> Compiled:
    """The nodes that answer as a fitted estimator does when it is given `features`."""
    kind = type(estimator)
    if (library := library_of(estimator)) in _MODULES:
        compilers_of(library)
    if kind not in _COMPILERS:
        raise CompileError(
            f"{kind.__name__} (from {kind.__module__}) has no compiler. "
            "Replace it with one of the estimators that docs/importing.md lists."
        )
    return replace(_COMPILERS[kind](estimator, features), features=features)


def members_on(features: Node) -> MemberCompiler:
    def compile_member(member: Any, columns: Indices | None) -> Compiled:
        return compile_estimator(member, features if columns is None else Select(columns)(features))

    return compile_member


def supported() -> list[type]:
    """Every class that can be compiled, of the libraries that are installed."""
    for library in filter(find_spec, _MODULES):
        compilers_of(library)
    return [kind for kind in _COMPILERS if not kind.__module__.startswith(_OURS)]


def library_of(estimator: Any) -> str:
    return type(estimator).__module__.partition(".")[0]


def compilers_of(library: str) -> ModuleType:
    return import_module(f"{__package__}.{_MODULES[library]}")
