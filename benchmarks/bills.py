"""Classes from monthly bills: real homes, and the time and memory for a large utility."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import DATA, Figure, cost
from geoload.jobs.bills import imputation
from geoload.jobs.bills.boosting import BASELINE
from geoload.jobs.bills.workflow import run_bills
from geoload.sample.monthly_bills import sample_bills


def figures() -> Iterator[Figure]:
    analysis = run_bills(DATA / "london-homes" / "daily.parquet", unit="kWh").analysis
    assert analysis is not None
    right, errors = analysis.benchmark.scores["accuracy"], analysis.imputations.table["mae_kwh"]
    yield Figure(
        "London homes: held-out accuracy of boosting on k-means classes",
        f"{right['k-means']:.1%}",
        f"the commonest class: {right[BASELINE]:.1%}",
    )
    filled = (f"{name} {errors[name]:.0f} kWh" for name in imputation.METHODS)
    yield Figure(
        "London homes: mean error on hidden months",
        ", ".join(filled),
        f"the month's mean: {errors[imputation.BASELINE]:.0f} kWh",
    )
    with tempfile.TemporaryDirectory() as folder:
        sample_bills(100_000).to_csv(Path(folder, "bills.csv"), index=False)
        _, took, gb, _ = cost(["-m", "geoload", "bills", "bills.csv", "--out", "out"], folder)
    yield Figure("100,000 synthetic customers: time and peak memory", f"{took:.0f} s, {gb:.2f} GB")
