"""Fitted models from elsewhere: load, compile, check against the original, compare, publish."""

from ensemblist_training.importing.api import import_models

__all__ = ["import_models"]
