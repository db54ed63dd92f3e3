"""The pages' tables: one for each topic, and the headlines that are drawn from those."""

import re
from pathlib import Path

from benchmarks.measure import Figure

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs/reference/benchmarks.md"
PAPERS = ROOT / "docs/methods/papers.md"
WITH_HEADLINES = (PAGE, ROOT / "README.md")
TOPIC = re.compile(r"(?m)^(\|.*\n\|---.*\n)((?:\|.*\n)*)\n`make bench ONLY=(\w+)` on .*")
HEADER = "| Measured | geoload | Beside |\n|---|---|---|\n"


def tables(page: str) -> dict[str, dict[str, list[str]]]:
    """Return the cells of each topic's rows, by their first cell."""
    found = {}
    for _, lines, name in TOPIC.findall(page):
        rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines.splitlines())
        found[name] = {what: cells for what, *cells in rows}
    return found


def renewed(page: str, name: str, figures: list[Figure], machine: str) -> str:
    """Replace the rows of a topic, and the machine that is named under them."""
    (old,) = (topic for topic in TOPIC.finditer(page) if topic[3] == name)
    rows = _rows(figures, old[1].count("|---") - 1)
    return page.replace(old[0], f"{old[1]}{rows}\n`make bench ONLY={name}` on {machine}.")


def _rows(figures: list[Figure], cells: int) -> str:
    padded = ([row.what, *row.cells, *[""] * (cells - len(row.cells))] for row in figures)
    return "".join(f"| {' | '.join(row)} |\n" for row in padded)


def _span(cells: list[str]) -> str:
    return f"{min(cells, key=float)} to {max(cells, key=float)}"


def headlines(page: str) -> list[Figure]:
    """Pick what a user would compare, wins and losses, from the topics' rows."""
    topics = tables(page)
    forecast, outage = topics["forecast"], topics["outage"]["Mean error of the total"]
    ours, peer = forecast["`auto`, on up to 24 of the meters"], forecast["Chronos-2 on those"]
    skill = topics["zone_skill"]
    kmeans = next(cells for what, cells in topics["load_types"].items() if "k-means" in what)
    city = topics["city"]["`geoload run` on 700,000 meters, four weeks"]
    reading = topics["reading"]["A synthetic CSV of 5,000,000 rows"]
    real = [cells for what, cells in topics["neighbours"].items() if "synthetic" not in what]
    return [
        Figure(
            "Next week's error with weather, on samples of two utilities; repeating last week is 1",
            " and ".join(ours[:2]),
            f"Chronos-2: {' and '.join(peer[:2])}",
        ),
        Figure(
            "The same without weather, on samples of four real sets",
            _span(ours[2:]),
            f"Chronos-2: {_span(peer[2:])}",
        ),
        Figure(
            "Zone skill on Sydney's substations",
            skill["geoload's zones"][0],
            f"k-means on coordinates: {skill['k-means on the coordinates, as many zones'][0]}; "
            f"SKATER on raw shapes: {skill['SKATER on raw shapes, as many zones'][0]}; "
            f"the eight nearest sites: {skill['The eight nearest sites'][0]}",
        ),
        Figure(
            "Error with zone neighbours, for real meters with a full history",
            _span([cells[0].split()[0] for cells in real]),
            "without them: 1",
        ),
        Figure(
            "Planted zones found (adjusted Rand index), with 30% of homes unlike their zone",
            *topics["zones"]["Adjusted Rand index, 30% contrary"],
        ),
        Figure(
            "Error of the energy lost in outages planted on real feeders",
            outage[0],
            f"repeating the week before: {outage[1]}",
        ),
        Figure("Soft-DTW k-means on Swiss homes", kmeans[0], f"tslearn: {kmeans[1]}"),
        Figure(
            "SKATER on 20,000 synthetic sites",
            *topics["peers"]["SKATER on 20,000 sites, 20 zones"][:2],
        ),
        Figure("Reading 5 million rows of CSV", reading[0], f"DuckDB's parser: {reading[1]}"),
        Figure("The main job on four weeks of 700,000 synthetic meters", ", ".join(city[:2])),
    ]


def with_headlines(text: str) -> str:
    """Return `text`, with today's headlines in its table of them."""
    before, after = text.split(HEADER)
    rows = _rows(headlines(PAGE.read_text("utf-8")), 2)
    return before + HEADER + rows + re.sub(r"\A(\|.*\n)*", "", after)


def renew_headlines() -> None:
    for file in WITH_HEADLINES:
        file.write_text(with_headlines(file.read_text("utf-8")), "utf-8")
