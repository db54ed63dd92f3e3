"""Hold GDAL to the local file that is named."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyogrio

from geoload.core.errors import InputError
from geoload.core.scratch import temporary_folder

# pyogrio takes every path for a URI, in which these mean an archive or a parameter, or are dropped.
MISREAD = re.compile(r"[!;?\t\r\n\ud800-\udfff]|^//|^/vsi")

# GDAL has no switch for the network, but curl gives up at once on a proxy without a host.
OFFLINE = {
    "GDAL_HTTP_PROXY": "offline://",
    "GDAL_HTTPS_PROXY": "offline://",
    "GML_DOWNLOAD_SCHEMA": "NO",
    "GML_DOWNLOAD_WFS_SCHEMA": "NO",
}


@contextmanager
def to_read(path: Path) -> Iterator[Path]:
    """Yield a name for `path` that pyogrio understands. Meanwhile GDAL can fetch nothing."""
    exempt = {name: os.environ.pop(name) for name in ("no_proxy", "NO_PROXY") if name in os.environ}
    try:
        with configured(OFFLINE), _plain(path) as plain:
            for part, stand_in in _stand_ins(path, plain):
                try:
                    stand_in.symlink_to(part.absolute())
                except OSError:  # Windows lets few users make links.
                    (shutil.copytree if part.is_dir() else shutil.copyfile)(part, stand_in)
            yield plain
    finally:
        os.environ.update(exempt)


@contextmanager
def to_write(path: Path) -> Iterator[Path]:
    """Yield a name that pyogrio understands. What is written to it ends up at `path`."""
    with _plain(path) as plain:
        if plain == path.absolute():
            yield plain
            return
        if path.is_file():  # A GeoPackage keeps its other layers.
            shutil.copyfile(path, plain)
        yield plain
        for part in plain.parent.iterdir():
            shutil.copyfile(part, path.with_name(path.stem + part.name.removeprefix(plain.stem)))


@contextmanager
def configured(options: dict[str, Any]) -> Iterator[None]:
    """Set options of GDAL, which hold for the whole process, and put back what they were."""
    before = {name: pyogrio.get_gdal_config_option(name) for name in options}
    pyogrio.set_gdal_config_options(options)
    try:
        yield
    finally:
        pyogrio.set_gdal_config_options(before)


@contextmanager
def _plain(path: Path) -> Iterator[Path]:
    if not MISREAD.search(str(path.absolute())):
        yield path.absolute()
        return
    with temporary_folder() as folder:
        if MISREAD.search(str(folder)):
            raise InputError(
                f'{path}: layers need a path without "!", ";" or "?", and the temporary folder '
                "has none either. Set TMPDIR to a folder with a plainer name."
            )
        yield folder / MISREAD.sub("_", path.name)


def _stand_ins(path: Path, plain: Path) -> list[tuple[Path, Path]]:
    """Pair the file, and those that go with it as a shapefile's do, with their names by `plain`."""
    if plain == path.absolute() or not path.exists():
        return []
    return [
        (part, plain.with_name(plain.stem + part.name[len(path.stem) :]))
        for part in path.parent.iterdir()
        if part == path or part.name.casefold().startswith(path.stem.casefold() + ".")
    ]
