"""What the user says about the readings."""

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar
from zoneinfo import ZoneInfo

from geoload.core.errors import InputError
from geoload.io.formats.tables import Sources
from geoload.io.parse.names import UNITS

P = ParamSpec("P")
R = TypeVar("R")

_CHOICES = {"unit": (*UNITS,), "stamp": ("start", "end"), "date_order": ("dmy", "mdy", "ymd")}


@dataclass(frozen=True, kw_only=True)
class ReadingOptions:
    """The options of every reader of load, checked and in their standard spelling.

    Parameters
    ----------
    unit
        W, kW, MW, Wh, kWh or MWh. Needed unless a header or a unit column gives it.
    stamp
        Whether stamps mark the "start" of their interval (the default) or its "end".
    timezone
        The local time zone, such as "Europe/London". Stamps without an offset are in it.
    date_order
        "dmy", "mdy" or "ymd", for dates that do not show their order.
    encoding
        That of text files.
    id_column, time_column, value_column
        Needed where the names are unusual. Several value columns are added up, and those
        named as export are taken off.
    cumulative
        The values are a register's running totals, each read at the moment of its stamp.
    """

    unit: str | None = None
    stamp: str | None = None
    timezone: str | None = None
    date_order: str | None = None
    encoding: str = "utf-8"
    id_column: str | None = None
    time_column: str | None = None
    value_column: str | Sequence[str] | None = None
    cumulative: bool = False

    @property
    def value_columns(self) -> tuple[str, ...]:
        given = self.value_column or ()
        return (given,) if isinstance(given, str) else tuple(given)

    def __post_init__(self) -> None:
        for name, allowed in _CHOICES.items():
            given = getattr(self, name)
            spelt = {choice.lower(): choice for choice in allowed}.get(str(given).lower())
            if given is not None and spelt is None:
                option = name.replace("_", "-")
                raise InputError(f'--{option} "{given}" is unknown. Use {", ".join(allowed)}.')
            object.__setattr__(self, name, spelt)
        if self.cumulative:
            object.__setattr__(self, "stamp", None)
        if self.timezone is not None:
            object.__setattr__(self, "timezone", str(self.timezone))
            try:
                ZoneInfo(self.timezone)
            except (KeyError, ValueError, OSError):
                raise InputError(
                    f'--timezone "{self.timezone}" is unknown. Use a name such as Europe/London.'
                ) from None


def with_keywords(
    options: Callable[P, ReadingOptions],
) -> Callable[[Callable[[Sources, ReadingOptions], R]], Callable[Concatenate[Sources, P], R]]:
    """Let a reader take the fields of `options` as keywords, which `help` and mypy show."""

    def decorate(read: Callable[[Sources, ReadingOptions], R]) -> Any:
        call: Any = wraps(read)(lambda source, **given: read(source, ReadingOptions(**given)))
        own, fields = inspect.signature(read), inspect.signature(options).parameters.values()
        call.__signature__ = own.replace(parameters=[own.parameters["source"], *fields])
        described = (inspect.getdoc(options) or "").partition("-\n")[2]
        call.__doc__ = re.sub(r"\n(?=\nReturns\n)", f"\n{described}\n", inspect.getdoc(read) or "")
        return call

    return decorate
