"""What column names mean, however they are spelt."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

from geoload.core.errors import InputError, some

UNITS = {"W": 1e-3, "kW": 1.0, "MW": 1e3, "Wh": 1e-3, "kWh": 1.0, "MWh": 1e3}
"""Each unit with its factor to kW or kWh."""

# Matched against a name's words run together. The first pattern that fits a column wins.
_ID = r"(id|no|nr|num|number|nummer|code|ref|name|serial|serialnumber)"
ID_PATTERNS = (
    r"meterid",
    rf"(identifiant)?(ean|nmi|mpan|mprn|cups|pod|prm|pdl|esiid|lcl){_ID}?",
    rf"(meteringpoint|servicepoint|zahlpunkt|malepunkts?|matpunkts?){_ID}?|mittauspisteentunnus",
    rf"(id)?(smart)?(meter|zahler|zaehler|medidor|contador|compteur){_ID}?",
    rf"(customer|consumer|client|household|account){_ID}?",
    r"id|uniqueid|identifier",
    rf"(house|home|premises?|site|building){_ID}?",
    rf"(feeder|device|sensor|(zone)?substation|station|transformer){_ID}?",
)


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


TIME = _set(
    "timestamp datetime time date tstp ts day datum tijd tijdstip zeit uhrzeit fecha hora horodate"
)
START = _set(
    "start starting begin beginning from van von debut inicio inizio desde fra fran alkuaika "
    "starttid starttijd startzeit poczatek kezdete"
)
END = _set(
    "end ending ended to until tot bis ende fin fine fim hasta til till slut slutt sluttid eind "
    "einde eindtijd endzeit loppuaika koniec konec vege"
)
VALUE = _set(
    "value values electricity consumption usage energy power load demand volume import reading "
    "quantity wert verbrauch verbruik waarde valor consumo valeur consommation "
    "valore menge mængde mengde maara wartosc hodnota"
)
NOT_LOAD = _set(
    "gas water cost price temperature voltage reactive kvarh kvar kva kvah varh var "
    "status quality flag count id type"
)
NOT_LOAD_UNITS = _set(
    "m3 ft3 ccf therm therms gj l gal va vah kva mva kvah mvah var kvar mvar varh kvarh mvarh v"
)
OTHER_UNITS = _set("gw gwh mj kj 万kw 万kwh 千kw 千kwh") | NOT_LOAD_UNITS - {"l", "v"}
TOTAL = (
    r"(grand |sub-? ?|daily |day )?(totals?|totaal|totale|totalt|sum|summe|summa|suma|somme|som|"
    r"gesamt(summe)?)( g[eé]n[eé]ral)?"
)
"""What heads a sum of the other rows or columns. RE2 and DuckDB can read it too."""
COORDINATE = _set("lon lng long longitude lat latitude x y easting northing wkt geometry")


def words(name: str) -> list[str]:
    """Split a name into plain lower-case words.

    >>> words("IntervalEnd"), words(" Zähler (kWh/hh)")
    (['interval', 'end'], ['zahler', 'kwh', 'hh'])
    """
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", plain).lower())


@lru_cache(4096)
def key(name: str) -> str:
    """Return the form in which two spellings of one name are equal."""
    return "".join(words(name))


def has(name: str, vocabulary: frozenset[str]) -> bool:
    """Say whether the name, or a word of it, is in `vocabulary`."""
    return not vocabulary.isdisjoint([*words(name), key(name)])


def unit_in(text: str) -> str | None:
    """Return the unit that a header or a cell states.

    >>> unit_in("KWH/hh (per half hour)"), unit_in("load_kw"), unit_in("kWh/h"), unit_in("value")
    ('kWh', 'kW', 'kW', None)
    >>> unit_in("K Wh")
    'kWh'
    """
    spelt = re.sub(r"watts?", "w", text, flags=re.I)
    spelt = re.sub(r"(?i)kilo ?w", "kw", re.sub(r"(?i)mega ?w", "MW", spelt))
    spelt = re.sub(r"(?i)w[ ·_-]?h(ours?)?\b", "wh", spelt)
    spelt = re.sub(r"(?i)\b([km]) (?=wh?\b)", r"\1", spelt)
    stated = words(re.sub(r"(?i)wh/h\b", "w", spelt))
    found = [unit for unit in UNITS if unit.lower() in stated]
    return found[0] if len(found) == 1 else None


def named(columns: Iterable[str], name: str) -> str | None:
    """Return the column that the user means by `name`."""
    alike = [column for column in columns if key(column) == key(name)]
    return name if name in alike else next(iter(alike), None)


def usual_id(columns: Sequence[str]) -> str | None:
    """Return the column whose name says most clearly that it identifies a meter."""
    fits = (c for pattern in ID_PATTERNS for c in columns if re.fullmatch(pattern, key(c)))
    return next(fits, None)


def is_id(column: str) -> bool:
    """Say whether a column is named as ids are, whatever they identify."""
    return bool(usual_id([column]) or re.fullmatch(_ID, "".join(words(column)[-1:])))


def refuse_other_unit(place: str, column: str, words: str) -> None:
    if has(words, OTHER_UNITS):
        raise InputError(
            f'{place}: column "{column}" is in a unit that geoload does not read. '
            f"Convert it to one of {', '.join(UNITS)}."
        )


def no_column(place: str, what: str, columns: Sequence[str], option: str) -> InputError:
    present = some(columns, 12) or "its columns"
    return InputError(f"{place}: found no {what} among {present}. Name it with {option}.")
