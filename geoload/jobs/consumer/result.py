"""The result of `geoload consumer`: its findings, files and report."""

from dataclasses import dataclass

import pandas as pd

from geoload.core.findings import Finding
from geoload.core.quantities import quantity
from geoload.jobs.base_result import Contents, Result
from geoload.jobs.consumer import paper_report, plots
from geoload.jobs.consumer.cases import PER_DAY, STEP
from geoload.jobs.consumer.half_hours import HalfHours
from geoload.jobs.consumer.paper_tables import PaperTables
from geoload.report import Picture, Section, Table
from geoload.report.words import day

ENDS = {0.5: "The next half-hour", 6.0: "The twelfth half-hour"}
MODEL = {"model": ("Model", ""), "inputs": ("Features", "")}
SCORES = MODEL | {
    "mae": ("MAE, kW", ".3f"),
    "rmse": ("RMSE, kW", ".3f"),
    "mape": ("MAPE, %", ".1f"),
    "r2": ("R²", ".2f"),
    "bias": ("Bias", "+.1%"),
    "mae_gain": ("Gain in MAE, %", "+.1f"),
}
TRAINING = MODEL | {"train_seconds": ("Seconds", ".1f"), "hyperparameters": ("Chosen", "")}


@dataclass(frozen=True, eq=False, repr=False)
class ConsumerStudy(Result):
    """One meter's `forecast`, and how its features and models were chosen and did.

    Attributes
    ----------
    features, information, thresholds
        What was kept and why, the information that features share, and the two limits.
    scores, scores_together
        Errors on the test part at each horizon, and over all twelve half-hours.
    tested, tested_p50
        The chosen models' expected and median load in the test part, by the moment of forecasting
        and horizon.
    paper
        The paper's result tables, under its preset.
    """

    load: HalfHours
    features: pd.DataFrame
    information: pd.DataFrame
    thresholds: tuple[float, float]
    scores: pd.DataFrame
    scores_together: pd.DataFrame
    tested: pd.DataFrame
    tested_p50: pd.DataFrame
    forecast: pd.DataFrame
    paper: PaperTables | None = None

    def contents(self) -> Contents:
        load, ahead = self.load, self.forecast.set_index("timestamp")["kw"]
        chosen = self.scores.query("chosen").set_index("horizon")
        kwh, kept = ahead.sum() / 2, self.features["kept"].sum()
        headline = (
            f"In the six hours from {ahead.index[0]:%H:%M} on {day(ahead.index[0])}, the meter "
            f"should use {quantity(kwh, 'Wh')}, at an expected load from "
            f"{quantity(ahead.min(), 'W')} to {quantity(ahead.max(), 'W')}."
        )
        selection = f"Selection keeps {kept} of {len(self.features)} features."
        findings = [
            Finding("next_hours", headline, energy_kwh=kwh, peak_kw=ahead.max()),
            *(_verdict(hours, chosen.loc[hours]) for hours in ENDS),
            Finding("features_selected", selection, kept=kept),
        ]
        picture = Picture(
            plots.against_load(load.measured.iloc[-2 * PER_DAY :], {load.meter_id: ahead}),
            "The last two days and the expected load, in which short peaks are spread over the "
            "times when they may come. forecast.csv also has the median.",
        )
        if self.paper:
            evidence = paper_report.sections(self.paper, self.features, self.thresholds)
        else:
            evidence = [_test(self), _features(self)]
        return Contents(
            f"The next six hours of {load.meter_id}",
            findings,
            [Section("Forecast", [picture]), *evidence, Section("Readings", load.notes)],
            {
                "meter_id": load.meter_id,
                "min_correlation": self.thresholds[0],
                "max_information": self.thresholds[1],
                "test_from": self.tested.index[0],
                "notes": load.notes,
            },
            {
                "forecast.csv": self.forecast.assign(meter_id=load.meter_id),
                "scores.csv": self.scores,
                "scores_together.csv": self.scores_together,
                "features.csv": self.features.reset_index(),
                "information.csv": self.information.reset_index(names="feature"),
                **(self.paper.files() if self.paper else {}),
            },
        )


def _verdict(hours: float, score: pd.Series) -> Finding:
    name = ENDS[hours]
    if score["model"] == "persistence":
        text = f"{name}: in validation, no model beat persistence, which repeats the last reading."
        return Finding("no_better_than_persistence", text, horizon=hours)
    gain = score["mae_gain"]
    against = (
        "where persistence had no error"
        if pd.isna(gain)
        else f"{abs(gain):.0f}% {'less' if gain >= 0 else 'more'} than repeating the last reading"
    )
    text = (
        f"{name}: validation chose {score['model']}. In the test its median was off by "
        f"{quantity(score['mae'], 'W')} on average, {against}."
    )
    return Finding("error", text, horizon=hours, model=score["model"], mae_kw=score["mae"])


def _table(scores: pd.DataFrame, columns: dict[str, tuple[str, str]]) -> Table:
    inputs = scores["selection"].map({True: "selected", False: "all"})
    return Table(scores.assign(inputs=inputs.mask(scores["model"] == "persistence")), columns)


def _test(study: ConsumerStudy) -> Section:
    first = study.scores.iloc[0]
    recent = study.load.measured.loc[study.tested.index[0] :].iloc[-5 * PER_DAY :]
    lines = {
        name: study.tested[hours].shift(freq=pd.Timedelta(hours=hours) - STEP).reindex(recent.index)
        for hours, name in ENDS.items()
    }
    parts: list[str | Table | Picture] = [
        f"The test starts on {day(study.tested.index[0])} and had no say in any choice. Gains are "
        "against persistence. MAE and MAPE judge the median; RMSE, R² and bias, the expected load. "
        f"MAPE leaves out zero load: {first['mape_left_out']:,} of "
        f"{first['points']:,} half-hours.",
        Picture(plots.against_load(recent, lines), "The chosen models on the test's last days."),
    ]
    for hours, name in ENDS.items():
        parts += [f"{name}:", _table(study.scores[study.scores["horizon"] == hours], SCORES)]
    parts += [
        "All twelve half-hours together:",
        _table(study.scores_together, SCORES),
        "Search and training. The times differ from run to run:",
        _table(study.scores_together.iloc[1:], TRAINING),
    ]
    return Section("Models against persistence", parts)


def _features(study: ConsumerStudy) -> Section:
    columns = {
        "feature": ("Dropped", ""),
        "correlation": ("Correlation", ".2f"),
        "information": ("Information on the load", ".3f"),
        "reason": ("Reason", ""),
    }
    dropped = study.features.query("not kept").reset_index()
    return Section(
        "Features",
        [
            f"A feature needs a correlation of {study.thresholds[0]:g} with the load. Of two that "
            f"share more than {study.thresholds[1]:g} of their information, the weaker goes.",
            Picture(
                plots.correlations(study.features),
                "Correlation with the load, at the horizon where it is strongest. Blue is kept.",
            ),
            Picture(plots.information_matrix(study.information), "Dark pairs repeat each other."),
            Table(dropped, columns) if len(dropped) else None,
        ],
    )
