"""One model on its way in: compiled first, and checked once the schema is settled."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ensemblist.arrays import Flags, Matrix
from ensemblist.errors import CompileError
from ensemblist.graph.node import Output, in_order
from ensemblist.graph.plan import evaluate
from ensemblist.graph.steps.formulas import Formulas, Operation
from ensemblist.schema.admission import Admission
from ensemblist.schema.columns import Label, Schema
from ensemblist.schema.limits import Limit
from ensemblist.schema.picking import CellError
from ensemblist_training.compilers.check import check_equal
from ensemblist_training.compilers.compiled import SINGLE_PRECISION, Compiled
from ensemblist_training.importing.cells import Frame, Input, plain
from ensemblist_training.importing.checking import compare, made_up_rows
from ensemblist_training.importing.data import Data
from ensemblist_training.importing.inputs import fitted_columns
from ensemblist_training.importing.limits import Survey
from ensemblist_training.importing.linking import Codes, Linker
from ensemblist_training.importing.original import Original
from ensemblist_training.importing.places import inside
from ensemblist_training.importing.wrappers import Walk


@dataclass(frozen=True)
class Checked:
    output: Output
    limits: list[Limit]
    admitted: Flags
    """Which of the given rows the model takes."""
    largest_difference: float
    n_ties: int
    """How many of the given rows were excused."""
    original_one_row_us: float


@dataclass(frozen=True)
class Imported:
    name: str
    source: str
    """Its file's name, or else its own."""
    estimator: Any
    names: list[str] | None
    """Its columns as it was fitted with them, if they had names."""
    inputs: list[Input]
    compiled: Compiled
    walk: Walk

    @classmethod
    def compile(cls, name: str, source: str, estimator: Any, data: Data) -> Self:
        with inside(source):
            names, n_columns = fitted_columns(estimator)
            inputs = data.inputs(names, n_columns)
        walk = Walk()
        compiled = walk.model(estimator, Frame(tuple(inputs)), source)
        with inside(source):
            data.require(inputs)
        return cls(name, source, estimator, names, inputs, compiled, walk)

    @property
    def classes(self) -> list[Label]:
        """In the order of its probabilities. A booster's own file knows only how many there are."""
        if (width := self.compiled.scores.width) == 1:
            return []
        return list(map(plain, getattr(self.estimator, "classes_", range(width))))

    def check(self, schema: Schema, codes: Codes, matrix: Matrix) -> Checked:
        """Link the model to the schema, and hold it to its original. Raises CompileError."""
        linker = Linker(codes)
        output = Output(*map(linker.link, self.compiled.output.nodes))
        tolerance = self.compiled.tolerance
        for node in in_order(output.nodes):
            if isinstance(node.step, Formulas) and Operation.SINGLE in node.step.operations:
                tolerance = max(tolerance, SINGLE_PRECISION)
        original = Original(self.estimator, self.inputs, self.names, codes)
        with inside(self.source):
            survey = Survey(original, matrix)
            limits = survey.limits()
            admission = Admission(self.name, limits, schema)
            admitted = admission.admitted(matrix)
            if not admitted.any():
                _refuse_for_want_of_rows(admission, matrix)
            given = matrix[admitted]
            made_up = made_up_rows(output.scores, survey, admission, given)
            on_given = compare(output, tolerance, original, given)
            on_made_up = compare(output, tolerance, original, made_up)
        self._check_stages(linker, given)
        largest = max(on_given.largest_difference, on_made_up.largest_difference)
        speed = original.one_row_us(survey.typical)
        return Checked(output, limits, admitted, largest, on_given.n_ties, speed)

    def _check_stages(self, linker: Linker, given: Matrix) -> None:
        """Each estimator alone, which reaches thresholds that lie behind a rounding step."""
        sample = given[np.random.default_rng(0).permutation(len(given))[:256]]
        for leaf in self.walk.leaves:
            if leaf.compiled.features is None or leaf.takes_codes:
                continue
            features = evaluate(linker.link(leaf.compiled.features), sample)
            with inside(*leaf.place):
                check_equal(leaf.estimator, leaf.compiled, features)


def _refuse_for_want_of_rows(admission: Admission, matrix: Matrix) -> None:
    try:
        admission.check(matrix)
    except CellError as error:
        raise CompileError(
            f"It takes none of the given rows. In the first, column {error.name!r}: {error.problem}"
        ) from error
