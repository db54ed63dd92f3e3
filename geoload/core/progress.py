"""Progress of long steps, for whoever listens: the command line, QGIS or nobody."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import TypeVar

T = TypeVar("T")

Listener = Callable[[str, float], None]
"""Takes what is being done, and the finished share of the whole job from 0 to 1."""

LONG_MINUTES = 10
TWO_CORES = 1.5
"""By how much a second core is taken to quicken work that often holds Python's lock."""


class Notice(str):
    """A label that must stay in sight, where others may give way to the next."""


@dataclass(frozen=True)
class _Span:
    """The stretch of the whole job's bar that the running code may fill."""

    listener: Listener
    start: float = 0.0
    end: float = 1.0

    def at(self, share: float) -> float:
        return self.start + share * (self.end - self.start)


_span: ContextVar[_Span | None] = ContextVar("geoload_progress", default=None)


@contextmanager
def _within(span: _Span | None) -> Iterator[None]:
    token = _span.set(span)
    try:
        yield
    finally:
        _span.reset(token)


@contextmanager
def listen(listener: Listener) -> Iterator[None]:
    """Send the progress of the enclosed work to `listener`. The share never falls."""
    reached, doing = 0.0, ""

    def forward(label: str, share: float) -> None:
        nonlocal reached, doing
        reached, doing = max(reached, share), str(label) or doing
        listener(label or doing, reached)

    with _within(_Span(forward)):
        yield


def report(label: str, share: float = 0.0) -> None:
    """Say what is being done, and how much of the current stage is finished."""
    if span := _span.get():
        span.listener(label, span.at(share))


def expect(minutes: float, remedy: str) -> None:
    """Say so before work of over ten minutes. `minutes` is a rough figure for two cores."""
    if minutes > LONG_MINUTES:
        text = Notice(f"This will take roughly {_roughly(minutes)} on two cores. {remedy}")
        (report if _span.get() else logging.getLogger("geoload").warning)(text)


def _roughly(minutes: float) -> str:
    if minutes < 115:
        return f"{round(minutes, -1):.0f} minutes"
    return f"{minutes / 60:.0f} hours" if minutes < 48 * 60 else f"{minutes / 1440:,.0f} days"


@contextmanager
def stage(label: str, start: float, end: float) -> Iterator[None]:
    """Give the enclosed work the part of the current stage from `start` to `end`."""
    report(label, start)
    span = _span.get()
    with _within(span and replace(span, start=span.at(start), end=span.at(end))):
        yield
    report("", end)


def track(items: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    """Yield `items` and report how many are done. Give `total` where they have no length."""
    total = len(items) if isinstance(items, Sized) else total
    report(label)
    for done, item in enumerate(items, 1):
        yield item
        if done != total:
            report(label, min(done / total, 1.0) if total else 0.0)


def staged(results: Iterator[T], labels: Sequence[str]) -> Iterator[T]:
    """Yield a result for each label. Each is awaited, or made, in an equal stage of that name."""
    for done, label in enumerate(labels):
        with stage(label, done / len(labels), (done + 1) / len(labels)):
            result = next(results)
        yield result
