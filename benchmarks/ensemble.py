"""The ensemble beside persistence, and whether clusters help, on Swiss and London homes."""

import time
from collections.abc import Iterator

from benchmarks.measure import DATA, Figure
from geoload.jobs.ensemble.result import clustering_verdict
from geoload.jobs.ensemble.workflow import run_ensemble

CASES = {
    "swiss-homes": ("readings.parquet", "start"),
    "london-homes": ("halfhourly.parquet", "end"),
}


def figures() -> Iterator[Figure]:
    for name, (file, stamp) in CASES.items():
        start = time.process_time()
        study = run_ensemble(DATA / name / file, unit="kWh", stamp=stamp)
        spent = time.process_time() - start
        mae = study.scores.set_index(["model", "horizon"])["mae"]
        for horizon in (1, 24):
            ratio = mae["ensemble", horizon] / mae["persistence", horizon]
            verdict = clustering_verdict(study, horizon)
            took = f"{spent:.0f} s" if horizon == 1 else ""
            yield Figure(f"{name}, {horizon} h", f"{ratio:.2f}", verdict, took)
