"""Finding what the original refuses, by asking it.

What a pipeline refuses depends on all of its steps at once, so no table of rules would be right.
"""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from ensemblist.arrays import Floats, Matrix
from ensemblist.errors import CompileError
from ensemblist.schema.columns import UNSEEN
from ensemblist.schema.limits import Limit
from ensemblist_training.importing.cells import Input
from ensemblist_training.importing.original import Original, RefusedError


class Survey:
    """One model's view of the given rows, and the rows that it makes up from them."""

    def __init__(self, original: Original, matrix: Matrix) -> None:
        self._original = original
        self._matrix = matrix
        slots = {name: slot for slot, name in enumerate(original.codes)}
        self.columns = {slots[column.name]: column for column in original.inputs if column.is_read}
        self.typical = np.zeros(matrix.shape[1])
        """A row that the original should take."""
        for slot in self.columns:
            self.typical[slot] = self._typical_cell(slot)

    def known(self, slot: int) -> Floats:
        """The values that the model looks up in a column, as the schema encodes them."""
        column = self.columns[slot]
        codes = self._original.codes[column.name]
        if codes:
            values = [codes[value] for value in column.known if isinstance(value, str)]
        else:
            values = [value for value in column.known if value is not None]
        return np.unique(np.array(values, np.float64))

    def unseen(self, slot: int) -> float:
        if self._original.codes[self.columns[slot].name]:
            return UNSEEN
        return float(np.floor(self.known(slot).max(initial=1.0)) + 1)

    def changed(self, cells: Sequence[tuple[int, float]]) -> Matrix:
        """The typical row, once for each (slot, value), with that cell changed."""
        rows = np.tile(self.typical, (len(cells), 1))
        for row, (slot, value) in zip(rows, cells, strict=True):
            row[slot] = value
        return rows

    def limits(self) -> list[Limit]:
        self._require_an_answer()
        limits = {slot: Limit(column=column.name) for slot, column in self.columns.items()}
        for slot, _ in self._refused([(slot, np.nan) for slot in limits]):
            limits[slot] = replace(limits[slot], refuses_missing=True)

        looked_up = [slot for slot in limits if len(self.known(slot))]
        for slot, _ in self._refused([(slot, self.unseen(slot)) for slot in looked_up]):
            known = [(slot, value) for value in self.known(slot).tolist()]
            taken = set(known) - set(self._refused(known))
            limits[slot] = replace(limits[slot], only=sorted(value for _, value in taken))

        numbers = [s for s, column in self.columns.items() if _is_free(column, limits[s])]
        # A logarithm or a root has an edge.
        far = [(slot, side * self._far(slot)) for slot in numbers for side in (-1, 1)]
        for slot, value in self._refused(far):
            end = "lowest" if value < 0 else "highest"
            limits[slot] = replace(limits[slot], **{end: self._edge(slot, value)})
        return [limit for limit in limits.values() if limit != Limit(column=limit.column)]

    def _require_an_answer(self) -> None:
        try:
            self._original.scores(self.typical[None])
        except RefusedError as error:
            raise CompileError(
                f"Its own library cannot answer an ordinary row ({error}). Check that --data has "
                "the columns as the model takes them, and that the libraries are those it was "
                "fitted with."
            ) from error

    def _refused(self, cells: list[tuple[int, float]]) -> list[tuple[int, float]]:
        refused = self._original.refuses(self.changed(cells))
        return [cell for cell, is_refused in zip(cells, refused, strict=True) if is_refused]

    def _typical_cell(self, slot: int) -> float:
        cells, known = self._matrix[:, slot], self.known(slot)
        if len(known):
            values, counts = np.unique([*cells[np.isin(cells, known)], *known], return_counts=True)
            return float(values[counts.argmax()])
        cells = np.sort(cells[~np.isnan(cells)])
        return float(cells[len(cells) // 2]) if len(cells) else 1.0

    def _far(self, slot: int) -> float:
        return 1e3 * float(np.nanmax(np.abs(self._matrix[:, slot]), initial=1.0))

    def _edge(self, slot: int, refused: float) -> float:
        """The last value that is taken on the way from the typical one to a refused one."""
        taken = float(self.typical[slot])
        while (middle := float(halfway(np.array(taken), np.array(refused)))) not in (
            taken,
            refused,
        ):
            if self._refused([(slot, middle)]):
                refused = middle
            else:
                taken = middle
        return taken


def _is_free(column: Input, limit: Limit) -> bool:
    return column.is_number and limit.only is None


def halfway(first: Floats, second: Floats) -> Floats:
    """The float with as many floats on either side, so that 64 halvings reach neighbours."""
    ranks = [np.sign(x).astype(np.int64) * np.abs(x).view(np.int64) for x in (first, second)]
    middle = (ranks[0] >> 1) + (ranks[1] >> 1) + (ranks[0] & ranks[1] & 1)
    return np.asarray(np.sign(middle) * np.abs(middle).view(np.float64))
