"""The folder in which work is kept for the next run: its entries, their keys and its bounds."""

import fnmatch
import hashlib
import json
import os
import re
import shutil
import time
import uuid
import zlib
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache, reduce
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from filelock import BaseFileLock, FileLock
from platformdirs import user_cache_path

from geoload.core import progress
from geoload.core.errors import InputError
from geoload.core.scratch import NEW, UNFINISHED, is_held, scratch_folder, sweep
from geoload.core.threads import in_threads
from geoload.io.formats.archives import chunks
from geoload.io.formats.tables import PART
from geoload.io.results.input_files import Files, digest

T = TypeVar("T")

SETTING = "GEOLOAD_CACHE"
SMALLEST_INPUT_BYTES = 5 * 10**6
DISK_SHARE = 1 / 3
"""Of the room that the disk would have without them, entries take this much at most."""

MAX_DAYS = 30
LIBRARIES = ("duckdb", "numba", "numpy", "pandas", "pyarrow", "python-calamine", "tzdata")
INDEX = "entry.json"
ENTRY_NAME = re.compile(r"(read|cleaned)-[0-9a-f]{32}")

_leases: dict[Path, BaseFileLock] = {}
"""The entries that this process uses. It holds them until it ends, as blocks load on demand."""


@dataclass(frozen=True)
class Inputs:
    """Files of readings as they were at one moment, and the `key` of all work done on them."""

    key: str
    label: str
    files: Files
    keys: Mapping[str, str]
    """Each file or part of one, with the key that it has under these options."""

    def varied(self, facts: object) -> "Inputs":
        """Name work that depends on these `facts` too."""
        return replace(self, key=_key([self.key, facts]))


@dataclass(frozen=True)
class Entry:
    """One stage of work on some files, as `geoload cache` lists it."""

    path: Path
    label: str
    size_bytes: int
    idle_days: float


def location() -> Path | None:
    """Return the folder of the entries, or None if nothing is to be kept."""
    chosen = os.environ.get(SETTING, "")
    if chosen.casefold() == "off":
        return None
    base = Path(chosen).expanduser() if chosen else user_cache_path("geoload", appauthor=False)
    return base.resolve() / "kept-readings"


def identify(sources: Sequence[Any], options: Mapping[str, Any]) -> Inputs | None:
    """Key the files by name, content, options and code. None if they are not worth keeping."""
    if not location() or not all(isinstance(one, str | os.PathLike) for one in sources):
        return None
    try:
        files = Files.of(sources)
        if not files.parts or files.size_bytes < SMALLEST_INPUT_BYTES:
            return None
        progress.report("Looking for kept work")
        files = files.digested(ChainMap(*_listed("read", "digests", dict).values()))
    except (OSError, InputError):
        return None  # The reader says what is wrong with them.
    setup = _key([options, _code()])
    keys = [
        (f"{path}{PART * bool(part)}{part}", _key([path.name, part, files.digests[path], setup]))
        for path, part in files.parts
    ]
    (first, _), *others = files.parts
    label = first.name + (f" and {len(others):,} more" if others else "")
    return Inputs(_key([key for _, key in keys]), label, files, dict(keys))


def find(stage: str, inputs: Inputs, only: str = "*") -> Path | None:
    """Return the folder of an entry that is whole, if `only` in some files, or else remove it."""
    try:
        with _turn() as root:
            _prune(root, room_bytes(root), spare=inputs.key)
            if not (entry := root / f"{stage}-{inputs.key}").exists():
                return None
            _lease(entry)
    except OSError:
        return None
    with suppress(OSError, ValueError, LookupError, TypeError):
        sums = json.loads((entry / INDEX).read_bytes())["checksums"]
        if {name: sums[name] for name in fnmatch.filter(sums, only)} == _checksums(entry, only):
            return entry
    shutil.rmtree(entry, ignore_errors=True)
    return None


def find_earlier(stage: str, inputs: Inputs, only: str = "*") -> tuple[Path, list[str]] | None:
    """Return the entry that holds the most of these files and no other, and the files it lacks."""
    wanted = {*inputs.keys.values()}
    held = {key: files for key, files in _listed(stage, "files", set).items() if files < wanted}
    key = max(held, key=lambda key: len(held[key]), default=None)
    if key and (entry := find(stage, replace(inputs, key=key), only)):
        return entry, [source for source, own in inputs.keys.items() if own not in held[key]]
    return None


def _listed(stage: str, fact: str, kind: Callable[[Any], T]) -> dict[str, T]:
    """Return a fact from the index of each entry of a stage, by the entry's key."""
    found = {}
    for index in root.glob(f"{stage}-*/{INDEX}") if (root := location()) else ():
        with suppress(OSError, ValueError, LookupError, TypeError):
            key = index.parent.name.removeprefix(f"{stage}-")
            found[key] = kind(json.loads(index.read_bytes())[fact])
    return found


def keep(stage: str, inputs: Inputs, size_bytes: int, write: Callable[[Path], None]) -> Path | None:
    """Have `write` fill an entry, which appears whole. Return None where it cannot be kept."""
    with suppress(OSError):
        with _turn() as root:
            left = room_bytes(root) - size_bytes
            if left < 0 or _prune(root, left, spare=inputs.key) > left:
                return None
        with scratch_folder(root, UNFINISHED) as scratch:
            (new := scratch / NEW).mkdir()
            write(new)
            index = {
                "label": inputs.label,
                "files": [*inputs.keys.values()],
                "digests": inputs.files.lasting(),
                "checksums": _checksums(new),
            }
            (new / INDEX).write_text(json.dumps(index), encoding="utf-8")
            with _turn():
                _lease(entry := new.rename(root / f"{stage}-{inputs.key}"))
        return entry
    return None


def entries(root: Path) -> list[Entry]:
    """List what is kept, the most recently used first."""
    found = []
    for path in root.glob("*-*"):
        if ENTRY_NAME.fullmatch(path.name):
            label = "(damaged)"
            with suppress(OSError, ValueError, LookupError, TypeError):
                label = json.loads((path / INDEX).read_bytes())["label"]
            with suppress(OSError):
                size = sum(file.stat().st_size for file in path.iterdir())
                found.append(Entry(path, label, size, (time.time() - path.stat().st_mtime) / 86400))
    return sorted(found, key=lambda entry: entry.idle_days)


def room_bytes(root: Path) -> int:
    """Return how much the entries may take in all."""
    used = sum(entry.size_bytes for entry in entries(root))
    return int(DISK_SHARE * (shutil.disk_usage(root).free + used))


def clear() -> None:
    """Remove every entry that no running job uses."""
    with _turn() as root:
        _prune(root, -1)


@contextmanager
def _turn() -> Iterator[Path]:
    """Yield the folder while no other run takes an entry into use or removes one."""
    root = location()
    if root is None:
        raise FileNotFoundError(f"{SETTING} is off")
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    root.chmod(0o700)
    with FileLock(root / "turn.lock", timeout=30):
        yield root


def _lease(entry: Path) -> None:
    if entry not in _leases:
        lease = FileLock(f"{entry}.{uuid.uuid4().hex}.lease", thread_local=False)
        lease.acquire()
        _leases[entry] = lease
    os.utime(entry)


def _prune(root: Path, most_bytes: int, spare: str = "") -> int:
    """Remove old entries, and the least recently used beyond the room. Return the bytes left."""
    sweep(root, UNFINISHED)
    for lease in list(root.glob("*.lease")):
        if ENTRY_NAME.match(lease.name) and not is_held(lease):
            lease.unlink(missing_ok=True)
    kept = entries(root)
    used = sum(entry.size_bytes for entry in kept)
    for entry in reversed(kept):
        name = entry.path.name
        needed = name.endswith(f"-{spare}") or any(root.glob(f"{name}.*.lease"))
        if not needed and (used > most_bytes or entry.idle_days > MAX_DAYS):
            shutil.rmtree(entry.path)
            used -= entry.size_bytes
    return used


def _key(facts: object) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True, default=repr).encode()).hexdigest()[:32]


def _checksums(entry: Path, only: str = "*") -> dict[str, int]:
    def checksum(name: str) -> int:
        with (entry / name).open("rb") as stream:
            return reduce(lambda so_far, chunk: zlib.crc32(chunk, so_far), chunks(stream), 0)

    names = [path.name for path in entry.glob(only) if path.suffix and path.name != INDEX]
    return dict(zip(names, in_threads(checksum, names), strict=True))


@cache
def _code() -> list[str]:
    sources = sorted(Path(__file__).parents[2].rglob("*.py"))
    return [*map(digest, sources), *map(version, LIBRARIES)]
