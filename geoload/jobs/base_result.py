"""What every workflow's result has: findings, a report, and a folder to save them in."""

from __future__ import annotations

import json
import os
import platform
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, is_dataclass, replace
from importlib.metadata import version
from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING, Any, TypeVar

import geopandas as gpd
import pandas as pd

import geoload
from geoload import report
from geoload.core import progress
from geoload.core.display import Displayed
from geoload.core.errors import InputError, count, some
from geoload.core.findings import Finding, plain
from geoload.core.threads import meanwhile
from geoload.io.formats.layers import split_source
from geoload.io.formats.tables import find_files, local_path
from geoload.io.results.curves import Curves
from geoload.io.results.files import GEOPACKAGE, Content, Layers, Parts, write_file, write_layers
from geoload.io.results.folder import result_folder
from geoload.io.results.spreadsheets import SPREADSHEET_FORMATS, Spreadsheets
from geoload.jobs.key_findings import key_findings
from geoload.jobs.options import Settings, several
from geoload.jobs.saving import Saving
from geoload.jobs.zone_names import named
from geoload.report import Picture, Section, Table, ZoneMap

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LIBRARIES = ("numpy", "pandas", "numba", "scipy", "shapely", "torch", "lightgbm")
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Contents:
    """All that goes into a result folder. Without sections it has no report.

    `findings` may be any number: `key_findings` picks those of the summary. `zone_names` are
    those of the user's districts, which go beside every `zone`.
    """

    title: str
    findings: Sequence[Finding]
    sections: Sequence[Section] = ()
    summary: Mapping[str, Any] = field(default_factory=dict)
    files: Mapping[str, Content] = field(default_factory=dict)
    layers: Mapping[str, gpd.GeoDataFrame] = field(default_factory=dict)
    zone_names: Mapping[int, str] = field(default_factory=dict)

    def with_names(self) -> Contents:
        """Put the `zone_names` into every file, layer and table of the report that has `zone`."""

        def with_name(part: Any) -> Any:
            if isinstance(part, Table) and "zone" in part.columns and "name" not in part.columns:
                columns = list(part.columns.items())
                columns.insert(list(part.columns).index("zone") + 1, ("name", ("Name", "")))
                return replace(part, rows=with_name(part.rows), columns=dict(columns))
            return named(part, self.zone_names) if isinstance(part, pd.DataFrame) else part

        if not self.zone_names:
            return self
        return replace(
            self,
            sections=[replace(one, parts=[*map(with_name, one.parts)]) for one in self.sections],
            files={name: with_name(file) for name, file in self.files.items()},
            layers={name: with_name(layer) for name, layer in self.layers.items()},
        )


@dataclass(frozen=True, eq=False, repr=False)
class Result(Displayed, ABC):
    """The outcome of a workflow, with the `settings` that led to it.

    It prints as a list of what it holds, under its `headline`. Its `plot` is the first picture
    of its report.
    """

    settings: Settings

    @abstractmethod
    def contents(self) -> Contents:
        """Put the result into words, pictures and tables."""

    def headline(self) -> str:
        """Say what was found, without drawing the report."""
        return "read its .findings, .plot() it or .save(folder) it"

    @property
    def findings(self) -> list[Finding]:
        """The sentences that head the report, at most seven, each with its `code` and `data`."""
        return key_findings(self.contents().findings)[0]

    @property
    def more_findings(self) -> list[Finding]:
        """The lesser findings, which the report has as notes."""
        return key_findings(self.contents().findings)[1]

    def plot(self) -> Axes:
        """Draw the report's main picture, and return its first axes."""
        parts = (part for section in self.contents().sections for part in section.parts)
        if picture := next((part for part in parts if isinstance(part, Picture | ZoneMap)), None):
            return picture.shown()
        raise InputError("This result has no picture. Print it to see its tables.")

    def part(self, kind: type[T]) -> T | None:
        """Return the first thing of a `kind` that this result holds, or a result inside it."""
        return next((value for _, value in self._parts() if isinstance(value, kind)), None)

    def _parts(self) -> Iterator[tuple[str, Any]]:
        for name, value in vars(self).items():
            if isinstance(value, Result):
                yield from ((f"{name}.{inner}", part) for inner, part in value._parts())
            elif name != "settings":
                yield name, value

    def _overview(self) -> tuple[str, dict[str, str | None]]:
        return self.headline(), {f".{name}": _in_brief(value) for name, value in self._parts()}

    def save(self, out: str | Path, overwrite: bool = False, format: str = "gpkg") -> list[Finding]:
        """Write the result folder, whole or not at all, and return the findings."""
        saving = Saving.of(out=out, overwrite=overwrite, format=format)
        contents, sheets = self.contents().with_names(), None
        if saving.format in SPREADSHEET_FORMATS:
            sheets = Spreadsheets.of(contents.files, contents.layers, saving.format)
        layer_format = "gpkg" if sheets else saving.format
        lacking = sheets.notes if sheets else _without_layers(contents, layer_format)
        findings, more = key_findings([*contents.findings, *lacking])
        summary = {**contents.summary, "more_findings": more}
        summary = self._summary(replace(contents, findings=findings, summary=summary))
        reading = input_paths(type(self.settings), vars(self.settings))
        bulk = [name for name, one in contents.files.items() if isinstance(one, Parts | Curves)]
        rest = [name for name in contents.files if name not in bulk]

        def write(name: str) -> None:
            write_file(contents.files[name], folder / name, layer_format)

        with result_folder(out, overwrite, summary, reading) as folder, meanwhile(write, bulk):
            write_layers(contents.layers, folder / GEOPACKAGE, layer_format)
            for name in progress.track(rest, "Writing the result"):
                write(name)
            if sheets:
                sheets.write(folder, contents.title, [*findings, *more])
            if contents.sections:
                sections = [*contents.sections, *([Section("Notes", more)] if more else [])]
                page = report.render(contents.title, findings, sections)
                write_file(page, folder / "report.html")
        return findings

    def _summary(self, contents: Contents) -> dict[str, Any]:
        versions = {"geoload": geoload.__version__, "python": platform.python_version()}
        settings = {
            option.name: _input_names(value) if option.is_input else value
            for option in self.settings.options()
            if option.name != "scheduler"
            for value in [getattr(self.settings, option.name)]
        }
        summary = {
            "versions": versions | {name: version(name) for name in LIBRARIES},
            "settings": settings,
            **_timezone(contents),
            **contents.summary,
            "findings": contents.findings,
        }
        summary["codes"] = {
            name: [{"code": one.code, "data": one.data} for one in sentences]
            for name, sentences in summary.items()
            if isinstance(sentences, list | tuple)
            and any(isinstance(one, Finding) for one in sentences)
        }
        text = json.dumps(summary, default=plain)
        return json.loads(text, parse_constant=lambda _: None)  # JSON has no NaN.


def input_paths(settings: type[Settings], given: Mapping[str, Any]) -> list[Path]:
    """Return the files and folders that the `given` options name, or match as a pattern."""
    paths = []
    for option in settings.options():
        value = given.get(option.name) if option.is_input else None
        for source in several(value):
            if isinstance(source, str | os.PathLike):
                with suppress(InputError):  # Reading will say what is wrong with it.
                    paths += find_files(os.fspath(source)) if option.kind == "file" else []
                with suppress(InputError):
                    paths.append(local_path(split_source(source)[0]))
    return paths


def _without_layers(contents: Contents, format: str) -> list[Finding]:
    mapped = any(isinstance(file, gpd.GeoDataFrame | Layers) for file in contents.files.values())
    if format == "gpkg" or mapped or contents.layers:
        return []
    return [Finding("no_layer", f"This result has no map layer to write as --format {format}.")]


def _timezone(contents: Contents) -> dict[str, Any]:
    """A CSV file keeps only its stamps' offsets, which do not tell the zone when it is read."""
    tables = (file for file in contents.files.values() if isinstance(file, pd.DataFrame))
    zones = [kind.tz for table in tables for kind in table.dtypes if hasattr(kind, "tz")]
    return {"timezone": zones[0]} if zones else {}


def _in_brief(value: Any) -> str | None:
    if isinstance(value, Displayed):
        return repr(value).partition("\n")[0]
    if isinstance(value, pd.DataFrame):
        return f"{count(len(value), 'row')} with {some(value.columns, 5)}"
    if isinstance(value, pd.Series | dict | list | tuple):
        return count(len(value), "item") if len(value) else None
    if is_dataclass(value):
        return f"{type(value).__name__} with {some(vars(value), 5)}"
    return None if value is None else shorten(str(value), 70)


def _input_names(source: Any) -> Any:
    """Name inputs without their folders, since results are handed on."""
    if isinstance(source, tuple):
        return [_input_names(part) for part in source]
    if isinstance(source, str | os.PathLike):
        return Path(source).name
    return None if source is None else type(source).__name__
