"""What the pooled models need alike on the same readings, so that it is worked out once."""

import operator
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import pandas as pd

from geoload.core.readings import Readings
from geoload.forecast.history import History

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class SharedWork:
    """Serves a history with neighbours, without and with strangers, and goes with its readings.

    `conditions` are the weather, the stations and the country. What is kept must not refer to the
    history, or it would stay for ever.
    """

    conditions: tuple
    _kept: dict[Hashable, Any] = field(default_factory=dict)
    _by_history: WeakKeyDictionary[History, dict] = field(default_factory=WeakKeyDictionary)
    _lock: threading.RLock = field(default_factory=threading.RLock)
    _last: threading.local = field(default_factory=threading.local)

    def once(self, key: Hashable, make: Callable[[], T], only_for: History | None = None) -> T:
        """Return what was made under this `key`. A thread waits while another makes it."""
        with self._lock:
            kept = self._kept if only_for is None else self._by_history.setdefault(only_for, {})
            return _remembered(kept, key, make)

    def once_for(self, block: pd.DataFrame, key: Hashable, make: Callable[[], T]) -> T:
        """The same for a block, until this thread turns to another."""
        if getattr(self._last, "block", None) is not block:
            self._last.block, self._last.kept = block, {}
        return _remembered(self._last.kept, key, make)


def _remembered(kept: dict[Hashable, Any], key: Hashable, make: Callable[[], T]) -> T:
    if key not in kept:
        kept[key] = make()
    return kept[key]


_shared: WeakKeyDictionary[Readings, SharedWork] = WeakKeyDictionary()


def shared_work(history: History) -> SharedWork:
    conditions = history.weather, history.stations, history.country
    known = _shared.setdefault(history.readings, SharedWork(conditions))
    if any(map(operator.is_not, conditions, known.conditions)):
        known = _shared[history.readings] = SharedWork(conditions)
    return known
