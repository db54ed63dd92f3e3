"""The many ways to phrase a stamp, brought to one: date, time, offset. Text is in lower case."""

import pandas as pd

ZONE_HOURS = {
    "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "mez": 1, "mesz": 2, "eet": 2, "eest": 3,
    "est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7,
    "awst": 8, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13, "jst": 9, "kst": 9,
}  # fmt: skip
"""CST and IST are absent, since each names several zones."""

_CLOCK = r"\d{1,2}:\d\d(?::\d\d)?(?: ?[ap]m)?"
_REWRITES = (
    ("[\u2212\u2013]", "-"),
    (r"^(.*\d:\d\d)(?: - | to | bis |/)\d+[-/.]\d+[-/.]\d+[ t]\d+:\d\d(?::\d\d)?$", r"\1"),
    (r"([-+]\d\d:?\d\d) ?(?:\[[a-z_/]+\]|\(?[a-z]{3,4}\)?)$", r"\1"),
    (r" ?\(([a-z]{3,4}[-+\d:]*)\)$", r" \1"),
    (r" (?:del?|of|klo|kl\.?|um|à|om) ", " "),
    (r" ?(?:uhr|uur|hrs?|h)$", ""),
    (r"^1(?:er|º) ", "1 "),
    (r"^(\d{4}) ?[年년. ] ?(\d{1,2}) ?[月월. ] ?(\d{1,2})[日일.]? ?", r"\1-\2-\3 "),
    (r"^(\d{1,2}\. ?\d{1,2}\. ?\d{4})\.", r"\1"),
    (rf"^(?:[a-z]+ )?([a-z]+ \d{{1,2}}) ({_CLOCK})( [a-z]+| [-+]\d+)? (\d{{4}})$", r"\1 \4 \2\3"),
    (rf"^({_CLOCK}),? (.*\d)$", r"\2 \1"),
)


def rephrased(text: pd.Series) -> pd.Series:
    """Drop filler words, put the date first, and turn a zone's letters into its offset.

    >>> rephrased(pd.Series(["fri may 1 13:30:00 cest 2020", "1 de mayo de 2020"])).tolist()
    ['may 1 2020 13:30:00 +2', '1 mayo 2020']
    """
    for pattern, plain in _REWRITES:
        text = text.str.replace(pattern, plain, regex=True)
    letters = text.str.replace(r"^.*[\d ]([a-z]{3,4})$", r"\1", regex=True)
    offset = letters.map({name: f"{hours:+}" for name, hours in ZONE_HOURS.items()}).astype("str")
    return (text.str.replace(r"[a-z]+$", "", regex=True) + offset).fillna(text).str.strip()


def range_starts(text: pd.Series) -> pd.Series:
    """Keep the start of ranges. Their ends follow the starts closely, as no offset from UTC does.

    >>> range_starts(pd.Series(["1.5.20 01:00-02:00", "1.5.20 23:00-00:00"])).tolist()
    ['1.5.20 01:00', '1.5.20 23:00']
    >>> range_starts(pd.Series(["1.5.20 04:00-05:00", "1.5.20 05:00-05:00"])).tolist()
    ['1.5.20 04:00-05:00', '1.5.20 05:00-05:00']
    """
    pattern = "[ t](\\d{1,2}):(\\d\\d) ?[-\u2013] ?(\\d{1,2}):(\\d\\d)$"
    if not (ranged := text.str.count(pattern) > 0).any():
        return text
    found = text[ranged].str.extract(pattern).astype(int)
    minutes = ((found[2] - found[0]) * 60 + found[3] - found[1]) % 1440
    # Most, not all: a range across a change of the clocks seems longer, or to run backwards.
    if not minutes.between(1, 60).mean() > 0.8 and found[2].nunique() < 12:
        return text
    return text.str.replace("(\\d:\\d\\d) ?[-\u2013] ?\\d{1,2}:\\d\\d$", r"\1", regex=True)
