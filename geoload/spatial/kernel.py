"""How this package compiles its loops. Maps are redrawn hundreds of times, and in threads."""

from collections.abc import Callable
from typing import Any

import numba

compiled: Callable[[Callable], Callable[..., Any]] = numba.njit(
    cache=True, nogil=True, error_model="numpy"
)
