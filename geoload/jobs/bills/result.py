"""The result of `geoload bills`: its findings, files and report."""

from dataclasses import dataclass, replace

import pandas as pd

from geoload.core.errors import count
from geoload.core.findings import Finding
from geoload.io.results.saved_models import SavedModel
from geoload.jobs.base_result import Contents, Result
from geoload.jobs.bills import plots
from geoload.jobs.bills.analysis import CLASS, CUSTOMERS, KWH, ClassAnalysis, method_sections
from geoload.jobs.bills.boosting import BASELINE, BillClassifier
from geoload.jobs.bills.ledger import Bills
from geoload.jobs.bills.paper_experiment import Experiment
from geoload.jobs.bills.paper_report import paper_files, paper_sections
from geoload.jobs.bills.screening import Screened
from geoload.jobs.bills.settings import BillsSettings
from geoload.jobs.bills.use_classes import class_names, describe_classes
from geoload.jobs.readings_report import reasons_table
from geoload.jobs.zones.chance_report import chance_section
from geoload.jobs.zones.zone_layers import Zones
from geoload.report import Picture, Section, Table, maps
from geoload.report.style import PALETTE, type_colours

KIND = "classifier"
NO_EXPERIMENT = Finding(
    "no_paper_tables",
    "The paper's tables and figures show how classes are found. Leave out --classifier for them.",
)


@dataclass(frozen=True, eq=False, repr=False)
class BillStudy(Result):
    """Each customer's class, from 1 for the lowest use.

    `analysis` is None where a saved classifier gave the classes, and `zones` without a map.
    `experiment` has the paper's further tables, with `--preset paper`.
    """

    settings: BillsSettings
    bills: Bills
    screened: Screened
    classes: pd.Series
    classifier: BillClassifier
    analysis: ClassAnalysis | None
    zones: Zones | None
    experiment: Experiment | None = None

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
        columns = CLASS | {"name": ("Use", "")} | CUSTOMERS
        picture = Picture(
            plots.classes(kwh, classes, names), "Each class's median bill, with its middle half."
        )
        notes = [*self.bills.notes, *self.screened.notes]
        if self.settings.preset and not analysis:
            notes.append(NO_EXPERIMENT)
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
    method, scores, experiment = study.settings.method, analysis.scores, study.experiment
    own, gaps = scores.loc[method].to_dict(), study.screened.kwh.isna().to_numpy()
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
    first, *last = contents.sections
    k_given = bool(study.settings.k)
    if experiment:
        middle = paper_sections(study.screened.kwh, analysis, experiment, k_given)
    else:
        middle = method_sections(analysis, k_given)
    summary = {"scores": scores.to_dict("index"), "friedman_p": analysis.imputations.friedman_p}
    files = {
        "scores.csv": scores.reset_index(),
        "class_scores.csv": analysis.benchmark.by_class.reset_index(),
        "imputation.csv": analysis.imputations.table.reset_index(),
        "components.csv": analysis.loadings,
        "sweep.csv": analysis.clusters.sweep.reset_index(),
        **(paper_files(analysis, experiment) if experiment else {}),
        f"{KIND}.npz": SavedModel(KIND, *study.classifier.state()),
    }
    return replace(
        contents,
        findings=[*contents.findings, *findings],
        sections=[first, *middle, *last],
        summary={**contents.summary, **summary},
        files={**contents.files, **files},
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
