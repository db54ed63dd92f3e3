"""Classes from monthly bills: real homes, and the time and memory for a large utility."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import DATA, Figure, cost
from geoload.jobs.bills.boosting import BASELINE
from geoload.jobs.bills.workflow import run_bills
from geoload.sample.monthly_bills import sample_bills


def figures() -> Iterator[Figure]:
    learnt = run_bills(DATA / "london-homes" / "daily.parquet", unit="kWh").learnt
    assert learnt is not None
    right, errors = learnt.benchmark.scores["accuracy"], learnt.imputations.table["mae_kwh"]
    yield Figure(
        "Bills, London homes: held-out accuracy of boosting on k-means classes",
        f"{right['k-means']:.1%} (commonest class {right[BASELINE]:.1%})",
    )
    yield Figure(
        "Bills, London homes: mean error on hidden months",
        ", ".join(f"{name} {error:.0f} kWh" for name, error in errors.items()),
    )
    with tempfile.TemporaryDirectory() as folder:
        sample_bills(100_000).to_csv(Path(folder, "bills.csv"), index=False)
        took, gb = cost(["-m", "geoload", "bills", "bills.csv", "--out", "out"], folder)
    what = "Bills of 100,000 synthetic customers"
    yield Figure(f"{what}: time", f"{took:.0f} s", "under 180 s", took < 180)
    yield Figure(f"{what}: peak memory", f"{gb:.2f} GB", "under 2 GB", gb < 2)
