"""Result folders, which appear whole or not at all."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from geoload.core.errors import InputError, some
from geoload.core.scratch import NEW, OLD, UNFINISHED, scratch_folder, sweep
from geoload.io.results.edits import SUMMARY, checksums, copy_styles, edited, is_in_doubt

FORMAT_VERSION = 1

EARLIER = "earlier-result"
"""Where a replaced result is kept if nothing can tell whether its user has changed it."""

# What a GIS leaves beside a layer. Next to a newer layer of the same name it would corrupt it.
STALE_ENDINGS = {
    ".gpkg": (".gpkg-wal", ".gpkg-shm", ".gpkg-journal"),
    ".shp": (".qix", ".sbn", ".sbx"),
}


class NotWrittenError(InputError):
    """A result, or a layer of it, could not be written."""


def read_summary(folder: str | os.PathLike) -> dict[str, Any]:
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


def check_free(
    out: str | Path, overwrite: bool, reading: Iterable[Path] = (), published: bool = False
) -> None:
    """Raise an InputError unless a result, private or `published`, may go to `out`.

    `reading` are the files and folders that it is made from.
    """
    target = Path(out).resolve()
    if Path.cwd().is_relative_to(target):
        raise InputError(f'--out "{out}" holds the current folder. Name a folder for the result.')
    sweep(target.parent, UNFINISHED)
    nearest = next(path for path in [target, *target.parents] if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file. Choose a folder as --out.")
    needed = [nearest.parent, nearest] if nearest == target else [nearest]
    if not all(os.access(path, os.W_OK) for path in needed):
        raise InputError(f"{out} cannot be written: permission denied. Choose another --out.")
    if not published and (public := next(filter(_is_published, [target, *target.parents]), None)):
        raise InputError(
            f"{public} holds a published result, and this one tells about single meters. "
            "Choose an --out outside it."
        )
    if nearest == target and any(target.iterdir()):
        _check_replaceable(Path(out), overwrite, reading, published)


def _is_published(folder: Path) -> bool:
    with suppress(InputError, OSError):
        return (folder / SUMMARY).is_file() and bool(read_summary(folder).get("published"))
    return False


def _check_replaceable(
    out: Path, overwrite: bool, reading: Iterable[Path], published: bool
) -> None:
    try:
        summary = read_summary(out)
    except InputError as error:
        raise InputError(f"{error} It is never replaced: choose another --out.") from error
    # Overwriting keeps what users added to a result, which may be about single meters.
    if published and not summary.get("published"):
        raise InputError(
            f"{out} holds a private result, whose files must not mix with published ones. "
            "Choose another --out."
        )
    inputs = [path for path in reading if os.path.exists(path)]  # noqa: PTH110  Never raises.
    for path in [out, *(out / name for name in summary["files"])]:
        if path.exists() and any(map(path.samefile, inputs)):
            raise InputError(
                f"{path} is this run's input, and would be lost. Choose another --out."
            )
    if not overwrite:
        raise InputError(f"{out} holds a result. Pass --overwrite, or choose another --out.")
    if changed := edited(out, summary):
        raise InputError(
            f"{out} holds {some(changed)}, changed since geoload wrote it. The changes would be "
            "lost: move that away, or choose another --out."
        )


@contextmanager
def result_folder(
    out: str | Path, overwrite: bool, summary: dict[str, Any], reading: Sequence[Path] = ()
) -> Iterator[Path]:
    """Yield a folder to fill. It becomes `out`, with its summary, once the block ends well."""
    published = bool(summary.get("published"))
    check_free(out, overwrite, reading, published)
    target = Path(out).resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with scratch_folder(target.parent, UNFINISHED, target.name) as scratch:
            if sweep(target.parent, UNFINISHED).count(target.name) > 1:
                raise InputError(f"Another run is writing {out}. Wait, or choose another --out.")
            new = scratch / NEW
            new.mkdir()
            if target.exists():
                _copy_access(target, new)
            yield new
            _write_summary(summary, new)
            # Another run may have finished, or a user saved an edit, while this one was writing.
            check_free(out, overwrite, reading, published)
            _swap(new, target, scratch / OLD)
    except (OSError, NotWrittenError) as error:
        cause = getattr(error, "strerror", None) or error.__cause__ or error
        raise NotWrittenError(
            f"{out} could not be written. Check the free space there, and close programs that "
            f"have its files open. The cause: {cause}"
        ) from error


def _write_summary(summary: dict[str, Any], folder: Path) -> None:
    files = sorted([SUMMARY, *(path.name for path in folder.iterdir())])
    whole = {"format_version": FORMAT_VERSION, **summary, "files": files}
    whole["checksums"] = checksums(folder, whole)
    text = json.dumps(whole, indent=2, ensure_ascii=False, allow_nan=False)
    (folder / SUMMARY).write_text(text + "\n", encoding="utf-8")


def _copy_access(old: Path, new: Path) -> None:
    """Give `new` the owner, group, mode and access lists of `old`, as far as this user may."""
    was, now = old.stat(), new.stat()
    for owner in ((was.st_uid, -1), (-1, was.st_gid)) if hasattr(os, "chown") else ():
        with suppress(OSError):
            os.chown(new, *owner)
    with suppress(PermissionError):  # Some network drives have no modes to set.
        shutil.copystat(old, new)
        os.utime(new, ns=(now.st_atime_ns, now.st_mtime_ns))


def _swap(new: Path, target: Path, old: Path) -> None:
    if (target / SUMMARY).exists():
        _keep_users_work(target, new)
    # If the run ends between the renames, whoever clears the scratch folder puts the old back.
    if target.exists():
        old.mkdir()
        target.rename(old / target.name)
    new.rename(target)


def _keep_users_work(target: Path, new: Path) -> None:
    """Carry into the new result the files, styles and modes that its user gave the old one."""
    summary = read_summary(target)
    there = {path.name for path in target.iterdir()}
    ours = there & set(summary["files"])
    stale = {
        path.stem + ending
        for path in map(Path, summary["files"])
        for ending in STALE_ENDINGS.get(path.suffix, ())
    }
    for name in ours & {path.name for path in new.iterdir()}:
        if name.endswith(".gpkg"):
            copy_styles(target / name, new / name)
        _copy_access(target / name, new / name)
    if is_in_doubt(target, summary):
        (new / EARLIER).mkdir()
        for name in ours:
            shutil.copy2(target / name, new / EARLIER / name)
    theirs = there - ours - stale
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
