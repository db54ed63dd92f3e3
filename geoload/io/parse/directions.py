"""What a header or a row's label says of its values: which way they flow, and in which tariff."""

import re
from collections.abc import Collection
from enum import Enum

from geoload.io.parse import names


class Flow(Enum):
    """`USE` and `GENERATION` may be measured behind the meter. `OTHER` is no electric load."""

    UNSAID, IMPORT, USE, EXPORT, GENERATION, NET, OTHER = range(7)


OUTWARD = (Flow.EXPORT, Flow.GENERATION)

_OTHER_ENERGY = (
    r"gas|gaz|gass|aardgas|erdgas|gas(verbrauch|verbruik)|district (heat(ing)?|cooling)|steam|"
    r"(?<!storage )(?<!electric )heat(?! ?pump)|thermal|(fern|nah)?(wa|wae)rme(menge|verbrauch)?|"
    r"stads(verwarming|warmte)|warmte|fj(ern|arr)varme|kaukolampo|teleriscaldamento|chaleur|ciepło|plyn"
)
# Matched against whole words. The first that fits wins.
_FLOWS = {
    Flow.OTHER: (
        rf"{_OTHER_ENERGY}|water|wasser|m3|therms?|ccf|re?a[ck]ti[ev]\w*|blind\w*|"
        r"[km]?va(rh?|h)?|apparente?|inducti\w+|capaciti\w+|cost|price|voltage|self|autoconsum\w+|"
        r"eigenverbrauch|max|maximum|peak demand|[3-8] (8|2?9) \d|[qk]\d"
    ),
    Flow.EXPORT: (
        r"export\w*|uitvoer|in[jy]e[ck]\w+|injecao|returned|received|feed ?in|fed in|to grid|"
        r"\w*einspeis\w+|eingespeist|rucklieferung|terug\w*|vertid[ao]|excedentes?|immess[ao]|"
        r"immissione|inmatning|oddan(a|i?e)|sold|surplus|reverse|outflow|2 (8|2?9) \d|aminus|b\d"
    ),
    Flow.IMPORT: (
        r"import(s|ed|ee|ada|acion|ation)?|offtake|afname|afgenomen|\w*bezug|soutirage|soutiree|"
        r"prelevement|prelievo|prelevata|pobran(a|i?e)|pobor|delivered|levering|geleverd|"
        r"from grid|purchased|forward|inflow|1 (8|2?9) \d|aplus|e\d"
    ),
    Flow.GENERATION: (
        r"generat(ion|ed)|generacion|produ[ck]tion|produced|productie|produccion|produzione|"
        r"produksjon|erzeugung|opwek\w*|solar|pv|tuotanto|gg"
    ),
    Flow.NET: r"net|netto|neto|saldo",
    Flow.USE: (
        r"consum\w+|consomm\w+|usage|\w*verbrauch|\w*verbruik|forbrug|forbruk|forbrukning|kulutus"
    ),
}
_TARIFF = (
    r"tari[ef]+[aes]?\d?|rate ?\d|[tfpl][1-6]|[hn]t|h[pc]|(on|off|mid)?peak|off|shoulder|day|night|"
    r"dag|nacht|tag|jour|nuit|dal|piek|normaal|pleines|creuses|punta|llano|valle|ponta|cheias|"
    r"vazio|(hoch|nieder)tarif|controlled|general|weekend|gc|cl\d?|[12] (?:8|2?9) [1-9]|"
    r"[eb]\d"
)
_WHOLE = rf"{names.TOTAL}|gesamt\w+|all|[12] (8|2?9) 0"
_CODES = re.compile(r"[ebqk]\d|gg|gc")


def _spelt(text: str) -> str:
    signed = re.sub(r"(?i)(?<![\w+-])(a\+|\+a)(?!\w)", " aplus ", text)
    words = names.words(re.sub(r"(?i)(?<![\w+-])(a-|-a)(?!\w)", " aminus ", signed))
    # A channel's code, such as B1, is too short to mean anything within a longer name.
    alone = len([word for word in words if not names.unit_in(word)]) == 1
    return " ".join(word for word in words if alone or not _CODES.fullmatch(word))


def _says(pattern: str, text: str) -> bool:
    return bool(re.search(rf"\b({pattern})\b", _spelt(text)))


def flow(text: str) -> Flow:
    """Return the flow that a header or a label names.

    >>> [flow(text).name for text in ("Afname Dag", "1-0:2.8.1", "A- (kWh)", "Import kvarh", "kW")]
    ['IMPORT', 'EXPORT', 'EXPORT', 'OTHER', 'UNSAID']
    """
    return next((kind for kind, pattern in _FLOWS.items() if _says(pattern, text)), Flow.UNSAID)


def is_load(text: str) -> bool:
    """Say whether a header names electricity, whichever way it flows."""
    return names.has(text, names.VALUE) or flow(text) not in (Flow.UNSAID, Flow.OTHER)


def other_energy(text: str) -> str | None:
    """Return the word by which a header or a title names gas or heat, and no electricity.

    >>> other_energy("Fernwärme (kWh)"), other_energy("Heat pump"), other_energy("Gas & Electric")
    ('fernwarme', None, None)
    """
    found = re.search(rf"\b({_OTHER_ENERGY})\b", _spelt(text))
    return found[0] if found and not _says(r"ele[ck]tr\w*|el|power|stro+m\w*|pompe", text) else None


def is_fed_in(title: str) -> bool:
    """Say whether a title names export alone. The bare word mostly means that a file was made.

    >>> is_fed_in("Lastgang Einspeisung"), is_fed_in("Direction: export"), is_fed_in("Data export")
    (True, True, False)
    """
    fed = r"to (the )?grid|direction export|feed ?in|(netz)?einspeisung|teruglevering|injecti(e|on)"
    return _says(fed, title) and not _says(
        f"{_FLOWS[Flow.IMPORT]}|{_FLOWS[Flow.USE]}|tariff?", title
    )


def is_whole(text: str) -> bool:
    """Say whether a label stands for all tariffs of a direction together."""
    return _says(_WHOLE, text)


def tariff(text: str) -> str:
    """Return the words that name a part of the load, such as a tariff or a phase, if any do.

    >>> tariff("Import T1 kWh"), tariff("Electricity 2 (Normal Tariff)"), tariff("Meter 2")
    ('t1', '2 normal tariff', '')
    """
    plain = re.sub(r"(?i)(per |/ ?)day", "", text)
    if not _says(_TARIFF, plain):
        return ""
    telling = rf"\b(?:{_TARIFF}|\d+|low|high|normal|laag|hoog|super)\b"
    return " ".join(found[0] for found in re.finditer(telling, _spelt(plain)))


def at_the_meter(present: Collection[Flow]) -> set[Flow] | None:
    """Return which of the flows in one table make up its net load; None if that is unclear."""
    kept = set(present) - {Flow.OTHER}
    if {Flow.IMPORT, Flow.EXPORT} <= kept:
        behind = {Flow.GENERATION, Flow.USE} if Flow.GENERATION in kept else set()
        return kept - behind - {Flow.NET}
    if Flow.GENERATION in kept and kept & {Flow.IMPORT, Flow.EXPORT}:
        return None
    if Flow.NET in kept and len(kept) > 1:
        both_ways = kept.intersection(OUTWARD) and kept & {Flow.USE, Flow.UNSAID}
        return kept - {Flow.NET} if both_ways else None
    return kept
