"""Ids and numbers from cells, as people and spreadsheets write them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from geoload.core.errors import InputError, some
from geoload.core.findings import Finding
from geoload.io.parse.names import TOTAL

MISSING = (
    r"(?i)[-\u2013\u2014?.*]*|#?n[/.]?a\.?|nan|nat|null|none|nil|missing|unknown|no data|no value|"
    r"not available|n/?d|k\.a\.|<na>|\\n|\(?(blank|empty|null)\)?|#[a-z/0]+[!?]|"
    r"#+|#nv|undefined|no read(ing)?|not read|n\.v\.t\.?|n\.[cdv]\.|s/d|sin datos?|sem dados?|"
    r"keine? (wert|daten|angabe)|fehlt|onbekend|manquant"
)
NO_METER = rf"(?i)[-=_`*~. ]*|({TOTAL}|average|mean) ?:?"
"""What stands in place of an id in a blank row, a ruled line or a row of totals."""
_PLAIN = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
_NUMBER = "(?i)(?!\\d+\\. ?\\d\\d?\\.)[-+\u2212(]?[.,]?\\d[\\d\\s.,'\u2019]*(e[-+]?\\d+)?[-)]?"
_GROUPED = r"[-+]?[1-9]\d{0,2}(%s\d{2,3})*%s\d{3}"


def distinct(cells: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """Return each cell's position among the distinct cells, and those.

    Ids and stamps repeat, so careful parsing of the distinct ones costs next to nothing.
    """
    if pa.types.is_dictionary(cells.type):
        if not cells.null_count and len(cells.dictionary) <= len(cells):
            return cells.indices.to_numpy(), cells.dictionary
        at, used = distinct(cells.indices)
        return at, cells.dictionary.take(used)
    # In a file sorted by this column, comparing neighbours is far cheaper than hashing each cell.
    if len(cells) > 2 and not cells.null_count and cells[0] == cells[1] == cells[2]:
        changes = pc.not_equal(cells[1:], cells[:-1]).to_numpy(zero_copy_only=False)
        starts = np.append(0, np.flatnonzero(changes) + 1)
        encoded = pc.dictionary_encode(cells.take(starts))
        at = encoded.indices.to_numpy().repeat(np.diff(starts, append=len(cells)))
        return at, encoded.dictionary
    encoded = pc.dictionary_encode(cells, null_encoding="encode")
    return encoded.indices.to_numpy(), encoded.dictionary


def as_text(cells: pa.Array) -> pd.Series:
    """Return cells as text without padding or a spreadsheet's ="..." wrapper; null is empty."""
    text = pc.utf8_trim_whitespace(pc.fill_null(cells.cast(pa.string()), ""))
    text = pc.replace_substring_regex(text, r"""^(?:=?"(.*)"|'([^']*)'?)$""", r"\1\2")
    return pd.Series(pc.utf8_trim_whitespace(text), dtype="str")


def meter_ids(cells: pa.Array, place: str) -> pd.Series:
    """Return ids as text, empty where there is none. 7.0 is "7", and "007" stays."""
    if pa.types.is_floating(cells.type):
        values = cells.to_numpy(zero_copy_only=False)
        # Past this size a float has lost digits, and a spreadsheet keeps only fifteen.
        exact = min(1e15, 2.0 ** (np.finfo(values.dtype).nmant + 1))
        spelt = [f"{v:.5E}" if abs(v) >= exact else str(v) for v in values.tolist()]
        cells = pa.array(spelt, pa.string(), mask=np.isnan(values))
    ids = as_text(cells)
    if not ids.str.contains("[.,+]").any():
        return ids
    ids = ids.str.replace(r"^(\d+)\.0$", r"\1", regex=True)
    rounded = ids[ids.str.fullmatch(r"\d([.,]\d+[eE]\+?|[eE]\+)\d{2,3}")]
    if len(rounded):
        raise InputError(
            f"{place}: meter ids such as {some(rounded, 1)} were rounded like numbers, as "
            "spreadsheets do, so meters cannot be told apart. Export the table again with the ids "
            "as text."
        )
    return ids


def joined_ids(parts: Sequence[pa.Array], place: str) -> pa.Array:
    """Make one id of several columns, such as "North/7". A blank part blanks it."""
    texts = []
    for at, unique in map(distinct, parts):
        ids = meter_ids(unique, place)
        texts.append(pa.array(ids.mask(ids == ""), pa.string()).take(at))
    return pc.binary_join_element_wise(*texts, "/")


def looks_like_data(cell: str) -> bool:
    """Say whether a cell is a number, a stamp or a geometry, and so no column's name."""
    pattern = (
        r"[-+\d\s.,:/']*\d[\d\s.,:/+TZ-]*|.*\d:\d\d.*\d{4}.*|.*\d{4}.*\d:\d\d.*|.*\(-?\d.*\d\)+"
    )
    return len(cell) > 200 or bool(re.fullmatch(pattern, cell))


def holds_numbers(cells: pa.Array, unit: str = "[km]?wh?") -> bool:
    """Say whether a column is mostly numbers, with or without the `unit`, or is blank."""
    if pa.types.is_temporal(cells.type) or pa.types.is_boolean(cells.type):
        return False
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        return True
    # There may be thousands of columns, so a glance at each must do.
    glance = cells[:: len(cells) // 200 + 1].cast(pa.string()).to_pylist()
    texts = [text.strip().strip("\"'=") for text in glance if text]
    number, missing = re.compile(f"{_NUMBER} ?({unit})?"), re.compile(MISSING)
    numbers = sum(bool(number.fullmatch(text)) for text in texts)
    return 2 * numbers >= sum(not missing.fullmatch(text) for text in texts)


@dataclass
class NumberReader:
    """Reads one column, batch after batch. The first cells that show the decimal mark settle it.

    Attributes
    ----------
    separator
        That of the text file, if the cells come from one.
    unit
        The one unit that may stand beside a number in its cell.
    doubt
        A note, if the cells allowed another reading than the one taken.
    """

    place: str
    separator: str = ","
    unit: str | None = None
    mark: str | None = None
    doubt: Finding | None = None

    def read(self, cells: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        """Return the numbers, NaN where there is none, and which cells were unreadable."""
        if pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type):
            self._settle(cells.take(np.arange(0, len(cells), len(cells) // 2000 + 1)))
            if self.mark != ".":
                return self._read_text(cells)
        try:
            numbers = cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return self._read_text(cells)
        endless = np.isinf(numbers)
        return np.where(endless, np.nan, numbers), endless

    def _read_text(self, cells: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        positions, unique = distinct(cells)
        self._settle(unique)
        text = _bare(unique, self.unit)
        mark = self.mark or "."
        thousands = "[,]" if mark == "." else "[.]"
        grouped = text.str.fullmatch(_GROUPED % (thousands, thousands) + rf"([{mark}]\d*)?")
        plain = text.mask(grouped, text.str.replace(thousands, "", regex=True))
        plain = plain.mask(plain.str.contains(thousands), "x").str.replace(",", ".")
        digits = pa.array(plain.where(plain.str.fullmatch(_PLAIN)))
        numbers = digits.cast(pa.float64()).to_numpy(zero_copy_only=False)
        numbers = np.where(np.isinf(numbers), np.nan, numbers)
        unreadable = np.isnan(numbers) & ~as_text(unique).str.fullmatch(MISSING).to_numpy()
        return numbers[positions], unreadable[positions]

    def _settle(self, cells: pa.Array) -> None:
        if self.mark:
            return
        text = _bare(cells, self.unit)
        text = text[text.str.fullmatch(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")]
        marked = text[text.str.contains("[.,]")]
        if marked.empty:
            return
        last = marked.str.replace(r"^.*([.,])[^.,]*$", r"\1", regex=True)
        twice = marked.str.contains(r",.*,\d+$|\..*\.\d+$")
        either = marked.str.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
        votes = last.mask(twice, last.map({",": ".", ".": ","}))[~either]
        if len(votes):
            self.mark = votes.mode().iloc[0]
            if self.mark == "," and either.any() and len(votes) < 3:
                self._doubt(marked[either].iloc[0], ",", "decimals")
        else:
            hundreds = text.str.fullmatch(r"[-+]?[1-9]\d\d").any()
            self._settle_by_context(marked.iloc[0], last.iloc[0], hundreds)

    def _settle_by_context(self, example: str, sign: str, hundreds: bool) -> None:
        """Decide on 1,234 or 1.234. Beside whole hundreds, it is a thousand and some."""
        if sign == "." and not (hundreds and self.separator == ";"):
            self.mark = "."
            return
        if sign == "," and not hundreds and self.separator != ";":
            raise InputError(
                f'{self.place}: the comma in "{example}" may mark decimals or thousands. '
                "Save the numbers with a decimal point and without thousands marks."
            )
        self.mark = {",": ".", ".": ","}[sign] if hundreds else sign
        self._doubt(example, sign, "thousands" if hundreds else "decimals")

    def _doubt(self, example: str, sign: str, meaning: str) -> None:
        text = f'{self.place}: the "{sign}" in "{example}" was taken to mark {meaning}.'
        self.doubt = Finding("decimal_mark_assumed", text, sign=sign, marks=meaning)


def _bare(cells: pa.Array, unit: str | None) -> pd.Series:
    """Drop spaces and apostrophes between thousands, and put any minus in front."""
    text = as_text(pc.utf8_normalize(cells.cast(pa.string()), "NFKC")).str.replace("\u2212", "-")
    text = text.str.replace(rf"(?i) ?{unit or '°'}$", "", regex=True)
    text = text.str.replace("[ '\u2019](\\d{3})", r"\1", regex=True)
    return text.str.replace(r"^(?:\(([\d.,]+)\)|([\d.,]+)-)$", r"-\1\2", regex=True)
