"""Temporary results, and how they come to last: saving the project copies them beside it."""

from __future__ import annotations

import shutil
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingUtils,
    QgsProject,
    QgsProviderRegistry,
    QgsVectorLayer,
)

from .links import is_part, link, project_results
from .origins import kept_beside, recorded_paths
from .results import Result, file_of


def _room() -> Path:
    """Results lie side by side here and where they are kept, so the ways between them hold."""
    return Path(QgsProcessingUtils.tempFolder(), "geoload").resolve()


def temporary_folder(tool: str) -> Path:
    """Make an empty folder whose name tells this run from others."""
    name = f"{tool} {datetime.now():%H.%M.%S %Y-%m-%d}"  # The Layers panel cuts off the end.
    for number in count(1):
        folder = _room() / (name if number == 1 else f"{name} {number}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            continue
        break
    return folder


def keep(project: QgsProject) -> Path | None:
    """Copy the project's temporary results beside its file, and point its layers there.

    Return their new place, if there were any. An OSError says why they cannot be kept.
    """
    shown = project_results(project)
    layers = [(layer, result) for layer, result in shown if result.folder.parent == _room()]
    folders = {result.folder for _, result in layers}
    for _, result in shown:
        folders |= _temporary_inputs(result)
    if not folders:
        return None
    if project.projectStorage():
        raise OSError("the project is in a database")
    if any(layer.isEditable() for layer, _ in layers):
        raise OSError("one of their layers is being edited")
    home = kept_beside(project)
    if not layers and all((home / folder.name).exists() for folder in folders):
        return None
    for folder in folders:
        _copy(folder, home / folder.name)
    for layer, result in layers:
        _repoint(layer, result, Result.open(home / result.folder.name))
    return home


def _temporary_inputs(result: Result) -> set[Path]:
    """Return the temporary results that one was made from, such as the sample city."""
    around = {folder for path in recorded_paths(result) for folder in (path, path.parent)}
    folders = {folder for folder in around if folder.parent == _room() and folder.is_dir()}
    for folder in [*folders]:
        if (its := Result.at(folder)) and folder != result.folder:
            folders |= _temporary_inputs(its)
    return folders


def _copy(folder: Path, target: Path) -> None:
    """An earlier copy stays, since it may have been edited. A broken one must not pass for one."""
    if not target.exists():
        part = target.with_name(f"{target.name}.part")
        shutil.copytree(folder, part, dirs_exist_ok=True)
        part.rename(target)


def _repoint(layer: QgsVectorLayer, old: Result, new: Result) -> None:
    if not (file := file_of(layer)) or not is_part(layer, old):
        link(layer, new)
        return
    registry, provider = QgsProviderRegistry.instance(), layer.providerType()
    parts = registry.decodeUri(provider, layer.source()) | {"path": str(new.folder / file.name)}
    layer.setDataSource(registry.encodeUri(provider, parts), layer.name(), provider)


class Keeper:
    """Keeps the temporary results of a project whenever it is saved, and says so."""

    def __init__(self, iface: Any) -> None:
        self._iface = iface
        # This comes before the layers are written, so the file has their new sources.
        QgsProject.instance().writeProject.connect(self._keep)

    def detach(self) -> None:
        QgsProject.instance().writeProject.disconnect(self._keep)

    def _keep(self) -> None:
        bar = self._iface.messageBar()
        try:
            home = keep(QgsProject.instance())
        except OSError as error:
            text = (
                f"The temporary results were not kept: {error.strerror or error}. They end with "
                "this QGIS session. Put that right and save the project again, as a file."
            )
            bar.pushMessage("geoload", text, Qgis.MessageLevel.Warning, 0)
            return
        if home:
            text = f"The results are now in {home}. Move that folder along with the project."
            bar.pushMessage("geoload", text, Qgis.MessageLevel.Info, 15)
