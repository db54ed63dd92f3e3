"""A text of many blocks, each under its own title or header, as plain tables."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, compress, groupby, islice, pairwise
from typing import NamedTuple

from geoload.core.errors import InputError, count, some
from geoload.core.findings import Finding
from geoload.io.formats import headers
from geoload.io.formats.delimited import TextTable, explained, lines_of
from geoload.io.formats.headers import DATE, Header, Row
from geoload.io.parse import directions, names
from geoload.io.parse.cells import looks_like_data

_DAY = re.compile(rf"(?<![\w-])({DATE})(?![\d:])T?")
_NO_TITLE = {"", *names.TIME}


class Stamps(NamedTuple):
    """The column, and the `kind` of text in it, that tell a row of readings from a title."""

    at: int
    kind: re.Pattern[str]
    lack_dates: bool = False

    def are_in(self, row: Row) -> bool:
        return self.at < len(row) and bool(self.kind.search(row[self.at], 0, 60))


class _Block(NamedTuple):
    kind: tuple[tuple[str, ...], str | None]
    """Its columns, and the last unit that a title gave."""
    title: list[Row]
    start: tuple[str, ...]
    """The date above it if its rows lack one, and its first row up to the stamp."""
    rows: Iterator[Row]
    other_energy: bool
    """Its title names gas or heat."""


def tables_of_blocks(table: TextTable, stamps: Stamps, choose: bool) -> list[TextTable]:
    """Join the blocks that have like columns and units; to `choose` keeps only the first kind.

    What differs between their titles becomes columns: an id, a date, and the rest as "title".
    """
    name, separator, every = table.file.name, table.header.separator, [*_blocks(table, stamps)]
    wanted = [not block.other_energy for block in every]
    wanted = wanted if any(wanted) else [True] * len(every)
    blocks = [*compress(every, wanted)]
    added = _title_columns(blocks) if blocks else {}
    kinds = dict.fromkeys(block.kind for block in blocks[: choose or None])
    if len(kinds) > 1:
        _refuse_rivals(name, blocks, added)
    dated = ["date"] * any(block.start[0] for block in blocks)
    paths = {kind: table.file.scratch.new_path() for kind in kinds}
    for block, *own in zip(compress(_blocks(table, stamps), wanted), *added.values(), strict=True):
        if block.kind in paths:
            with paths[block.kind].open("a", encoding="utf-8", newline="") as out:
                out.write("" if out.tell() else "header\n")
                rows = _completed(block, own, bool(dated))
                csv.writer(out, delimiter=separator, lineterminator="\n").writerows(rows)
    if len(every) > 1:
        read = sum(block.kind in paths for block in blocks)
        why = "" if all(wanted) else ", and none that is named as gas or heat"
        text = f"{name}: read {read:,} of its {count(len(every), 'block')} of rows{why}."
        table.notes.append(Finding("blocks", text, blocks=read))
    tables: list[TextTable] = []
    for kind, path in paths.items():
        title = (" ".join(row) for block in blocks if block.kind == kind for row in block.title)
        columns = headers.unique([*kind[0], *added, *dated])
        header = Header(separator, columns, 1, "\n".join(dict.fromkeys(title)))
        notes = [] if tables else [*dict.fromkeys(table.notes)]
        tables.append(TextTable(replace(table.file, path=path), "utf-8", header, notes))
    return tables or [table]


def _completed(block: _Block, added: Row, dated: bool) -> Iterator[Row]:
    day, width = block.start[0], len(block.kind[0])
    for row in block.rows:
        if dated and (own := _DAY.findall("|".join(row))):
            day, row = own[0], [_DAY.sub("", cell).strip() for cell in row]
        yield [*row[:width], *[""] * (width - len(row)), *added, *[day] * dated, *row[width:]]


def _blocks(table: TextTable, stamps: Stamps) -> Iterator[_Block]:
    """Yield each run of readings. Lines between two that are no title or header stay as rows."""

    def is_reading(row: Row) -> bool:
        if row == known:
            return False
        if stamps.are_in(row) and row[0] not in labels:
            return any(row[1:]) or not _label(row)
        if not stamps.are_in(row) and (stamps.lack_dates or _label(row) in labels):
            return False
        # Its stamp may be damaged, or its block may have the columns in another order.
        return sum(map(looks_like_data, row)) > 1

    def is_header(row: Row, below: Row) -> bool:
        named = any(names.has(cell, names.TIME) or names.unit_in(cell) for cell in row[:50])
        named = row[0] == known[0] or (named and not any(map(looks_like_data, row)))
        return named and _label(row) not in labels and sum(map(bool, row)) >= sum(map(bool, below))

    header, labels, unit, day = table.header, set[str](), None, ""
    is_first, other = True, False
    with explained(table.file.name), table.file.path.open(encoding=table.encoding) as text:
        lines = (line.lstrip("\ufeff") for line in lines_of(text))
        top = [row for _, row in headers.rows_of([*islice(lines, header.skip)], header.separator)]
        above = len(header.title.splitlines())
        gap, known = top[:above], [*top[above:], [""]][0]
        reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True)
        filled = filter(any, ([*map(str.strip, row)] for row in reader))
        for are_readings, run in groupby(filled, is_reading):
            if not are_readings:
                gap += run
                continue
            first, strays = next(run), list[Row]()
            found = [at for at, row in enumerate(gap) if row == known]
            if is_first:
                labels, is_titled = {*map(_label, gap)} - {""}, bool(gap)
            elif found := found or [at for at, row in enumerate(gap) if is_header(row, first)]:
                rows = [*enumerate([*gap, first], 1)]
                header = headers.header_at(rows, found[0], header.separator)
                del gap[found[0] : header.skip]
            elif not any(_label(row) in labels or (is_titled and not any(row[1:])) for row in gap):
                gap, strays = (gap, []) if stamps.lack_dates else ([], gap)
            day = (stamps.lack_dates and _day([*gap, first], table.file.name)) or day
            title = " ".join(chain(*gap))
            unit = names.unit_in(re.sub(r"(?i)\d ?[km]?w", "", title)) or unit
            # Days and pages go on under the last title.
            goes_on = names.key(re.sub(r"(?i)page|\d", "", _DAY.sub("", title))) in _NO_TITLE
            other = bool(directions.other_energy(title)) or (other and goes_on)
            start = (day, *first[: stamps.at + 1])
            yield _Block((header.columns, unit), gap, start, chain(strays, [first], run), other)  # noqa: B031
            gap, is_first = [], False
    if gap and not is_first:
        said = f"left out {count(len(gap), 'line')} at its end, from {some([gap[0][0][:40]])} on."
        table.notes.append(Finding("trailer", f"{table.file.name}: {said}", lines=len(gap)))


def _label(row: Row) -> str:
    return re.split(r"[\W\d]", row[0])[0]


def _day(rows: list[Row], place: str) -> str:
    """Return the day of a block. A title may also give a period, or the day of printing."""
    dated = [(days, text) for text in map("|".join, rows) if (days := _DAY.findall(text))]
    dated = [one for one in dated if len(one[0]) == 1] or dated
    words = (names.key(re.sub(r"\d", "", _DAY.sub("", text))) for _, text in dated)
    plain = [one for one, word in zip(dated, words, strict=True) if word in _NO_TITLE]
    if len(found := dict.fromkeys(day for days, _ in plain[-1:] or dated for day in days)) > 1:
        raise InputError(f"{place}: a block may be of {some(found)}. Keep one date above it.")
    return next(iter(found), "")


def _title_columns(blocks: list[_Block]) -> dict[str, list[str]]:
    """Return each block's id, and what else tells blocks apart that have the same stamps."""
    fields: list[dict[str, str]] = [{}]
    for block in blocks:
        fields.append(fields[-1] | {k: v for k, v in _fields(block.title) if names.usual_id([k])})
    ids = {key: [own[key] for own in fields[1:]] for key in fields[1]}
    key = names.usual_id([key for key, values in ids.items() if len({*values}) > 1])
    columns = {key: ids[key]} if key else {}
    starts = [(block.kind, block.start) for block in blocks]
    if len({*zip(starts, *columns.values(), strict=True)}) == len(blocks):
        return columns
    titles = [[row for row in block.title if _DAY.sub("", "".join(row))] for block in blocks]
    height = min(filter(None, map(len, titles)), default=1)
    words = [_DAY.sub("", " ".join(chain(*title[-height:]))).split() for title in titles]
    shared = set(words[0]).intersection(*filter(None, words))
    rest: list[str] = []
    for number, own in enumerate(words, 1):
        text = " ".join(word for word in own if word not in shared)
        # Days and pages go on under the last title.
        rest.append(text or (rest[-1] if rest and words[0] and not own else f"block {number}"))
    if not key and all(re.fullmatch(r"[\w/-]*\d{3}[\w/-]*", one) for one in rest):
        return {"meter_id": rest}
    return columns | {"title": [f"block {one}" if looks_like_data(one) else one for one in rest]}


def _fields(title: list[Row]) -> Iterator[tuple[str, str]]:
    """Yield whatever may be a label with its value, the likeliest last."""
    for row in title[-50:]:
        parts = [part for cell in row[:50] for part in re.split(r"\s*[:=#,;]\s*", cell) if part]
        for words in map(str.split, parts):
            yield from pairwise(words)
            yield from zip(map(" ".join, pairwise(words)), words[2:], strict=False)
        yield from ((one.split()[-1], value) for one, value in pairwise(parts))
        yield from pairwise(parts)


def _refuse_rivals(name: str, blocks: list[_Block], added: dict[str, list[str]]) -> None:
    """Under other columns, a meter's stamps may come again only for export or for other meters."""
    seen: dict[tuple, _Block] = {}
    for block, *own in zip(blocks, *added.values(), strict=True):
        columns = block.kind[0]
        exports = any(directions.flow(column) in directions.OUTWARD for column in columns)
        other = seen.setdefault((block.start, exports, *own), block)
        if other.kind != block.kind and sum(bool(re.search(r"\d", c)) for c in columns) < 2:
            raise InputError(
                f"{name}: the tables under {some(other.kind[0], 6)} and {some(columns, 6)} have "
                "the same stamps. Choose one with --header-row, or save them apart."
            )
