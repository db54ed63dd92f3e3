"""Find the files that a result was made from. Its summary has their names, but no folders."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from qgis.core import QgsApplication, QgsProject

from .links import way
from .results import Result

RECORDED = ("readings", "weather", "zones")
MARKED_BYTES = 2**20


def record(result: Result, options: Mapping[str, Any], readings_layer_id: str) -> None:
    """Note where the inputs among the engine's `options` are."""
    paths = [Path(one).resolve() for name in RECORDED for one in _listed(options.get(name))]
    if result.summary.get("published") or not paths:
        return
    zones = Result.at(Path(options["zones"])) if options.get("zones") else None
    noted = {
        # The first still holds when both have moved together, the second when only the result has.
        "places": [[way(result.folder, path), str(path)] for path in paths if path.exists()],
        "zoning": zones.zoning if zones else "",
        "readings_layer": readings_layer_id,
    }
    with suppress(OSError):  # The tools then ask for the readings.
        _record_file(result).parent.mkdir(parents=True, exist_ok=True)
        _record_file(result).write_text(json.dumps(noted, indent=2), "utf-8")


def readings_layer_of(result: Result) -> str:
    """Return the id of the project's table layer that the readings came from, if they did."""
    return _record(result).get("readings_layer", "")


def recorded_paths(result: Result) -> list[Path]:
    places = _record(result).get("places", ())
    return [(result.folder / place).resolve() for both in places for place in both]


def names_of(result: Result, option: str) -> list[str]:
    return _listed(result.summary["settings"].get(option))


def files_of(result: Result, option: str) -> list[Path]:
    """Return the files given as `option`, or none unless all are found.

    Readings must also have the same content.
    """
    names = names_of(result, option)
    marks = result.summary.get("read_as", {}).get("marks") if option == "readings" else None
    found: dict[str, Path] = {}
    for name in dict.fromkeys(names):
        files = [path for path in _candidates(result, name, bool(marks)) if path.is_file()]
        for path in files if marks else files[:1]:
            if not marks or (mark := _mark(path)) in marks:
                found.setdefault(mark if marks else name, path)
    return list(found.values()) if len(found) == len(set(marks or ()) or names) else []


def zones_of(result: Result) -> Result:
    """Return the result whose zones a follow-on result was made on, or else the result itself."""
    if result.summary.get("published") or not (name := result.summary["settings"].get("zones")):
        return result
    zoning = result.zoning or _record(result).get("zoning")
    for folder in _candidates(result, name, bool(zoning)):
        zones = Result.at(folder)
        if zones and (zones.zoning == zoning if zoning else _written(zones) <= _written(result)):
            return zones
    return result


def kept_beside(project: QgsProject) -> Path:
    """Return the folder in which a saved project keeps its temporary results."""
    file = Path(project.absoluteFilePath()).resolve()
    return file.with_name(f"{file.stem}_geoload")


def _candidates(result: Result, name: str, is_marked: bool) -> list[Path]:
    """List where it was, and its namesakes beside the result and the project.

    What a mark tells from its namesakes is also sought among the project's kept results.
    """
    folders, project = [result.folder.parent], QgsProject.instance()
    if project.homePath():
        folders.append(Path(project.homePath()))
    if is_marked and project.absoluteFilePath():
        kept = kept_beside(project)
        folders += [kept, *kept.glob("*")]
    recorded = [path for path in recorded_paths(result) if path.name == name]
    return [*recorded, *(folder / name for folder in folders)]


def _record_file(result: Result) -> Path:
    """Results are handed on, so the user's paths stay in the QGIS profile."""
    name = hashlib.sha256(os.fsencode(result.mark or result.folder)).hexdigest()[:16]
    return Path(QgsApplication.qgisSettingsDirPath(), "geoload_inputs", f"{name}.json")


def _record(result: Result) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        return json.loads(_record_file(result).read_bytes())
    return {}


def _written(result: Result) -> float:
    return (result.folder / "summary.json").stat().st_mtime


def _listed(value: Any) -> list[str]:
    return [value] if isinstance(value, str) else list(value or ())


def _mark(path: Path) -> str:
    """Know a file by its size and its ends, as geoload/jobs/read_as.py does."""
    with path.open("rb") as file:
        size, start = path.stat().st_size, file.read(MARKED_BYTES)
        file.seek(max(size - MARKED_BYTES, file.tell()))
        return hashlib.sha256(f"{size}:".encode() + start + file.read()).hexdigest()[:16]
