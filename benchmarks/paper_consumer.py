"""The claims of "Short-Term Load Forecasting on Individual Consumers", on three real meters."""

from collections.abc import Iterator

import pandas as pd

import geoload as gl
from benchmarks.measure import DATA, Figure
from benchmarks.real_sets import CASES
from geoload.jobs.consumer.paper_tables import PaperTables

HALF_HOURS, PEAK_KW = 1522, 43
"""The paper's consumer."""
SETS = {"west-london": "GB-ENG", "swiss-homes": "CH", "london-homes": "GB-ENG"}
MODELS = ("svr", "mlp", "lstm", "fuzzy-artmap")


def likest(folder: str) -> gl.Readings:
    """Return the first month of the nearly complete meter whose peak is nearest to the paper's."""
    (case,) = (case for case in CASES if case.folder == folder)
    table = pd.read_parquet(DATA / folder / case.file, columns=["meter_id", "timestamp", "value"])
    kw = gl.read_readings(table, **case.options).to_frame().resample("30min").mean()
    kw = kw.iloc[:HALF_HOURS]
    peaks = kw.max()[kw.notna().mean() >= 0.99]
    return gl.Readings.from_frame(kw[[(peaks - PEAK_KW).abs().idxmin()]])


def figures() -> Iterator[Figure]:
    studies = (
        gl.run_consumer(likest(folder), preset="paper", peak_hours="17:30-20:30", country=country)
        for folder, country in SETS.items()
    )
    yield from claims([study.paper for study in studies])


def claims(papers: list[PaperTables]) -> Iterator[Figure]:
    scores = [paper.model_scores.set_index(["horizon", "model"]) for paper in papers]
    gains = [paper.selection_gains.set_index(["horizon", "model"]) for paper in papers]

    def each(tables: list[pd.DataFrame], hours: float, model: str, column: str, spec: str) -> str:
        return " / ".join(format(table.loc[(hours, model), column], spec) for table in tables)

    def holds(flags: list[bool]) -> str:
        return f"Holds on {sum(flags)} of {len(flags)}"

    def gained(tables: list[pd.DataFrame], hours: float, model: str, column: str) -> str:
        won = holds([table.loc[(hours, model), column] > 0 for table in tables])
        return f"{each(tables, hours, model, column, '+.1f')}%. {won}"

    for hours, span, mape, r2 in ((0.5, "30 minutes", 8.88, 0.72), (6.0, "6 hours", 9.31, 0.67)):
        for name, column, spec, paper in (
            ("MAPE in %", "mape", ".1f", mape),
            ("R²", "r2", ".2f", r2),
        ):
            own, naive = (each(scores, hours, one, column, spec) for one in ("svr", "persistence"))
            yield Figure(f"SVR's {name}, {span} ahead", f"{paper}", f"{own}; persistence {naive}")
        best = [table.loc[hours].loc[list(MODELS), "mape"].idxmin() for table in scores]
        won = holds([name == "svr" for name in best])
        yield Figure(
            f"SVR has the least MAPE of the four, {span} ahead", "svr", f"{' / '.join(best)}. {won}"
        )
    for model, paper in (("svr", "+19.8%"), ("mlp", "+4.1%"), ("lstm", "+13.1%")):
        claim = f"`{model}` lowers the MAPE of persistence, 30 minutes ahead"
        yield Figure(claim, paper, gained(scores, 0.5, model, "mape_gain"))
    lost = holds([table.loc[(0.5, "fuzzy-artmap"), "mape_gain"] < 0 for table in scores])
    yield Figure(
        "`fuzzy-artmap` does not",
        "-1.05%; its Table 11 implies -10.5%",
        f"{each(scores, 0.5, 'fuzzy-artmap', 'mape_gain', '+.1f')}%. {lost}",
    )
    yield Figure(
        "SVR raises the R² of persistence", "+36.3%", gained(scores, 0.5, "svr", "r2_gain")
    )
    for hours, span, paper in ((0.5, "30 minutes", "+1.79%"), (6.0, "6 hours", "+2.37%")):
        claim = f"Selection lowers SVR's MAPE, {span} ahead"
        yield Figure(claim, paper, gained(gains, hours, "svr", "mape_gain"))
