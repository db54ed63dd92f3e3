"""What every benchmark shares: the data folder, the stopwatch and the row of the table."""

import os
import resource
import subprocess
import sys
import sysconfig
import tempfile
import time
import venv
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

DATA = Path(os.environ.get("GEOLOAD_DATA", Path(__file__).parents[2] / "shared" / "data"))
THREAD_LIMITS = ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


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


class Cost(NamedTuple):
    """What a new process took, imports included. `disk_mb` is the most in its temporary folder."""

    wall_s: float
    processor_s: float
    gb: float
    disk_mb: float


def cost(arguments: Sequence[str], folder: str | Path, cores: int = 1, **env: str) -> Cost:
    """Run Python with these arguments, and keep no work for the next run."""
    return command_cost([sys.executable, *arguments], folder, cores, **env)


def command_cost(command: Sequence[str | Path], folder: str | Path, cores: int, **env: str) -> Cost:
    """Hold a command to some cores, and leave it to choose its number of threads."""
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    own = {name: value for name, value in os.environ.items() if name not in THREAD_LIMITS}
    with tempfile.TemporaryDirectory() as room, tempfile.TemporaryFile() as said:
        start, most = time.perf_counter(), 0
        child = subprocess.Popen(
            command,
            cwd=folder,
            env=own | {"GEOLOAD_CACHE": "off", "TMPDIR": room} | env,
            stdout=said,
            stderr=said,
            preexec_fn=lambda: os.sched_setaffinity(0, allowed),
        )
        with ThreadPoolExecutor(1) as pool:
            ended = pool.submit(lambda: (os.wait4(child.pid, 0), time.perf_counter()))
            while not wait([ended], 0.05 + (time.perf_counter() - start) / 200).done:
                most = max(most, _bytes_in(room))
        (_, status, used), end = ended.result()
        if status:
            said.seek(0)
            raise RuntimeError(f"This failed: {command}\n{said.read()[-2000:].decode()}")
    return Cost(end - start, used.ru_utime + used.ru_stime, peak_gb(used), most / 1e6)


def _bytes_in(folder: str) -> int:
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                size += Path(parent, name).stat().st_size
    return size


def default_install(folder: Path) -> Path:
    """Return a Python that has this one's packages, but not the extra with Chronos-2."""
    venv.create(folder / "default", symlinks=True)
    packages = Path(sysconfig.get_path("purelib"))
    for package in (one for one in packages.iterdir() if not one.name.startswith("chronos")):
        (folder / "default" / package.relative_to(sys.prefix)).symlink_to(package)
    return folder / "default/bin/python"
