"""A finished model on its way to the leaderboard, whether it was trained or imported."""

from dataclasses import dataclass

from ensemblist.arrays import Matrix
from ensemblist.graph.node import Output
from ensemblist.manifest import Recipe


@dataclass(frozen=True, kw_only=True)
class Candidate:
    name: str
    recipe: Recipe
    output: Output
    """The graph to publish, over the schema's input matrix."""
    validation: Matrix | None = None
    """Scores for the validation rows, by fits that never saw them. None where `output` itself
    never saw them, and so can be run on them. The same goes for `test`."""
    test: Matrix | None = None
    needs_proof: bool = False
    """Champion only if a paired test favours it: a stack with a non-linear meta-model, say."""
