"""LightGBM without scikit-learn, which it would spend half a second loading for no use."""

import sys
import threading
from importlib import import_module
from typing import Any

_LOADER = "geoload.core.lightgbm"


class _HidesSklearn:
    """A finder of modules that fails at scikit-learn, for the thread that made it."""

    def __init__(self) -> None:
        self._thread = threading.get_ident()

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "sklearn" and threading.get_ident() == self._thread:
            raise ModuleNotFoundError(name, name=name)


def load_lightgbm() -> Any:
    """Return a private copy, unless either is loaded. Whoever imports it later gets all of it."""
    if {"sklearn", "lightgbm"} & sys.modules.keys():
        return import_module(_LOADER).lightgbm
    sys.meta_path.insert(0, finder := _HidesSklearn())
    try:
        return import_module(_LOADER).lightgbm
    finally:
        sys.meta_path.remove(finder)
        for name in [*sys.modules]:
            if name == _LOADER or name.partition(".")[0] == "lightgbm":
                del sys.modules[name]
