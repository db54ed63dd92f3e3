"""Labels for the parts of a day: times, ranges of times and numbers."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from geoload.io.parse import names
from geoload.io.parse.stamps import DAY_MINUTES
from geoload.io.readings.melt import once

STEPS = (60, 30, 20, 15, 10, 5)
"""The lengths in minutes that numbered periods may have."""

_CLOCK = r"\d{1,2}(?:[:.h_]\d\d(?::00)?(?: ?[ap]m)?| ?[ap]m)|\d{4}"
_LABEL = re.compile(
    rf"(?P<before>\D*?)(?P<first>{_CLOCK}|\d{{1,3}})"
    rf"(?:h? ?(?:[-\u2013\u2014]|to|bis|tot) ?(?P<last>{_CLOCK}|\d{{1,2}}))?(?P<after>\D*)"
)
_SPREADSHEET_DAY = r"^(1899-12-3[01]|1900-01-01|1 day,)[ t]"
_RUN = r"^(?:(?P<again> ?[bx*]| ?\(?dst\)?)| ?a)(?![a-z])"


@dataclass(frozen=True)
class Label:
    """A label taken apart. `words` is the text around its time or number."""

    text: str
    words: str
    first: str
    last: str | None
    again: bool


@dataclass(frozen=True)
class Periods:
    """A day's labels, each with its position counted from midnight.

    Attributes
    ----------
    again
        The labels of the second run of the repeated autumn hour.
    ends
        The labels mark the ends of their periods.
    """

    minutes: int
    position: dict[str, int]
    again: frozenset[str]
    ends: bool
    numbered: bool

    @property
    def per_day(self) -> int:
        return DAY_MINUTES // self.minutes


def read_label(text: str) -> Label | None:
    """Take a heading or a cell apart, if it has one time, range or number.

    >>> read_label("kWh 02:00-02:30")
    Label(text='kWh 02:00-02:30', words='kwh', first='02:00', last='02:30', again=False)
    """
    plain = re.sub(_SPREADSHEET_DAY, "", once(text).lower())
    found = _LABEL.fullmatch(re.sub(r"^(\d+)\.0$", r"\1", plain))
    if not found:
        return None
    run = re.match(_RUN, found["after"])
    words = " ".join(names.words(f"{found['before']} {found['after'][run.end() if run else 0 :]}"))
    return Label(text, words, found["first"], found["last"], bool(run and run["again"]))


def read_periods(labels: Iterable[Label], ends: bool, hourly: bool) -> Periods | None:
    """Return the periods that labels stand for, if they divide a day.

    `ends` is what the user or the header says, and `hourly` whether numbers are known to be hours.
    """
    labels = list(labels)
    if not labels:
        return None
    if all(label.first.isdigit() and len(label.first) < 4 and not label.last for label in labels):
        return _numbered(labels, hourly)
    return _timed(labels, ends)


def _numbered(labels: list[Label], hourly: bool) -> Periods | None:
    numbers = [int(label.first) for label in labels]
    first = min(*numbers, 1)
    size = max(numbers) - first + 1
    fitting = (step for step in STEPS if abs(size * step - DAY_MINUTES) <= 60)
    step = 60 if hourly and size <= 25 else next(fitting, None)
    if step is None or (not hourly and len(set(numbers)) < size * 0.9):
        return None
    return _periods(labels, [number - first for number in numbers], step, first == 1, True)


def _timed(labels: list[Label], ends: bool) -> Periods | None:
    times = [_minutes(label.first) for label in labels]
    ranges = all(label.last for label in labels)
    if not ranges and len(times) > 2 and times[-1] == 0 and times[-2] > 0:
        times[-1] = DAY_MINUTES
    ordered = sorted(set(times))
    gaps = [later - earlier for earlier, later in pairwise(ordered)]
    step = min(gaps, default=0)
    if not step or 60 % step or gaps.count(step) < 0.9 * len(gaps) or ordered[-1] > 25 * 60:
        return None
    if ranges:
        # A range may be written 00:01-00:30 or 00:00-00:29.
        lengths = [_minutes(str(label.last)) - _minutes(label.first) for label in labels]
        if sum((step - length) % DAY_MINUTES <= 1 for length in lengths) < 0.9 * len(labels):
            return None
        return _periods(labels, [time // step for time in times], step, False, False)
    if any(time % step for time in times):
        return None
    ends = ends or (ordered[0] > 0 and (ordered[-1] >= DAY_MINUTES or ordered[0] == step))
    return _periods(labels, [time // step - ends for time in times], step, ends, False)


def _periods(
    labels: list[Label], positions: list[int], step: int, ends: bool, numbered: bool
) -> Periods:
    again, seen = set(), set()
    for label, position in zip(labels, positions, strict=True):
        if label.again or (position in seen and once(label.text) != label.text):
            again.add(label.text)
        seen.add(position)
    position_of = {label.text: at for label, at in zip(labels, positions, strict=True)}
    return Periods(step, position_of, frozenset(again), ends, numbered)


def _minutes(clock: str) -> int:
    digits = re.findall(r"\d\d?", clock)
    hour, minute = int(digits[0]), int(digits[1]) if len(digits) > 1 else 0
    if clock.endswith("m"):
        hour = hour % 12 + 12 * clock.endswith("pm")
    return hour * 60 + minute
