"""Turning deferred expressions into steps over the schema's input matrix."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ensemblist.graph.node import Node, in_order
from ensemblist.graph.steps.columns import Concatenate, Select
from ensemblist.graph.steps.formulas import Formulas, Operation
from ensemblist_training.importing.cells import Cell, Deferred, Formula, Input, Mapped, Part

Codes = Mapping[str, Mapping[str, int]]
"""Each of the schema's columns, in order, with its levels' codes, in order, if it has any."""


class Linker:
    def __init__(self, codes: Codes) -> None:
        self._codes = codes
        self._slots = {name: slot for slot, name in enumerate(codes)}
        self._input = Node.input(len(codes))
        self._linked: dict[Node, Node] = {}

    def link(self, end: Node) -> Node:
        """The node that computes the same as `end`, with nothing deferred."""
        if end not in self._linked:
            for node in in_order([end]):
                if node in self._linked:
                    continue
                if isinstance(node, Deferred):
                    self._linked[node] = self._compute(node.cells)
                else:
                    inputs = tuple(self._linked[source] for source in node.inputs)
                    self._linked[node] = Node(node.step, inputs, node.width)
        return self._linked[end]

    def _compute(self, outputs: tuple[Cell, ...]) -> Node:
        cells = _in_order(outputs)
        places = {cell: self._place(cell) for cell in cells if isinstance(cell, Input | Part)}
        sources = list(dict.fromkeys(node for node, _ in places.values())) or [self._input]
        source = Concatenate()(*sources) if len(sources) > 1 else sources[0]
        ends = np.cumsum([node.width for node in sources])
        starts = {node: int(end) - node.width for node, end in zip(sources, ends, strict=True)}
        registers: dict[Cell, int] = {cell: starts[node] + i for cell, (node, i) in places.items()}
        if len(registers) == len(cells):
            picked = [registers[cell] for cell in outputs]
            is_all = picked == list(range(source.width))
            return source if is_all else Select(np.array(picked))(source)

        formulas = {
            cell: self._formula(cell) for cell in cells if isinstance(cell, Formula | Mapped)
        }
        operands = (operand for formula in formulas.values() for operand in formula.operands)
        constants = list(dict.fromkeys(x for x in (*outputs, *operands) if isinstance(x, float)))
        registers |= {cell: i for i, cell in enumerate([*constants, *formulas], source.width)}
        program: list[int] = []
        tables: list[float] = []
        for formula in formulas.values():
            three = [*(registers[operand] for operand in formula.operands), 0, 0][:3]
            program += [formula.operation, *three, len(tables), len(tables) + len(formula.table)]
            tables += formula.table
        picked = [registers[cell] for cell in outputs]
        return Formulas(*map(np.array, (constants, program, tables, picked)))(source)

    def _place(self, cell: Input | Part) -> tuple[Node, int]:
        if isinstance(cell, Input):
            return self._input, self._slots[cell.name]
        return self.link(cell.node), cell.column_idx

    def _formula(self, cell: Formula | Mapped) -> Formula:
        if isinstance(cell, Formula):
            return cell
        table, missing = dict(cell.table), cell.missing
        codes: Mapping[Any, int] = {}
        if isinstance(cell.source, Input):
            codes = self._codes[cell.source.name]
            if None in cell.source.known:
                missing = table.pop(None, cell.other)
        pairs = sorted(
            (float(codes[value] if codes else value), number)
            for value, number in table.items()
            if isinstance(value, str if codes else int | float)
        )
        keys_then_values = np.array(pairs).T.ravel().tolist()
        return Formula(Operation.MAP, (cell.source, missing, float(cell.other)), keys_then_values)


def _in_order(ends: Iterable[Cell]) -> list[Cell]:
    """Every cell that `ends` need, once each, operands first. A long sum is too deep to recurse."""
    ordered: dict[Cell, None] = {}
    waiting = list(ends)[::-1]
    while waiting:
        cell = waiting[-1]
        operands: tuple[Cell, ...] = ()
        if isinstance(cell, Formula | Mapped):
            operands = cell.operands if isinstance(cell, Formula) else (cell.source,)
        if unmet := [operand for operand in operands if operand not in ordered]:
            waiting += unmet
        else:
            ordered[waiting.pop()] = None
    return list(ordered)
