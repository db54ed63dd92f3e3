"""Run benchmarks, each in a process of its own, and write their rows into the docs."""

import compileall
import multiprocessing
import os
import platform
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path

from benchmarks.measure import THREAD_LIMITS, Figure
from benchmarks.page import PAGE, PAPERS, ROOT, renew_headlines, renewed, tables


def measured(name: str) -> list[Figure]:
    figures = []
    for figure in import_module(f"benchmarks.{name}").figures():
        print(figure.what, *figure.cells, sep=" | ", flush=True)
        figures.append(figure)
    return figures


def processor() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores"


def main(names: list[str]) -> None:
    os.environ.update(dict.fromkeys(THREAD_LIMITS, "1"))
    compileall.compile_dir(ROOT / "geoload", quiet=1)  # As an install does.
    machine = f"{processor()}, {platform.system()}, Python {platform.python_version()}"
    topics = {name: page for page in (PAGE, PAPERS) for name in tables(page.read_text("utf-8"))}
    if unknown := set(names) - set(topics):
        raise SystemExit(f"The manual has no table of {min(unknown)}. Use {', '.join(topics)}.")
    for name in names or topics:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            figures = process.submit(import_module("benchmarks.__main__").measured, name).result()
        page = topics[name]
        page.write_text(renewed(page.read_text("utf-8"), name, figures, machine), "utf-8")
    renew_headlines()


if __name__ == "__main__":
    main(sys.argv[1:])
