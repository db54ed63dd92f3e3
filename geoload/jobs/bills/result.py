"""The result of `geoload bills`: its findings, files and report."""

from dataclasses import dataclass, replace

import pandas as pd

from geoload.cluster.points import PointClusters
from geoload.core.errors import count
from geoload.core.findings import Finding
from geoload.io.results.saved_models import SavedModel
from geoload.jobs.base_result import Contents, Result
from geoload.jobs.bills import plots
from geoload.jobs.bills.boosting import BASELINE, Benchmark, BillClassifier
from geoload.jobs.bills.imputation import Imputations
from geoload.jobs.bills.ledger import Bills
from geoload.jobs.bills.screening import Screened
from geoload.jobs.bills.settings import BillsSettings
from geoload.jobs.bills.use_classes import Components, class_names, describe_classes
from geoload.jobs.readings_report import reasons_table
from geoload.jobs.zones.chance_report import chance_section
from geoload.jobs.zones.zone_layers import Zones
from geoload.report import Picture, Section, Table, maps
from geoload.report.style import PALETTE, type_colours

_STATISTICS = ("mean", "std", "min", "q1", "median", "q3", "max")
KWH = {f"{name}_kwh": (name.capitalize(), ",.0f") for name in _STATISTICS}
SHARES = {name: (name.capitalize(), ".1%") for name in ("precision", "recall", "f1")}
METHOD = {"method": ("Method", "")}


KIND = "classifier"


@dataclass(frozen=True, eq=False)
class ClassAnalysis:
    """How the classes were found. `kwh` has its gaps filled."""

    kwh: pd.DataFrame
    imputations: Imputations
    components: Components
    clusters: PointClusters
    benchmark: Benchmark


@dataclass(frozen=True, eq=False, repr=False)
class BillStudy(Result):
    """Each customer's class, from 1 for the lowest use.

    `analysis` is None where a saved classifier gave the classes, and `zones` without a map.
    """

    settings: BillsSettings
    bills: Bills
    screened: Screened
    classes: pd.Series
    classifier: BillClassifier
    analysis: ClassAnalysis | None
    zones: Zones | None

    def contents(self) -> Contents:
        analysis, classes, zones = self.analysis, self.classes, self.zones
        kwh = analysis.kwh if analysis else self.screened.kwh
        names = class_names(len(self.classifier.classes_))
        table = describe_classes(classes, kwh).assign(name=pd.Series(names)).reset_index()
        excluded = zones.excluded if zones else self.screened.excluded
        customers = classes.to_frame().assign(
            name=classes.map(names),
            mean_kwh=kwh.mean(axis=1).round(1),
            months_billed=self.screened.kwh.count(axis=1),
        )
        if analysis:
            customers = customers.join(
                [analysis.clusters.labels, analysis.components.scores.round(4)]
            )
        else:
            customers["probability"] = self.classifier.predict_proba(kwh).max(axis=1).round(3)
        if zones:
            customers["zone"] = zones.meters["zone"]
        kinds = "; ".join(
            f"{row['name']} ({row['customers']:,}, on average {row['mean_kwh']:,.0f} kWh a month)"
            for row in table.to_dict("records")
        )
        columns = {"class": ("Class", ""), "name": ("Use", ""), "customers": ("Customers", ",")}
        picture = Picture(
            plots.classes(kwh, classes, names), "Each class's median bill, with its middle half."
        )
        notes = [*self.bills.notes, *self.screened.notes]
        finding = Finding(
            "bill_classes",
            f"A class is given to {len(classes):,} of {count(len(self.bills.kwh), 'customer')}"
            f"{'' if analysis else ' by the saved classifier'}: {kinds}."
            + (" excluded.csv says who was left out, and why." if len(excluded) else ""),
            classed=len(classes),
            excluded=len(excluded),
        )
        sizes = Table(table, columns | KWH, [PALETTE[n - 1] for n in table["class"]])
        rules = "Zero counts as missing. Several years are averaged by calendar month."
        reasons = reasons_table(excluded) if len(excluded) else "No customer was left out."
        contents = Contents(
            "Classes from monthly bills",
            [finding],
            [Section("Classes", [picture, sizes]), Section("Bills read", [rules, *notes, reasons])],
            summary={"k": len(names), "classes": table.to_dict("records"), "reading_notes": notes},
            files={
                "customers.csv": customers.rename_axis("meter_id").reset_index(),
                "classes.csv": table,
                "excluded.csv": excluded,
            },
        )
        contents = _with_method(contents, self, analysis) if analysis else contents
        return _with_zones(contents, zones) if zones else contents


def _with_method(contents: Contents, study: BillStudy, analysis: ClassAnalysis) -> Contents:
    method, clusters, parts = study.settings.method, analysis.clusters, analysis.components
    scores = analysis.benchmark.scores.assign(silhouette=clusters.silhouettes.mean())
    own, gaps = scores.loc[method].to_dict(), study.screened.kwh.isna().to_numpy()
    loadings = parts.loadings.assign(explained=parts.explained).reset_index(names="component")
    bands = (
        f"The silhouette of {method} is {own['silhouette']:.2f}. Classes are bands of use, and "
        "customers near a limit could belong on either side."
    )
    tested = (
        f"Boosting tells the class of {own['accuracy']:.0%} of {own['tested']:,.0f} customers held "
        f"out, against {scores['accuracy'][BASELINE]:.0%} for the commonest class. It places "
        f"{own['too_high']:,.0f} too high and {own['too_low']:,.0f} too low. This shows that the "
        "classes can be learnt, not that they are true."
    )
    fill = f"{gaps.mean():.1%} of the months were missing and filled ({study.settings.imputation})."
    findings = [
        Finding("silhouette", bands, silhouette=own["silhouette"]),
        Finding("classifier_accuracy", tested, accuracy=own["accuracy"]),
        Finding("months_filled", fill, share=gaps.mean()),
    ]
    chosen = "was given" if study.settings.k else "is the elbow of k-means"
    clustering: list[str | Table | Picture] = [
        f"k = {clusters.k} {chosen}. The {parts.scores.shape[1]} components that were clustered "
        f"hold {parts.explained[parts.scores.columns].sum():.1%} of the variance.",
        Table(
            loadings.head(max(parts.scores.shape[1], 4)),
            {"component": ("Loadings", ""), "explained": ("Variance", ".1%")}
            | {month: (month, ".2f") for month in analysis.kwh.columns},
        ),
        Picture(plots.choice_of_k(clusters.sweep, clusters.k), "The upright line marks k."),
        Picture(
            plots.methods(parts.scores, clusters.labels, clusters.silhouettes),
            "Above: customers and the classes' centres. Below: silhouettes of up to 2,000 "
            "customers, with their mean. One below 0 lies nearer to another class.",
        ),
        Picture(
            plots.tree_and_map(clusters.tree, clusters.u_matrix),
            "Long branches, and dark cells of the self-organizing map, part unlike customers.",
        ),
    ]
    first, *last = contents.sections
    middle = [_months(analysis), Section("Clustering", clustering), _boosting(analysis, scores)]
    summary = {"scores": scores.to_dict("index"), "friedman_p": analysis.imputations.friedman_p}
    files = {
        "scores.csv": scores.reset_index(),
        "class_scores.csv": analysis.benchmark.by_class.reset_index(),
        "imputation.csv": analysis.imputations.table.reset_index(),
        "components.csv": loadings,
        "sweep.csv": clusters.sweep.reset_index(),
        f"{KIND}.npz": SavedModel(KIND, *study.classifier.state()),
    }
    return replace(
        contents,
        findings=[*contents.findings, *findings],
        sections=[first, *middle, *last],
        summary={**contents.summary, **summary},
        files={**contents.files, **files},
    )


def _months(analysis: ClassAnalysis) -> Section:
    found = analysis.imputations
    table = analysis.kwh.describe().T.rename(columns={"25%": "q1", "50%": "median", "75%": "q3"})
    errors = {"mae_kwh": ("Mean error, kWh", ",.1f"), "rmse_kwh": ("RMSE, kWh", ",.1f")}
    return Section(
        "Months",
        [
            Picture(plots.months(analysis.kwh), "Bills beyond the whiskers are not drawn."),
            Table(
                table.add_suffix("_kwh").reset_index(names="month"), {"month": ("kWh", "")} | KWH
            ),
            f"To compare ways of filling gaps, {count(found.hidden, 'known bill')} were hidden.",
            Table(found.table.reset_index(), METHOD | errors | {"mean_kwh": ("Mean bill", ",.1f")}),
            "Too few customers have gaps for the Friedman test."
            if pd.isna(found.friedman_p)
            else f"Friedman's test on the mean bills of customers with gaps gives p = "
            f"{found.friedman_p:.3f}: the methods differ by "
            f"{'more' if found.friedman_p <= 0.05 else 'no more'} than chance explains.",
        ],
    )


def _boosting(analysis: ClassAnalysis, scores: pd.DataFrame) -> Section:
    counts = {name: (name.replace("_", " ").capitalize(), ",") for name in ("too_high", "too_low")}
    placed = (
        pd.concat(analysis.benchmark.confusions, names=["method", "class"]).fillna(0).astype(int)
    )
    placed = placed.add_prefix("Placed in ")
    overall = {"silhouette": ("Silhouette", ".2f"), "accuracy": ("Accuracy", ".1%")}
    return Section(
        "Benchmark by gradient boosting",
        [
            "Boosting learnt each method's classes from 70% of the customers, and was scored on "
            "the rest. Too high a class is the customer's risk, and too low a one the utility's.",
            Table(scores.reset_index(), METHOD | overall | SHARES | counts),
            Table(
                placed.join(analysis.benchmark.by_class).reset_index(),
                METHOD | {"class": ("Class", "")} | {c: (c, ",") for c in placed.columns} | SHARES,
            ),
        ],
    )


def _with_zones(contents: Contents, zones: Zones) -> Contents:
    drawn = maps.zone_map(zones.zones, zones.meters, zones.barriers, zones.names)
    columns = {
        "zone": ("Zone", ""),
        "type_name": ("Class", ""),
        "meters": ("Meters", ","),
        "p_value": ("p", ".3f"),
    }
    picture = Picture(maps.figure_of(drawn), "Zones, and meters in the colours of their classes.")
    text = f"{zones.zones['meters'].sum():,} customers lie in {count(len(zones.zones), 'zone')}."
    finding = Finding("zones_drawn", text, zones=len(zones.zones))
    types = [
        {"type": label, "colour": colour, "description": zones.names[label].partition(": ")[2]}
        for label, colour in type_colours(zones.names).items()
    ]
    first, *others = contents.sections
    section = Section("Zones", [picture, Table(zones.zones, columns)])
    return replace(
        contents,
        findings=[*contents.findings, finding, *zones.notes],
        sections=[first, section, chance_section(zones), *others],
        summary={**contents.summary, "structure_p": zones.structure_p, "types": types},
        layers=zones.layers(),
    )
