"""Reading model files. This is the one place where anything is unpickled."""

import sys
import warnings
from importlib import import_module
from pathlib import Path
from typing import Any

import lightgbm
import sklearn
from joblib import numpy_pickle
from sklearn.exceptions import InconsistentVersionWarning

from ensemblist.errors import CompileError, EnsemblistError, InputError, how_to_install

_INSTALLS = {
    "catboost": how_to_install("catboost"),
    "imblearn": how_to_install("imbalanced"),
    "pyarrow": "Run: pip install pyarrow",
    "xgboost": how_to_install("xgboost"),
}
# Whoever passes a file with such a name does not expect it to run code.
_NEVER_PICKLES = {".cbm", ".csv", ".json", ".txt", ".ubj"}


def load_model(path: Path) -> Any:
    """The fitted object in a joblib or pickle file, or in a booster's own file."""
    with path.open("rb") as file:
        start = file.read(8)
    try:
        if start.startswith((b"tree\n", b"tree\r\n")):
            return lightgbm.Booster(model_file=path)
        if start.startswith(b"CBM1"):
            return _require_library("catboost").CatBoost().load_model(str(path))
        if start.startswith(b"{"):
            return _load_json(path)
        if path.suffix.lower() in _NEVER_PICKLES:
            raise ValueError("it is not a file of LightGBM, XGBoost or CatBoost")
        return _unpickle(path)
    except EnsemblistError:
        raise
    except Exception as error:  # A pickle can raise anything.
        raise InputError(
            f"Cannot read a model from {str(path)!r} ({summary(error)}). "
            "Save it with joblib.dump, or with the booster's save_model."
        ) from error


def _require_library(name: str, why: str = "This model") -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        message = f"{why} needs {name}, which is not installed. {_INSTALLS[name]}"
        raise InputError(message) from error


def summary(error: Exception) -> str:
    """A library's error, in one short line."""
    return f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0][:200]}".rstrip(": .")


def _load_json(path: Path) -> Any:
    content = path.read_bytes()
    if b'"features_info"' in content:
        return _require_library("catboost").CatBoost().load_model(str(path), format="json")
    if b"learner" not in content:
        raise ValueError("it is not a file of XGBoost or CatBoost")
    return _require_library("xgboost").Booster(model_file=bytearray(content))


class Absent:
    """Stands in for a class or function of the owner's, so that a refusal can name its place."""

    def __init__(self, *_arguments: Any, **_keywords: Any) -> None:
        pass

    def __setstate__(self, _state: Any) -> None:
        pass


class _Unpickler(numpy_pickle.NumpyUnpickler):  # type: ignore[misc]
    def find_class(self, module: str, name: str) -> Any:
        if (library := module.partition(".")[0]) in _INSTALLS:
            _require_library(library, f"The pickle {Path(self.filename).name!r}")
        try:
            return super().find_class(module, name)
        except (AttributeError, ImportError):
            if library == "numpy" or library in sys.stdlib_module_names - {"__main__"}:
                raise
            return type(name, (Absent,), {"__module__": module})


def _unpickle(path: Path) -> Any:
    with warnings.catch_warnings(record=True) as caught, path.open("rb") as file:
        warnings.simplefilter("always")
        try:
            # What `joblib.load` does, which has no way to be given another unpickler.
            with numpy_pickle._validate_fileobject_and_memmap(file, str(path)) as (content, _):
                return _Unpickler(str(path), content, ensure_native_byte_order=True).load()
        finally:
            # Where loading failed too, another version is the likely reason.
            for warning in caught:
                _refuse_another_version(path, warning.message)


def _refuse_another_version(path: Path, warning: Warning | str) -> None:
    """The original is what an import is checked against, so it must answer as it always did."""
    if isinstance(warning, InconsistentVersionWarning):
        saved, installed = warning.original_sklearn_version, sklearn.__version__
        if saved.split(".")[:2] != installed.split(".")[:2]:
            raise CompileError(
                f"{str(path)!r} was saved by scikit-learn {saved}, and {installed} cannot be "
                f"trusted to read it as that did. Refit it with scikit-learn {installed}."
            )
    elif "older version of XGBoost" in " ".join(str(warning).split()):
        raise CompileError(
            f"{str(path)!r} was pickled by another version of XGBoost, and this one cannot be "
            "trusted to read it. In that version, call save_model('model.json') and import that "
            "file; or refit it here."
        )
