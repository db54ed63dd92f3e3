"""A result folder, opened again."""

import base64
import io
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import geopandas as gpd
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.image import imread

from geoload.core.display import Displayed, shown_axes
from geoload.core.errors import InputError, some
from geoload.core.findings import Finding
from geoload.forecast import Blend, Forecast, Horizon
from geoload.io.results.files import layer_names, read_layer, read_table
from geoload.io.results.folder import read_summary
from geoload.jobs.known_zones import KnownZones
from geoload.jobs.zones.zone_layers import Zones
from geoload.spatial.permutation import Structure
from geoload.spatial.skill import Skill

T = TypeVar("T")


def open_result(folder: str | os.PathLike) -> "SavedResult":
    """Open a result that any job has saved, in this version or an earlier one.

    Parameters
    ----------
    folder
        What `--out` or a result's `save` named.

    Returns
    -------
    SavedResult
        Its `findings`, `summary`, `settings`, `zones` and `forecast`, and each `table` and `layer`
        by name. Files are read when they are asked for. It goes wherever a result goes.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from geoload import run_zones
    >>> from geoload.sample import sample_street
    >>> with TemporaryDirectory() as folder:
    ...     findings = run_zones(*sample_street(), k=2, method="euclidean").save(folder)
    ...     saved = open_result(folder)
    ...     saved.zones.zones["meters"].tolist(), saved.table("repairs")["meter_id"][0]
    ([20, 20], '00')
    """
    summary = read_summary(folder)
    codes = summary.get("codes", {})
    for name in {*codes, *(name for name in summary if name.endswith(("findings", "_notes")))}:
        coded = codes.get(name, [{"code": "", "data": {}}] * len(summary[name]))
        pairs = zip(summary[name], coded, strict=False)
        summary[name] = [Finding(one["code"], text, **one["data"]) for text, one in pairs]
    return SavedResult(Path(folder).absolute(), summary, summary["settings"], summary["findings"])


@dataclass(frozen=True, eq=False, repr=False)
class SavedResult(Displayed):
    """A result `folder`, with its `summary`, the `settings` that led to it and its `findings`.

    The first release saved no codes, so those of its findings are empty.
    """

    folder: Path
    summary: dict[str, Any]
    settings: dict[str, Any]
    findings: list[Finding]

    def __fspath__(self) -> str:
        return str(self.folder)

    @cached_property
    def layers(self) -> dict[str, str]:
        """The file of each layer, by the layer's name."""
        packages = (file for file in self.summary["files"] if file.endswith(".gpkg"))
        return {name: file for file in packages for name in layer_names(self.folder / file)}

    @cached_property
    def tables(self) -> dict[str, str]:
        """The file of each table, by the table's name."""
        copies = {f"{name}.parquet" for name in self.layers}  # From --format parquet.
        files = (Path(file) for file in self.summary["files"] if file not in copies)
        return {file.stem: file.name for file in files if file.suffix in (".csv", ".parquet")}

    def table(self, name: str) -> pd.DataFrame:
        """Read one of the `tables`. Ids are text, and stamps are times."""
        file = self._file_of(name, self.tables, "table")
        return _numbered(read_table(self.folder, file, self.summary.get("timezone")))

    def layer(self, name: str) -> gpd.GeoDataFrame:
        """Read one of the `layers`."""
        return _numbered(read_layer(self.folder, name, self._file_of(name, self.layers, "layer")))

    @cached_property
    def zones(self) -> Zones | gpd.GeoDataFrame | None:
        """The zones as the job's own result has them, or None where the folder has none.

        The folder holds no `graph`, and of the `structure` test only its p-value.
        """
        if "links" not in self.layers:
            names = self.layers.keys() & {"zones", "zone_confidence", "zone_changes"}
            return self.layer(*names) if names else None
        known, summary = KnownZones.of(self), self.summary
        word = "Type" if known.recipe else "Class"
        types = ((row["type"], row["description"]) for row in summary["types"])
        held = {
            "zones": known.areas,
            "meters": _numbered(known.meters.drop(columns=["around", "reason"])),
            "links": self.layer("links"),
            "excluded": self.table("excluded"),
            "structure": Structure(p_value=summary["structure_p"]),
            "notes": tuple(summary.get("zone_notes", ())),
            "names": {label: f"{word} {label}: {text}" for label, text in types},
        }
        if "empty_districts" in self.tables:
            held["empty"] = self.table("empty_districts")
        held |= {name: self.layer(name) for name in ("borders", "clusters") if name in self.layers}
        if summary.get("zone_skill") is not None:
            nearest = np.nan if summary["nearest_skill"] is None else summary["nearest_skill"]
            held["skill"] = Skill(summary["zone_skill"], nearest, summary["hidden_meters"])
        for field, name in {"holdout": "holdout", "comparison": "rules"}.items():
            if name in self.tables:
                held[field] = (table := self.table(name)).set_index(table.columns[0])
        return _as_far_as_held(Zones, vars(known) | known.neighbours | held)

    @cached_property
    def forecast(self) -> Forecast | pd.DataFrame | None:
        """The forecast as the job's own result has it, or None where the folder has none.

        The folder holds no `scores_by_level`, and one of the first release no `peaks`. For the
        fitted models, use `Forecaster.load`.
        """
        if "area_forecast" not in self.tables:
            return self.table("forecast") if "forecast" in self.tables else None
        summary, area = self.summary, self.table("area_forecast")
        held = {name: self.table(name) for name in self.tables if name.startswith("scores")}
        held["zones"] = area.iloc[:0].assign(zone=0)[["zone", *area]]
        if "zone_forecast" in self.tables:
            held["zones"] = self.table("zone_forecast")
        for field, name in {"peaks": "peak_forecast", "smape_by_type": "smape_by_type"}.items():
            held[field] = self.table(name) if name in self.tables else None
        held |= {
            "horizon": Horizon.parse(
                summary.get("forecast_hours"), summary.get("forecast_step_minutes")
            ),
            "area": area,
            "excluded": self.table("not_forecast" if "not_forecast" in self.tables else "excluded"),
            "company": pd.DataFrame(summary["neighbours"]),
            "origins": tuple(map(pd.Timestamp, summary["held_out_weeks"])),
            "model": summary["model"],
            "blend": Blend(summary["blend"], {}),
            "notes": tuple(summary["forecast_notes"]),
            "folder": self.folder,
        }
        return _as_far_as_held(SavedForecast, held)

    def plot(self) -> Axes:
        """Draw the zones or the forecast, or else show the first picture of the report."""
        if isinstance(self.zones, Zones):
            return self.zones.plot()
        if isinstance(self.forecast, Forecast):
            return self.forecast.plot()
        report = self.folder / "report.html"
        found = report.is_file() and re.search(rb'png;base64,([^"]+)', report.read_bytes())
        if not found:
            raise InputError(f"{self.folder} has no report with a picture. Plot one of its tables.")
        picture = imread(io.BytesIO(base64.b64decode(found[1])))
        ax = shown_axes(None, 10 * len(picture) / picture.shape[1])
        ax.imshow(picture)
        ax.set_axis_off()
        return ax

    def _file_of(self, name: str, files: Mapping[str, str], kind: str) -> str:
        if name not in files:
            others = f"Name one of {some(files, 30)}." if files else "It has none at all."
            raise InputError(f'{self.folder} has no {kind} "{name}". {others}')
        return files[name]

    def _overview(self) -> tuple[str, dict[str, str | None]]:
        rows = {".table(name)": ", ".join(self.tables), ".layer(name)": ", ".join(self.layers)}
        findings = {f"finding {number}": text for number, text in enumerate(self.findings, 1)}
        return str(self.folder), {**rows, **findings}


@dataclass(frozen=True, eq=False, repr=False)
class SavedForecast(Forecast):
    """A forecast whose meters are read from its `folder` on first use."""

    folder: Path

    @cached_property
    def meter_ids(self) -> pd.Index:
        ids = self._read(columns=["meter_id"])["meter_id"].unique()
        return pd.Index(ids, "str", name="meter_id")

    @cached_property
    def meters(self) -> pd.DataFrame:
        return self._read()

    def meter_parts(self) -> Iterator[pd.DataFrame]:
        return iter([self.meters])

    def _read(self, **options: Any) -> pd.DataFrame:
        return read_table(self.folder, "forecast.parquet", read_dictionary=["meter_id"], **options)


def _as_far_as_held(kind: type[T], held: Mapping[str, Any]) -> T:
    return kind(**{field.name: held.get(field.name) for field in fields(kind)})  # type: ignore[arg-type]


def _numbered(table: pd.DataFrame) -> pd.DataFrame:
    """Files give whole numbers back as floats where some are null."""
    labels = table.select_dtypes(float).filter(regex="^(old_|new_|in_)?(zone|type)$")
    return table.astype(dict.fromkeys(labels, "Int64"))
