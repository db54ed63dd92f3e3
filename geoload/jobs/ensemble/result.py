"""The result of `geoload ensemble`: its findings, files and report."""

from dataclasses import dataclass

import pandas as pd

from geoload.core.errors import count
from geoload.core.findings import Finding
from geoload.core.quantities import quantity
from geoload.jobs.base_result import Contents, Result
from geoload.jobs.ensemble import paper_report, plots
from geoload.jobs.ensemble.cluster_ensemble import CLUSTERED
from geoload.jobs.ensemble.community import MOSTLY
from geoload.jobs.ensemble.paper_experiment import Experiment
from geoload.jobs.ensemble.tree_models import EXTRA
from geoload.jobs.readings_report import reasons_table
from geoload.report import Picture, Section, Table
from geoload.report.words import day

SCORES = {
    "model": ("Model", ""),
    "horizon": ("Hours ahead", ""),
    "mae": ("MAE, kW", ",.3f"),
    "mse": ("MSE", ",.3f"),
    "rmse": ("RMSE, kW", ",.3f"),
    "r2": ("R²", ".3f"),
}
TESTS = {
    "test": ("Test", ""),
    "model": ("Model", ""),
    "against": ("Against", ""),
    "statistic": ("Statistic", ".2f"),
    "p": ("p", ".3f"),
}
CLUSTERS = {
    "cluster": ("Cluster", ""),
    "homes": ("Homes", ","),
    "mean_kw": ("Mean, kW", ",.1f"),
    "sd_kw": ("SD, kW", ",.1f"),
    "peak_kw": ("Peak, kW", ",.1f"),
    "median_home_kw": ("Median home, kW", ",.3f"),
    "model": ("Model", ""),
}
VALIDATION = {"validation_mae": ("Validation MAE, kW", ",.3f")}
SHORTLIST = {
    "resolution": ("Resolution", ""),
    "k": ("k", ""),
    "votes": ("Votes", ""),
    "size_cv": ("CV of sizes", ".2f"),
    "smallest": ("Smallest cluster", ","),
} | VALIDATION
TUNING = {"cluster": ("Cluster", ""), "model": ("Model", "")} | VALIDATION
WEATHER = {
    "variable": ("Weather", ""),
    "loading": ("Share in the leading PCs", ".0%"),
    "reason": ("Why it was dropped", ""),
}


@dataclass(frozen=True, eq=False, repr=False)
class EnsembleStudy(Result):
    """The `forecast` and the evidence for it. Each table is saved under its name.

    `experiment` holds the tables of the paper, if its preset was used.
    """

    forecast: pd.DataFrame
    scores: pd.DataFrame
    tests: pd.DataFrame
    backtest: pd.DataFrame
    homes: pd.DataFrame
    clusters: pd.DataFrame
    clusterings: pd.DataFrame
    tuning: pd.DataFrame
    importance: pd.DataFrame
    weather: pd.DataFrame
    pairings: pd.DataFrame
    pairing_tests: pd.DataFrame
    excluded: pd.DataFrame
    notes: tuple[Finding, ...]
    cautions: tuple[Finding, ...]
    experiment: Experiment | None = None

    def contents(self) -> Contents:
        tables = {name: one for name, one in vars(self).items() if isinstance(one, pd.DataFrame)}
        tables |= self.experiment.tables() if self.experiment else {}
        chosen = self.clusterings.query("chosen").iloc[0]
        return Contents(
            title="The community's next 24 hours",
            findings=_findings(self, chosen),
            sections=_sections(self),
            summary={"resolution": chosen["resolution"], "k": chosen["k"], "notes": self.notes},
            files={f"{name}.csv": table for name, table in tables.items() if len(table.columns)},
        )


def clustering_verdict(study: EnsembleStudy, horizon: int) -> str:
    """Set the model that validates best on the total beside itself with clusters."""
    model = study.tuning.query("cluster == 'all'").set_index("model")["validation_mae"].idxmin()
    mae = study.scores[study.scores["horizon"] == horizon].set_index("model")["mae"]
    tests = study.tests[study.tests["horizon"] == horizon]
    p = tests.loc[tests["model"] == CLUSTERED + model, "p"].iloc[0]
    clustered, plain = mae[CLUSTERED + model], mae[model]
    verdict = ("help" if clustered < plain else "harm") if p < 0.05 else "make no clear difference"
    return (
        f"clusters {verdict}: {model} misses by {quantity(clustered, 'W')} with them and "
        f"{quantity(plain, 'W')} without" + (f" (p = {p:.3f})" if pd.notna(p) else "")
    )


def _findings(study: EnsembleStudy, chosen: pd.Series) -> list[Finding]:
    forecast, mae = study.forecast, study.scores.set_index(["model", "horizon"])["mae"]
    start, peak = forecast["timestamp"].iloc[0], forecast.loc[forecast["kw"].idxmax()]
    kwh, k, stable = forecast["kw"].sum(), chosen["k"], chosen["stable"]
    ahead = (
        f"In the 24 hours from {start:%H:%M} on {day(start)}, the "
        f"{count(len(study.homes), 'home')} should use {quantity(kwh, 'Wh')}, "
        f"with a peak of {quantity(peak['kw'], 'W')} at {peak['timestamp']:%H:%M}."
    )
    clusters = f"They form {k} clusters by their use per {chosen['resolution']}."
    clusters += "" if stable else " No clustering was stable, so read little into them."
    findings = [
        Finding("next_day", ahead, energy_kwh=kwh, peak_kw=peak["kw"], peak_at=peak["timestamp"]),
        Finding("clusters", clusters, k=k, stable=stable),
    ]
    for horizon, span, last in ((1, "the next hour", "hour"), (24, "the next 24 hours", "day")):
        own, naive = mae["ensemble", horizon], mae["persistence", horizon]
        text = (
            f"For {span}, the ensemble misses by {quantity(own, 'W')} on average, and repeating "
            f"the last {last} by {quantity(naive, 'W')}. Here {clustering_verdict(study, horizon)}."
        )
        findings.append(Finding("error", text, horizon=horizon, mae_kw=own, persistence_kw=naive))
    findings += paper_report.findings(study.experiment) if study.experiment else []
    if mae["ensemble", 24] >= mae["persistence", 24]:
        text = "A day ahead, the ensemble did no better than repeating the last day."
        findings.append(Finding("no_better_than_persistence", text))
    if (filled := study.homes["filled_share"].mean()) >= 0.01:
        text = f"{filled:.0%} of the readings were missing, and are estimated."
        findings.append(Finding("readings_estimated", text, share=filled))
    if meters := len(study.excluded):
        text = f"Not counted as homes: {count(meters, 'meter')}; see excluded.csv."
        findings.append(Finding("meters_excluded", text, meters=meters))
    if absent := [name for name in EXTRA if name not in {*study.tuning["model"]}]:
        text = f"Ran without {' and '.join(absent)}. Install geoload[boosting] for all."
        findings.append(Finding("models_not_installed", text, models=absent))
    return [*findings, *study.cautions]


def _sections(study: EnsembleStudy) -> list[Section]:
    tested = study.backtest["timestamp"]
    scores: list[str | Table | Picture] = [
        f"The models learnt from the time before {day(tested.min())} and are scored on the rest, "
        f"in hours with readings for {MOSTLY:.0%} of the load. Every row scores the same total. "
        "The rows for 24 hours cover each of the next 24.",
        Picture(plots.backtest(study.backtest), "The last week of the test."),
        Table(study.scores.sort_values(["horizon", "mae"]), SCORES),
        "Diebold-Mariano tests of the absolute errors follow; a statistic below zero favours the "
        "first model. tests.csv adds ANOVA and t-tests, paired by day.",
        Table(
            study.tests.query("test == 'diebold-mariano'"), {"horizon": SCORES["horizon"]} | TESTS
        ),
    ]
    if len(study.pairings):
        scores += [
            "Each pairing of the two best models, as a mean over seeds. The tests compare "
            "their errors on the same days.",
            Table(study.pairings.groupby("model").mean().reset_index().assign(horizon=1), SCORES),
            Table(study.pairing_tests, TESTS),
        ]
    clusters: list[Table | Picture | None] = [
        Table(study.clusters, CLUSTERS),
        Picture(plots.components(study.homes), "The homes on two principal components."),
        None if study.experiment else Picture(plots.indices(study.clusterings), paper_report.VOTES),
        Table(study.clusterings.query("shortlisted"), SHORTLIST),
    ]
    models: list[Table | Picture | None] = [
        Picture(plots.importance(study.importance), "What each cluster's model relies on most."),
        Table(study.weather, WEATHER) if len(study.weather) else None,
        Table(study.tuning, TUNING),
    ]
    readings: list[str | Table | None] = [
        f"{study.homes['filled_share'].mean():.1%} of the intervals were filled in.",
        *study.notes,
        reasons_table(study.excluded) if len(study.excluded) else None,
    ]
    return [
        Section("Forecast", [Picture(plots.next_day(study.forecast), "The total and its parts.")]),
        Section("How far to trust it", scores),
        Section("Clusters", clusters),
        Section("Models", models),
        *(paper_report.sections(study.experiment) if study.experiment else []),
        Section("Readings", readings),
    ]
