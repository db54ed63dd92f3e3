"""Run benchmarks, each in a process of its own, and write their rows into the docs."""

import multiprocessing
import os
import platform
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path

from benchmarks.measure import Figure

PAGE = Path(__file__).parents[1] / "docs" / "reference" / "benchmarks.md"
THREAD_LIMITS = ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
VERDICTS = {True: "met", False: "**missed**", None: ""}


def measured(name: str) -> list[Figure]:
    figures = []
    for figure in import_module(f"benchmarks.{name}").figures():
        print(f"{figure.what}: {figure.measured} {VERDICTS[figure.met]}", flush=True)
        figures.append(figure)
    return figures


def processor() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores"


def renewed(page: str, name: str, figures: list[Figure], machine: str) -> str:
    """Replace the rows under a benchmark's heading, and say if another machine measured them."""
    rows = [f"| {f.what} | {f.measured} | {f.target} | {VERDICTS[f.met]} |" for f in figures]
    where = "" if f"Measured on {machine}." in page else f"{machine} "
    old = re.search(rf"(?m)^(\| \*\*.*\(`{name}`\) \|).*\n(\| (?!\*\*).*\n)*", page)
    if not old:
        raise SystemExit(f"{PAGE.name} has no heading for `{name}`.")
    return page.replace(old[0], "\n".join([f"{old[1]} {where}| | |", *rows, ""]))


def main(names: list[str]) -> None:
    os.environ.update(dict.fromkeys(THREAD_LIMITS, "1"))
    machine = f"{processor()}, {platform.system()}, Python {platform.python_version()}"
    if not names:
        page = PAGE.read_text("utf-8")
        names = re.findall(r"\*\* \(`(\w+)`\)", page)
        PAGE.write_text(re.sub("(?m)^Measured on .*", f"Measured on {machine}.", page), "utf-8")
    for name in names:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            figures = process.submit(import_module("benchmarks.__main__").measured, name).result()
        PAGE.write_text(renewed(PAGE.read_text("utf-8"), name, figures, machine), "utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
