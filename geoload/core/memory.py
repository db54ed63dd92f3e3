"""Hand back the memory that a large step has finished with."""

import ctypes
import gc
import sys

import pyarrow as pa

FROM_METERS = 100_000
"""With fewer there is too little to gain for the time that it takes."""


def release_memory(meters: int) -> None:
    """GEOS frees millions of small pieces. Allocators keep those, and no array fits in."""
    if meters < FROM_METERS:
        return
    gc.collect()
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
