"""How far the zones can be trusted, in the findings and the report."""

import pandas as pd

from geoload.core.findings import Finding
from geoload.jobs.zones.zone_layers import Zones
from geoload.report import Section, Table
from geoload.spatial.holdout import COMMONEST, SHUFFLED
from geoload.spatial.permutation import SIGNIFICANCE, Structure
from geoload.spatial.spopt_rules import MAX_SITES


def chance_findings(zones: Zones) -> list[Finding]:
    """Zone skill answers the hold-out's question from all sites, so it takes that one's place."""
    findings = [_structure_finding(zones)] if zones.structure.found else []
    if _tells_types(zones) and zones.skill is None:
        findings.append(holdout_finding(zones.holdout))
    return findings


def _structure_finding(zones: Zones) -> Finding:
    text = f"Neighbours are more alike than chance explains (p = {zones.structure_p:.3f})."
    if len(p_values := zones.zones["p_value"]) < 2:
        free = zones.recipe is not None and zones.recipe.n_zones is None and len(p_values) == 1
        text += " Yet no border is clear enough to draw: see --n-zones." * free
    elif p_values.isna().all():
        text += " The single zones were not tested: see --test-zones."
    else:
        distinct = (p_values <= SIGNIFICANCE).sum()
        text += (
            f" Zones that differ from the rest of the area beyond chance: {distinct:,} of "
            f"{len(p_values):,}."
        )
    return Finding("structure", text, p=zones.structure_p)


def _tells_types(zones: Zones) -> bool:
    """Whether sites were held out, and there are types to tell apart."""
    return len(zones.holdout) > 0 and zones.meters.dropna(subset="zone")["type"].nunique() > 1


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
    parts: list[str | Table] = [_structure_sentence(zones.structure)]
    if _tells_types(zones):
        parts += [
            "A tenth of the sites were set aside, and the zones drawn without them. Shuffled zones "
            "make the same guesses of their types, dealt out among those sites at random. "
            + holdout_finding(zones.holdout),
            Table(zones.holdout.rename_axis("model").reset_index(), columns),
        ]
    elif zones.holdout.empty:
        parts.append("There are too few sites to set a tenth aside for a test.")
    else:
        parts.append("The zoned meters are all of one type, so no hold-out can test the zones.")
    return Section("Tests against chance", [*parts, *_compared_rules(zones, columns)])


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
