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
        start, swiss = time.process_time(), name == "swiss-homes"
        study = run_ensemble(DATA / name / file, unit="kWh", stamp=stamp)
        spent = time.process_time() - start
        target = ("under 300 s", spent < 300) if swiss else ("", None)
        yield Figure(f"Ensemble on {name}, default search", f"{spent:.0f} s", *target)
        mae = study.scores.set_index(["model", "horizon"])["mae"]
        for horizon in (1, 24):
            ratio = mae["ensemble", horizon] / mae["persistence", horizon]
            target = ("0.8 or less", bool(ratio <= 0.8)) if swiss and horizon == 1 else ("", None)
            yield Figure(f"{name}, {horizon} h: MAE over persistence's", f"{ratio:.2f}", *target)
            yield Figure(f"{name}, {horizon} h: clustering", clustering_verdict(study, horizon))
