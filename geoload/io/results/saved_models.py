"""Saved models: arrays and JSON in one npz file. Opening one never runs code."""

import json
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from geoload.core.errors import InputError
from geoload.io.formats.archives import DAMAGE

MODEL_VERSION = 1
HEADER = "geoload.json"


@dataclass(frozen=True, eq=False)
class SavedModel:
    """A model of some `kind`, which a result folder keeps as `<kind>.npz`."""

    kind: str
    facts: Mapping[str, Any]
    arrays: Mapping[str, np.ndarray]


def write_model(model: SavedModel, path: Path) -> None:
    header = {"format_version": MODEL_VERSION, "kind": model.kind, "facts": model.facts}
    with zipfile.ZipFile(path, "w") as archive:
        # Entries made so carry no date, and equal models give equal files.
        archive.writestr(zipfile.ZipInfo(HEADER), json.dumps(header, indent=2))
        for name, array in model.arrays.items():
            entry = zipfile.ZipInfo(f"{name}.npy")
            entry.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(entry, "w", force_zip64=True) as file:
                np.save(file, array, allow_pickle=False)


def read_model(source: str | Path, kind: str) -> SavedModel:
    """Read a model's file, or that in a result folder."""
    path = Path(source, f"{kind}.npz") if Path(source).is_dir() else Path(source)
    if not path.is_file():
        raise InputError(f"There is no {path}. Name a {kind}.npz, or the result folder with one.")
    try:
        with zipfile.ZipFile(path) as archive:
            header = json.loads(archive.read(HEADER))
            if header["format_version"] > MODEL_VERSION:
                raise InputError(f"{path} was saved by a newer geoload. Upgrade to open it.")
            found, facts = header["kind"], header["facts"]
            arrays = {
                name.removesuffix(".npy"): np.load(archive.open(name), allow_pickle=False)
                for name in archive.namelist()
                if name != HEADER
            }
            if archive.testzip():
                raise zipfile.BadZipFile
    except InputError:
        raise
    except (*DAMAGE, LookupError, TypeError, RuntimeError) as error:
        raise InputError(
            f"{path} is damaged, or no model that geoload saved. Copy it again, or train anew."
        ) from error
    if found != kind:
        raise InputError(f"{path} holds a {found}, but a {kind} is needed. Name a {kind}.npz.")
    return SavedModel(kind, facts, arrays)
