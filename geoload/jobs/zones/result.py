"""The result of `geoload zones`: its findings, files and report."""

from dataclasses import dataclass
from typing import Any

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
    with_suspects,
)
from geoload.jobs.zone_names import names_of, noun_of
from geoload.jobs.zones.chance_report import chance_findings, chance_section
from geoload.jobs.zones.curves_report import curve_files, curves_section
from geoload.jobs.zones.facts import Facts
from geoload.jobs.zones.facts_report import fact_findings, facts_section, strata_sections
from geoload.jobs.zones.map_report import excluded_section, zones_section
from geoload.jobs.zones.paper_tables import paper_section
from geoload.jobs.zones.settings import ZoneRecipe
from geoload.jobs.zones.skill_report import (
    cluster_findings,
    overlays,
    skill_findings,
    skill_section,
    skill_summary,
)
from geoload.jobs.zones.types_report import type_table, types_finding, types_section
from geoload.jobs.zones.zone_layers import Zones
from geoload.prepare import Repaired
from geoload.report.words import share
from geoload.spatial import Nearby


@dataclass(frozen=True, eq=False, repr=False)
class ZoneStudy(Result):
    """The outcome of each step from readings to zones.

    `zones.meters` holds every meter of the map, and `zones.excluded` every meter of the map or
    the readings that has no zone. `sweep` is None unless it was asked for, and `constancy`,
    the paper's Table 2, without its preset.
    """

    repaired: Repaired
    sweep: pd.DataFrame | None
    types: Types
    nearby: Nearby
    zones: Zones
    facts: Facts | None = None
    constancy: pd.DataFrame | None = None

    def headline(self) -> str:
        return _zoned(self.zones)

    def contents(self) -> Contents:
        assert self.facts is not None
        by_type, read_as = type_table(self.types, self.zones), self.zones.read_as or ReadAs()
        means = pd.DataFrame(
            self.types.means, self.types.table.index, self.types.profiles.columns, "float32"
        )
        files = {
            CURVES: curves_of(self.repaired, self.zones.meters["zone"]),
            "excluded.csv": self.zones.excluded,
            "types.csv": by_type,
            "types_by_month.csv": self.types.labels.reset_index(),
            "type_weeks.csv": means.stack().rename("value").reset_index(),
            "holdout.csv": self.zones.holdout.rename_axis("model").reset_index(),
            "repairs.csv": self.repaired.repairs.reset_index(),
        }
        if self.facts.strata is not None:
            files["strata.csv"] = self.facts.strata.round(4)
        if portraits := self.facts.portraits:
            files |= curve_files(portraits)
        if self.zones.comparison is not None:
            files["rules.csv"] = self.zones.comparison.reset_index()
        paper = []
        if self.constancy is not None:
            files["constancy.csv"] = self.constancy
            shown = by_type, self.types, self.zones, self.nearby.radius_m
            paper.append(paper_section(self.constancy, *shown))
        contents = Contents(
            title="Load types and zones",
            findings=[*_findings(self), *fact_findings(self.zones), *clock_findings(read_as)],
            sections=[
                zones_section(self.zones, overlays(self.zones)),
                skill_section(self.zones),
                *([curves_section(self.zones, portraits)] if portraits else []),
                types_section(self.types, by_type, self.zones.names, self.sweep),
                facts_section(self.zones.zones, self.facts),
                *strata_sections(self.zones, self.facts),
                excluded_section(self.zones, self.nearby.radius_m),
                *([] if names_of(self.zones.zones) else [chance_section(self.zones)]),
                *paper,
                readings_section(self.repaired),
            ],
            summary=readings_summary(self.repaired)
            | _summary(self, by_type)
            | read_as.to_summary(),
            files=files if self.sweep is None else files | {"sweep.csv": self.sweep},
            layers=self.zones.layers(),
            zone_names=names_of(self.zones.zones),
        )
        return with_suspects(contents, self.repaired)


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
        **skill_summary(zones),
        "types": by_type.to_dict("records"),
        "zone_recipe": zones.recipe.part(ZoneRecipe),
        "zoning": zoning_of(zones.meters["zone"]),
        "zone_network": zones.network is not None,
        "zone_notes": zones.notes,
    }


def _is_limited(zones: Zones) -> bool:
    return bool(zones.read_as and zones.read_as.mapped_only)


def _zoned(zones: Zones) -> Finding:
    counts, noun = _counts(zones), noun_of(zones.zones)
    studied, word = (
        (len(zones.meters), "chosen meter") if _is_limited(zones) else (counts["meters"], "meter")
    )
    text = (
        f"{counts['zoned']:,} of {count(studied, word)} "
        f"({share(counts['zoned'], studied)}) lie in {count(counts['zones'], noun)}."
    )
    text += " excluded.csv gives a reason for each of the others." * bool(counts["excluded"])
    if (
        "within" in zones.meters
        and (zones.excluded["stage"] == "zones").sum() > counts["zoned"] / 4
    ):
        text += " To keep them, give the column of --within as --districts."
    return Finding("zoned", text, **counts)


def _findings(study: ZoneStudy) -> list[Finding]:
    zones = study.zones
    findings = [types_finding(study.types), _zoned(zones), *skill_findings(zones)]
    findings.sort(key=lambda finding: finding.code != "little_skill")
    unmatched = zones.excluded.query("stage == 'matching'")
    unplaced = unmatched["code"] == "not_on_map"
    if unplaced.any() and not unplaced.all() and not _is_limited(zones):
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
    tests = [] if names_of(zones.zones) else chance_findings(zones)
    return [*findings, *cluster_findings(zones), *tests, *zones.notes]
