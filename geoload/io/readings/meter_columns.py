"""Whether the columns of a table are meters, or several quantities of one meter."""

import re
from collections.abc import Sequence

from geoload.core.errors import InputError, some
from geoload.io.parse import directions, names
from geoload.io.readings.melt import is_total
from geoload.io.readings.reading_options import EVERY_COLUMN

FEWEST_NAMED = 5
"""Fewer plain words than this may be one meter's quantities in an unknown language."""

_NO_LOAD = names.NOT_LOAD | frozenset(
    "temp humidity wind irradiance rain volt volts current amps frequency hz pf factor year month "  # noqa: SIM905
    "week weekday dow hour minute minutes duration holiday index unnamed lat lon latitude "
    "longitude eur usd gbp co2 m3".split()
)
_QUANTITIES = names.VALUE | frozenset(
    "tariff tarif tarief rate register channel phase peak offpeak shoulder day night high low "  # noqa: SIM905
    "normal ht nt hp hc dal piek net gross active apparent electricity delivered solar pv "
    "battery grid in out actual forecast estimated bezug afname levering sub".split()
)
# Tariffs, phases and channels: T1, L2, F3, E1, A+ and OBIS codes.
_CODE = r"(?i)(^|[\W_])([tlpfuivq][1-6]|[ar][-+]|[-+][ar]|\d{1,2}\.(29|[6-9])\.\d)($|[\W_])"
_UNIT = r"[\s_]*[\[(]?(?<![^\W_])(?i:([km] (?=wh)|[km])?wh?(/hh?)?)(?![^\W_])[\])]?[\s_]*"


def meter_id(heading: str) -> str:
    """Return the id in a heading.

    >>> meter_id("007 [kWh]"), meter_id("MT_1_kW"), meter_id("W 12")
    ('007', 'MT_1', 'W 12')
    """
    return re.sub(f"(?<=.){_UNIT}$", "", heading) if heading_unit(heading) else heading


def heading_unit(heading: str) -> str | None:
    """Return the unit in a meter's heading. The W in "Block W 2" is none."""
    unit = names.unit_in(heading)
    return None if unit in ("W", "MW") and not re.search(f".{_UNIT}$", heading) else unit


def find_meters(place: str, columns: Sequence[str], sure: bool, labelled: bool) -> list[str]:
    """Return the columns of numbers that are meters; none if they are one meter's quantities.

    `sure` is the user's word for it, and `labelled` says that plain words are likely to be ids.
    """
    loads = [column for column in columns if not (is_total(column) or _is_no_load(column))]
    if sure:
        return loads or [column for column in columns if column.startswith("column ")]
    if len(loads) < 2:
        return []
    ids = [meter_id(column) for column in loads]
    shared = set.intersection(*(set(names.words(one)) for one in ids))
    quantities = [one for one in ids if _is_quantity(one, shared)]
    if len(quantities) > len(ids) / 5 or {"e1", "b1"} <= set(map(names.key, ids)):
        return []
    plain = [one for one in ids if len(one) > 1 and not re.search(r"\d", one)]
    named = any(names.usual_id([word]) for word in shared)
    if plain and len(ids) < FEWEST_NAMED and not (named or labelled):
        raise InputError(
            f"{place}: {some(loads, 6)} may be meters, or quantities of one meter. Name the load "
            f'with --value-column, or pass --value-column "{EVERY_COLUMN}" if each is a meter.'
        )
    return loads


def _is_no_load(column: str) -> bool:
    words = set(names.words(column))
    if re.fullmatch(r"column \d+|Unnamed: \d+", column):
        return True
    # "Water Lane 12" and "id 12" are meters.
    return bool((words - {"id"}) & _NO_LOAD) and not re.search(r"\d\d", column)


def _is_quantity(name: str, shared: set[str]) -> bool:
    words, flow = {word.rstrip("0123456789") for word in names.words(name)}, directions.flow(name)
    if flow is directions.Flow.EXPORT and re.search(r"[^\W\d]{3}", name):
        return True
    if re.search(r"\d{3}", name):
        words -= shared
    elif flow is not directions.Flow.UNSAID and re.search(r"[^\W\d]{3}", name):
        return not names.usual_id([name])
    bare_unit = names.key(name) in map(str.lower, names.UNITS)
    return bare_unit or bool(words & _QUANTITIES) or bool(re.search(_CODE, name))
