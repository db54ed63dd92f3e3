"""How far the zones can be trusted, in the findings and the report."""

import pandas as pd

from geoload.core.findings import Finding
from geoload.jobs.zones.zone_layers import Zones
from geoload.report import Section, Table
from geoload.spatial.holdout import COMMONEST, SHUFFLED
from geoload.spatial.permutation import SIGNIFICANCE, Structure
from geoload.spatial.spopt_rules import MAX_SITES


def chance_findings(zones: Zones) -> list[Finding]:
    findings = []
    if zones.structure.found:
        distinct = (zones.zones["p_value"] <= SIGNIFICANCE).sum()
        findings.append(
            Finding(
                "structure",
                "Neighbours are more alike than chance explains (p = "
                f"{zones.structure_p:.3f})"
                + (
                    f". In {distinct} of the zones, the load stands out from chance by itself."
                    if zones.zones["p_value"].notna().any()
                    else ". The single zones were not tested: see --test-zones."
                ),
                p=zones.structure_p,
            )
        )
    if len(zones.holdout):
        findings.append(holdout_finding(zones.holdout))
    return findings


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


def chance_section(zones: Zones) -> Section:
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
            _structure_sentence(zones.structure),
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


def _structure_sentence(structure: Structure) -> str:
    if not structure.shuffles:
        return "No two sites are neighbours, so there is nothing to test."
    found, by_chance = structure.observed, structure.by_chance
    alike, shuffled = (
        (f"The shapes of neighbouring sites have a correlation of {found:.2f}", f"{by_chance:z.2f}")
        if structure.of_shapes
        else (
            f"Meters at neighbouring sites share a type {found:.0%} of the time",
            f"{by_chance:.0%}",
        )
    )
    return (
        f"{alike}. With the sites shuffled {structure.shuffles} times, that was {shuffled} on "
        f"average (p = {structure.p_value:.3f})."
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
