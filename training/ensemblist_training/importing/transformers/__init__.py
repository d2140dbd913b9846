"""The compilers of transformers. Each turns the frame that goes in into the one that comes out."""

from ensemblist_training.importing.transformers import composite, encoding, features, scaling
from ensemblist_training.importing.transformers.dispatch import TRANSFORMERS, transform

__all__ = ["TRANSFORMERS", "composite", "encoding", "features", "scaling", "transform"]
