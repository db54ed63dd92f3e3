"""The result of `geoload zones`: its findings, files and report."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from geoload.cluster import Types
from geoload.core.errors import count, some
from geoload.core.findings import Finding
from geoload.jobs.base_result import Contents, Result
from geoload.jobs.panel_curves import CURVES, curves_of, zoning_of
from geoload.jobs.read_as import ReadAs
from geoload.jobs.readings_report import (
    clock_findings,
    readings_section,
    readings_summary,
    reasons_table,
    with_suspects,
)
from geoload.jobs.zones import plots
from geoload.jobs.zones.facts import Facts
from geoload.jobs.zones.facts_report import fact_findings, facts_section, strata_section
from geoload.jobs.zones.settings import ZoneRecipe
from geoload.jobs.zones.zone_layers import Zones
from geoload.prepare import Repaired
from geoload.report import Picture, Section, Table, maps
from geoload.report.style import type_colours
from geoload.report.words import share
from geoload.spatial import Nearby
from geoload.spatial.holdout import COMMONEST, SHUFFLED
from geoload.spatial.permutation import SIGNIFICANCE
from geoload.spatial.spopt_rules import MAX_SITES

WEEKS_DRAWN = 5000


@dataclass(frozen=True, eq=False, repr=False)
class ZoneStudy(Result):
    """The outcome of each step from readings to zones.

    `zones.meters` holds every meter of the map, and `zones.excluded` every meter of the map or
    the readings that has no zone. `sweep` is None unless it was asked for.
    """

    repaired: Repaired
    sweep: pd.DataFrame | None
    types: Types
    nearby: Nearby
    zones: Zones
    facts: Facts | None = None

    def headline(self) -> str:
        return _findings(self)[1]

    def contents(self) -> Contents:
        assert self.facts is not None
        by_type, read_as = _by_type(self), self.zones.read_as or ReadAs()
        means = pd.DataFrame(
            self.types.means, self.types.table.index, self.types.profiles.columns, "float32"
        )
        files = {
            CURVES: curves_of(self.repaired, self.zones.meters["zone"]),
            "excluded.csv": self.zones.excluded,
            "types.csv": by_type,
            "types_by_month.csv": self.types.labels.reset_index(),
            "type_weeks.csv": means.stack().rename("value").reset_index(),
            "strata.csv": self.facts.strata.round(4),
            "holdout.csv": self.zones.holdout.rename_axis("model").reset_index(),
            "repairs.csv": self.repaired.repairs.reset_index(),
        }
        if self.zones.comparison is not None:
            files["rules.csv"] = self.zones.comparison.reset_index()
        contents = Contents(
            title="Load types and zones",
            findings=[*_findings(self), *fact_findings(self.zones), *clock_findings(read_as)],
            sections=[
                _zones_section(self.zones),
                _types_section(self, by_type),
                facts_section(self.zones.zones, self.facts),
                strata_section(self.zones, self.facts),
                _excluded_section(self),
                chance_section(self.zones),
                readings_section(self.repaired),
            ],
            summary=readings_summary(self.repaired)
            | _summary(self, by_type)
            | read_as.to_summary(),
            files=files if self.sweep is None else files | {"sweep.csv": self.sweep},
            layers=self.zones.layers(),
        )
        return with_suspects(contents, self.repaired)


def _by_type(study: ZoneStudy) -> pd.DataFrame:
    zones, types = study.zones, study.types
    isolated = zones.excluded["meter_id"][zones.excluded["stage"] == "proximity"]
    counts = pd.DataFrame(
        {
            "stable": types.by_meter[types.stability == 1].value_counts(),
            "isolated": types.by_meter[isolated].value_counts(),
            "zoned": zones.meters.dropna(subset="zone")["type"].value_counts(),
            "zones": zones.zones["type"].value_counts(),
        }
    )
    table = types.table.join(counts.reindex(types.table.index).fillna(0).astype(int))
    return table.assign(colour=pd.Series(type_colours(zones.names))).reset_index()


def _counts(zones: Zones) -> dict[str, int]:
    zoned, excluded = int(zones.zones["meters"].sum()), len(zones.excluded)
    return {
        "meters": zoned + excluded,
        "zoned": zoned,
        "excluded": excluded,
        "zones": len(zones.zones),
    }


def _summary(study: ZoneStudy, by_type: pd.DataFrame) -> dict[str, Any]:
    zones = study.zones
    assert zones.recipe is not None
    return {
        "counts": _counts(zones),
        "k": study.types.k,
        "silhouette": study.types.silhouette,
        "radius_m": study.nearby.radius_m,
        "structure_p": zones.structure_p,
        "types": by_type.to_dict("records"),
        "zone_recipe": zones.recipe.part(ZoneRecipe),
        "zoning": zoning_of(zones.meters["zone"]),
        "zone_network": zones.network is not None,
        "zone_notes": zones.notes,
    }


def _findings(study: ZoneStudy) -> list[Finding]:
    zones, table, counts = study.zones, study.types.table, _counts(study.zones)
    shares = table["meters"] / table["meters"].sum()
    kinds = "; ".join(f"{words} ({shares[n]:.0%})" for n, words in table["description"].items())
    findings = [
        Finding(
            "load_types",
            f"The meters fall into {count(study.types.k, 'load type')}: {kinds}.",
            k=study.types.k,
        ),
        Finding(
            "zoned",
            f"{counts['zoned']:,} of {count(counts['meters'], 'meter')} "
            f"({share(counts['zoned'], counts['meters'])}) lie in {count(counts['zones'], 'zone')}."
            + (
                " excluded.csv gives a reason for each of the others." if counts["excluded"] else ""
            ),
            **counts,
        ),
    ]
    unmatched = zones.excluded.query("stage == 'matching'")
    unplaced = unmatched["code"] == "not_on_map"
    if unplaced.any() and not unplaced.all():
        findings.append(
            Finding(
                "unmatched_ids",
                f"The readings have {count(unplaced.sum(), 'id')} that the meter layer lacks "
                f"({some(unmatched['meter_id'][unplaced])}), and the layer has "
                f"{(~unplaced).sum():,} that the readings lack "
                f"({some(unmatched['meter_id'][~unplaced])}). If these are the same meters, they "
                "were counted twice: spell their ids alike in both.",
            )
        )
    if zones.structure.found:
        distinct = (zones.zones["p_value"] <= SIGNIFICANCE).sum()
        findings.append(
            Finding(
                "structure",
                "Neighbours share a type more often than chance explains (p = "
                f"{zones.structure_p:.3f})"
                + (
                    f". In {distinct} of the zones, the mix of types stands out from chance by "
                    "itself."
                    if zones.zones["p_value"].notna().any()
                    else ". The single zones were not tested: see --test-zones."
                ),
                p=zones.structure_p,
            )
        )
    if len(zones.holdout):
        findings.append(holdout_finding(zones.holdout))
    return [*findings, *zones.notes]


def holdout_finding(holdout: pd.DataFrame) -> Finding:
    """Say whether the zones tell held-out meters' types better than shuffled zones do."""
    own, shuffled = holdout.loc["zones"], holdout.loc[SHUFFLED]
    better = bool(own["p_value"] <= SIGNIFICANCE)
    verdict = (
        "better"
        if better
        else "not clearly better"
        if own["f_score"] > shuffled["f_score"]
        else "no better"
    )
    return Finding(
        "holdout",
        f"The zones tell the type of held-out meters {verdict} than "
        "chance explains: their F-score, in which rare types count as much, is "
        f"{own['f_score']:.0%} against {shuffled['f_score']:.0%} for shuffled zones "
        f"(p = {own['p_value']:.3f}). They are right for {own['accuracy']:.0%} of those meters, "
        f"and always guessing the commonest type for {holdout.loc[COMMONEST, 'accuracy']:.0%}.",
        better=better,
    )


def _zones_section(zones: Zones) -> Section:
    colours = type_colours(zones.names)
    shares = {
        f"share_{label}": (f"Type {label}", ".0%")
        for label in zones.names
        if f"share_{label}" in zones.zones
    }
    columns = {
        "zone": ("Zone", ""),
        "type_name": ("Stands out for", ""),
        **({"within": ("Within", "")} if "within" in zones.zones else {}),
        "meters": ("Meters", ","),
        **shares,
        "peak_kw": ("Peak, kW", ",.0f"),
        "p_value": ("p", ".3f"),
    }
    return Section(
        "Zones",
        [
            Picture(
                maps.figure_of(
                    maps.zone_map(zones.zones, zones.meters, zones.barriers, zones.names)
                ),
                "Each dot is a meter, in the colour of its type. A zone has the colour of the type "
                "that stands out in it against the whole area, which need not be its commonest.",
            ),
            Table(zones.zones, columns, [colours[label] for label in zones.zones["type"]]),
            "The peak is the highest hourly load of the zone's meters together. A p above 0.05 "
            "means that types placed at random give a zone as distinct as this one.",
        ],
    )


def _types_section(study: ZoneStudy, by_type: pd.DataFrame) -> Section:
    types = study.types
    columns = {
        "type": ("Type", ""),
        "description": ("Shape", ""),
        "meters": ("Meters", ","),
        "stable": ("Never change", ","),
        "isolated": ("Isolated", ","),
        "zoned": ("In a zone", ","),
        "zones": ("Zones", ","),
        "rmse": ("RMSE", ".3f"),
        "smape": ("sMAPE, %", ".0f"),
    }
    parts: list[str | Table | Picture] = [
        f"Types come from {types.method} clustering of each meter's typical week in each month. "
        f"The silhouette is {types.silhouette:.2f}: near 1 the types are well apart, and near 0 "
        "they merge into each other.",
        Picture(
            plots.type_weeks(types.centres, _some_weeks(study), study.zones.names),
            "Typical weeks, scaled from 0 to 1: the median of each type, with the range of the "
            "middle 80%. The thin line is the centre that meters are compared with.",
        ),
        Table(by_type, columns, list(by_type["colour"])),
        "A meter has the type of most of its months. RMSE and sMAPE say how far a type's weeks "
        "lie from its centre.",
    ]
    if len(types.changes) > 1:
        changes = types.changes.assign(share=types.changes["changed"] / types.changes["meters"])
        monthly = {
            "month": ("Month", ""),
            "meters": ("Meters", ","),
            "changed": ("Outside their usual type", ","),
            "share": ("Share", ".0%"),
        }
        parts.append(Table(changes.reset_index().astype({"month": "str"}), monthly))
    if study.sweep is not None:
        ranked = {
            "method": ("Method", ""),
            "k": ("k", "d"),
            "gamma": ("Gamma", "g"),
            "silhouette": ("Silhouette", ".3f"),
        }
        parts += ["The sweep, ranked under one distance:", Table(study.sweep, ranked)]
    return Section("Load types", parts)


def _some_weeks(study: ZoneStudy) -> list[np.ndarray]:
    members = (np.flatnonzero(study.types.labels == label) for label in range(study.types.k))
    return [study.types.profiles.take(rows[:: 1 + len(rows) // WEEKS_DRAWN]) for rows in members]


def _excluded_section(study: ZoneStudy) -> Section:
    zones = study.zones
    meters = zones.meters.assign(stage=zones.excluded.set_index("meter_id")["stage"])
    meters = meters[meters.geometry.notna() & (meters["stage"] != "location")]
    return Section(
        "Excluded meters",
        [
            f"Excluded: {count(len(zones.excluded), 'meter')}. A meter counts as isolated when it "
            f"has too few neighbours within {study.nearby.radius_m:,.0f} m.",
            reasons_table(zones.excluded),
            Picture(
                maps.excluded_map(meters, zones.barriers),
                "Excluded meters that have a location, by the step that excluded them.",
            )
            if meters["stage"].notna().any()
            else None,
        ],
    )


def chance_section(zones: Zones) -> Section:
    structure = zones.structure
    scores = ["accuracy", "precision", "recall", "specificity", "f_score"]
    columns = {
        "model": ("Type guessed from", ""),
        **{name: (name.replace("_", "-").capitalize(), ".0%") for name in scores},
        "meters": ("Meters", ","),
        "p_value": ("p", ".3f"),
    }
    return Section(
        "Tests against chance",
        [
            f"Meters at neighbouring sites share a type {structure.observed:.0%} of the time. With "
            f"the sites shuffled {structure.shuffles} times, they did so {structure.by_chance:.0%} "
            f"of the time on average (p = {structure.p_value:.3f})."
            if structure.shuffles
            else "No two sites are neighbours, so there is nothing to test.",
            "A tenth of the sites were set aside, and the zones drawn without them. The table says "
            "how well those zones tell their types, beside always guessing the commonest type. "
            "Shuffled zones make the same guesses, dealt out among those sites at random. A p "
            "above 0.05 means that the zones' F-score is no better than theirs."
            if len(zones.holdout)
            else "There are too few sites to set a tenth aside for a test.",
            Table(zones.holdout.rename_axis("model").reset_index(), columns),
            *_compared_rules(zones, columns),
        ],
    )


def _compared_rules(zones: Zones, columns: dict[str, tuple[str, str]]) -> list[str | Table]:
    if zones.comparison is None or zones.comparison.empty:
        return []
    skipped = "".join(
        f" {rule} is left out, since it takes up to {sites:,} sites."
        for rule, sites in MAX_SITES.items()
        if rule not in zones.comparison.index
    )
    return [
        "Each rule drew zones on the same graph, without the same sites. The smooth rule builds on "
        f"SKATER. With few meters held out, a small lead may be chance. Each p is against that "
        f"rule's own shuffled zones, and the last row is for the rule of the map.{skipped}",
        Table(
            zones.comparison.rename_axis("model").reset_index(),
            {"model": ("", ""), "zones": ("Zones", ",")} | columns | {"model": ("Rule", "")},
        ),
    ]
