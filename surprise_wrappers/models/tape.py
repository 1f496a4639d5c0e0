"""Records what a formula does to one row, so that compiled code can replay it.

Between an agent's forward passes, each NumPy call finds the caches cold and costs a microsecond or
more, whatever its size. A replay is one call. The formula must not branch on its data.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, partialmethod
from typing import Any

import numpy as np
import torch

from surprise_wrappers.models import kernel
from surprise_wrappers.models.ops import Ops


def _padded(block: np.ndarray) -> np.ndarray:
    """Blocks that fill whole cache lines are quicker to run over."""
    return np.concatenate([block, np.zeros(-len(block) % 16, block.dtype)])


@dataclass(eq=False)
class Symbol:
    """Stands for ``size`` columns of a batch. Working with it adds instructions to its tape."""

    tape: Tape
    start: int
    size: int

    def __getitem__(self, key: tuple[slice, slice]) -> Symbol:
        columns = range(self.size)[key[1]]
        return Symbol(self.tape, self.start + columns.start, len(columns))

    def apply(
        self, operation: int, other: Any = 0, size: int = 0, count: int = 0, result: Symbol | None = None
    ) -> Symbol:
        tape, size = self.tape, size or self.size
        if operation == kernel.PRODUCT:
            operand = sum(map(len, tape.matrices))
            tape.matrices.append(_padded(other.ravel()))
        else:
            operand = (other if isinstance(other, Symbol) else tape.allot(size, other)).start
        result = result or tape.allot(size)
        tape.lines.append((operation, result.start, size, self.start, operand, count))
        return result

    __add__ = partialmethod(apply, kernel.ADD)
    __sub__ = partialmethod(apply, kernel.SUBTRACT)
    __mul__ = partialmethod(apply, kernel.MULTIPLY)
    __truediv__ = partialmethod(apply, kernel.DIVIDE)

    def clip(self, low: float, high: float) -> Symbol:
        return self.apply(kernel.CLIP, self.tape.allot(2, [low, high]))

    def dot(self, matrix: np.ndarray) -> Symbol:
        return self.apply(kernel.PRODUCT, matrix, size=matrix.size // self.size, count=self.size)

    def mean(self, axis: int) -> Symbol:
        return self.dot(np.full(self.size, 1 / self.size, np.float32))

    def join(self, other: Symbol) -> Symbol:
        both = self.tape.allot(self.size + other.size)
        self.apply(kernel.ADD, result=both[:, : self.size])
        other.apply(kernel.ADD, result=both[:, self.size :])
        return both

    def one_hot(self, first: int, classes: np.ndarray) -> Symbol:
        indices = self[:, first:]
        indices.apply(kernel.EQUAL, classes, result=indices)
        return self


SYMBOLS = Ops(
    affine=lambda bias, x, weight: x.dot(weight) + bias,
    bound=lambda x, limit: x.clip(-limit, limit),
    columns=lambda x, indices: x.apply(kernel.TAKE, indices, size=len(indices)),
    constant=lambda x: x,
    dot=Symbol.dot,
    exp=lambda x: x.apply(kernel.EXP),
    float32=lambda x: x,
    join=Symbol.join,
    log=lambda x: x.apply(kernel.LOG),
    one_hot=Symbol.one_hot,
    split=lambda x, column: (x[:, :column], x[:, column:]),
    sqrt=lambda x: x.apply(kernel.SQRT),
    sums=lambda x, run: x.apply(kernel.SUM, size=x.size // run, count=run),
    tanh=lambda x: x.apply(kernel.TANH),
)


class Tape:
    """The instructions, constants and matrices of a formula, as its symbols note them down."""

    def __init__(self) -> None:
        self.lines: list[tuple[int, ...]] = []
        self.matrices: list[np.ndarray] = []
        self.blocks: list[np.ndarray] = []

    def allot(self, size: int, values: Any = 0) -> Symbol:
        symbol = Symbol(self, sum(map(len, self.blocks)), size)
        self.blocks.append(_padded(np.full(size, np.ravel(values), float)))
        return symbol


def record(formula: Callable[[Any], Any], width: int, dtype: np.dtype) -> Callable[[np.ndarray, np.ndarray], None]:
    """The result takes (rows, out), and fills ``out`` with what ``formula`` gives for those rows."""
    tape = Tape()
    result = formula(tape.allot(width))
    arrays = np.concatenate(tape.blocks, dtype=dtype), np.concatenate([np.zeros(0, np.float32), *tape.matrices])
    # A torch tensor starts on a cache line, and a NumPy array need not.
    aligned = (torch.tensor(array, device="cpu").numpy() for array in arrays)
    return partial(kernel.run, np.array(tape.lines, np.uint64), *aligned, result.start)
