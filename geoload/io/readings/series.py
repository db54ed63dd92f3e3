"""Rows as series, in which only the values are news: four bytes for most readings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Series:
    """Stretches of rows that are alike but for their `values` and even steps of time.

    Each of the `heads` has the fields of a stretch's first row, with its `step` and its `size`.
    """

    heads: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, time: np.ndarray, values: np.ndarray, fields: Mapping[str, np.ndarray]) -> Self:
        """Keep the rows in their order."""
        other, uneven = np.zeros((2, len(time)), bool)
        other[:1], gaps = True, np.zeros_like(time)
        np.subtract(time[1:], time[:-1], out=gaps[:-1])
        for cells in (cells for cells in fields.values() if varies(cells)):
            other[1:] |= cells[1:] != cells[:-1]
        uneven[2:] = gaps[1:-1] != gaps[:-2]
        # The second row of a stretch sets its step, and cannot break it.
        at = np.flatnonzero(other | uneven)
        follows = np.diff(at, prepend=-2) == 1
        at = at[other[at] | ~(follows & np.roll(other[at] | ~follows, 1))]
        sizes = np.diff(at, append=len(time)).astype(np.int32)
        heads = {name: cells[at] for name, cells in fields.items()}
        return cls(
            as_heads(**heads, time=time[at], step=gaps[at] * (sizes > 1), size=sizes), values
        )

    @classmethod
    def joined(cls, parts: Sequence["Series"]) -> Self:
        return cls(
            *(np.concatenate([getattr(one, name) for one in parts]) for name in ("heads", "values"))
        )

    @cached_property
    def edges(self) -> np.ndarray:
        """The first row of each stretch, and then the number of rows."""
        return np.append(0, self.heads["size"].cumsum(dtype=np.int64))

    def firsts(self, field: str) -> np.ndarray:
        """Return the stretches at which a field takes another value."""
        return np.flatnonzero(np.diff(self.heads[field], prepend=-1))

    def take(self, at: np.ndarray) -> "Series":
        """Return some stretches, in the order given."""
        if len(at) and (np.diff(at) == 1).all():
            return Series(self.heads[at], self.values[self.edges[at[0]] : self.edges[at[-1] + 1]])
        heads = self.heads[at]
        return Series(heads, self.values[counting(self.edges[at], 1, heads["size"])])

    def rows(self) -> np.ndarray:
        """Return every row in full, with its `time` and its `value`."""
        kinds, sizes = self.heads.dtype, self.heads["size"]
        fields = [(name, kinds[name]) for name in kinds.names or () if name not in ("step", "size")]
        value = ("value", self.values.dtype, self.values.shape[1:])
        firsts = np.empty(len(sizes), np.dtype([*fields, value], align=True))
        for name, _ in fields:
            firsts[name] = self.heads[name]
        # As plain bytes they are copied whole, not field by field.
        rows = firsts.view(f"V{firsts.itemsize}").repeat(sizes).view(firsts.dtype)
        rows["time"] = counting(self.heads["time"], self.heads["step"], sizes)
        rows["value"] = self.values
        return rows


def varies(cells: np.ndarray) -> bool:
    """Say whether these are more than one value that is broadcast."""
    return bool(cells.strides[0]) and len(cells) > 1


def as_heads(**fields: np.ndarray) -> np.ndarray:
    return np.asarray(np.rec.fromarrays([*fields.values()], names=[*fields]))  # type: ignore[call-overload]


def counting(firsts: np.ndarray, steps: np.ndarray | int, sizes: np.ndarray) -> np.ndarray:
    """Count from each of the `firsts` in its steps.

    >>> counting(np.array([10, 3]), np.array([2, -1]), np.array([3, 2])).tolist()
    [10, 12, 14, 3, 2]
    """
    moves = np.broadcast_to(np.int64(1) * steps, sizes.shape).repeat(sizes)
    lasts = firsts + steps * (sizes - 1)
    moves[sizes.cumsum() - sizes] = firsts - np.append(0, lasts)[:-1]
    return moves.cumsum(out=moves)
