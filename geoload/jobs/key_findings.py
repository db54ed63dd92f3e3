"""Which findings head a result. The others are kept as notes."""

from collections.abc import Sequence

from geoload.core.errors import count
from geoload.core.findings import Finding

MOST_FINDINGS = 7

WARNINGS = (
    *("synthetic", "no_zone", "no_structure", "unmatched_ids", "suspect_meters"),
    *("lost_to_baseline", "no_better_than_persistence", "untested", "early_end"),
    *("weather_partial", "last_forecast_unscored"),
    *("target_not_predictable", "several_districts", "no_district", "estimated_energy", "no_layer"),
    *(
        "implausible_loading",
        "rating_unit_assumed",
        "unused_ratings",
        "rated_but_unread",
        "no_risk",
        "what_if_unknown",
        "customers_assumed",
    ),
)
"""They change what a figure means, or say that something asked for is missing."""
ANSWERS = (
    *("little_skill", "week_ahead", "zone_skill", "zoned", "zones_drawn", "load_types"),
    *("forecast_error", "local_clusters", "next_day", "next_hours", "error"),
    *("overloaded", "what_if", "design_peak", "risk_next_week", "growth", "solar"),
)
"""What the job was run for."""
CAUTIONS = (
    *("too_long_for_a_sheet", "empty_districts", "what_if_short", "synthetic_shapes"),
    "peaks_lost_to_baseline",
    *("low_coverage", "unread_members", "members_left_out", "unmapped_swaps", "lost_readings"),
    *("stale_meters", "spikes_not_counted", "risk_unknown", "rating_column"),
    *("weather_observed", "weather_hindsight", "weather_missing", "weather_unused"),
    *("weather_unknown_ahead", "last_forecast"),
)
"""They limit how far a figure holds."""
BACKGROUND = (
    "local_times",
    "blend",
    "auto_first_week",
    "sampled_scores",
    "no_neighbours",
    "temperature_unit",
    "no_region",
)
"""They say how the work was done, and yield to any finding that is not listed here."""


def key_findings(findings: Sequence[Finding]) -> tuple[list[Finding], list[Finding]]:
    """Return at most seven findings, the weightiest first, and all the others.

    A job's first finding stays first. Warnings are the last to lose their place, though they
    are read after the answers that they are about.

    >>> said = [Finding(code, code) for code in ["zoned", "blend", *"abcde", "suspect_meters"]]
    >>> key_findings(said)
    (['zoned', 'suspect_meters', 'a', 'b', 'c', 'd', 'e'], ['blend'])
    """
    first, others = findings[:1], sorted(findings[1:], key=_weight)
    others, on_weather = _one_on_the_weather(others)
    kept, rest = others[: MOST_FINDINGS - 1], others[MOST_FINDINGS - 1 :]
    answers = [one for one in findings if one in kept and one.code in ANSWERS]
    return [*first, *answers, *(one for one in kept if one not in answers)], [*rest, *on_weather]


def _weight(finding: Finding) -> int:
    """Return a finding's place in the queue, from 0."""
    listed = (*WARNINGS, *ANSWERS, *CAUTIONS)
    if finding.code in listed:
        return listed.index(finding.code)
    return len(listed) + (finding.code in BACKGROUND or finding.code.startswith("weather_"))


def _one_on_the_weather(ranked: list[Finding]) -> tuple[list[Finding], list[Finding]]:
    """Let the weightiest note on the weather stand for all, and set the others apart."""
    notes = [one for one in ranked if one.code.startswith("weather_")]
    if len(notes) < 2:
        return ranked, []
    first, *more = notes
    text = f"{first} The report has {count(len(more), 'more note')} on the weather."
    told = Finding(first.code, text, **first.data)
    others = (one for one in ranked if one is first or one not in more)
    return [told if one is first else one for one in others], more
