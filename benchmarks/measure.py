"""What every benchmark shares: the data folder, the stopwatch and the row of the table."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

DATA = Path(os.environ.get("GEOLOAD_DATA", Path(__file__).parents[2] / "shared" / "data"))


class Figure:
    """One row of a topic's table, whose header on the page says what the cells are."""

    def __init__(self, what: str, *cells: str) -> None:
        self.what, self.cells = what, cells


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """Return the least processor time of some runs. Compile kernels before calling this."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def peak_gb(used: resource.struct_rusage) -> float:
    return used.ru_maxrss * 1024 / 1e9


def cost(arguments: Sequence[str], folder: str) -> tuple[float, float]:
    """Return the processor seconds and the peak GB of a new Python process, imports included."""
    env = os.environ | {"GEOLOAD_CACHE": "off"}
    child = subprocess.Popen([sys.executable, *arguments], cwd=folder, env=env)
    _, status, used = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"This failed: {' '.join(arguments)}")
    return used.ru_utime + used.ru_stime, peak_gb(used)
