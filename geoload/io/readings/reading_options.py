"""What the user says about the readings."""

from collections.abc import Sequence
from dataclasses import dataclass
from zoneinfo import ZoneInfo

from geoload.core.errors import InputError
from geoload.io.parse.names import UNITS


@dataclass(frozen=True)
class ReadingOptions:
    """The options of `read_readings`, checked and in their standard spelling."""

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
        choices = {
            "unit": (*UNITS,),
            "stamp": ("start", "end"),
            "date_order": ("dmy", "mdy", "ymd"),
        }
        for name, allowed in choices.items():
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
