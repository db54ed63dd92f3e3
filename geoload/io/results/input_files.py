"""The files that a job reads: what they hold, and whether that has changed."""

import hashlib
import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from geoload.core.errors import InputError
from geoload.core.threads import in_threads
from geoload.io.formats.tables import PART, find_files

TICK_NS = 2 * 10**9
"""The coarsest file clock may not show a second change within this time."""


class State(NamedTuple):
    path: Path
    size_bytes: int
    written_ns: int
    changed_ns: int
    inode: int

    @classmethod
    def of(cls, path: Path) -> Self:
        stat = path.stat()
        return cls(path.resolve(), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino)


@dataclass(frozen=True)
class Files:
    """The files and `parts` of them that some `sources` name, as they were `seen_ns`."""

    sources: Sequence[Any]
    parts: list[tuple[Path, str]]
    seen_ns: int
    states: Mapping[Path, State]
    digests: Mapping[Path, str] = field(default_factory=dict)

    @classmethod
    def of(cls, sources: Sequence[Any]) -> Self:
        named = (os.fspath(one).partition(PART) for one in sources)
        parts = [(path, part) for name, _, part in named for path in find_files(name)]
        # A database that another program has open keeps its latest rows in a log beside it.
        logs = (Path(f"{path}{ending}") for path, _ in parts for ending in ("-wal", ".wal"))
        parts += [(log, "") for log in logs if log.is_file()]
        return cls(sources, parts, time.time_ns(), {path: State.of(path) for path, _ in parts})

    @property
    def size_bytes(self) -> int:
        return sum(state.size_bytes for state in self.states.values())

    def digested(self, lasting: Mapping[str, str]) -> Self:
        """Add the `digests`. A file whose state an earlier run found `lasting` is not read."""
        found = in_threads(lambda s: lasting.get(str(s)) or digest(s.path), self.states.values())
        return replace(self, digests=dict(zip(self.states, found, strict=True)))

    def lasting(self) -> dict[str, str]:
        """Return the digests by state, of the files that cannot change without their state.

        On Windows any can, since it tells only the time of writing, which a program may put back.
        """
        old = [] if os.name == "nt" else [path for path in self.states if not self._is_recent(path)]
        return {str(self.states[path]): self.digests[path] for path in old}

    def unchanged(self) -> bool:
        try:
            same = all(
                digest(at) == self.digests[at] for at in filter(self._is_recent, self.states)
            )
            now = self.of(self.sources)
        except (OSError, InputError):
            return False
        return same and (now.parts, now.states) == (self.parts, self.states)

    def _is_recent(self, path: Path) -> bool:
        state = self.states[path]
        return self.seen_ns - max(state.written_ns, state.changed_ns) < TICK_NS


def digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
