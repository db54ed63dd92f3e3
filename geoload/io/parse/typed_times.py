"""Times, days and hours as people type them."""

import re
from datetime import datetime, timedelta, timezone, tzinfo

import numpy as np
import pandas as pd
from dateutil import parser

from geoload.core.errors import InputError
from geoload.io.parse.stamps import DAY_MINUTES

DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")

_DAY_GROUPS = {"all": "mon-sun", "weekdays?": "mon-fri", "weekends?": "sat-sun"}
_THROUGH = r"\s*(?:-|\N{EN DASH}|\bto\b)\s*"


def moment(
    typed: str | datetime, flag: str, zone: tzinfo | None, date_order: str | None = None
) -> pd.Timestamp:
    """Put a time on the readings' clock, whose time zone is `zone`.

    >>> moment("10 Dec 2024 6pm", "--start", None)
    Timestamp('2024-12-10 18:00:00')
    """
    time = pd.Timestamp(
        typed if isinstance(typed, datetime) else _parse(str(typed), flag, date_order)
    )
    if time.tz and zone is None:
        raise InputError(
            f'{flag} "{typed}" has an offset, but the readings are on a plain clock. '
            "Leave the offset out, or give the readings' --timezone."
        )
    placed = time.tz_convert(zone) if time.tz else time.tz_localize(zone, "NaT", "NaT")
    if pd.isna(placed):
        raise InputError(
            f'{flag} "{typed}" is skipped or comes twice in {zone}, as the clocks change. '
            "Add its offset from UTC, such as +01:00."
        )
    return placed


def _parse(typed: str, flag: str, date_order: str | None) -> datetime:
    # dateutil knows no 24:00, and gives UTC+1 the opposite sign, as POSIX does.
    text, midnights = re.subn(r"(?<=[ T])24:00", "00:00", typed.strip())
    text = re.sub(r"(?i)(UTC|GMT)(?=[+-])", "", text)
    orders = {"dmy": [True], "mdy": [False]}.get(date_order or "", [True, False])
    try:
        # A part that is left out would come from the default, so two defaults reveal it.
        meanings = {
            (first, parser.parse(text, default=default, dayfirst=first, tzinfos=_offset))
            for first in ([False] if re.match(r"\d{4}", text) else orders)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
        }
        if len(meanings) > len(dict(meanings)):
            raise ValueError(text)
    except (ValueError, OverflowError) as error:
        raise InputError(
            f'{flag} is "{typed}". Give a whole date and a time, such as "2024-12-10 18:00", '
            "and any time zone as an offset, such as +01:00."
        ) from error
    time, *others = {time for _, time in meanings}
    if others:
        raise InputError(
            f'{flag} "{typed}" may have the day or the month first. '
            'Write it like "2024-12-10 18:00", or pass --date-order.'
        )
    return time + timedelta(days=midnights)


def _offset(name: str | None, seconds: int | None) -> tzinfo | None:
    if seconds is None and name:
        raise ValueError(name)  # BST is in Britain and in Bangladesh.
    return None if seconds is None else timezone(timedelta(seconds=seconds))


def allowed_minutes(days: str, hours: str, flag: str = "--hours") -> np.ndarray:
    """Mark the minutes of the week, from Monday 00:00, in which work is allowed.

    Hours that pass midnight belong to the day on which they begin.

    >>> np.flatnonzero(allowed_minutes("sun", "23-1"))[::60].tolist()
    [0, 10020]
    """
    allowed = np.zeros(7 * DAY_MINUTES, dtype=bool)
    for day in _days(days):
        for first, length in _hours(hours, flag):
            allowed[(day * DAY_MINUTES + first + np.arange(length)) % len(allowed)] = True
    return allowed


def _days(typed: str) -> set[int]:
    text = re.sub(_THROUGH, "-", typed.casefold())
    for group, span in _DAY_GROUPS.items():
        text = re.sub(rf"\b{group}\b", span, text)
    days: set[int] = set()
    for span in re.split(r"[,;\s]+", text.strip(",; ")):
        ends = [
            [day for day, name in enumerate(DAYS) if name.casefold().startswith(word)]
            for word in span.split("-")
        ]
        if len(ends) > 2 or any(len(end) != 1 for end in ends):
            raise InputError(f'--days is "{typed}". Give days such as "mon-fri" or "tue,sat-sun".')
        first, last = ends[0][0], ends[-1][0]
        days |= {(first + later) % 7 for later in range((last - first) % 7 + 1)}
    return days


def _hours(typed: str, flag: str) -> list[tuple[int, int]]:
    """Return the first minute and the length of each span."""
    spans, time = [], r"(\d\d?)(?:[:.]([0-5]\d))?"
    for span in re.split(r"[,;]", typed):
        found = re.fullmatch(time + _THROUGH + time, span.strip())
        ends = [60 * int(found[at]) + int(found[at + 1] or 0) for at in (1, 3)] if found else []
        if not ends or max(ends) > DAY_MINUTES or ends[0] == ends[1]:
            raise InputError(
                f'{flag} is "{typed}". Give spans of the 24-hour clock, such as "8-16:30", '
                '"22-6" or "0-24".'
            )
        spans.append((ends[0], (ends[1] - ends[0]) % DAY_MINUTES or DAY_MINUTES))
    return spans
