"""Result folders, which appear whole or not at all."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from geoload.errors import InputError, some
from geoload.scratch import NEW, OLD, UNFINISHED, scratch_folder, sweep

FORMAT_VERSION = 1
SUMMARY = "summary.json"

# What a GIS leaves beside a layer. Next to a newer layer of the same name it would corrupt it.
STALE_ENDINGS = (".gpkg-wal", ".gpkg-shm", ".gpkg-journal", ".qix", ".sbn", ".sbx")


class NotWrittenError(InputError):
    """A result, or a layer of it, could not be written."""


def read_summary(folder: str | Path) -> dict[str, Any]:
    """Return the summary of a result folder that this version can open."""
    try:
        if not Path(folder).exists():
            sweep(Path(folder).resolve().parent, UNFINISHED)  # A killed run may have put it aside.
        summary = json.loads((Path(folder) / SUMMARY).read_bytes())
        version, _, _ = summary["format_version"], summary["versions"]["geoload"], summary["files"]
        newer = version > FORMAT_VERSION
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(
            f"{folder} is no geoload result folder: it has no {SUMMARY} that geoload wrote."
        ) from error
    if newer:
        raise InputError(f"{folder} was written by a newer geoload. Upgrade to open it.")
    return summary


def check_free(out: str | Path, overwrite: bool, reading: Iterable[Any] = ()) -> None:
    """Raise an InputError unless a result may go to `out`. `reading` are input folders."""
    target = Path(out).resolve()
    if Path.cwd().is_relative_to(target):
        raise InputError(f'--out "{out}" holds the current folder. Name a folder for the result.')
    if any(folder and Path(folder).resolve() == target for folder in reading):
        raise InputError(f"{out} is this run's input, and would be lost. Choose another --out.")
    sweep(target.parent, UNFINISHED)
    nearest = next(path for path in [target, *target.parents] if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file. Choose a folder as --out.")
    if not os.access(nearest.parent if nearest == target else nearest, os.W_OK):
        raise InputError(f"{out} cannot be written: permission denied. Choose another --out.")
    if nearest != target or not any(target.iterdir()):
        return
    try:
        read_summary(out)
    except InputError as error:
        raise InputError(f"{error} It is never replaced: choose another --out.") from error
    if not overwrite:
        raise InputError(f"{out} holds a result. Pass --overwrite, or choose another --out.")


@contextmanager
def result_folder(out: str | Path, overwrite: bool, summary: dict[str, Any]) -> Iterator[Path]:
    """Yield a folder to fill. It becomes `out`, with its summary, once the block ends well."""
    check_free(out, overwrite)
    target = Path(out).resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with scratch_folder(target.parent, UNFINISHED, target.name) as scratch:
            if sweep(target.parent, UNFINISHED).count(target.name) > 1:
                raise InputError(f"Another run is writing {out}. Wait, or choose another --out.")
            new = scratch / NEW
            new.mkdir()
            yield new
            files = sorted([SUMMARY, *(path.name for path in new.iterdir())])
            whole = {"format_version": FORMAT_VERSION, **summary, "files": files}
            text = json.dumps(whole, indent=2, ensure_ascii=False, allow_nan=False)
            (new / SUMMARY).write_text(text + "\n", encoding="utf-8")
            # Another run may have finished while this one was writing.
            check_free(out, overwrite)
            _swap(new, target, scratch / OLD)
    except (OSError, NotWrittenError) as error:
        cause = getattr(error, "strerror", None) or error.__cause__ or error
        raise NotWrittenError(
            f"{out} could not be written. Check the free space there, and close programs that "
            f"have its files open. The cause: {cause}"
        ) from error


def _swap(new: Path, target: Path, old: Path) -> None:
    if (target / SUMMARY).exists():
        _keep_users_files(target, new)
    # If the run ends between the renames, whoever clears the scratch folder puts the old back.
    if target.exists():
        old.mkdir()
        target.rename(old / target.name)
    new.rename(target)


def _keep_users_files(target: Path, new: Path) -> None:
    """Copy into the new result what its user has added to the old one."""
    ours = set(read_summary(target)["files"])
    stems = {Path(name).stem for name in ours}
    stale = {stem + ending for stem in stems for ending in STALE_ENDINGS}
    theirs = {path.name for path in target.iterdir()} - ours - stale
    if clashes := sorted(name for name in theirs if (new / name).exists()):
        raise InputError(
            f"{target} holds {some(clashes)}, which geoload did not write and would replace. "
            "Move that away, or choose another --out."
        )
    for name in theirs:
        if (target / name).is_dir() and not (target / name).is_symlink():
            shutil.copytree(target / name, new / name, symlinks=True)
        else:
            shutil.copy2(target / name, new / name, follow_symlinks=False)
