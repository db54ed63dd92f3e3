"""Weekends and public holidays."""

import datetime as dt
from collections import defaultdict
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from geoload.core.errors import InputError
from geoload.core.findings import Finding

# fmt: off
PEOPLE_PER_CENT = {
    "AU": {"NSW": 31, "VIC": 26, "QLD": 20, "WA": 11, "SA": 7, "TAS": 2, "ACT": 2},
    "CA": {"ON": 39, "QC": 22, "BC": 14, "AB": 12, "MB": 4, "SK": 3, "NS": 3, "NB": 2},
    "CH": {"ZH": 18, "BE": 12, "VD": 9, "AG": 8, "SG": 6, "GE": 6, "LU": 5, "TI": 4, "VS": 4,
           "FR": 4, "BL": 3, "TG": 3, "SO": 3, "GR": 2, "BS": 2, "NE": 2, "SZ": 2},
    "DE": {"NW": 22, "BY": 16, "BW": 13, "NI": 10, "HE": 8, "RP": 5, "SN": 5, "BE": 4, "SH": 4,
           "BB": 3, "ST": 3, "TH": 3, "HH": 2, "MV": 2},
    "ES": {"AN": 18, "CT": 16, "MD": 14, "VC": 11, "GA": 6, "CL": 5, "PV": 5, "CN": 5, "CM": 4,
           "MC": 3, "AR": 3, "IB": 3, "EX": 2, "AS": 2},
    "GB": {"ENG": 84, "SCT": 8, "WLS": 5, "NIR": 3},
}
"""Rough shares of the population, where counting regions would mislead. Any other counts 1."""
# fmt: on


def days_off(times: pd.DatetimeIndex, country: str | None) -> np.ndarray:
    """Mark the `times` on a weekend or a public holiday of `country`, such as "GB" or "AU-NSW".

    A country without a region has its national holidays, and those that most of its people keep.

    >>> days_off(pd.date_range("2024-12-24", periods=5), "GB").tolist()
    [False, True, True, False, True]
    """
    if country is None:
        return np.asarray(times.day_of_week >= 5)
    nation, region = _place(country)
    day, dates = pd.factorize(times.tz_localize(None).normalize())
    off = [date in _year_off(nation, region, date.year) for date in dates.date]
    return np.array(off, dtype=bool)[day]


def region_note(country: str | None) -> Finding | None:
    """Name the regions that can be chosen, if `country` has some and names none.

    >>> region_note("GB-SCT") is None
    True
    """
    if country is None:
        return None
    nation, region = _place(country)
    if region or not _regions(nation):
        return None
    return Finding(
        "no_region",
        f"Days off are the holidays that most of {nation} keeps; for one region's, give "
        f"--country one of {_choices(nation)}.",
        country=nation,
    )


@cache
def _place(country: str) -> tuple[str, str | None]:
    """Return the nation's two-letter code, and the region if one is named."""
    nation, _, region = country.strip().upper().replace("_", "-").partition("-")
    try:
        nation = _calendar(nation).country
    except NotImplementedError as error:
        raise InputError(
            f'--country is "{country}", which has no calendar of holidays. Give an ISO code, such '
            f"as GB or AU, or add a region: {_choices('GB')}, {_choices('AU')}."
        ) from error
    try:
        _calendar(nation, region or None)
    except NotImplementedError as error:
        regions = f", or one of {_choices(nation)}" if _regions(nation) else " alone"
        raise InputError(
            f'--country is "{country}", but the calendar of {nation} has no region "{region}". '
            f"Give {nation}{regions}."
        ) from error
    return nation, region or None


def _calendar(nation: str, region: str | None = None, year: int | None = None) -> Any:
    import holidays

    return holidays.country_holidays(nation, subdiv=region, years=year)


def _regions(nation: str) -> list[str]:
    """List ISO codes only: the library also has cities, which lie within those regions."""
    return [code for code in _calendar(nation).subdivisions if code == code.upper()]


def _choices(nation: str) -> str:
    return ", ".join(f"{nation}-{region}" for region in _regions(nation))


@cache
def _year_off(nation: str, region: str | None, year: int) -> frozenset[dt.date]:
    calendar = _calendar(nation, region, year)
    dates = pd.date_range(dt.date(year, 1, 1), dt.date(year, 12, 31)).date
    off = frozenset(date for date in dates if not calendar.is_working_day(date))
    return off if region else off | _kept_by_most(nation, year)


def _kept_by_most(nation: str, year: int) -> set[dt.date]:
    people = {code: PEOPLE_PER_CENT.get(nation, {}).get(code, 1) for code in _regions(nation)}
    keeping: dict[dt.date, int] = defaultdict(int)
    for region, share in people.items():
        for date in _calendar(nation, region, year):
            keeping[date] += share
    return {date for date, share in keeping.items() if share > sum(people.values()) / 2}
