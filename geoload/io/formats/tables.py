"""Files and DataFrames behind one face: column names, and cells in batches."""

import glob
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import compress
from pathlib import Path
from typing import TypeAlias
from weakref import WeakKeyDictionary

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from geoload.core.errors import InputError, some
from geoload.core.findings import Finding
from geoload.io.formats import databases, delimited, nem12
from geoload.io.formats.archives import File, Scratch, is_litter, unpack
from geoload.io.formats.delimited import Opener, open_text
from geoload.io.formats.encodings import encoding_of
from geoload.io.formats.green_button import read_green_button
from geoload.io.formats.headers import is_dated
from geoload.io.formats.workbooks import sheets
from geoload.io.parse import names

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame
Sources: TypeAlias = Source | Sequence[Source]
Batch: TypeAlias = dict[str, pa.Array]

BATCH_ROWS = 2**18
SAMPLE_ROWS = 2000
PARQUET = (".parquet", ".pq", ".geoparquet")
WORKBOOK = (".xlsx", ".xlsm", ".xls", ".ods")
TEXT = (".csv", ".tsv", ".txt", ".gz")
READABLE = (*PARQUET, *WORKBOOK, *TEXT, ".zip", ".xml", ".nem12", ".nem", ".dat")
PART = "|layername="
"""Follows a path to choose one sheet, table or member, as it does in QGIS."""


@dataclass(frozen=True, eq=False)
class Table:
    """A table of any size. `batches(columns, rows)` yields an array per column.

    There, ids may be dictionary-encoded.
    """

    name: str
    columns: tuple[str, ...]
    batches: Callable[[Sequence[str], int], Iterator[list[pa.Array]]]
    separator: str = ","
    is_file: bool = True
    notes: list[Finding] = field(default_factory=list)
    shape: str = "a row per reading"
    title: str = ""
    text: delimited.TextTable | None = None
    files: tuple["Table", ...] = ()
    """The tables whose rows this one holds, if it is a bundle."""
    records: nem12.Nem12 | None = None

    @property
    def kind(self) -> int:
        """What tables have in common if they are texts that start alike."""
        return id(self.text.header if self.text else self)

    def sample(self) -> Batch:
        """Return the first rows by column; nothing if there are no rows."""
        if (sample := _last_sample.get(self)) is None:
            first = next(self.batches(self.columns, SAMPLE_ROWS), [])
            sample = dict(zip(self.columns, map(_plain, first), strict=False))
            _last_sample.clear()
            _last_sample[self] = sample
        return dict(sample)

    def whole(self, columns: Sequence[str]) -> Batch:
        """Return all rows of some columns; nothing if there are no rows."""
        parts = zip(*(map(_plain, one) for one in self.batches(columns, BATCH_ROWS)), strict=True)
        return dict(zip(columns, map(pa.concat_arrays, parts), strict=False))


_last_sample: WeakKeyDictionary[Table, Batch] = WeakKeyDictionary()
"""Several steps look at a table in turn. Samples of all daily files would be the whole year."""


def open_tables(source: Sources, encoding: str | None, opener: Opener = open_text) -> list[Table]:
    """Open every table in `source`. A folder, a pattern, a zip or a workbook stands for its own.

    The `opener` finds the tables in a text or a sheet.
    """
    source = source.to_frame() if isinstance(source, pd.Series) else source
    sources = [source] if isinstance(source, str | os.PathLike | pd.DataFrame) else list(source)
    if not sources:
        raise InputError("No readings were given. Name a file, a folder or a pattern.")
    tables = []
    for one in sources:
        if isinstance(one, pd.DataFrame):
            tables.append(_from_frame(one))
            continue
        name, _, part = os.fspath(one).partition(PART)
        for path in find_files(name):
            tables += _without_extras(*_open_path(path, encoding, part, opener), _has_dates)
    nem12.reconcile([table.records for table in tables if table.records])
    return tables


def open_table(path: Path, encoding: str | None, part: str | None = None) -> Table:
    """Open a file that holds one table, or its sheet or member `part`."""
    table, *others = _without_extras(*_open_path(path, encoding, part, open_text), _has_coordinates)
    if others:
        parts = [_part(one.name) for one in (table, *others)]
        raise InputError(
            f"{path.name} holds several tables ({some(parts, 12)}). "
            f'Choose one, as in "{path.name}{PART}{parts[0]}".'
        )
    return table


def _open_path(
    path: Path, encoding: str | None, part: str | None, opener: Opener
) -> tuple[list[Table], list[str]]:
    """Return the tables in a file, and the names of its sheets and members that hold none."""
    whole = File(path.name, path, Scratch(path))
    files: list[tuple[File, str | None]] = []
    skipped = []
    for file in unpack(whole):
        if file.name != whole.name and not _is_readable(file.path, file.suffix, packed=True):
            skipped.append(file.name)
        elif file.suffix in WORKBOOK:
            shown, hidden = sheets(file)
            files += [(sheet, "utf-8") for sheet in shown]
            skipped += hidden
        elif file.suffix not in TEXT and databases.SIGNATURE.match(file.start(16)):
            stored, views = databases.tables_in(file)
            # A view mostly repeats or sums a table, so it is read only when named.
            files += [(one, None) for one in (stored + views if part else stored or views)]
            skipped += [view.name for view in views if stored]
        else:
            files.append((file, encoding))
    if part:
        present = [_part(file.name) for file, _ in files]
        chosen = [part == (name if part in present else Path(name).stem) for name in present]
        files = [*compress(files, chosen)]
        if not files:
            raise InputError(f'{path.name} has no "{part}". Use one of {some(present, 12)}.')
    tables, failure = [], None
    for file, own_encoding in files:
        try:
            tables += _open_file(file, own_encoding, opener)
        except delimited.NoTableError as error:
            failure = failure or error
            skipped.append(file.name)
    if not tables:
        raise failure or InputError(f"{path.name} holds no table. Export it again.")
    return tables, [] if part else skipped


def _open_file(file: File, encoding: str | None, opener: Opener) -> list[Table]:
    if file.table:
        return [Table(file.name, databases.columns_of(file), partial(_database_batches, file))]
    if file.suffix in PARQUET:
        columns = tuple(parquet_schema(file.path, file.name).names)
        return [Table(file.name, columns, partial(_parquet_batches, file))]
    encoding = encoding_of(file, encoding)
    lines = [] if file.suffix == ".xml" else delimited.first_lines(file, encoding)
    start = "".join(line[:2000] for line in lines[:5]).lstrip()
    if not lines or re.match(r"<\?xml|<(\w+:)?feed\b", start):
        frame, notes = read_green_button(file)
        table = _from_frame(frame)
        return [replace(table, name=file.name, is_file=True, notes=notes, shape="Green Button")]
    if separator := nem12.separator_of(start):
        records = nem12.Nem12(file, encoding, separator)
        table = Table(file.name, nem12.COLUMNS, records.batches, notes=records.notes, shape="NEM12")
        return [replace(table, records=records)]
    return [*map(from_text, opener(file, encoding, lines))]


def from_text(rows: delimited.TextTable) -> Table:
    file, head = rows.file, rows.header
    return Table(
        file.name,
        head.columns,
        rows.batches,
        head.separator,
        notes=rows.notes,
        title=head.title,
        text=rows,
    )


def _without_extras(
    tables: list[Table], skipped: list[str], is_wanted: Callable[[Table], bool]
) -> list[Table]:
    """Leave out the cover sheets and notes that come with the tables of one file, and say so."""
    kept = tables
    if len(tables) > 1:
        # Texts that share a header are of one kind, which the first shows.
        first: dict[int, Table] = {}
        judge = cache(is_wanted)
        wanted = [one for one in tables if judge(first.setdefault(one.kind, one))]
        kept = wanted or [*filter(_has_ids, tables)] or tables
    chosen = set(kept)
    if left := skipped + [table.name for table in tables if table not in chosen]:
        text = f"Left out {some(left, 12)}: hidden, or not the kind of table needed."
        kept[0].notes.append(Finding("tables_left_out", text, tables=left))
    books = Counter(table.name.rpartition("/")[0] for table in kept)
    # A workbook's only table goes by the workbook's name, which may be that of its meter.
    return [
        replace(table, name=book)
        if books[book := table.name.rpartition("/")[0]] == 1 and book.lower().endswith(WORKBOOK)
        else table
        for table in kept
    ]


def _part(name: str) -> str:
    return name.partition("/")[2] or name


def _has_dates(table: Table) -> bool:
    if any(names.has(name, names.TIME) for name in table.columns[:10]):
        return True
    first = next(table.batches(table.columns[:10], 20), []) if table.columns else []
    columns = ([str(cell) for cell in cells.to_pylist()[:20]] for cells in first)
    return is_dated([*table.columns[2:]]) or any(
        sum(is_dated([cell]) for cell in cells) > len(cells) / 2 for cells in columns
    )


def _has_coordinates(table: Table) -> bool:
    return any(names.has(name, names.COORDINATE) for name in table.columns)


def _has_ids(table: Table) -> bool:
    return bool(names.usual_id(table.columns))


def local_path(name: str) -> Path:
    """Return the path of a file or folder that exists on this computer."""
    if "://" in name or name.startswith("/vsi"):
        raise InputError(f"{name}: only local files are read. Download it first.")
    path = Path(name).expanduser()
    if not name or not path.exists():
        raise InputError(f'"{name}" does not exist. Check the path.')
    return path.absolute()  # Arrow would take a relative "a:b/x.parquet" for a URI.


def parquet_schema(path: Path, name: str = "") -> pa.Schema:
    try:
        return pq.read_schema(path)
    except (pa.ArrowException, OSError) as error:
        raise _damaged(name or path.name) from error


def arrow(column: pd.Series) -> pa.Array:
    """Return a pandas column as an Arrow array; mixed objects become text."""
    try:
        # Arrow would move stamps with different offsets onto the clock of the first.
        cells = pa.array(column.astype("str") if column.dtype == object else column)
    except pa.ArrowException:
        cells = pa.array(column.astype("str"))
    return _plain(cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells)


def _plain(cells: pa.Array) -> pa.Array:
    if pa.types.is_nested(cells.type) or cells.type in (pa.binary(), pa.large_binary(), pa.null()):
        return pa.nulls(len(cells), pa.string())
    return cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells


def find_files(name: str) -> list[Path]:
    """Return the file that `name` is, the files that it matches, or a folder's files.

    Subfolders are searched only if the folder has no table itself, as they may hold results.
    """
    pattern = os.path.expanduser(name)  # noqa: PTH111
    matches = [] if Path(pattern).exists() else glob.glob(pattern, recursive=True)  # noqa: PTH207
    if matches:
        files = [
            path for path in map(Path, matches) if path.is_file() and not is_litter(path.as_posix())
        ]
    elif (path := local_path(name)).is_dir():
        files = _tables_in(path.iterdir()) or _tables_in(path.glob("[!.]*/**/*"))
    else:
        return [path]
    if not files:
        raise InputError(f"{name} holds no table file, such as CSV. Name the files or a pattern.")
    return sorted(files)


def _tables_in(paths: Iterator[Path]) -> list[Path]:
    files = (path for path in paths if path.is_file() and not is_litter(path.as_posix()))
    return [path for path in files if _is_readable(path, path.suffix.lower())]


def _is_readable(path: Path, suffix: str, packed: bool = False) -> bool:
    """NEM12 comes with any ending, and a text that is `packed` may have none."""
    if suffix in READABLE or not os.access(path, os.R_OK):
        return suffix in READABLE
    with path.open("rb") as stream:
        start = stream.read(4000).decode("utf-8-sig", "replace")
    return bool(nem12.separator_of(start)) or (packed and not suffix and "\0" not in start)


def _from_frame(frame: pd.DataFrame) -> Table:
    levels = [name for name in frame.index.names if name and name not in frame.columns]
    if isinstance(frame.index, pd.DatetimeIndex) and not frame.index.name:
        frame, levels = frame.rename_axis("index time"), ["index time"]
    frame = (frame.reset_index(levels) if levels else frame).rename(columns=str)
    if frame.columns.has_duplicates or frame.columns.nlevels > 1:
        raise InputError("The DataFrame needs one row of distinct column names. Rename them.")

    def batches(columns: Sequence[str], rows: int) -> Iterator[list[pa.Array]]:
        for at in range(0, len(frame), rows):
            yield [arrow(frame[column].iloc[at : at + rows]) for column in columns]

    return Table("DataFrame", tuple(frame.columns), batches, is_file=False)


def _database_batches(file: File, columns: Sequence[str], rows: int) -> Iterator[list[pa.Array]]:
    return ([*map(_plain, batch)] for batch in databases.batches(file, columns, rows))


def _parquet_batches(file: File, columns: Sequence[str], rows: int) -> Iterator[list[pa.Array]]:
    ids = [column for column in columns if names.usual_id([column])]
    try:
        # Buffered ahead, all of the file that has been read would stay in memory.
        with pq.ParquetFile(file.path, pre_buffer=False, read_dictionary=ids) as parquet:
            for batch in parquet.iter_batches(rows, columns=list(dict.fromkeys(columns))):
                coded = [c for c in ids if pa.types.is_dictionary(batch[c].type)]
                yield [batch[c] if c in coded else _plain(batch[c]) for c in columns]
    except (pa.ArrowException, OSError) as error:
        raise _damaged(file.name) from error


def _damaged(name: str) -> InputError:
    return InputError(f"{name} is not a complete Parquet file. Export or copy it again.")
