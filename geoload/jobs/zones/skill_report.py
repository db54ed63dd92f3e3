"""What the map tells about load: its zone skill, its borders and its local clusters."""

import numpy as np
import pandas as pd
from scipy.special import betainc

from geoload.core.errors import count
from geoload.core.findings import Finding
from geoload.jobs.zone_names import label, names_of, noun_of
from geoload.jobs.zones.zone_layers import Zones
from geoload.report import Section, Table
from geoload.report.style import BLUE, INK, WINE
from geoload.report.zoom_map import Overlay
from geoload.spatial.local_clusters import RARE
from geoload.spatial.permutation import SIGNIFICANCE

ALMOST_NOTHING = 0.05
BORDER_WORDS = {
    "barrier": "a barrier",
    "gap": "a gap between settlements",
    "within": "a change of --within",
    "limit": "a limit on the zones' size or number",
    "load": "a difference in load",
}


def skill_findings(zones: Zones) -> list[Finding]:
    """State the zone skill beside the yardstick, and that of geoload's zones beside districts'."""
    if (skill := zones.skill) is None:
        return []
    text = f"{_per_cent(skill.zones)} of how the weekly shapes of hidden meters differ."
    if _mostly_single_sites(zones):
        text += " Most lie at one site, and are hidden whole with it."
    if zones.own and zones.own.skill:
        drawn = f"geoload's own map, with {count(len(zones.own.zones), 'zone')},"
        text += f" {drawn} explains {_per_cent(zones.own.skill.zones)}."
    if not np.isnan(skill.nearest):
        text += f" The yardstick, the eight nearest sites, explains {_per_cent(skill.nearest)}."
    nouns = f"{noun_of(zones.zones)}s"
    if skill.zones >= ALMOST_NOTHING:
        return [Finding("zone_skill", f"The {nouns} explain {text}", **skill_summary(zones))]
    text = (
        f"The {nouns} tell almost nothing about a meter's load shape: they explain {text} "
        f"Use the {nouns} to add up load, not to tell what a customer is like.{_exception(zones)}"
    )
    return [Finding("little_skill", text, **skill_summary(zones))]


def _per_cent(skill: float) -> str:
    if skill < 0.005:
        return "none"
    return f"{skill:.1%}" if skill < ALMOST_NOTHING else f"{skill:.0%}"


def _mostly_single_sites(zones: Zones) -> bool:
    if "name" not in zones.zones:
        return False
    sites = zones.meters.get_coordinates().join(zones.meters["zone"]).drop_duplicates()
    return bool((sites["zone"].value_counts() == 1).sum() > len(zones.zones) / 2)


def _exception(zones: Zones) -> str:
    """Name the zone, if any, that is mostly of a type which is rare elsewhere."""
    table = zones.meters[["zone", "type"]].dropna().value_counts().reset_index(name="alike")
    meters = table.groupby("zone")["alike"].transform("sum")
    usual = table["type"].map(zones.meters["type"].value_counts(normalize=True)).astype(float)
    alike = table["alike"].astype(int)
    chance = betainc(alike, meters.astype(int) - alike + 1, usual) * len(table)
    # A zone that was drawn around its meters looks pure by chance, which only its own p allows for.
    doubtful = table["zone"].isin(zones.zones["zone"][zones.zones["p_value"] > SIGNIFICANCE])
    chance = chance[(chance <= SIGNIFICANCE) & (alike > meters / 2) & (usual < RARE) & ~doubtful]
    if chance.empty:
        return ""
    zone, kind, most = table.loc[at := chance.idxmin()]
    return (
        f" {label(zone, names_of(zones.zones))} is an exception: {most:,} of its "
        f"{count(meters[at], 'meter')} are of a type that is rare elsewhere ({zones.names[kind]})."
    )


def skill_summary(zones: Zones) -> dict[str, float | None]:
    own, skill = zones.own and zones.own.skill, zones.skill
    return {
        "zone_skill": skill.zones if skill else None,
        "nearest_skill": skill.nearest if skill else None,
        "hidden_meters": skill.meters if skill else None,
        **({"drawn_zone_skill": own.zones} if own else {}),
    }


def cluster_findings(zones: Zones) -> list[Finding]:
    if zones.clusters is None or zones.clusters.empty:
        return []
    first, more = zones.clusters.iloc[0], len(zones.clusters) - 1
    text = (
        f"A local cluster{'' if pd.isna(first['zone']) else f' in zone {first.zone}'} has "
        f"{count(first['meters'], 'meter')} of a rare type ({zones.names[first['type']]}): "
        f"{first['share']:.0%} of those there, against {first['usual']:.0%} around it."
    )
    text += f" The layer clusters has {more:,} more." * bool(more)
    return [Finding("local_clusters", text, clusters=len(zones.clusters))]


def overlays(zones: Zones) -> list[Overlay]:
    """Return what the map shows beside zones and barriers."""
    found = []
    if (lines := zones.borders) is not None:
        asked = lines["kind"].isin(["within", "limit"])
        found += [
            Overlay("Border by load", lines.geometry[lines["kind"] == "load"], INK),
            Overlay("Border by your options", lines.geometry[asked], BLUE, dashed=True),
        ]
    if zones.clusters is not None:
        found.append(Overlay("Local cluster", zones.clusters.geometry, WINE))
    return [overlay for overlay in found if len(overlay.shapes)]


def skill_section(zones: Zones) -> Section:
    parts = [*_skill_parts(zones), *_border_parts(zones), *_cluster_parts(zones)]
    return Section("What the map tells", parts)


def _skill_parts(zones: Zones) -> list[str | Table]:
    if (skill := zones.skill) is None:
        return ["Zone skill was not measured: it takes 20 sites whose shapes differ."]
    rows = {f"Their {noun_of(zones.zones)}": skill.zones}
    if zones.own and zones.own.skill:
        rows["The zone that geoload would draw"] = zones.own.skill.zones
    rows |= {"The eight nearest sites": skill.nearest, "The whole area": 0.0}
    table = pd.Series(rows, name="skill").dropna().rename_axis("guess").reset_index()
    return [
        f"{count(skill.meters, 'meter')} were hidden, a tenth at a time, and their weekly shapes "
        "guessed from the others. Meters at one site were hidden together. Skill is how much less "
        "squared error a guess has than the whole area's mean shape. Below 0% it has more.",
        Table(table, {"guess": ("Shape guessed from", ""), "skill": ("Skill", "z.1%")}),
    ]


def _border_parts(zones: Zones) -> list[str | Table]:
    if zones.borders is None or zones.borders.empty:
        return []
    longest_first = zones.borders.sort_values("length_m", ascending=False, kind="stable")
    words = longest_first.assign(kind=longest_first["kind"].map(BORDER_WORDS))
    table = words.groupby(["zone", "other"])["kind"].agg("; ".join).reset_index()
    columns = {"zone": ("Zone", ""), "other": ("and zone", ""), "kind": ("are parted by", "")}
    return [
        "A border that is a barrier or a gap says nothing about load: the zones on its two sides "
        "may be alike. Where a border has several causes, that of the longest stretch is first.",
        Table(table, columns),
    ]


def _cluster_parts(zones: Zones) -> list[str | Table]:
    if zones.clusters is None or zones.clusters.empty:
        return []
    columns = {
        "cluster": ("Cluster", ""),
        "zone": ("In zone", ""),
        "type": ("Of", ""),
        "meters": ("Such meters", ","),
        "share": ("Share there", ".0%"),
        "usual": ("Share around", ".0%"),
        "p_value": ("p", ".3f"),
    }
    return [
        "Local clusters are places where a rare type crowds together beyond chance, though they "
        "make no zone of their own.",
        Table(zones.clusters.assign(type=zones.clusters["type"].map(zones.names)), columns),
    ]
